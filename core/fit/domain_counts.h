#ifndef BERTH_CORE_FIT_DOMAIN_COUNTS_H_
#define BERTH_CORE_FIT_DOMAIN_COUNTS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "core/ledger/allocation.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_columns.h"
#include "core/ledger/node_info.h"
#include "core/ledger/pod_index.h"
#include "core/model/constraints.h"
#include "core/model/pod.h"

namespace berth {

// Pods of one node that are counted as if they had left it.
using Departures = absl::Span<const Occupant>;

// Visits the pods of `pods` that the selector matches, a group at a time.
void ForEachSelected(const PodSelector& selector, const Ledger& ledger, const PodIndex& pods,
                     absl::FunctionRef<void(const Pod& example, const CountsByNode&)> visit);

// A number of pods for each domain, which is each value of one node label.
class DomainCounts {
 public:
  // `key` must outlive this.
  DomainCounts(const std::string& key, const Ledger& ledger)
      : key_(&key), domains_(ledger.DomainsOf(key)), counts_(domains_->limit) {}

  const std::string& key() const { return *key_; }
  const NodeColumn& domains() const { return *domains_; }
  bool HasLabel(NodeId node) const { return domains()[node] != NodeColumn::kNone; }

  // These leave out the nodes without the label.
  void Add(NodeId node, const PodCount& count, int times = 1) {
    if (!HasLabel(node)) return;
    counts_[domains()[node]].Add(count, times);
    total_.Add(count, times);
  }
  void Add(const CountsByNode& counts, int times = 1) {
    for (const auto& [node, count] : counts) Add(node, count, times);
  }

  // In the node's domain.
  PodCount Near(NodeId node) const {
    return HasLabel(node) ? counts_[domains()[node]] : PodCount();
  }
  const PodCount& total() const { return total_; }

 private:
  const std::string* key_;
  std::shared_ptr<const NodeColumn> domains_;
  std::vector<PodCount> counts_;
  PodCount total_;
};

// The entry of `all` for the label, which is added if there is none.
DomainCounts& CountsFor(const std::string& key, const Ledger& ledger,
                        std::vector<DomainCounts>& all);

}  // namespace berth

#endif  // BERTH_CORE_FIT_DOMAIN_COUNTS_H_
