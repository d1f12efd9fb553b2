#include "client/client.h"

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "berth/v1/inspector.grpc.pb.h"
#include "berth/v1/scheduler.grpc.pb.h"
#include "grpcpp/create_channel.h"
#include "grpcpp/security/credentials.h"
#include "grpcpp/support/channel_arguments.h"

namespace berth {
namespace {

// Every call is safe to repeat but Sync, whose repeat must begin with a fresh snapshot.
constexpr char kServiceConfig[] = R"({"methodConfig": [
  {"name": [{}],
   "retryPolicy": {"maxAttempts": 5, "initialBackoff": "0.05s", "backoffMultiplier": 2.5,
                   "maxBackoff": "0.5s", "retryableStatusCodes": ["UNAVAILABLE"]}},
  {"name": [{"service": "berth.v1.Scheduler", "method": "Sync"}]}
]})";

std::shared_ptr<grpc::ChannelCredentials> CredentialsOf(const std::optional<Client::Tls>& tls) {
  if (!tls) return grpc::InsecureChannelCredentials();
  // gRPC aborts the process for a key without a certificate, and trusts every public CA if it is
  // given none.
  if (tls->certificate.empty() || tls->key.empty() || tls->authority.empty()) return nullptr;
  return grpc::SslCredentials({tls->authority, tls->key, tls->certificate});
}

std::shared_ptr<grpc::Channel> Dial(const std::string& address, const Client::Options& options) {
  grpc::ChannelArguments arguments;
  arguments.SetServiceConfigJSON(kServiceConfig);
  // gRPC does not repeat a request that outgrows this buffer.
  arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, 64 << 20);
  arguments.SetMaxReceiveMessageSize(-1);
  // By default gRPC waits from a second to two minutes to redial, and shares that wait with every
  // channel in the process.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 500);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 20'000);
  // A server without TLS is on this machine, where no proxy can reach it.
  if (!options.tls) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return grpc::CreateCustomChannel(address, CredentialsOf(options.tls), arguments);
}

absl::Status FromGrpc(const grpc::Status& status, const std::string& address) {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (code == absl::StatusCode::kUnavailable || code == absl::StatusCode::kDeadlineExceeded) {
    return absl::Status(code, absl::StrCat("no answer from ", address,
                                           "; check that `berth serve` is running there (",
                                           status.error_message(), ")"));
  }
  if (code == absl::StatusCode::kInternal && status.error_message().empty()) {
    return absl::InternalError("the server could not read the request; write all text in UTF-8");
  }
  return absl::Status(code, status.error_message());
}

// Always has a read under way, so that it learns of a break at once.
class GrpcSyncStream final : public SyncStream,
                             private grpc::ClientBidiReactor<v1::SyncRequest, v1::SyncResponse> {
 public:
  GrpcSyncStream(const std::shared_ptr<grpc::Channel>& channel, std::string address,
                 bool wait_for_server)
      : address_(std::move(address)), stub_(channel) {
    context_.set_wait_for_ready(wait_for_server);
    stub_.async()->Sync(&context_, this);
    // Keeps the call alive for writes that start outside a reaction.
    AddHold();
    StartRead(&incoming_);
    StartCall();
  }

  ~GrpcSyncStream() override { Cancel(); }

  absl::StatusOr<v1::SyncResponse> Send(const v1::SyncRequest& request,
                                        absl::Duration timeout) override {
    WhileOpen([&] { StartWrite(&request); });
    if (absl::Status waited = Await(&GrpcSyncStream::AnsweredOrEnded, timeout); !waited.ok()) {
      return waited;
    }
    const absl::MutexLock lock(mutex_);
    if (response_.has_value()) return *std::exchange(response_, std::nullopt);
    return status_->ok() ? absl::FailedPreconditionError("the Sync stream is closed; open another")
                         : *status_;
  }

  absl::Status Close(absl::Duration timeout) override {
    WhileOpen([&] { StartWritesDone(); });
    if (absl::Status waited = Await(&GrpcSyncStream::Ended, timeout); !waited.ok()) return waited;
    const absl::MutexLock lock(mutex_);
    return *status_;
  }

  bool IsOpen() const override {
    const absl::MutexLock lock(mutex_);
    return open_;
  }

 private:
  template <typename Write>
  void WhileOpen(Write write) {
    const absl::MutexLock lock(mutex_);
    if (!open_) return;
    writing_ = true;
    write();
  }

  bool Ended() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return status_.has_value(); }

  // gRPC may read the request until its write is done, even if the answer comes first.
  bool AnsweredOrEnded() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
    return (response_.has_value() && !writing_) || Ended();
  }

  absl::Status Await(bool (GrpcSyncStream::*condition)() const, absl::Duration timeout) {
    const bool in_time = mutex_.LockWhenWithTimeout(absl::Condition(this, condition), timeout);
    mutex_.unlock();
    if (in_time) return absl::OkStatus();
    Cancel();
    const absl::MutexLock lock(mutex_);
    response_.reset();
    return FromGrpc(grpc::Status(grpc::DEADLINE_EXCEEDED, "Sync timed out"), address_);
  }

  void Cancel() {
    context_.TryCancel();
    const absl::MutexLock lock(mutex_, absl::Condition(this, &GrpcSyncStream::Ended));
  }

  void OnWriteDone(bool) override {
    const absl::MutexLock lock(mutex_);
    writing_ = false;
  }

  void OnReadDone(bool ok) override {
    {
      const absl::MutexLock lock(mutex_);
      open_ = ok;
      if (ok) response_ = std::move(incoming_);
    }
    if (ok) {
      StartRead(&incoming_);
    } else {
      RemoveHold();
    }
  }

  void OnDone(const grpc::Status& status) override {
    const absl::MutexLock lock(mutex_);
    status_ = FromGrpc(status, address_);
  }

  const std::string address_;
  v1::Scheduler::Stub stub_;
  grpc::ClientContext context_;
  v1::SyncResponse incoming_;

  mutable absl::Mutex mutex_;
  bool open_ ABSL_GUARDED_BY(mutex_) = true;
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<v1::SyncResponse> response_ ABSL_GUARDED_BY(mutex_);
  std::optional<absl::Status> status_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

class Client::Connection {
 public:
  Connection(std::shared_ptr<grpc::Channel> channel, std::string address, Options options)
      : address_(std::move(address)), options_(std::move(options)), channel_(std::move(channel)) {}

  absl::Time Deadline(Timeout timeout) const {
    return absl::Now() + timeout.value_or(options_.timeout);
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&,
                                                             Response*),
                                const Request& request, absl::Time deadline) const {
    grpc::ClientContext context;
    Prepare(context, deadline);
    Response response;
    const grpc::Status status = (std::get<Stub>(stubs_).*method)(&context, request, &response);
    if (!status.ok()) return FromGrpc(status, address_);
    return response;
  }

  absl::StatusOr<v1::SnapshotFile> Snapshot(absl::Time deadline) const {
    grpc::ClientContext context;
    Prepare(context, deadline);
    const auto reader = std::get<v1::Inspector::Stub>(stubs_).Snapshot(&context, {});
    v1::SnapshotFile whole;
    whole.set_api_version("berth.dev/v1");
    whole.set_kind("Snapshot");
    for (v1::SnapshotResponse part; reader->Read(&part);) {
      if (part.has_header()) whole.mutable_header()->Swap(part.mutable_header());
      whole.add_items()->Swap(part.mutable_changes());
    }
    if (const grpc::Status status = reader->Finish(); !status.ok()) {
      return FromGrpc(status, address_);
    }
    return whole;
  }

  std::unique_ptr<SyncStream> Sync() const {
    return std::make_unique<GrpcSyncStream>(channel_, address_, options_.wait_for_server);
  }

 private:
  void Prepare(grpc::ClientContext& context, absl::Time deadline) const {
    context.set_deadline(absl::ToChronoTime(deadline));
    context.set_wait_for_ready(options_.wait_for_server);
  }

  const std::string address_;
  const Options options_;
  const std::shared_ptr<grpc::Channel> channel_;
  // Stubs are thread-safe, though their methods are not const.
  mutable std::tuple<v1::Scheduler::Stub, v1::Inspector::Stub> stubs_{channel_, channel_};
};

Client::Client(const std::string& address) : Client(address, Options()) {}

Client::Client(const std::string& address, const Options& options)
    : Client(Dial(address, options), address, options) {}

Client::Client(std::shared_ptr<grpc::Channel> channel, const std::string& name,
               const Options& options)
    : connection_(std::make_unique<Connection>(std::move(channel), name, options)) {}

Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

absl::StatusOr<v1::FilterResponse> Client::Filter(const v1::FilterRequest& request,
                                                  Timeout timeout) const {
  return connection_->Call(&v1::Scheduler::Stub::Filter, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::ScoreResponse> Client::Score(const v1::ScoreRequest& request,
                                                Timeout timeout) const {
  return connection_->Call(&v1::Scheduler::Stub::Score, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::AllocateResponse> Client::Allocate(const v1::AllocateRequest& request,
                                                      Timeout timeout) const {
  return connection_->Call(&v1::Scheduler::Stub::Allocate, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::ReleaseResponse> Client::Release(const v1::ReleaseRequest& request,
                                                    Timeout timeout) const {
  return connection_->Call(&v1::Scheduler::Stub::Release, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::ApplyResponse> Client::Apply(const v1::ApplyRequest& request,
                                                Timeout timeout) const {
  return connection_->Call(&v1::Scheduler::Stub::Apply, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::InventoryResponse> Client::Inventory(const v1::InventoryRequest& request,
                                                        Timeout timeout) const {
  const absl::Time deadline = connection_->Deadline(timeout);
  v1::InventoryRequest next = request;
  v1::InventoryResponse whole;
  whole.set_ready(true);
  do {
    absl::StatusOr<v1::InventoryResponse> page =
        connection_->Call(&v1::Inspector::Stub::Inventory, next, deadline);
    if (!page.ok()) return page;
    if (whole.epoch() != 0 && whole.epoch() != page->epoch()) {
      return absl::AbortedError("the server restarted between two inventory pages; ask again");
    }
    whole.set_epoch(page->epoch());
    whole.set_ready(whole.ready() && page->ready());
    for (v1::NodeInventory& node : *page->mutable_nodes()) *whole.add_nodes() = std::move(node);
    whole.mutable_quotas()->MergeFrom(page->quotas());
    whole.mutable_problems()->MergeFrom(page->problems());
    whole.mutable_hyper_nodes()->MergeFrom(page->hyper_nodes());
    if (page->has_job()) *whole.mutable_job() = page->job();
    next.set_page_token(page->next_page_token());
  } while (!next.page_token().empty());
  return whole;
}

absl::StatusOr<v1::OverviewResponse> Client::Overview(const v1::OverviewRequest& request,
                                                      Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::Overview, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::ExplainResponse> Client::Explain(const v1::ExplainRequest& request,
                                                    Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::Explain, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::CapacityResponse> Client::Capacity(const v1::CapacityRequest& request,
                                                      Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::Capacity, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::DrainResponse> Client::Drain(const v1::DrainRequest& request,
                                                Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::Drain, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::DefragResponse> Client::Defrag(const v1::DefragRequest& request,
                                                  Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::Defrag, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::PlanResponse> Client::Plan(const v1::PlanRequest& request,
                                              Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::Plan, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::UsageResponse> Client::Usage(const v1::UsageRequest& request,
                                                Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::Usage, request, connection_->Deadline(timeout));
}

absl::StatusOr<v1::UsageRecordsResponse> Client::UsageRecords(
    const v1::UsageRecordsRequest& request, Timeout timeout) const {
  return connection_->Call(&v1::Inspector::Stub::UsageRecords, request,
                           connection_->Deadline(timeout));
}

absl::StatusOr<v1::Changes> Client::Snapshot(Timeout timeout) const {
  const absl::StatusOr<v1::SnapshotFile> file = SnapshotFile(timeout);
  if (!file.ok()) return file.status();
  v1::Changes whole;
  for (const v1::Changes& part : file->items()) whole.MergeFrom(part);
  return whole;
}

absl::StatusOr<v1::SnapshotFile> Client::SnapshotFile(Timeout timeout) const {
  return connection_->Snapshot(connection_->Deadline(timeout));
}

std::unique_ptr<SyncStream> Client::Sync() const { return connection_->Sync(); }

}  // namespace berth
