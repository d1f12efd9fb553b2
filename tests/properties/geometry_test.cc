// On cards with geometry too, a pod is refused only if no assignment exists, and gets the best
// links.

#include <algorithm>
#include <bit>
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/fleets/fleets.h"
#include "tests/properties/generator.h"

namespace berth {
namespace {

using test::Fleet;
using test::FleetNamed;

constexpr absl::Time kNow = absl::UnixEpoch();
constexpr int kCases = 1500;

v1::Container& AddContainer(v1::Pod& pod, bool is_init, const test::Texts& limits) {
  v1::Container& container =
      is_init ? *pod.mutable_spec()->add_init_containers() : *pod.mutable_spec()->add_containers();
  for (const auto& [name, amount] : limits) {
    (*container.mutable_resources()->mutable_limits())[name].set_value(amount);
  }
  return container;
}

v1::AllocateRequest NewRequest(Generator& generator) {
  v1::AllocateRequest request;
  v1::ObjectMeta& metadata = *request.mutable_pod()->mutable_metadata();
  metadata.set_name("p");
  (*metadata.mutable_annotations())["hami.io/gpu-scheduler-policy"] =
      generator.OneOf({"lookahead", "binpack", "spread"});
  return request;
}

// The number that ends a device's id.
int NumberOf(const v1::DeviceShare& share) {
  return std::stoi(share.id().substr(share.id().find_last_not_of("0123456789") + 1));
}

struct Instance {
  int memory_mib;
  int size;
  std::vector<int> starts;
};

const std::vector<Instance>& Instances() {
  static const auto& instances = *new std::vector<Instance>{
      {4864, 1, {0, 1, 2, 3, 4, 5, 6}}, {9856, 2, {0, 2, 4}}, {19968, 4, {0, 4}}, {40192, 8, {0}}};
  return instances;
}

// Tries every profile that is large enough, at every place on every card.
bool CanCut(std::vector<unsigned>& used, absl::Span<const int> wanted_mib) {
  if (wanted_mib.empty()) return true;
  for (unsigned& card : used) {
    for (const auto& [memory_mib, size, starts] : Instances()) {
      for (const int start : starts) {
        const unsigned slices = ((1U << size) - 1) << start;
        if (memory_mib < wanted_mib.front() || (card & slices) != 0) continue;
        card ^= slices;
        const bool fits = CanCut(used, wanted_mib.subspan(1));
        card ^= slices;
        if (fits) return true;
      }
    }
  }
  return false;
}

// Returns the slices in use on each card.
std::vector<unsigned> ScatterInstances(Generator& generator, v1::Changes& changes) {
  std::vector<unsigned> used(1 + generator.Below(3));
  *changes.add_nodes() =
      Fleet{.annotations = {{"hami.io/node-nvidia-register", test::MigCards(used.size())}}}.Node(
          "n");
  for (size_t i = 0; i < 3 * used.size(); ++i) {
    const int card = generator.Below(used.size());
    const auto& [memory_mib, size, starts] = Instances()[generator.OneOf({0, 0, 1})];
    const int start = starts[generator.Below(starts.size())];
    const unsigned slices = ((1U << size) - 1) << start;
    if ((used[card] & slices) != 0) continue;
    used[card] |= slices;
    v1::Pod& pod = *changes.add_pods() = Fleet::Pod(
        absl::StrCat("r", i),
        {{{"nvidia.com/gpu", "1"}},
         {{"hami.io/vgpu-devices-allocated",
           absl::StrCat("d", card, ",NVIDIA,", memory_mib, ",0:;")},
          {"hami.io/vgpu-mig-allocations",
           absl::StrCat(R"([{"gpuUUID":"d)", card, R"(","profile":"p","placement":{"start":)",
                        start, R"(,"size":)", size, "}}]")}}});
    pod.mutable_spec()->set_node_name("n");
  }
  return used;
}

TEST(GeometryTest, CutsInstancesWheneverAnExhaustiveSearchCan) {
  Generator generator(1);
  int fitted = 0;
  for (int i = 0; i < kCases; ++i) {
    v1::Changes changes;
    std::vector<unsigned> used = ScatterInstances(generator, changes);
    const std::unique_ptr<Engine> engine = *Engine::Create({});
    ASSERT_TRUE(engine->Load(changes, kNow).empty());
    v1::AllocateRequest request = NewRequest(generator);
    std::vector<int> wanted_mib;
    for (int left = 1 + generator.Below(3); left > 0; --left) {
      const int count = generator.OneOf({1, 1, 2, 3});
      const int memory_mib = generator.OneOf({4000, 4000, 9000, 9000, 19000});
      wanted_mib.insert(wanted_mib.end(), count, memory_mib);
      AddContainer(*request.mutable_pod(), left > 1 && generator.OneIn(3),
                   {{"nvidia.com/gpu", absl::StrCat(count)},
                    {"nvidia.com/gpumem", absl::StrCat(memory_mib)}});
    }
    std::ranges::sort(wanted_mib, std::greater());

    const v1::AllocateResponse response = *engine->Allocate(request, kNow);
    SCOPED_TRACE(absl::StrCat(absl::StrJoin(used, " "), " ", request, response));
    ASSERT_EQ(response.has_grant(), CanCut(used, wanted_mib));
    fitted += response.has_grant() ? 1 : 0;
    for (const v1::DeviceShare& share : response.grant().devices()) {
      const unsigned slices = ((1U << share.placement().size()) - 1) << share.placement().start();
      ASSERT_EQ(used[NumberOf(share)] & slices, 0);
      used[NumberOf(share)] |= slices;
    }
  }
  EXPECT_GT(fitted, kCases / 4);
  EXPECT_LT(fitted, kCases * 3 / 4);
}

struct Wired {
  std::string fleet;
  std::string resource;
  std::string no_use_key;
  std::string id_stem;
  int devices;
  std::vector<int> counts;
  // For two devices or more.
  bool (*is_legal)(unsigned set);
};

bool IsRun(unsigned set) { return std::has_single_bit((set >> std::countr_zero(set)) + 1); }

const std::vector<Wired>& WiredVendors() {
  static const auto& vendors = *new std::vector<Wired>{
      {"Ascend910C",
       "huawei.com/Ascend910C",
       "hami.io/no-use-Ascend910C-uuid",
       "d",
       16,
       {2, 2, 4, 6},
       [](unsigned set) { return (set & 0x5555) << 1 == (set & 0xaaaa); }},
      {"Kunlun",
       "kunlunxin.com/xpu",
       "baidu.com/nouse-gpuuuid",
       "n-kunlun-",
       8,
       {1, 2, 2, 4},
       [](unsigned set) { return set < 16 || set % 16 == 0 || set % 16 == set / 16; }},
      {"Inferentia",
       "aws.amazon.com/neuron",
       "aws.amazon.com/nouse-neuron-uuid",
       "n-AWSNeuron-",
       12,
       {1, 2, 3, 5},
       IsRun},
      {"Trainium",
       "aws.amazon.com/neuron",
       "aws.amazon.com/nouse-neuron-uuid",
       "n-AWSNeuron-",
       16,
       {1, 1, 4, 8},
       [](unsigned set) { return IsRun(set) && std::countr_zero(set) % std::popcount(set) == 0; }}};
  return vendors;
}

bool CanWire(const Wired& wired, unsigned free, absl::Span<const int> counts) {
  if (counts.empty()) return true;
  for (unsigned set = free; set != 0; set = (set - 1) & free) {
    if (std::popcount(set) == counts.front() && (counts.front() == 1 || wired.is_legal(set)) &&
        CanWire(wired, free & ~set, counts.subspan(1))) {
      return true;
    }
  }
  return false;
}

// Returns the devices left in service.
unsigned DisableSome(Generator& generator, const Wired& wired, v1::Node& node) {
  unsigned free = 0;
  std::string& disabled = (*node.mutable_metadata()->mutable_annotations())[wired.no_use_key];
  for (int device = 0; device < wired.devices; ++device) {
    if (generator.OneIn(5)) {
      absl::StrAppend(&disabled, wired.id_stem, device, ",");
    } else {
      free |= 1U << device;
    }
  }
  return free;
}

TEST(GeometryTest, FindsWiredSetsWheneverAnExhaustiveSearchCan) {
  Generator generator(2);
  int fitted = 0;
  for (int i = 0; i < kCases; ++i) {
    const Wired& wired = WiredVendors()[i % WiredVendors().size()];
    v1::Changes changes;
    const unsigned free =
        DisableSome(generator, wired, *changes.add_nodes() = FleetNamed(wired.fleet).Node("n"));
    const std::unique_ptr<Engine> engine = *Engine::Create({});
    ASSERT_TRUE(engine->Load(changes, kNow).empty());
    v1::AllocateRequest request = NewRequest(generator);
    std::vector<int> counts(1 + generator.Below(3));
    for (int& count : counts) {
      count = wired.counts[generator.Below(wired.counts.size())];
      AddContainer(*request.mutable_pod(), false, {{wired.resource, absl::StrCat(count)}})
          .set_name(absl::StrCat(&count - counts.data()));
    }

    const v1::AllocateResponse response = *engine->Allocate(request, kNow);
    SCOPED_TRACE(absl::StrCat(wired.fleet, " ", free, " ", request, response));
    std::vector<unsigned> sets(counts.size());
    std::ranges::sort(counts, std::greater());
    ASSERT_EQ(response.has_grant(), CanWire(wired, free, counts));
    fitted += response.has_grant() ? 1 : 0;
    for (const v1::DeviceShare& share : response.grant().devices()) {
      sets[std::stoi(share.container())] |= 1U << NumberOf(share);
    }
    for (const unsigned set : sets) ASSERT_TRUE(std::popcount(set) < 2 || wired.is_legal(set));
  }
  EXPECT_GT(fitted, kCases / 4);
  EXPECT_LT(fitted, kCases * 9 / 10);
}

constexpr int kLinkedCards = 16;
using Links = std::array<std::array<int, kLinkedCards>, kLinkedCards>;

// Cards in one group have the same links, so that there are twins and ties.
Links DrawLinks(Generator& generator, v1::Node& node) {
  const int group = generator.OneOf({1, 2, 4});
  Links links{};
  std::vector<std::string> rows;
  for (int a = 0; a < kLinkedCards; ++a) {
    std::vector<std::string> cells;
    for (int b = 0; b < a; ++b) {
      const int drawn = a / group == b / group ? 220 : links[a - a % group][b - b % group];
      links[a][b] = drawn > 0 ? drawn : generator.OneOf({10, 20, 120, 220});
      cells.push_back(absl::StrCat("\"d", b, "\":", links[a][b]));
    }
    rows.push_back(
        absl::StrCat(R"({"uuid":"d)", a, R"(","score":{)", absl::StrJoin(cells, ","), "}}"));
  }
  (*node.mutable_metadata()->mutable_annotations())["hami.io/node-nvidia-score"] =
      absl::StrCat("[", absl::StrJoin(rows, ","), "]");
  return links;
}

int LinksWithin(const Links& links, unsigned set) {
  int sum = 0;
  for (int a = 0; a < kLinkedCards; ++a) {
    for (int b = 0; b < a; ++b) sum += (set >> a & set >> b & 1) * links[a][b];
  }
  return sum;
}

TEST(GeometryTest, SeveralCardsHaveTheBestLinksOfAnySet) {
  Generator generator(3);
  const Wired linked{
      .no_use_key = "nvidia.com/nouse-gpuuuid", .id_stem = "d", .devices = kLinkedCards};
  for (int i = 0; i < 200; ++i) {
    v1::Changes changes;
    v1::Node& node = *changes.add_nodes() = FleetNamed("NVLink16").Node("n");
    const Links links = DrawLinks(generator, node);
    const unsigned free = i % 4 == 0 ? 0xffff : DisableSome(generator, linked, node);
    const int count = std::min(2 + generator.Below(8), std::popcount(free));
    const std::unique_ptr<Engine> engine = *Engine::Create({});
    ASSERT_TRUE(engine->Load(changes, kNow).empty());
    v1::AllocateRequest request;
    *request.mutable_pod() = Fleet::Pod("p", {{{"nvidia.com/gpu", absl::StrCat(count)}}});

    const v1::AllocateResponse response = *engine->Allocate(request, kNow);
    unsigned given = 0;
    for (const v1::DeviceShare& share : response.grant().devices()) given |= 1U << NumberOf(share);
    int best = 0;
    for (unsigned set = free; set != 0; set = (set - 1) & free) {
      if (std::popcount(set) == count) best = std::max(best, LinksWithin(links, set));
    }
    ASSERT_EQ(LinksWithin(links, given), best) << "case " << i;
  }
}

TEST(GeometryTest, AQuotaIsMetByMixingCardSizesWheneverItCanBe) {
  Generator generator(4);
  int fitted = 0;
  for (int i = 0; i < kCases; ++i) {
    std::vector<int> halves_mib(2 + generator.Below(3));
    std::string cards;
    for (int& half : halves_mib) {
      half = generator.OneOf({4000, 8000, 20000});
      absl::StrAppend(&cards, &half - halves_mib.data(), ",1,", 2 * half, ",100,T4,0,true:");
    }
    v1::Changes changes;
    *changes.add_nodes() =
        Fleet{.annotations = {{"hami.io/node-nvidia-register", cards}}}.Node("n");
    const int limit = 8000 + 4000 * generator.Below(6);
    v1::ResourceQuota& quota = *changes.add_resource_quotas();
    quota.mutable_metadata()->set_name("q");
    (*quota.mutable_spec()->mutable_hard())["limits.nvidia.com/gpumem"].set_value(
        absl::StrCat(limit));
    const std::unique_ptr<Engine> engine = *Engine::Create({});
    ASSERT_TRUE(engine->Load(changes, kNow).empty());
    v1::AllocateRequest request = NewRequest(generator);
    const int containers = 1 + generator.Below(2);
    for (int c = 0; c < containers; ++c) {
      AddContainer(*request.mutable_pod(), false,
                   {{"nvidia.com/gpu", absl::StrCat(2 / containers)},
                    {"nvidia.com/gpumem-percentage", "50"}});
    }

    std::ranges::sort(halves_mib);
    const bool fits = engine->Allocate(request, kNow)->has_grant();
    ASSERT_EQ(fits, halves_mib[0] + halves_mib[1] <= limit) << cards << " " << limit;
    fitted += fits ? 1 : 0;
  }
  EXPECT_GT(fitted, kCases / 4);
  EXPECT_LT(fitted, kCases * 3 / 4);
}

}  // namespace
}  // namespace berth
