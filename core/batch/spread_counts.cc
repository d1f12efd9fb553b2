#include "core/batch/spread_counts.h"

#include <algorithm>
#include <iterator>
#include <string_view>

#include "absl/container/flat_hash_map.h"

namespace berth {

SpreadCounts::Tally SpreadCounts::StartTally(const Spread& spread) const {
  Tally tally{&spread};
  absl::flat_hash_map<std::string_view, int32_t> domains;
  for (NodeId node = 0; node < ledger_.id_limit(); ++node) {
    const NodeInfo& info = ledger_.info(node);
    std::optional<std::string_view> value = info.name();
    if (!spread.node_label.empty()) value = info.node().labels.Find(spread.node_label);
    std::optional<int32_t>& domain = tally.domain_by_node.emplace_back();
    if (value) domain = domains.try_emplace(*value, domains.size()).first->second;
  }
  tally.members_by_domain.resize(domains.size());
  return tally;
}

absl::Span<const size_t> SpreadCounts::TalliesOf(const Member& member) {
  if (last_member_ == &member) return last_tallies_;
  last_member_ = &member;
  last_tallies_.clear();
  for (const Spread& spread : member.spreads) {
    const auto found =
        std::ranges::find_if(tallies_, [&](const Tally& tally) { return *tally.spread == spread; });
    last_tallies_.push_back(found - tallies_.begin());
    if (found == tallies_.end()) tallies_.push_back(StartTally(spread));
  }
  return last_tallies_;
}

void SpreadCounts::Add(const Member& member, NodeId node) {
  for (const size_t position : TalliesOf(member)) {
    Tally& tally = tallies_[position];
    if (const auto domain = tally.domain_by_node[node]) ++tally.members_by_domain[*domain];
  }
}

std::optional<int64_t> SpreadCounts::At(const Member& member, NodeId node) {
  int64_t crowd = 0;
  for (const size_t position : TalliesOf(member)) {
    const Tally& tally = tallies_[position];
    const std::optional<int32_t> domain = tally.domain_by_node[node];
    if (!domain) continue;
    const int64_t members = tally.members_by_domain[*domain];
    if (members > 0 && tally.spread->is_strict) return std::nullopt;
    // Wide domains weigh more, so that zones are evened out before the nodes in them.
    crowd += members * (ledger_.id_limit() / std::ssize(tally.members_by_domain));
  }
  return crowd;
}

}  // namespace berth
