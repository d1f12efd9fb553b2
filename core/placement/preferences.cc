#include "core/placement/preferences.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "core/fit/topology_spread.h"
#include "core/ledger/node_columns.h"
#include "core/ledger/pod_index.h"
#include "core/model/constraints.h"

namespace berth {
namespace {

constexpr int64_t kMaxPoints = 100;
constexpr int kTaintWeight = 3;
constexpr int kOtherWeight = 2;
// What another pod's required affinity to this one counts as.
constexpr int kRequiredTermWeight = 1;

std::vector<int64_t> Map(absl::Span<const ScoredNode> nodes, auto value_of) {
  std::vector<int64_t> values(nodes.size());
  std::ranges::transform(nodes, values.begin(), value_of, &ScoredNode::node);
  return values;
}

// Replaces each value with `convert(value)`. Runs of equal values are common, and a division is
// slow.
void Convert(std::vector<int64_t>& values, auto convert) {
  std::optional<std::pair<int64_t, int64_t>> last;
  for (int64_t& value : values) {
    if (!last || last->first != value) last = {value, convert(value)};
    value = last->second;
  }
}

std::vector<int32_t> CountByNode(const SpreadCounts& spread, size_t constraint,
                                 const Ledger& ledger) {
  std::vector<int32_t> pods(ledger.id_limit());
  ledger.pods().ForEachGroup(spread.constraints()[constraint].pods,
                             [&](const Pod& example, const CountsByNode& counts) {
                               if (!spread.Counts(constraint, example)) return;
                               for (const auto& [node, count] : counts) pods[node] += count.all();
                             });
  return pods;
}

std::vector<int64_t> AsPartsOfHighest(std::vector<int64_t> values) {
  const int64_t highest = std::ranges::max(values);
  if (highest > 0) Convert(values, [&](int64_t value) { return kMaxPoints * value / highest; });
  return values;
}

}  // namespace

Preferences::Preferences(const Pod& pod, const Ledger& ledger) : pod_(pod), ledger_(ledger) {
  for (const PodAffinityTerm& term : pod.constraints().preferred_pods) {
    ForEachSelected(term.pods, ledger, ledger.pods(),
                    [&](const Pod& /*example*/, const CountsByNode& counts) {
                      CountsFor(term.topology_key, ledger, attraction_).Add(counts, term.weight);
                    });
  }
  ledger.pods().ForEachWithTermOn(
      pod, [&](const PodConstraints& other, const CountsByNode& counts) {
        const auto count = [&](const PodAffinityTerm& term, int weight) {
          if (ledger.Selects(term.pods, pod))
            CountsFor(term.topology_key, ledger, attraction_).Add(counts, weight);
        };
        for (const PodAffinityTerm& term : other.affinity) count(term, kRequiredTermWeight);
        for (const PodAffinityTerm& term : other.preferred_pods) count(term, term.weight);
      });
}

bool Preferences::has_terms() const {
  return !attraction_.empty() || !pod_.constraints().preferred_nodes.empty() ||
         !pod_.constraints().preferred_spread.empty();
}

Preferences::Points Preferences::RateTaints(Nodes nodes) const {
  const std::shared_ptr<const NodeColumn> traits = ledger_.TraitsFor(pod_.request);
  Points points = AsPartsOfHighest(
      Map(nodes, [&](NodeId node) { return NodeTraits::Unpack((*traits)[node]).soft_taints; }));
  for (int64_t& value : points) value = kMaxPoints - value;
  return points;
}

Preferences::Points Preferences::RateNodeAffinity(Nodes nodes) const {
  const std::shared_ptr<const NodeColumn> weights =
      ledger_.PreferredNodeWeights(pod_.shared_constraints);
  return AsPartsOfHighest(Map(nodes, [&](NodeId node) { return (*weights)[node]; }));
}

Preferences::Points Preferences::RatePodAffinity(Nodes nodes) const {
  Points points = Map(nodes, [&](NodeId node) {
    int64_t sum = 0;
    for (const DomainCounts& counts : attraction_) sum += counts.Near(node).all();
    return sum;
  });
  const auto range = std::ranges::minmax(points);
  const auto width = static_cast<double>(range.max - range.min);
  Convert(points, [&](int64_t sum) {
    return width == 0 ? 0 : static_cast<int64_t>(kMaxPoints * ((sum - range.min) / width));
  });
  return points;
}

Preferences::Points Preferences::RateSpread(Nodes nodes) const {
  const SpreadCounts spread(pod_, pod_.constraints().preferred_spread, ledger_, ledger_.pods());
  std::vector<size_t> rated;
  for (size_t n = 0; n < nodes.size(); ++n) {
    if (spread.FindMissingLabel(nodes[n].node) == nullptr) rated.push_back(n);
  }
  Points points(nodes.size());
  if (rated.empty()) return points;

  std::vector<double> crowds(rated.size());
  for (size_t i = 0; i < spread.constraints().size(); ++i) {
    const DomainCounts& counts = spread[i];
    // Each node is a domain of its own here, even if two have the same hostname.
    const bool is_by_node = counts.key() == kHostnameLabel;
    const std::vector<int32_t> on_node =
        is_by_node ? CountByNode(spread, i, ledger_) : std::vector<int32_t>();
    std::vector<char> is_seen(counts.domains().limit);
    for (const size_t n : rated) is_seen[counts.domains()[nodes[n].node]] = 1;
    // A pod weighs more where there are more domains, each of which has fewer pods.
    const double weight =
        std::log(2.0 + (is_by_node ? std::ssize(rated) : std::ranges::count(is_seen, 1)));
    const int32_t allowance = spread.constraints()[i].max_skew - 1;
    for (size_t r = 0; r < rated.size(); ++r) {
      const NodeId node = nodes[rated[r]].node;
      crowds[r] += (is_by_node ? on_node[node] : counts.Near(node).all()) * weight + allowance;
    }
  }
  std::vector<int64_t> rounded(rated.size());
  std::ranges::transform(crowds, rounded.begin(), [](double crowd) { return std::llround(crowd); });
  const auto range = std::ranges::minmax(rounded);
  Convert(rounded, [&](int64_t crowd) {
    return range.max == 0 ? kMaxPoints : kMaxPoints * (range.max + range.min - crowd) / range.max;
  });
  for (size_t r = 0; r < rated.size(); ++r) points[rated[r]] = rounded[r];
  return points;
}

void Preferences::Apply(absl::Span<ScoredNode> nodes) const {
  if (nodes.size() < 2 || empty()) return;
  Points sums(nodes.size());
  const auto add = [&](int weight, const Points& points) {
    for (size_t n = 0; n < sums.size(); ++n) sums[n] += weight * points[n];
  };
  if (ledger_.has_soft_taints()) add(kTaintWeight, RateTaints(nodes));
  if (!pod_.constraints().preferred_nodes.empty()) add(kOtherWeight, RateNodeAffinity(nodes));
  if (!attraction_.empty()) add(kOtherWeight, RatePodAffinity(nodes));
  if (!pod_.constraints().preferred_spread.empty()) add(kOtherWeight, RateSpread(nodes));
  const int64_t best = std::ranges::max(sums);
  for (size_t n = 0; n < sums.size(); ++n) nodes[n].score += (sums[n] - best) * kScorePerPreference;
}

}  // namespace berth
