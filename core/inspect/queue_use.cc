#include "core/inspect/queue_use.h"

#include <cmath>
#include <optional>
#include <vector>

#include "core/batch/shares.h"
#include "core/model/batch.h"
#include "core/model/resources.h"

namespace berth {
namespace {

void DescribeResources(const Queues& queues, QueueId id, const Amounts& used,
                       const Amounts& pending, const Amounts& deserved, v1::QueueUse& out) {
  const Queues::Queue& queue = queues[id];
  for (size_t r = 0; r < used.size(); ++r) {
    const bool is_capped = std::isfinite(queue.capability[r]);
    if (used[r] == 0 && pending[r] == 0 && deserved[r] == 0 && !is_capped) continue;
    const Resource& resource = *queues.resources()[r];
    v1::QueueResource& entry = *out.add_resources();
    entry.set_name(resource.name);
    entry.set_counts_cards(resource.role == Resource::Role::kDeviceCount);
    const double unit = entry.counts_cards() ? kMillisPerCard : 1;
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
    DescribeResources(queues, id, Queues::Used(id, usage), pending[id], shares.Deserved(id), use);
  }
  return uses;
}

}  // namespace berth
