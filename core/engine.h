#ifndef BERTH_CORE_ENGINE_H_
#define BERTH_CORE_ENGINE_H_

#include <memory>
#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/plan.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "berth/v1/snapshot.pb.h"
#include "berth/v1/state.pb.h"
#include "core/model/selector_work.h"
#include "core/model/snapshot.h"

namespace berth {

struct Cluster;
class GangTracker;

// The scheduler, as the server, `plan` and `simulate` all see it.
//
// It does no I/O and reads no clock, so equal calls give equal answers. No two calls may overlap.
// The proto comments are its contract, error codes included. The caller handles epochs.
class Engine {
 public:
  // Fails, naming the key, if `config` is malformed.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const v1::Config& config);

  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  // A snapshot is all that is applied between these two calls. The engine decides nothing before
  // the first snapshot has ended, or while another is open. Beginning again discards the open one.
  void BeginSnapshot();
  void EndSnapshot();

  // Takes `objects` as a whole snapshot.
  std::vector<v1::Problem> Load(const v1::Changes& objects, absl::Time now);

  // Restores the history of the engine that wrote `header`. Load that engine's objects first.
  absl::Status Resume(const v1::SnapshotHeader& header);

  // FAILED_PRECONDITION, with the remedy, unless the engine has a whole snapshot.
  absl::Status CheckReady() const;

  // Works whether or not the engine is ready.
  std::vector<v1::Problem> Apply(const v1::Changes& changes, absl::Time now);

  absl::StatusOr<v1::FilterResponse> Filter(const v1::FilterRequest& request);
  absl::StatusOr<v1::ScoreResponse> Score(const v1::ScoreRequest& request);
  absl::StatusOr<v1::AllocateResponse> Allocate(const v1::AllocateRequest& request, absl::Time now);
  absl::StatusOr<v1::ReleaseResponse> Release(const v1::ReleaseRequest& request, absl::Time now);

  absl::StatusOr<v1::AdmitResponse> Admit(const v1::AdmitRequest& request, absl::Time now);

  // What the nodes among `changes` need written on them.
  std::vector<v1::NodeEdit> NodeEdits(const v1::Changes& changes, absl::Time now) const;
  // What the objects among `changes`, which have been applied, ask for that has no effect.
  std::vector<v1::Problem> Notes(const v1::Changes& changes) const;

  // The engine cannot evaluate DRA's selectors, and pods wait until that is done. Either do it all
  // at once, or take one piece of work at a time and evaluate it while the engine goes on.
  absl::Status EvaluateSelectors(const SelectorEvaluator& evaluator);
  bool HasSelectorWork() const;
  std::optional<SelectorWork> NextSelectorWork() const;
  // Null results put the work off.
  void FinishSelectorWork(const SelectorWork& work, const v1::SelectorResults* results);

  // Pods wait only while a caller watches. When that ends, all waits and reservations are dropped.
  void SetWatched(bool watched);
  // For a caller that cannot lose track of a pod, such as a replay. It need not repeat `Wait`.
  void KeepWaitsForEver();
  absl::StatusOr<v1::WaitResponse> Wait(const v1::WaitRequest& request, absl::Time now);
  // Runs a scheduling cycle.
  v1::WatchResponse Announce(absl::Time now);
  // Call `Announce` after a change while the first is true, and in any case by the second.
  bool AwaitsChanges() const;
  absl::Time NextAnnouncement() const;
  absl::StatusOr<v1::ReviewResponse> Review(const v1::ReviewRequest& request, absl::Time now);

  // Frees the grants for which no bind can still land, and returns their pods. It frees none
  // unless the engine is ready, since a bind may have landed unseen.
  std::vector<v1::PodRef> ExpireGrants(absl::Time now);

  // Says what a scheduling cycle would do with every pending pod. It changes no later decision.
  absl::StatusOr<v1::Plan> Plan(absl::Time now);

  v1::InventoryResponse Inventory(const v1::InventoryRequest& request) const;

  // Every object and grant. The result may be read on another thread.
  absl::StatusOr<Snapshot> TakeSnapshot() const;

  // For questions, which copy it. That takes microseconds, whatever the cluster's size, and the
  // copy may be read and changed on another thread while the engine goes on.
  const Cluster& cluster() const { return *cluster_; }

  // Checks the scheduling queue's invariants, and names a broken one. It visits every job and node.
  absl::Status CheckInvariants() const;

 private:
  explicit Engine(std::unique_ptr<Cluster> cluster);

  const std::unique_ptr<Cluster> cluster_;
  const std::unique_ptr<GangTracker> gangs_;
};

}  // namespace berth

#endif  // BERTH_CORE_ENGINE_H_
