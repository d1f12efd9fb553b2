#ifndef BERTH_WEB_DASHBOARD_CLUSTER_READER_H_
#define BERTH_WEB_DASHBOARD_CLUSTER_READER_H_

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/time.h"
#include "client/client.h"

namespace berth {

// Keeps a recent copy of the cluster, so that pages and searches cost the engine nothing.
//
// It reads again only after the copy has been asked for, and pauses far longer than a read takes.
// All methods are thread-safe.
class ClusterReader {
 public:
  struct Source {
    std::string name;
    std::shared_ptr<const Client> client;
    // False for files, which are read only once.
    bool can_change = true;
  };

  // Called before each read, and never from two threads at once.
  using FindSource = std::function<absl::StatusOr<Source>()>;

  struct Copy {
    Source source;
    v1::OverviewResponse overview;
    v1::InventoryResponse inventory;
  };

  struct Reading {
    // When it was tried.
    absl::Time time;
    // After a failure, `copy` is the last good one.
    absl::Status status;
    std::shared_ptr<const Copy> copy;
  };

  // Fails if the first read does.
  static absl::StatusOr<std::unique_ptr<ClusterReader>> Start(FindSource find_source);

  ClusterReader(const ClusterReader&) = delete;
  ClusterReader& operator=(const ClusterReader&) = delete;
  ~ClusterReader();

  // Never waits for the engine.
  Reading Latest();

  // Asks the engine, as the copy has no labels or annotations.
  absl::StatusOr<v1::NodeInventory> ReadNode(const std::string& name);

 private:
  explicit ClusterReader(FindSource find_source) : find_source_(std::move(find_source)) {}

  absl::StatusOr<Copy> ReadCopy() const;
  // Returns how long to pause before the next read.
  absl::Duration Refresh();
  void RunRefreshLoop(absl::Duration pause);

  const FindSource find_source_;
  absl::Mutex mutex_;
  Reading latest_ ABSL_GUARDED_BY(mutex_);
  bool was_asked_for_ ABSL_GUARDED_BY(mutex_) = false;
  bool stopping_ ABSL_GUARDED_BY(mutex_) = false;
  std::jthread refresher_;
};

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_CLUSTER_READER_H_
