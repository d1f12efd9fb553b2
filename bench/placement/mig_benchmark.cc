// The slices that MIG layouts strand, under Berth and under HAMi's order of placements, for the
// same seeded arrivals and departures on 16 nodes of 8 A100s.
//
// A card's free slices are stranded while they would be enough for some profile that has no free
// placement there.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <random>
#include <vector>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "core/engine.h"
#include "tests/fleets/fleets.h"

namespace berth::test {
namespace {

constexpr int kNodes = 16;
constexpr int kCardsPerNode = 8;
constexpr int kSlices = 8;
constexpr int kArrivals = 30'000;
constexpr int kSeeds = 5;

struct Profile {
  int memory_mib;
  int size;
  // In HAMi's order.
  std::vector<int> starts;
};

const std::array<Profile, 4>& Profiles() {
  static const auto& profiles = *new std::array<Profile, 4>{{{4864, 1, {6, 5, 4, 3, 2, 1, 0}},
                                                             {9856, 2, {0, 2, 4}},
                                                             {19968, 4, {4, 0}},
                                                             {40192, 8, {0}}}};
  return profiles;
}

unsigned SlicesAt(int start, int size) { return ((1U << size) - 1) << start; }

std::optional<unsigned> FirstPlacement(const Profile& profile, unsigned used) {
  for (const int start : profile.starts) {
    if ((SlicesAt(start, profile.size) & used) == 0) return SlicesAt(start, profile.size);
  }
  return std::nullopt;
}

int Stranded(unsigned used) {
  // The last slice has no compute of its own, so only the two largest profiles can use it.
  const auto is_blocked = [&](const Profile& profile) {
    const int free = std::popcount(~used & (profile.size < 4 ? 0x7fU : 0xffU));
    return free >= profile.size && !FirstPlacement(profile, used);
  };
  return std::ranges::any_of(Profiles(), is_blocked) ? kSlices - std::popcount(used) : 0;
}

using Cards = std::vector<unsigned>;

struct Cut {
  int card = 0;
  unsigned slices = 0;
};

class Scheduler {
 public:
  virtual ~Scheduler() = default;
  virtual std::optional<Cut> Place(int pod, const Profile& profile, const Cards& cards) = 0;
  virtual void Free(int /*pod*/) {}
};

// The fullest node that fits, as HAMi's default is, and there the emptiest or the fullest card.
class HamiOrder final : public Scheduler {
 public:
  explicit HamiOrder(bool packs_cards) : sign_(packs_cards ? 1 : -1) {}

  std::optional<Cut> Place(int /*pod*/, const Profile& profile, const Cards& cards) override {
    std::array<int, kNodes> on_node{};
    for (size_t card = 0; card < cards.size(); ++card) {
      on_node[card / kCardsPerNode] += std::popcount(cards[card]);
    }
    std::optional<Cut> best;
    std::array<int, 3> best_rank{};
    for (int card = 0; card < std::ssize(cards); ++card) {
      const std::optional<unsigned> slices = FirstPlacement(profile, cards[card]);
      const int node = card / kCardsPerNode;
      const std::array<int, 3> rank = {on_node[node], -node, sign_ * std::popcount(cards[card])};
      if (!slices || (best && rank <= best_rank)) continue;
      best = Cut{card, *slices};
      best_rank = rank;
    }
    return best;
  }

 private:
  int sign_;
};

class Berth final : public Scheduler {
 public:
  Berth() : engine_(*Engine::Create({})) {
    v1::Changes nodes;
    for (int i = 0; i < kNodes; ++i) *nodes.add_nodes() = FleetNamed("MIG").Node(absl::StrCat(i));
    ABSL_CHECK(engine_->Load(nodes, absl::UnixEpoch()).empty());
  }

  std::optional<Cut> Place(int pod, const Profile& profile, const Cards& /*cards*/) override {
    v1::AllocateRequest request;
    *request.mutable_pod() =
        Fleet::Pod(absl::StrCat(pod), {{{"nvidia.com/gpumem", absl::StrCat(profile.memory_mib)}}});
    const v1::AllocateResponse response = *engine_->Allocate(request, absl::UnixEpoch());
    if (!response.has_grant()) return std::nullopt;
    const v1::DeviceShare& share = response.grant().devices(0);
    return Cut{kCardsPerNode * std::stoi(response.grant().node()) + std::stoi(share.id().substr(1)),
               SlicesAt(share.placement().start(), share.placement().size())};
  }

  void Free(int pod) override {
    v1::ReleaseRequest request;
    request.mutable_pod_ref()->set_name(absl::StrCat(pod));
    ABSL_CHECK_OK(engine_->Release(request, absl::UnixEpoch()));
  }

 private:
  std::unique_ptr<Engine> engine_;
};

struct Totals {
  double stranded = 0;
  double refused = 0;
  double asked = 0;
};

// Pods stay for a random time whose mean is 1. The first third of them warm the cluster up.
void Replay(Scheduler&& scheduler, const std::array<double, 4>& mix, double load, int seed,
            Totals& totals) {
  std::mt19937_64 random(seed);
  const auto uniform = [&] { return ((random() >> 11) + 0.5) / (int64_t{1} << 53); };
  double mean_size = 0;
  for (size_t i = 0; i < mix.size(); ++i) mean_size += mix[i] * Profiles()[i].size;
  Cards cards(size_t{kNodes} * kCardsPerNode);
  std::multimap<double, std::pair<int, Cut>> by_end;
  double now = 0;
  for (int pod = 0; pod < kArrivals; ++pod) {
    now -= std::log(uniform()) * mean_size / (load * kSlices * cards.size());
    const double end = now - std::log(uniform());
    size_t chosen = 0;
    for (double left = uniform() - mix[0]; left > 0 && chosen < 3;) left -= mix[++chosen];
    for (; !by_end.empty() && by_end.begin()->first <= now; by_end.erase(by_end.begin())) {
      const auto& [leaver, cut] = by_end.begin()->second;
      cards[cut.card] &= ~cut.slices;
      scheduler.Free(leaver);
    }
    const Profile& profile = Profiles()[chosen];
    const std::optional<Cut> cut = scheduler.Place(pod, profile, cards);
    if (cut) {
      ABSL_CHECK_EQ(cards[cut->card] & cut->slices, 0U);
      cards[cut->card] |= cut->slices;
      by_end.emplace(end, std::pair(pod, *cut));
    }
    if (pod < kArrivals / 3) continue;
    for (const unsigned used : cards) totals.stranded += Stranded(used) / (kArrivals * 2.0 / 3);
    totals.asked += profile.size;
    totals.refused += cut ? 0 : profile.size;
  }
}

void BM_MigStranding(benchmark::State& state) {
  constexpr std::array<std::array<double, 4>, 3> kMixes = {
      {{0.4, 0.3, 0.2, 0.1}, {0.25, 0.25, 0.25, 0.25}, {0.7, 0.15, 0.1, 0.05}}};
  const std::array<double, 4>& mix = kMixes[state.range(0)];
  const double load = state.range(1) / 100.0;
  std::map<std::string, Totals> totals;
  for ([[maybe_unused]] auto iteration : state) {
    for (int seed = 1; seed <= kSeeds; ++seed) {
      Replay(Berth(), mix, load, seed, totals["berth"]);
      Replay(HamiOrder(false), mix, load, seed, totals["spread"]);
      Replay(HamiOrder(true), mix, load, seed, totals["binpack"]);
    }
  }
  for (const auto& [name, total] : totals) {
    state.counters[name + "_stranded"] = total.stranded / kSeeds;
    state.counters[name + "_refused%"] = 100 * total.refused / total.asked;
  }
}
BENCHMARK(BM_MigStranding)
    ->ArgNames({"mix", "load"})
    ->ArgsProduct({{0, 1, 2}, {70, 90}})
    ->Iterations(1)
    ->Repetitions(1)
    ->Unit(benchmark::kSecond);

}  // namespace
}  // namespace berth::test
