#include "web/dashboard/cluster_reader.h"

#include <utility>

#include "absl/memory/memory.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"
#include "web/dashboard/usage_view.h"

namespace berth {
namespace {

// The pause is capped, as a read that takes seconds has spent them on the network.
constexpr Pace kCopyPace = {25, absl::Seconds(2), absl::Seconds(30)};
constexpr Pace kMembershipPace = {100, absl::Seconds(2), absl::Minutes(10)};
constexpr Pace kUsagePace = {500, absl::Seconds(10), absl::Minutes(10)};
constexpr Pace kPingPace = {0, absl::Seconds(1), absl::Seconds(1)};
constexpr Pace kOnce = {0, absl::InfiniteDuration(), absl::InfiniteDuration()};

constexpr absl::Duration kTimeout = absl::Minutes(1);
constexpr absl::Duration kNodeTimeout = absl::Seconds(4);
constexpr int kSearchedPendingPods = 5000;

}  // namespace

absl::StatusOr<std::unique_ptr<ClusterReader>> ClusterReader::Start(Options options) {
  auto reader = absl::WrapUnique(new ClusterReader(std::move(options)));
  if (absl::Status status = reader->copy_.AwaitFirst(); !status.ok()) return status;
  return reader;
}

ClusterReader::ClusterReader(Options options)
    : options_(std::move(options)),
      copy_(options_.can_change ? kCopyPace : kOnce, [this] { return ReadCopy(); }),
      membership_(options_.can_change ? kMembershipPace : kOnce,
                  [this] { return ReadMembership(); }),
      usage_(options_.can_change ? kUsagePace : kOnce, [this] { return ReadUsage(); }),
      ping_(kPingPace, [this] { return Ping(); }) {}

Poller<ClusterReader::Copy>::Reading ClusterReader::Latest() {
  Poller<Copy>::Reading reading = copy_.Latest();
  if (options_.can_change) reading.status.Update(ping_.Latest().status);
  return reading;
}

absl::StatusOr<v1::NodeInventory> ClusterReader::ReadNode(const std::string& name) {
  absl::StatusOr<v1::InventoryResponse> found = ListNode(name);
  if (!found.ok()) return found.status();
  if (found->nodes().empty()) return absl::NotFoundError(absl::StrCat("node ", name, " is gone"));
  return std::move(*found->mutable_nodes(0));
}

absl::StatusOr<v1::JobInventory> ClusterReader::ReadJob(const std::string& name) {
  v1::InventoryRequest request;
  request.set_job(name);
  absl::StatusOr<v1::InventoryResponse> found = client()->Inventory(request, kNodeTimeout);
  if (!found.ok()) return found.status();
  return std::move(*found->mutable_job());
}

absl::StatusOr<v1::ExplainResponse> ClusterReader::Explain(const v1::PodRef& pod) {
  v1::ExplainRequest request;
  *request.mutable_pod_ref() = pod;
  return client()->Explain(request, kTimeout);
}

absl::StatusOr<v1::InventoryResponse> ClusterReader::ListNode(const std::string& name) {
  v1::InventoryRequest request;
  request.add_nodes(name);
  return client()->Inventory(request, kNodeTimeout);
}

absl::StatusOr<v1::InventoryResponse> ClusterReader::Ping() {
  // No node has an empty name.
  absl::StatusOr<v1::InventoryResponse> answer = ListNode("");
  if (!absl::IsDeadlineExceeded(answer.status())) return answer;
  return absl::DeadlineExceededError(
      absl::StrCat(copy_.Latest().value->source.name, " has not answered for ", kNodeTimeout));
}

absl::StatusOr<ClusterReader::Copy> ClusterReader::ReadCopy() const {
  absl::StatusOr<Source> source = options_.find_source();
  if (!source.ok()) return source.status();
  v1::OverviewRequest summary;
  summary.set_max_pending_pods(kSearchedPendingPods);
  summary.set_run_round(true);
  absl::StatusOr<v1::OverviewResponse> overview = source->client->Overview(summary, kTimeout);
  if (!overview.ok()) return overview.status();
  v1::InventoryRequest all_nodes;
  all_nodes.set_brief(true);
  absl::StatusOr<v1::InventoryResponse> inventory = source->client->Inventory(all_nodes, kTimeout);
  if (!inventory.ok()) return inventory.status();
  return Copy{*std::move(source), *std::move(overview), *std::move(inventory)};
}

absl::StatusOr<Membership> ClusterReader::ReadMembership() {
  v1::InventoryRequest request;
  request.set_only_topology(true);
  const absl::StatusOr<v1::InventoryResponse> topology = client()->Inventory(request, kTimeout);
  if (!topology.ok()) return topology.status();
  Membership membership;
  for (const v1::NodeInventory& node : topology->nodes()) {
    for (const auto& [key, value] : node.labels()) membership.node_labels[key][node.name()] = value;
  }
  for (const v1::HyperNodeInventory& hyper_node : topology->hyper_nodes()) {
    for (const std::string& node : hyper_node.nodes())
      membership.hyper_nodes[node] = hyper_node.name();
  }
  return membership;
}

absl::StatusOr<v1::UsageResponse> ClusterReader::ReadUsage() {
  v1::UsageRequest request;
  request.set_since(absl::StrCat(kMostUsageDays - 1, "d"));
  request.add_by("day");
  request.add_by("queue");
  return client()->Usage(request, kTimeout);
}

}  // namespace berth
