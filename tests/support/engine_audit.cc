#include "tests/support/engine_audit.h"

#include "absl/strings/str_cat.h"
#include "core/queue/cluster.h"

namespace berth::test {
namespace {

// Only a copy is ever compared with itself, so addresses and the order of hash maps will do.
std::string ContentsOf(const Cluster& cluster) {
  std::string text = cluster.queue.CheckInvariants(cluster.ledger).ToString();
  for (const auto& [name, id] : cluster.ledger.ids_by_name()) {
    const NodeInfo& info = cluster.ledger.info(id);
    absl::StrAppend(&text, name, absl::HashOf(info.load(), &info.node()),
                    cluster.ledger.headroom(id).free_card_millis);
    info.ForEachOccupant(
        [&](const Allocation& allocation) { absl::StrAppend(&text, allocation.pod->key); });
  }
  for (const CachedPod* cached : cluster.pods.List()) {
    absl::StrAppend(&text, absl::HashOf(cached),
                    cluster.pods.MembersOf(cached->pod->batch.gang).unfinished.size());
  }
  absl::StrAppend(&text, cluster.pods.pending().size(), "/", cluster.pods.granted().size());
  for (const JobId id : cluster.queue.JobsIn([](JobState) { return true; })) {
    const QueuedJob& job = cluster.queue.job(id);
    absl::StrAppend(&text, absl::HashOf(id, job.state, job.since, job.nomination.awaited.size()));
    for (const auto& [key, queued] : job.pods) {
      absl::StrAppend(&text, absl::HashOf(queued.pod, queued.last_wait, queued.last_status,
                                          queued.except_nodes));
    }
  }
  return text;
}

}  // namespace

absl::Status EngineAudit::Check(const Engine& engine) {
  if (copy_ != nullptr && ContentsOf(*copy_) != contents_) {
    return absl::InternalError("a call to the engine has changed a copy of its cluster");
  }
  copy_ = std::make_shared<Cluster>(engine.cluster());
  contents_ = ContentsOf(*copy_);
  return engine.CheckInvariants();
}

}  // namespace berth::test
