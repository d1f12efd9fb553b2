#ifndef BERTH_WEB_DASHBOARD_CLUSTER_READER_H_
#define BERTH_WEB_DASHBOARD_CLUSTER_READER_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "client/client.h"
#include "web/dashboard/membership.h"
#include "web/dashboard/poller.h"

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
  };

  struct Options {
    // Called before each read, and never from two threads at once.
    std::function<absl::StatusOr<Source>()> find_source;
    // False for files, which are read only once.
    bool can_change = true;
  };

  struct Copy {
    Source source;
    v1::OverviewResponse overview;
    v1::InventoryResponse inventory;
  };

  // Fails if the first read does.
  static absl::StatusOr<std::unique_ptr<ClusterReader>> Start(Options options);

  // None waits for the engine. The first always has a value, and the others have none at first.
  Poller<Copy>::Reading Latest();
  Poller<Membership>::Reading LatestMembership() { return membership_.Latest(); }
  // The whole history, by day and queue.
  Poller<v1::UsageResponse>::Reading LatestUsage() { return usage_.Latest(); }

  // These ask the engine, as the copy has no labels or annotations, and no pods without cards.
  absl::StatusOr<v1::NodeInventory> ReadNode(const std::string& name);
  absl::StatusOr<v1::JobInventory> ReadJob(const std::string& name);
  absl::StatusOr<v1::ExplainResponse> Explain(const v1::PodRef& pod);

 private:
  explicit ClusterReader(Options options);

  std::shared_ptr<const Client> client() { return copy_.Latest().value->source.client; }
  absl::StatusOr<v1::InventoryResponse> ListNode(const std::string& name);
  absl::StatusOr<v1::InventoryResponse> Ping();
  absl::StatusOr<Copy> ReadCopy() const;
  absl::StatusOr<Membership> ReadMembership();
  absl::StatusOr<v1::UsageResponse> ReadUsage();

  const Options options_;
  Poller<Copy> copy_;
  Poller<Membership> membership_;
  Poller<v1::UsageResponse> usage_;
  // Notices a hung engine long before a read of the copy times out.
  Poller<v1::InventoryResponse> ping_;
};

}  // namespace berth

#endif  // BERTH_WEB_DASHBOARD_CLUSTER_READER_H_
