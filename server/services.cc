#include "server/services.h"

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "berth/v1/inspector.grpc.pb.h"
#include "berth/v1/scheduler.grpc.pb.h"
#include "server/call_semaphore.h"

namespace berth {
namespace {

// The callback API answers an empty call about 15% sooner than the synchronous one, and only it can
// tell for certain whether a stream broke.
using Context = grpc::CallbackServerContext;
using UnaryReactor = grpc::ServerUnaryReactor;

grpc::Status ToGrpc(const absl::Status& status) {
  return grpc::Status(static_cast<grpc::StatusCode>(status.code()), std::string(status.message()));
}

// Ends a stream at once. Deletes itself.
template <typename Reactor>
class RefusingReactor final : public Reactor {
 public:
  explicit RefusingReactor(const absl::Status& status) { this->Finish(ToGrpc(status)); }

  void OnDone() override { delete this; }
};

// Reads and writes in turn, so its steps never overlap. Deletes itself.
class SyncReactor final : public grpc::ServerBidiReactor<v1::SyncRequest, v1::SyncResponse> {
 public:
  SyncReactor(const Context& context, SharedEngine& engine)
      : context_(context), session_(engine.OpenSync()) {
    if (session_.ok()) {
      StartRead(&request_);
    } else {
      Finish(ToGrpc(session_.status()));
    }
  }

  void OnReadDone(bool ok) override {
    if (!ok) {
      Finish(ToGrpc((*session_)->StopReceiving()));
      return;
    }
    response_ = (*session_)->Receive(request_);
    // Unlike Clear, this frees the memory of a large part.
    request_ = v1::SyncRequest();
    StartWrite(&response_);
  }

  // After a failed write the read fails too, which ends the stream.
  void OnWriteDone(bool) override { StartRead(&request_); }

  // IsCancelled is final only here. When a read fails, the cancellation may not have arrived yet.
  void OnDone() override {
    if (session_.ok()) (*session_)->End(/*broken=*/context_.IsCancelled());
    delete this;
  }

 private:
  const Context& context_;
  const absl::StatusOr<std::unique_ptr<SharedEngine::SyncSession>> session_;
  v1::SyncRequest request_;
  v1::SyncResponse response_;
};

// Has one write in flight at most, so a stalled reader costs no memory. Deletes itself.
class WatchReactor final : public grpc::ServerWriteReactor<v1::WatchResponse>,
                           public SharedEngine::Watcher {
 public:
  explicit WatchReactor(SharedEngine& engine) : engine_(engine) {
    const absl::Status opened = engine.OpenWatch(*this);
    if (!opened.ok()) {
      Finish(ToGrpc(opened));
      return;
    }
    is_open_ = true;
    response_.set_epoch(engine.epoch());
    StartWrite(&response_);
  }

  void Send(v1::WatchResponse response) override {
    response_ = std::move(response);
    StartWrite(&response_);
  }

  void OnWriteDone(bool ok) override {
    if (ok) {
      engine_.WatcherIsReady(*this);
    } else {
      OnCancel();
    }
  }

  void OnCancel() override {
    if (!is_open_.exchange(false)) return;
    engine_.CloseWatch();
    Finish(grpc::Status::CANCELLED);
  }

  void OnDone() override { delete this; }

 private:
  SharedEngine& engine_;
  std::atomic<bool> is_open_ = false;
  v1::WatchResponse response_;
};

class SchedulerService final : public v1::Scheduler::CallbackService {
 public:
  SchedulerService(SharedEngine& engine, std::optional<Access> access)
      : engine_(engine), access_(std::move(access)) {}

 private:
  using WatchBase = grpc::ServerWriteReactor<v1::WatchResponse>;
  using SyncBase = grpc::ServerBidiReactor<v1::SyncRequest, v1::SyncResponse>;

  absl::Status CheckCaller(const Context& context) const {
    return access_ ? access_->CheckWriter(*context.auth_context()) : absl::OkStatus();
  }

  template <typename Request, typename Response>
  UnaryReactor* Answer(absl::StatusOr<Response> (SharedEngine::*call)(const Request&),
                       Context* context, const Request* request, Response* response) {
    const absl::Status allowed = CheckCaller(*context);
    absl::StatusOr<Response> result = allowed.ok() ? (engine_.*call)(*request) : allowed;
    if (result.ok()) *response = std::move(*result);
    UnaryReactor* reactor = context->DefaultReactor();
    reactor->Finish(ToGrpc(result.status()));
    return reactor;
  }

  UnaryReactor* Filter(Context* context, const v1::FilterRequest* request,
                       v1::FilterResponse* response) override {
    return Answer(&SharedEngine::Filter, context, request, response);
  }

  UnaryReactor* Score(Context* context, const v1::ScoreRequest* request,
                      v1::ScoreResponse* response) override {
    return Answer(&SharedEngine::Score, context, request, response);
  }

  UnaryReactor* Allocate(Context* context, const v1::AllocateRequest* request,
                         v1::AllocateResponse* response) override {
    return Answer(&SharedEngine::Allocate, context, request, response);
  }

  UnaryReactor* Release(Context* context, const v1::ReleaseRequest* request,
                        v1::ReleaseResponse* response) override {
    return Answer(&SharedEngine::Release, context, request, response);
  }

  UnaryReactor* Apply(Context* context, const v1::ApplyRequest* request,
                      v1::ApplyResponse* response) override {
    return Answer(&SharedEngine::Apply, context, request, response);
  }

  UnaryReactor* Wait(Context* context, const v1::WaitRequest* request,
                     v1::WaitResponse* response) override {
    return Answer(&SharedEngine::Wait, context, request, response);
  }

  UnaryReactor* Review(Context* context, const v1::ReviewRequest* request,
                       v1::ReviewResponse* response) override {
    return Answer(&SharedEngine::Review, context, request, response);
  }

  UnaryReactor* Admit(Context* context, const v1::AdmitRequest* request,
                      v1::AdmitResponse* response) override {
    return Answer(&SharedEngine::Admit, context, request, response);
  }

  WatchBase* Watch(Context* context, const v1::WatchRequest*) override {
    const absl::Status allowed = CheckCaller(*context);
    if (!allowed.ok()) return new RefusingReactor<WatchBase>(allowed);
    return new WatchReactor(engine_);
  }

  SyncBase* Sync(Context* context) override {
    const absl::Status allowed = CheckCaller(*context);
    if (!allowed.ok()) return new RefusingReactor<SyncBase>(allowed);
    return new SyncReactor(*context, engine_);
  }

  SharedEngine& engine_;
  const std::optional<Access> access_;
};

// Synchronous, because its calls are long and must not occupy the threads that answer the
// scheduler.
class InspectorService final : public v1::Inspector::Service {
 public:
  explicit InspectorService(SharedEngine& engine) : engine_(engine) {}

 private:
  template <typename Request, typename Response>
  grpc::Status Ask(CallSemaphore& semaphore,
                   absl::StatusOr<Response> (Inspector::*question)(const Request&, absl::Time),
                   grpc::ServerContext& context, const Request& request, Response& response) {
    return ToGrpc(semaphore.Run([&] { return context.IsCancelled(); },
                                [&] {
                                  absl::StatusOr<Response> answer =
                                      (engine_.inspector().*question)(request, engine_.Now());
                                  if (answer.ok()) response = std::move(*answer);
                                  return answer.status();
                                }));
  }

  grpc::Status Inventory(grpc::ServerContext*, const v1::InventoryRequest* request,
                         v1::InventoryResponse* response) override {
    *response = engine_.inspector().Inventory(*request);
    response->set_epoch(engine_.epoch());
    return grpc::Status::OK;
  }

  grpc::Status Overview(grpc::ServerContext* context, const v1::OverviewRequest* request,
                        v1::OverviewResponse* response) override {
    grpc::Status status = Ask(quick_calls_, &Inspector::Overview, *context, *request, *response);
    response->set_epoch(engine_.epoch());
    return status;
  }

  grpc::Status Explain(grpc::ServerContext* context, const v1::ExplainRequest* request,
                       v1::ExplainResponse* response) override {
    return Ask(quick_calls_, &Inspector::Explain, *context, *request, *response);
  }

  grpc::Status Capacity(grpc::ServerContext* context, const v1::CapacityRequest* request,
                        v1::CapacityResponse* response) override {
    return Ask(what_if_calls_, &Inspector::Capacity, *context, *request, *response);
  }

  grpc::Status Drain(grpc::ServerContext* context, const v1::DrainRequest* request,
                     v1::DrainResponse* response) override {
    return Ask(what_if_calls_, &Inspector::Drain, *context, *request, *response);
  }

  grpc::Status Defrag(grpc::ServerContext* context, const v1::DefragRequest* request,
                      v1::DefragResponse* response) override {
    return Ask(what_if_calls_, &Inspector::Defrag, *context, *request, *response);
  }

  grpc::Status Plan(grpc::ServerContext* context, const v1::PlanRequest* request,
                    v1::PlanResponse* response) override {
    return Ask(what_if_calls_, &Inspector::Plan, *context, *request, *response);
  }

  grpc::Status Usage(grpc::ServerContext* context, const v1::UsageRequest* request,
                     v1::UsageResponse* response) override {
    return Ask(quick_calls_, &Inspector::Usage, *context, *request, *response);
  }

  grpc::Status UsageRecords(grpc::ServerContext* context, const v1::UsageRecordsRequest* request,
                            v1::UsageRecordsResponse* response) override {
    return Ask(record_calls_, &Inspector::UsageRecords, *context, *request, *response);
  }

  grpc::Status Snapshot(grpc::ServerContext*, const v1::SnapshotRequest*,
                        grpc::ServerWriter<v1::SnapshotResponse>* writer) override {
    return ToGrpc(engine_.inspector().Snapshot(engine_.Now(), [&](v1::SnapshotResponse& part) {
      part.set_epoch(engine_.epoch());
      return writer->Write(part);
    }));
  }

  SharedEngine& engine_;
  // Two semaphores, so that a quick call does not wait behind a slow what-if.
  CallSemaphore quick_calls_;
  CallSemaphore what_if_calls_;
  // So that no crowd of questions keeps the history from being stored.
  CallSemaphore record_calls_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeSchedulerService(SharedEngine& engine,
                                                    std::optional<Access> access) {
  return std::make_unique<SchedulerService>(engine, std::move(access));
}

std::unique_ptr<grpc::Service> MakeInspectorService(SharedEngine& engine) {
  return std::make_unique<InspectorService>(engine);
}

}  // namespace berth
