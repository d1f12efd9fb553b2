#ifndef BERTH_TESTS_SCENARIOS_FACTS_H_
#define BERTH_TESTS_SCENARIOS_FACTS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "berth/v1/inspector.pb.h"
#include "berth/v1/plan.pb.h"
#include "berth/v1/scheduler.pb.h"

namespace berth::test {

// An answer of the engine, in the words that scenarios use.
using Facts = std::map<std::string, std::string>;

Facts FactsOf(const absl::Status& status);
Facts FactsOf(const v1::AdmitResponse& response);
Facts FactsOf(const v1::AllocateResponse& response);
Facts FactsOf(const v1::FilterResponse& response);
Facts FactsOf(const v1::ScoreResponse& response);
Facts FactsOf(const v1::ReleaseResponse& response);
Facts FactsOf(const v1::InventoryResponse& response);
Facts FactsOf(const v1::Plan& plan);
Facts FactsOf(const v1::WatchResponse& response);
Facts FactsOf(const v1::ReviewResponse& response);

template <typename Response>
Facts FactsOf(const absl::StatusOr<Response>& response) {
  return response.ok() ? FactsOf(*response) : FactsOf(response.status());
}

}  // namespace berth::test

#endif  // BERTH_TESTS_SCENARIOS_FACTS_H_
