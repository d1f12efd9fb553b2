#include "core/inspect/capture.h"

#include <optional>
#include <utility>

#include "core/ledger/transaction.h"

namespace berth {

Capture::Capture(Cluster& cluster) : objects_(cluster.StoredObjects()), learning_(cluster) {
  if (cluster.waiting().empty()) return;
  for (NodeId id = 0; id < cluster.ledger().id_limit(); ++id) {
    const NodeInfo& info = cluster.ledger().info(id);
    for (const auto& [pod, allocation] : info.allocations()) {
      if (pod->reserved) kept_.push_back({info.name(), allocation});
    }
  }
}

absl::StatusOr<std::unique_ptr<Cluster>> Capture::Rebuild(const v1::Config& config,
                                                          absl::Time now) const {
  absl::StatusOr<Catalog> catalog = Catalog::FromConfig(config);
  if (!catalog.ok()) return catalog.status();
  auto copy = std::make_unique<Cluster>(*std::move(catalog));
  copy->BeginSnapshot();
  Snapshot objects = Objects();
  while (const std::optional<v1::Changes> part = objects.NextPart()) copy->Apply(*part, now);
  copy->EndSnapshot();
  if (absl::Status resumed = ResumeLearning(Learnt(), *copy); !resumed.ok()) return resumed;
  return copy;
}

void Capture::BookKeptRoom(Cluster& copy, const Pod* except) const {
  Transaction transaction(copy.ledger());
  for (const auto& [node, allocation] : kept_) {
    const Pod& original = *allocation.pod;
    if (except != nullptr &&
        (original.key == except->key ||
         (!original.batch.gang.empty() && original.batch.gang == except->batch.gang))) {
      continue;
    }
    // The original's names are interned in the first cluster, so the copy's own version stands in.
    const KnownPod* known = copy.pods().Find(original.key);
    if (known == nullptr || known->hold ||
        known->pod->containers.size() != original.containers.size())
      continue;
    auto stand_in = std::make_shared<Pod>(*known->pod);
    stand_in->reserved = true;
    stand_in->batch.queue = original.batch.queue;
    transaction.Add(node, {std::move(stand_in), allocation.device_shares});
  }
  std::move(transaction).Commit();
}

}  // namespace berth
