// A pod is refused only if no assignment of its containers to cards exists.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/engine.h"
#include "gtest/gtest.h"
#include "tests/properties/generator.h"

namespace berth {
namespace {

struct Card {
  int memory_mib;
  int slots;
  int numa;
};

struct Ask {
  int cards;
  int memory_mib;
  // An ordinary init container, which keeps nothing for those after it.
  bool gives_back;
};

// Tries every set of cards for every container, in spec order.
bool CanFit(const std::vector<Card>& cards, absl::Span<const Ask> asks, bool numa_bind) {
  if (asks.empty()) return true;
  const Ask& ask = asks.front();
  for (unsigned set = 1; set < 1U << cards.size(); ++set) {
    if (std::popcount(set) != ask.cards) continue;
    std::vector<Card> left = cards;
    bool fits = true;
    for (size_t i = 0; i < cards.size(); ++i) {
      if ((set >> i & 1) == 0) continue;
      left[i].memory_mib -= ask.memory_mib;
      --left[i].slots;
      fits &= left[i].memory_mib >= 0 && left[i].slots >= 0 &&
              (!numa_bind || cards[i].numa == cards[std::countr_zero(set)].numa);
    }
    if (fits && CanFit(ask.gives_back ? cards : left, asks.subspan(1), numa_bind)) return true;
  }
  return false;
}

std::vector<Card> DrawCards(Generator& generator, v1::Node& node) {
  std::vector<Card> cards(2 + generator.Below(4));
  node.mutable_metadata()->set_name("n");
  std::string& inventory =
      (*node.mutable_metadata()->mutable_annotations())["hami.io/node-nvidia-register"];
  for (Card& card : cards) {
    card = {generator.OneOf({6, 10, 10, 12}), generator.OneOf({2, 3}), generator.Below(2)};
    absl::StrAppend(&inventory, &card - cards.data(), ",", card.slots, ",", card.memory_mib,
                    ",100,T4,", card.numa, ",true:");
  }
  return cards;
}

std::vector<Ask> DrawAsks(Generator& generator, v1::Pod& pod) {
  std::vector<Ask> asks(2 + generator.Below(4));
  const int init_containers = generator.Below(asks.size());
  for (Ask& ask : asks) {
    const bool is_init = &ask - asks.data() < init_containers;
    ask = {generator.OneOf({1, 1, 2}), 2 + generator.Below(8), is_init && generator.OneIn(2)};
    v1::Container& container = is_init ? *pod.mutable_spec()->add_init_containers()
                                       : *pod.mutable_spec()->add_containers();
    if (is_init && !ask.gives_back) container.set_restart_policy("Always");
    auto& limits = *container.mutable_resources()->mutable_limits();
    limits["nvidia.com/gpu"].set_value(absl::StrCat(ask.cards));
    limits["nvidia.com/gpumem"].set_value(absl::StrCat(ask.memory_mib));
  }
  return asks;
}

TEST(FitTest, AgreesWithAnExhaustiveSearchUnderEveryCardPolicy) {
  Generator generator(1);
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  int fitted = 0;
  constexpr int kCases = 4000;
  for (int i = 0; i < kCases; ++i) {
    v1::Changes changes;
    const std::vector<Card> cards = DrawCards(generator, *changes.add_nodes());
    ASSERT_TRUE(engine->Load(changes, absl::UnixEpoch()).empty());
    v1::FilterRequest request;
    v1::Pod& pod = *request.mutable_pod();
    pod.mutable_metadata()->set_name("p");
    const std::vector<Ask> asks = DrawAsks(generator, pod);
    const bool numa_bind = generator.OneIn(3);
    auto& annotations = *pod.mutable_metadata()->mutable_annotations();
    annotations["nvidia.com/numa-bind"] = numa_bind ? "true" : "false";
    annotations["hami.io/gpu-scheduler-policy"] =
        generator.OneOf({"lookahead", "binpack", "spread"});

    const bool fits = !engine->Filter(request)->nodes().empty();
    ASSERT_EQ(fits, CanFit(cards, asks, numa_bind)) << changes.DebugString() << pod.DebugString();
    fitted += fits ? 1 : 0;
  }
  EXPECT_GT(fitted, kCases / 4);
  EXPECT_LT(fitted, kCases * 3 / 4);
}

}  // namespace
}  // namespace berth
