#include "web/dashboard/cluster_reader.h"

#include <algorithm>

#include "absl/memory/memory.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

namespace berth {
namespace {

constexpr int kPausePerReadTime = 25;
constexpr absl::Duration kShortestPause = absl::Seconds(2);
// Caps the pause. A read that takes seconds has spent them on the network, not in the engine.
constexpr absl::Duration kLongestPause = absl::Seconds(30);
constexpr absl::Duration kTimeout = absl::Minutes(1);
constexpr int kSearchedPendingPods = 5000;

}  // namespace

absl::StatusOr<std::unique_ptr<ClusterReader>> ClusterReader::Start(FindSource find_source) {
  auto reader = absl::WrapUnique(new ClusterReader(std::move(find_source)));
  const absl::Duration pause = reader->Refresh();
  const Reading first = reader->Latest();
  if (!first.status.ok()) return first.status;
  if (first.copy->source.can_change) {
    reader->refresher_ = std::jthread(&ClusterReader::RunRefreshLoop, reader.get(), pause);
  }
  return reader;
}

ClusterReader::~ClusterReader() {
  const absl::MutexLock lock(mutex_);
  stopping_ = true;
}

ClusterReader::Reading ClusterReader::Latest() {
  const absl::MutexLock lock(mutex_);
  was_asked_for_ = true;
  return latest_;
}

absl::StatusOr<v1::NodeInventory> ClusterReader::ReadNode(const std::string& name) {
  v1::InventoryRequest request;
  request.add_nodes(name);
  absl::StatusOr<v1::InventoryResponse> found =
      Latest().copy->source.client->Inventory(request, kTimeout);
  if (!found.ok()) return found.status();
  if (found->nodes().empty()) return absl::NotFoundError(absl::StrCat("node ", name, " is gone"));
  return std::move(*found->mutable_nodes(0));
}

absl::StatusOr<ClusterReader::Copy> ClusterReader::ReadCopy() const {
  absl::StatusOr<Source> source = find_source_();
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

absl::Duration ClusterReader::Refresh() {
  const absl::Time start = absl::Now();
  absl::StatusOr<Copy> read = ReadCopy();
  const absl::Duration work = read.ok() ? absl::Now() - start : absl::ZeroDuration();
  const absl::Status status = read.status();
  // Ends up holding the old copy, which is freed outside the lock.
  std::shared_ptr<const Copy> copy = read.ok() ? std::make_shared<Copy>(*std::move(read)) : nullptr;
  const absl::MutexLock lock(mutex_);
  latest_.time = start;
  latest_.status = status;
  if (copy) latest_.copy.swap(copy);
  was_asked_for_ = false;
  return std::clamp(kPausePerReadTime * work, kShortestPause, kLongestPause);
}

void ClusterReader::RunRefreshLoop(absl::Duration pause) {
  const auto is_called_on = [this] {
    mutex_.AssertHeld();
    return was_asked_for_ || stopping_;
  };
  while (true) {
    {
      const absl::MutexLock lock(mutex_);
      mutex_.AwaitWithTimeout(absl::Condition(&stopping_), pause);
      mutex_.Await(absl::Condition(&is_called_on));
      if (stopping_) return;
    }
    pause = Refresh();
  }
}

}  // namespace berth
