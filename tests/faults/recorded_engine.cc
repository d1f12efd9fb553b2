#include "tests/faults/recorded_engine.h"

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "core/inspector.h"
#include "google/protobuf/json/json.h"
#include "tests/faults/dra_objects.h"
#include "tests/scenarios/gist.h"

namespace berth::faults {

using test::GistOf;

void RecordedEngine::Note(std::string_view call, const google::protobuf::Message* request,
                          std::string_view answer) {
  if (steps_ == nullptr) return;
  absl::StrAppend(steps_, "  - {call: ", call, ", time: ", absl::ToUnixSeconds(now_));
  if (!answer.empty()) absl::StrAppend(steps_, ", gist: \"", answer, "\"");
  if (request != nullptr) {
    std::string json;
    ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(*request, &json));
    absl::StrAppend(steps_, ", request: ", json);
  }
  absl::StrAppend(steps_, "}\n");
}

// A comment on the last step, for whoever reads a failure.
void RecordedEngine::Remark(std::string_view text) {
  if (steps_ != nullptr) steps_->insert(steps_->size() - 1, absl::StrCat("  # ", text));
}

template <typename Response>
Response RecordedEngine::Noted(std::string_view call, const google::protobuf::Message& request,
                               Response response) {
  if (steps_ != nullptr) Note(call, &request, GistOf(response));
  return response;
}

v1::InventoryResponse RecordedEngine::Inventory() const {
  v1::InventoryRequest request;
  request.set_brief(true);
  return engine_->Inventory(request);
}

v1::UsageResponse RecordedEngine::Usage() const {
  return Inspector(*engine_).Usage({}, now_).value();
}

v1::UsageRecordsResponse RecordedEngine::UsageRecords(
    const v1::UsageRecordsRequest& request) const {
  return Inspector(*engine_).UsageRecords(request, now_).value();
}

bool RecordedEngine::IsCycleDue() const {
  return (has_changed_ && engine_->AwaitsChanges()) ||
         engine_->NextAnnouncement() <= now_ + absl::Seconds(1);
}

void RecordedEngine::Start() {
  Note("Start");
  engine_ = *Engine::Create({});
}

void RecordedEngine::SetWatched(bool watched) {
  Note(watched ? "OpenWatch" : "CloseWatch");
  engine_->SetWatched(watched);
}

void RecordedEngine::BeginSnapshot() {
  Note("BeginSnapshot");
  engine_->BeginSnapshot();
}

void RecordedEngine::EndSnapshot() {
  Note("EndSnapshot");
  engine_->EndSnapshot();
}

std::vector<v1::Problem> RecordedEngine::Apply(const v1::Changes& changes) {
  has_changed_ = true;
  Note("Apply", &changes);
  return engine_->Apply(changes, now_);
}

absl::StatusOr<v1::AllocateResponse> RecordedEngine::Allocate(const v1::AllocateRequest& request) {
  auto response = Noted("Allocate", request, engine_->Allocate(request, now_));
  if (response.ok() && response->has_refusal()) Remark(response->refusal().reason());
  if (response.ok() && response->has_grant()) TakeCardsFromClaim(*response->mutable_grant());
  return response;
}

absl::StatusOr<v1::ReleaseResponse> RecordedEngine::Release(const v1::ReleaseRequest& request) {
  has_changed_ = true;
  return Noted("Release", request, engine_->Release(request, now_));
}

absl::StatusOr<v1::WaitResponse> RecordedEngine::Wait(const v1::WaitRequest& request) {
  has_changed_ = true;
  Note("Wait", &request);
  return engine_->Wait(request, now_);
}

absl::StatusOr<v1::ReviewResponse> RecordedEngine::Review(const v1::ReviewRequest& request) {
  has_changed_ = true;
  return Noted("Review", request, engine_->Review(request, now_));
}

v1::WatchResponse RecordedEngine::Announce() {
  has_changed_ = false;
  v1::WatchResponse response = engine_->Announce(now_);
  if (steps_ != nullptr) Note("Announce", nullptr, GistOf(response));
  for (const v1::Proposal& proposal : response.proposals()) {
    for (const v1::Eviction& victim : proposal.evictions()) Remark(victim.reason());
  }
  return response;
}

std::vector<v1::PodRef> RecordedEngine::ExpireGrants() {
  Note("ExpireGrants");
  std::vector<v1::PodRef> pods = engine_->ExpireGrants(now_);
  has_changed_ |= !pods.empty();
  return pods;
}

}  // namespace berth::faults
