#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "manifest/message_reader.h"
#include "manifest/test_files.h"
#include "tests/fleets/fleets.h"

namespace berth::test {
namespace {

std::string Page() { return InputFile::Open("docs/configuration.md").value().ReadAll().value(); }

void ExpectKeysIn(const std::string& page, const google::protobuf::Descriptor& type) {
  for (int i = 0; i < type.field_count(); ++i) {
    const google::protobuf::FieldDescriptor& field = *type.field(i);
    if (type.map_key() == nullptr) {
      EXPECT_TRUE(absl::StrContains(page, std::string(field.json_name()) + "`"))
          << "docs/configuration.md lacks the key " << field.json_name();
    }
    const google::protobuf::Descriptor* inner = field.message_type();
    if (inner != nullptr && inner->file() == type.file()) ExpectKeysIn(page, *inner);
  }
}

TEST(ConfigurationDocTest, NamesEveryKey) { ExpectKeysIn(Page(), *v1::Config::descriptor()); }

TEST(ConfigurationDocTest, EveryExampleStartsAnEngine) {
  const std::vector<std::string> parts = absl::StrSplit(Page(), "```yaml\n");
  ASSERT_GT(parts.size(), 1);
  for (size_t i = 1; i < parts.size(); ++i) {
    const std::string example = parts[i].substr(0, parts[i].find("```"));
    SCOPED_TRACE(example);
    v1::Config config;
    EXPECT_EQ(ReadMessageFile(WriteTestFile("config.yaml", example), UnknownKeys::kRefuse, config),
              absl::OkStatus());
    EXPECT_EQ(Engine::Create(config).status(), absl::OkStatus());
  }
}

TEST(ConfigurationDocTest, TheAddedVendorIsScheduledAsThePageSays) {
  const std::string page = Page();
  const size_t start = page.find("vendors:\n  - name: Acme");
  v1::Config config;
  ASSERT_EQ(ReadMessageFile(
                WriteTestFile("config.yaml", page.substr(start, page.find("```", start) - start)),
                UnknownKeys::kRefuse, config),
            absl::OkStatus());
  const std::string inventory = "apu0,4,32768,100,A1,0,true:";
  const std::string record = "apu0,Acme,8000,25:;";
  ASSERT_TRUE(absl::StrContains(page, inventory) && absl::StrContains(page, record));
  v1::Changes changes;
  *changes.add_nodes() =
      Fleet{.annotations = {{"example.com/node-apu-register", inventory}}}.Node("n");
  const std::unique_ptr<Engine> engine = Engine::Create(config).value();
  engine->Load(changes, absl::UnixEpoch());
  v1::AllocateRequest request;
  *request.mutable_pod() =
      Fleet::Pod("p", {{{"example.com/apu-memory", "8000"}, {"example.com/apu-cores", "25"}}});

  const v1::Grant grant = engine->Allocate(request, absl::UnixEpoch()).value().grant();
  EXPECT_EQ(grant.annotations().at("example.com/apu-devices-allocated"), record);
  EXPECT_EQ(grant.annotations().at("example.com/apu-devices-to-allocate"), record);
  EXPECT_TRUE(grant.needs_node_lock());
}

}  // namespace
}  // namespace berth::test
