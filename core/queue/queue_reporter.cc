#include "core/queue/queue_reporter.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "core/queue/timers.h"

namespace berth {
namespace {

int64_t CountPods(QueueId id, const Queues& queues, const QueueUsage& usage) {
  int64_t pods = usage.CountPods(queues[id].spec.name);
  for (const QueueId child : queues[id].children) pods += CountPods(child, queues, usage);
  return pods;
}

std::string QuantityOf(const Resource& resource, int64_t amount) {
  const bool in_millis = resource.role == Resource::Role::kCpu || resource.CountsCards();
  if (!in_millis) return absl::StrCat(amount / resource.mib_per_unit);
  return amount % 1000 == 0 ? absl::StrCat(amount / 1000) : absl::StrCat(amount, "m");
}

}  // namespace

bool QueueReporter::Report(const ClusterState& state, absl::Time now, v1::WatchResponse& response) {
  const Queues& queues = state.queues();
  const QueueUsage& usage = state.ledger.queues();
  absl::erase_if(sent_,
                 [&](const auto& entry) { return !state.queue_specs->contains(entry.first); });
  for (const auto& [name, spec] : *state.queue_specs) {
    const std::optional<QueueId> id = queues.Find(name);
    if (!id) continue;
    Amounts used = Queues::Used(*id, usage);
    for (size_t r = 0; r < used.size(); ++r) {
      used[r] -= static_cast<int64_t>(used[r]) % queues.resources()[r]->mib_per_unit;
      // It has no name that Kubernetes would take.
      if (queues.resources()[r]->role == Resource::Role::kModel) used[r] = 0;
    }
    Amounts written = queues.Measure(spec.allocated, 0);
    const int64_t pods = CountPods(*id, queues, usage);
    const auto listed = std::ranges::find_if(
        spec.allocated, [](const auto& entry) { return entry.first->name == kPods; });
    used.push_back(pods);
    written.push_back(listed == spec.allocated.end() ? 0 : listed->second);
    const auto is_stale = [&](const Resources::Entry& entry) {
      return entry.second > 0 && entry.first->name != kPods &&
             std::ranges::count(queues.resources(), entry.first) == 0;
    };
    if (used == written && std::ranges::none_of(spec.allocated, is_stale)) {
      sent_.erase(name);
      continue;
    }
    auto& [amounts, time] = sent_[name];
    if (amounts == used && now < time + kStatusResendPeriod) continue;
    v1::QueueUpdate& update = *response.add_queue_updates();
    update.set_name(name);
    for (size_t r = 0; r < queues.resources().size(); ++r) {
      const Resource& resource = *queues.resources()[r];
      if (used[r] > 0)
        (*update.mutable_allocated())[resource.name] =
            QuantityOf(resource, static_cast<int64_t>(used[r]));
    }
    if (pods > 0) (*update.mutable_allocated())[kPods] = absl::StrCat(pods);
    amounts = std::move(used);
    time = now;
  }
  return !sent_.empty();
}

}  // namespace berth
