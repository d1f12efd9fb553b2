#include <format>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "cli/commands.h"
#include "cli/query_command.h"

namespace berth {
namespace {

// JSON is read as YAML, which takes no pair of \u escapes and no bare U+FFFE or U+FFFF. Any tenant
// could put those in an annotation. Protobuf writes pairs only for two runs of invisible
// characters.
std::string ReadableAsYaml(std::string_view json) {
  std::vector<std::pair<std::string, std::string>> spellings = {
      {R"(\\)", R"(\\)"}, {"\xEF\xBF\xBE", R"(\ufffe)"}, {"\xEF\xBF\xBF", R"(\uffff)"}};
  if (!absl::StrContains(json, R"(\ud)")) return absl::StrReplaceAll(json, spellings);
  for (const auto& [first, last] : {std::pair(0x1D173, 0x1D17A), std::pair(0xE0001, 0xE007F)}) {
    for (int code = first; code <= last; ++code) {
      auto& [pair, itself] = spellings.emplace_back();
      pair = std::format(R"(\u{:04x}\u{:04x})", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
      absl::CUnescape(std::format(R"(\U{:08x})", code), &itself);
    }
  }
  return absl::StrReplaceAll(json, spellings);
}

class SnapshotCommand final : public QueryCommand {
 public:
  Help Describe() const override {
    return {"snapshot",
            "Save the cluster, without secrets, as one JSON file that other commands read with -f",
            {"berth snapshot --server 127.0.0.1:50051 > snapshot.json",
             "berth plan -f snapshot.json --compare-config new.yaml"}};
  }

 private:
  void DeclareOwn(Flags& /*flags*/) override {}

  absl::Status Ask(const Client& client) override {
    const absl::StatusOr<v1::SnapshotFile> snapshot = client.SnapshotFile();
    if (!snapshot.ok()) return snapshot.status();
    const absl::StatusOr<std::string> json = ToJson(*snapshot, Defaults::kLeftOut);
    return json.ok() ? Print(ReadableAsYaml(*json)) : json.status();
  }
};

}  // namespace

std::unique_ptr<Command> MakeSnapshotCommand() { return std::make_unique<SnapshotCommand>(); }

}  // namespace berth
