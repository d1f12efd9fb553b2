#ifndef BERTH_TESTS_FAULTS_RECORDED_ENGINE_H_
#define BERTH_TESTS_FAULTS_RECORDED_ENGINE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "core/engine.h"
#include "tests/support/engine_audit.h"

namespace berth::faults {

// The real engine and its clock. It can write each call that changes something as a scenario's
// step.
class RecordedEngine {
 public:
  // `steps` may be null.
  explicit RecordedEngine(std::string* steps) : steps_(steps) {}

  absl::Time now() const { return now_; }
  v1::InventoryResponse Inventory() const;
  v1::UsageResponse Usage() const;
  v1::UsageRecordsResponse UsageRecords(const v1::UsageRecordsRequest& request) const;
  absl::Status Audit() { return audit_.Check(*engine_); }

  // Whether a server would run a cycle within a second.
  bool IsCycleDue() const;

  // Starts a new, empty engine.
  void Start();
  void SetWatched(bool watched);
  void BeginSnapshot();
  void EndSnapshot();
  std::vector<v1::Problem> Apply(const v1::Changes& changes);
  absl::StatusOr<v1::AllocateResponse> Allocate(const v1::AllocateRequest& request);
  absl::StatusOr<v1::ReleaseResponse> Release(const v1::ReleaseRequest& request);
  absl::StatusOr<v1::WaitResponse> Wait(const v1::WaitRequest& request);
  absl::StatusOr<v1::ReviewResponse> Review(const v1::ReviewRequest& request);
  v1::WatchResponse Announce();
  void MoveClock(absl::Duration by) { now_ += by; }
  std::vector<v1::PodRef> ExpireGrants();

 private:
  void Note(std::string_view call, const google::protobuf::Message* request = nullptr,
            std::string_view answer = "");
  void Remark(std::string_view text);
  template <typename Response>
  Response Noted(std::string_view call, const google::protobuf::Message& request,
                 Response response);

  std::string* steps_;
  std::unique_ptr<Engine> engine_;
  test::EngineAudit audit_;
  absl::Time now_ = absl::UnixEpoch();
  // Whether a call since the last cycle was one after which a server starts another.
  bool has_changed_ = false;
};

}  // namespace berth::faults

#endif  // BERTH_TESTS_FAULTS_RECORDED_ENGINE_H_
