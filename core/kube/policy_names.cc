#include "core/kube/policy_names.h"

#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/annotations.h"

namespace berth {
namespace {

using Kind = NodePolicyChoice::Kind;
using Order = CardPolicyChoice::Order;
using NumaKey = CardPolicyChoice::NumaKey;

template <typename T>
using Word = std::pair<std::string_view, T>;

constexpr std::array<Word<Kind>, 5> kNodePolicies = {
    {{"lookahead", Kind::kLookahead},
     {"best-fit", Kind::kBestFit},
     {"binpack", Kind::kBinpack},
     {"spread", Kind::kSpread},
     {"resource-strategy", Kind::kResourceStrategy}}};

constexpr std::array<Word<Order>, 5> kCardOrders = {{{"lookahead", Order::kLookahead},
                                                     {"best-fit", Order::kBestFit},
                                                     {"binpack", Order::kBinpack},
                                                     {"spread", Order::kSpread},
                                                     {"numa", Order::kNuma}}};

template <typename T, size_t kSize>
T LookUp(const std::array<Word<T>, kSize>& words, std::string_view other_words,
         std::string_view text, std::string_view field, Faults& faults) {
  const auto found = std::ranges::find(words, text, &Word<T>::first);
  if (found != words.end()) return found->second;
  const std::string known = absl::StrJoin(
      words, ", ", [](std::string* out, const Word<T>& word) { out->append(word.first); });
  faults.Add(field, absl::StrCat(Quoted(text), " is unknown; write one of ", known, other_words));
  return words.front().second;
}

}  // namespace

Kind ParseNodePolicy(std::string_view text, std::string_view field, Faults& faults) {
  return LookUp(kNodePolicies, "", text, field, faults);
}

std::string_view NameOf(Kind kind) {
  return std::ranges::find(kNodePolicies, kind, &Word<Kind>::second)->first;
}

CardPolicyChoice ParseCardPolicy(std::string_view text, std::string_view field, Faults& faults) {
  CardPolicyChoice choice;
  std::vector<Order> keys;
  std::vector<std::string> words = SplitList(text);
  // Commas alone name no policy, and are reported like any unknown word.
  if (words.empty()) words.emplace_back(text);
  for (const std::string& word : words) {
    if (word == "mutex") {
      choice.exclusive = true;
    } else if (word == "topology-aware") {
      choice.by_links = true;
    } else {
      keys.push_back(LookUp(kCardOrders, ", mutex, topology-aware", word, field, faults));
    }
  }
  const auto by_score = std::ranges::find_if(keys, [](Order key) { return key != Order::kNuma; });
  if (keys.empty()) {
    choice.order = Order::kSpread;
  } else {
    choice.order = by_score == keys.end() ? Order::kNuma : *by_score;
  }
  if (!keys.empty() && keys.front() == Order::kNuma) {
    choice.numa_key = NumaKey::kFirst;
  } else if (words.size() > 1 && std::ranges::count(keys, Order::kNuma) == 0) {
    choice.numa_key = NumaKey::kUnused;
  }
  return choice;
}

bool ParseStrategyType(std::string_view text, std::string_view field, Faults& faults) {
  constexpr std::array<Word<bool>, 2> kTypes = {
      {{"MostAllocated", true}, {"LeastAllocated", false}}};
  return LookUp(kTypes, "", text, field, faults);
}

}  // namespace berth
