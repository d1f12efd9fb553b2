#ifndef BERTH_TESTS_SCENARIOS_GIST_H_
#define BERTH_TESTS_SCENARIOS_GIST_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/scheduler.pb.h"

// An answer in a few words, by which a replay shows that it takes the same course.
namespace berth::test {

inline std::string GistOf(const v1::Grant& grant) {
  std::string gist = absl::StrCat("grant ", grant.id(), " on ", grant.node());
  for (const v1::DeviceShare& share : grant.devices()) absl::StrAppend(&gist, " ", share.id());
  return gist;
}

inline std::string GistOf(const v1::AllocateResponse& response) {
  if (response.has_refusal()) return "refused";
  if (response.has_grant()) return GistOf(response.grant());
  std::string gist = "gang";
  for (const v1::Grant& grant : response.gang_grant().grants()) {
    absl::StrAppend(&gist, ", ", GistOf(grant));
  }
  return gist;
}

inline std::string GistOf(const v1::ReleaseResponse& response) {
  return response.released() ? "released" : "kept";
}

inline std::string GistOf(const v1::ReviewResponse& response) {
  return response.accepted() ? "accepted" : "dropped";
}

inline std::string GistOf(const v1::WatchResponse& response) {
  std::string gist = absl::StrCat(response.retry_size(), " to retry");
  for (const v1::Proposal& proposal : response.proposals()) {
    absl::StrAppend(&gist, ", plan ", proposal.id());
    for (const v1::Placement& place : proposal.placements()) {
      absl::StrAppend(&gist, " ", place.pod().name(), "@", place.node());
    }
    for (const v1::Eviction& victim : proposal.evictions())
      absl::StrAppend(&gist, " -", victim.name());
  }
  return gist;
}

template <typename Response>
std::string GistOf(const absl::StatusOr<Response>& response) {
  return response.ok() ? GistOf(*response) : absl::StatusCodeToString(response.status().code());
}

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_GIST_H_
