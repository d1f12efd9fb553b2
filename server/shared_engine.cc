#include "server/shared_engine.h"

#include <glog/logging.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/random/random.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/util/time_util.h"

namespace berth {
namespace {

using Decision = DecisionTimes::Kind;
using Problems = google::protobuf::RepeatedPtrField<v1::Problem>;

// A JSON reader that keeps numbers as doubles holds every integer below this exactly.
constexpr uint64_t kEpochLimit = uint64_t{1} << 53;
constexpr int kMaxLoggedProblems = 20;
constexpr absl::Duration kSelectorWait = absl::Seconds(5);
constexpr absl::Duration kCelRetryPause = absl::Seconds(5);

bool MayBringSelectorWork(const v1::Changes& changes) {
  return !changes.device_classes().empty() || !changes.resource_slices().empty() ||
         !changes.deleted_resource_slices().empty() || !changes.resource_claims().empty() ||
         !changes.resource_claim_templates().empty();
}

Problems ToField(std::vector<v1::Problem> problems) {
  return Problems(std::make_move_iterator(problems.begin()),
                  std::make_move_iterator(problems.end()));
}

// Keeps a caller's text from forging a log line. Quotes stay, since most messages have them.
std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll(absl::CHexEscape(text), {{R"(\")", "\""}, {R"(\')", "'"}});
}

void Log(const Problems& problems) {
  const int logged = std::min(problems.size(), kMaxLoggedProblems);
  for (int i = 0; i < logged; ++i) {
    LOG(WARNING) << Escaped(problems[i].message());
  }
  LOG_IF(WARNING, logged < problems.size())
      << "and " << problems.size() - logged << " more problems in the same batch";
}

}  // namespace

SharedEngine::SharedEngine(std::unique_ptr<Engine> engine, std::optional<absl::Time> fixed_time)
    : epoch_(absl::Uniform<uint64_t>(absl::BitGen(), 1, kEpochLimit)),
      fixed_time_(fixed_time),
      engine_(std::move(engine)),
      inspector_(*engine_, cel_for_questions_.evaluator(), [this](absl::FunctionRef<void()> step) {
        const absl::MutexLock lock(mutex_);
        step();
      }) {}

template <typename Call>
auto SharedEngine::InEpoch(uint64_t epoch, Call call) {
  using Result = std::invoke_result_t<Call, Engine&>;
  if (epoch != 0 && epoch != epoch_) {
    return Result(absl::AbortedError(
        absl::StrCat("epoch: ", epoch, " is not the current epoch, ", epoch_,
                     ", so the server has restarted; send a snapshot, then repeat the call")));
  }
  const absl::MutexLock lock(mutex_);
  Result result = call(*engine_);
  if (result.ok()) result->set_epoch(epoch_);
  return result;
}

absl::Time SharedEngine::Now() const {
  if (fixed_time_) return *fixed_time_;
  return wall_start_ + absl::FromChrono(std::chrono::steady_clock::now() - steady_start_);
}

void SharedEngine::SetReadinessListener(std::function<void(bool)> listener) {
  const absl::MutexLock lock(mutex_);
  readiness_listener_ = std::move(listener);
  ReportReadiness();
}

void SharedEngine::ReportReadiness() {
  if (readiness_listener_) readiness_listener_(engine_->CheckReady().ok());
}

absl::StatusOr<v1::FilterResponse> SharedEngine::Filter(const v1::FilterRequest& request) {
  return times_.Time(Decision::kFilter, [&] {
    return InEpoch(request.epoch(), [&](Engine& engine) { return engine.Filter(request); });
  });
}

absl::StatusOr<v1::ScoreResponse> SharedEngine::Score(const v1::ScoreRequest& request) {
  return times_.Time(Decision::kScore, [&] {
    return InEpoch(request.epoch(), [&](Engine& engine) { return engine.Score(request); });
  });
}

absl::StatusOr<v1::AllocateResponse> SharedEngine::Allocate(const v1::AllocateRequest& request) {
  absl::StatusOr<v1::AllocateResponse> response = times_.Time(Decision::kAllocate, [&] {
    return InEpoch(request.epoch(),
                   [&](Engine& engine) { return engine.Allocate(request, Now()); });
  });
  if (response.ok() && response->grant().has_lease_end_time()) {
    // The caller reads the lease by the wall clock, which may have been set since the start.
    *response->mutable_grant()->mutable_lease_end_time() +=
        google::protobuf::util::TimeUtil::MillisecondsToDuration(
            absl::ToInt64Milliseconds(absl::Now() - Now()));
  }
  return response;
}

absl::StatusOr<v1::ReleaseResponse> SharedEngine::Release(const v1::ReleaseRequest& request) {
  return InEpoch(request.epoch(), [&](Engine& engine) {
    mutex_.AssertHeld();
    room_may_have_appeared_ = true;
    return engine.Release(request, Now());
  });
}

absl::StatusOr<v1::WaitResponse> SharedEngine::Wait(const v1::WaitRequest& request) {
  return InEpoch(request.epoch(), [&](Engine& engine) {
    mutex_.AssertHeld();
    room_may_have_appeared_ = true;
    return engine.Wait(request, Now());
  });
}

absl::StatusOr<v1::ReviewResponse> SharedEngine::Review(const v1::ReviewRequest& request) {
  return InEpoch(request.epoch(), [&](Engine& engine) {
    mutex_.AssertHeld();
    room_may_have_appeared_ = true;
    return engine.Review(request, Now());
  });
}

absl::StatusOr<v1::AdmitResponse> SharedEngine::Admit(const v1::AdmitRequest& request) {
  return InEpoch(0, [&](Engine& engine) { return engine.Admit(request, Now()); });
}

absl::Status SharedEngine::OpenWatch(Watcher& watcher) {
  const absl::MutexLock lock(mutex_);
  if (watcher_) {
    return absl::AlreadyExistsError(
        "another Watch stream is open, and there is one watcher at a time; retry once it has "
        "ended");
  }
  watcher_ = &watcher;
  engine_->SetWatched(true);
  watcher_is_ready_ = false;
  return absl::OkStatus();
}

void SharedEngine::WatcherIsReady(const Watcher& watcher) {
  const absl::MutexLock lock(mutex_);
  if (watcher_ == &watcher) watcher_is_ready_ = true;
}

void SharedEngine::CloseWatch() {
  const absl::MutexLock lock(mutex_);
  watcher_ = nullptr;
  engine_->SetWatched(false);
}

bool SharedEngine::IsWatched() {
  const absl::MutexLock lock(mutex_);
  return watcher_ != nullptr;
}

void SharedEngine::Announce() {
  absl::Time due = absl::InfiniteFuture();
  const auto next = [this] {
    mutex_.AssertHeld();
    if (watcher_ == nullptr || !watcher_is_ready_) return absl::InfiniteFuture();
    return room_may_have_appeared_ && engine_->AwaitsChanges() ? absl::InfinitePast()
                                                               : engine_->NextAnnouncement();
  };
  const auto is_sooner = [&] {
    mutex_.AssertHeld();
    return is_stopping_ || next() < due;
  };
  const absl::MutexLock lock(mutex_);
  while (!is_stopping_) {
    const absl::Time start = Now();
    due = next();
    if (due > start) {
      mutex_.AwaitWithTimeout(absl::Condition(&is_sooner), due - start);
      continue;
    }
    room_may_have_appeared_ = false;
    v1::WatchResponse response = engine_->Announce(start);
    times_.Record(Decision::kRound, absl::ToChronoNanoseconds(Now() - start));
    if (response.ByteSizeLong() > 0) {
      response.set_epoch(epoch_);
      watcher_is_ready_ = false;
      watcher_->Send(std::move(response));
    }
    // Other calls get the lock for as long as the cycle had it, so a stream of changes cannot
    // starve them.
    mutex_.AwaitWithTimeout(absl::Condition(&is_stopping_), Now() - start);
  }
}

void SharedEngine::EvaluateSelectors() {
  const auto has_work = [this] {
    mutex_.AssertHeld();
    return is_stopping_ || engine_->HasSelectorWork();
  };
  while (true) {
    std::optional<SelectorWork> work;
    {
      const absl::MutexLock lock(mutex_, absl::Condition(&has_work));
      if (is_stopping_) return;
      work = engine_->NextSelectorWork();
    }
    if (!work) continue;
    const absl::StatusOr<v1::SelectorResults> results = Evaluate(*work, cel_.evaluator());
    const absl::MutexLock lock(mutex_);
    engine_->FinishSelectorWork(*work, results.ok() ? &*results : nullptr);
    room_may_have_appeared_ = true;
    cel_has_failed_ = !results.ok();
    if (results.ok() || is_stopping_) continue;
    LOG(ERROR) << results.status().message() << "; pods with DRA selectors wait meanwhile";
    mutex_.AwaitWithTimeout(absl::Condition(&is_stopping_), kCelRetryPause);
  }
}

void SharedEngine::AwaitSelectors(absl::Duration limit) {
  const auto is_done = [this] {
    mutex_.AssertHeld();
    return is_stopping_ || cel_has_failed_ || !engine_->HasSelectorWork();
  };
  const absl::MutexLock lock(mutex_);
  mutex_.AwaitWithTimeout(absl::Condition(&is_done), limit);
}

void SharedEngine::Stop() {
  const absl::MutexLock lock(mutex_);
  is_stopping_ = true;
  cel_.Cancel();
  cel_for_questions_.Cancel();
}

absl::StatusOr<v1::ApplyResponse> SharedEngine::Apply(const v1::ApplyRequest& request) {
  absl::StatusOr<v1::ApplyResponse> response =
      InEpoch(request.epoch(), [&](Engine& engine) -> absl::StatusOr<v1::ApplyResponse> {
        if (absl::Status ready = engine.CheckReady(); !ready.ok()) return ready;
        mutex_.AssertHeld();
        room_may_have_appeared_ = true;
        v1::ApplyResponse applied;
        *applied.mutable_problems() = ToField(engine.Apply(request.changes(), Now()));
        return applied;
      });
  if (!response.ok()) return response;
  if (MayBringSelectorWork(request.changes())) AwaitSelectors(kSelectorWait);
  Log(response->problems());
  return response;
}

void SharedEngine::ExpireGrants() {
  std::vector<v1::PodRef> pods;
  {
    const absl::MutexLock lock(mutex_);
    pods = engine_->ExpireGrants(Now());
    room_may_have_appeared_ |= !pods.empty();
  }
  for (const v1::PodRef& pod : pods) {
    LOG(WARNING) << "freed the grant of pod "
                 << Escaped(absl::StrCat(pod.namespace_(), "/", pod.name()))
                 << ", which was not bound, renewed or released in time";
  }
}

absl::StatusOr<std::unique_ptr<SharedEngine::SyncSession>> SharedEngine::OpenSync() {
  const absl::MutexLock lock(mutex_);
  if (owner_ != nullptr) {
    return absl::AlreadyExistsError(
        "another Sync stream is open, and there is one owner at a time; retry once it has ended");
  }
  auto session = std::make_unique<SyncSession>(*this);
  owner_ = session.get();
  return session;
}

v1::SyncResponse SharedEngine::SyncSession::Receive(const v1::SyncRequest& request) {
  const bool completes = request.snapshot_complete() && phase_ != Phase::kCurrent;
  v1::SyncResponse response;
  response.set_epoch(shared_.epoch_);
  {
    const absl::MutexLock lock(shared_.mutex_);
    Engine& engine = *shared_.engine_;
    if (phase_ == Phase::kOpened) {
      phase_ = Phase::kInSnapshot;
      shared_.source_ = this;
      engine.BeginSnapshot();
      shared_.ReportReadiness();
    }
    *response.mutable_problems() = ToField(engine.Apply(request.changes(), shared_.Now()));
    *response.mutable_notes() = ToField(engine.Notes(request.changes()));
    for (v1::NodeEdit& edit : engine.NodeEdits(request.changes(), absl::Now())) {
      *response.add_node_edits() = std::move(edit);
    }
    shared_.room_may_have_appeared_ = true;
    if (completes) {
      phase_ = Phase::kCurrent;
      engine.EndSnapshot();
      shared_.ReportReadiness();
    }
  }
  if (completes) shared_.AwaitSelectors(kSelectorWait);
  Log(response.problems());
  LOG_IF(INFO, completes) << "received a whole snapshot in epoch " << shared_.epoch_;
  return response;
}

absl::Status SharedEngine::SyncSession::StopReceiving() {
  const absl::MutexLock lock(shared_.mutex_);
  shared_.owner_ = nullptr;
  if (phase_ == Phase::kCurrent) return absl::OkStatus();
  return absl::InvalidArgumentError(
      "the Sync stream was closed in mid-snapshot; start again, and set snapshot_complete on the "
      "last part");
}

void SharedEngine::SyncSession::End(bool broken) {
  {
    const absl::MutexLock lock(shared_.mutex_);
    if (shared_.source_ != this) return;
    shared_.source_ = nullptr;
    if (!broken) return;
    shared_.engine_->BeginSnapshot();
    shared_.ReportReadiness();
  }
  LOG(WARNING) << "the Sync stream broke; answering again after the next snapshot";
}

}  // namespace berth
