#include "core/inspect/queue_use.h"

#include <cmath>
#include <optional>
#include <vector>

#include "core/batch/card_shares.h"
#include "core/batch/shares.h"
#include "core/model/batch.h"
#include "core/model/resources.h"

namespace berth {
namespace {

// Where a queue's share is by model, what it deserves of a vendor's cards is the sum of those.
Amounts DeservedBy(QueueId id, const Queues& queues, const Shares& shares) {
  Amounts deserved = shares.Deserved(id);
  for (size_t count = 0; count < deserved.size(); ++count) {
    if (!IsCountOfCards(count, queues)) continue;
    deserved[count] = 0;
    for (const size_t part : PartsOfShare(id, count, queues, shares))
      deserved[count] += shares.Deserved(id)[part];
  }
  return deserved;
}

void DescribeResources(const Queues& queues, const Shares& shares, QueueId id, const Amounts& used,
                       const Amounts& pending, v1::QueueUse& out) {
  const Amounts deserved = DeservedBy(id, queues, shares);
  const Queues::Queue& queue = queues[id];
  for (size_t r = 0; r < used.size(); ++r) {
    const bool is_capped = std::isfinite(queue.capability[r]);
    if (used[r] == 0 && pending[r] == 0 && deserved[r] == 0 && !is_capped) continue;
    const Resource& resource = *queues.resources()[r];
    if (resource.role == Resource::Role::kModel && !shares.Counts(id, r)) continue;
    v1::QueueResource& entry = *out.add_resources();
    entry.set_name(resource.name);
    entry.set_counts_cards(resource.role == Resource::Role::kDeviceCount);
    entry.set_counts_model(resource.IsOfModels());
    const double unit = resource.CountsCards() ? kMillisPerCard : 1;
    entry.set_used(used[r] / unit);
    entry.set_pending(pending[r] / unit);
    entry.set_deserved(std::round(deserved[r]) / unit);
    entry.set_guarantee(queue.guarantee[r] / unit);
    if (is_capped) entry.set_capability(queue.capability[r] / unit);
  }
}

}  // namespace

google::protobuf::RepeatedPtrField<v1::QueueUse> DescribeQueues(
    const Queues& queues, const QueueUsage& usage,
    const absl::flat_hash_map<std::string, Backlog>& backlogs) {
  google::protobuf::RepeatedPtrField<v1::QueueUse> uses;
  if (!queues.in_use()) return uses;
  const auto count = static_cast<QueueId>(queues.all().size());
  std::vector<Amounts> pending(count, queues.None());
  std::vector<Amounts> admissible = pending;
  std::vector<int32_t> pods(count);
  for (const auto& [name, backlog] : backlogs) {
    const std::optional<QueueId> leaf = queues.Find(name);
    if (!leaf) continue;
    const Amounts wanted = queues.Measure(backlog.wanted);
    if (queues.WhyClosed(name).empty()) admissible[*leaf] = wanted;
    for (QueueId id = *leaf; id != kRoot; id = queues[id].parent) {
      AddTo(pending[id], wanted);
      pods[id] += backlog.pods;
    }
  }
  const Shares shares(queues, usage, admissible);
  for (QueueId id = kRoot + 1; id < count; ++id) {
    const Queues::Queue& queue = queues[id];
    v1::QueueUse& use = *uses.Add();
    use.set_name(queue.spec.name);
    if (queue.parent != kRoot) use.set_parent(queues[queue.parent].spec.name);
    use.set_share(shares.Share(id));
    use.set_pending_pods(pods[id]);
    if (queue.children.empty()) use.set_closed_because(queues.WhyClosed(queue.spec.name));
    DescribeResources(queues, shares, id, Queues::Used(id, usage), pending[id], use);
  }
  return uses;
}

}  // namespace berth
