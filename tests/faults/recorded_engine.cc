#include "tests/faults/recorded_engine.h"

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/json/json.h"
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
  Note("Apply", &changes);
  return engine_->Apply(changes, now_);
}

absl::StatusOr<v1::AllocateResponse> RecordedEngine::Allocate(const v1::AllocateRequest& request) {
  return Noted("Allocate", request, engine_->Allocate(request, now_));
}

absl::StatusOr<v1::ReleaseResponse> RecordedEngine::Release(const v1::ReleaseRequest& request) {
  return Noted("Release", request, engine_->Release(request, now_));
}

absl::StatusOr<v1::WaitResponse> RecordedEngine::Wait(const v1::WaitRequest& request) {
  Note("Wait", &request);
  return engine_->Wait(request, now_);
}

absl::StatusOr<v1::ReviewResponse> RecordedEngine::Review(const v1::ReviewRequest& request) {
  return Noted("Review", request, engine_->Review(request, now_));
}

v1::WatchResponse RecordedEngine::Announce() {
  v1::WatchResponse response = engine_->Announce(now_);
  if (steps_ != nullptr) Note("Announce", nullptr, GistOf(response));
  return response;
}

std::vector<v1::PodRef> RecordedEngine::ExpireGrants() {
  Note("ExpireGrants");
  return engine_->ExpireGrants(now_);
}

}  // namespace berth::faults
