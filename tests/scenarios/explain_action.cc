// The verb that asks why a pod or a job waits.

#include <limits>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/inspector.h"
#include "tests/scenarios/actions.h"

namespace berth::test {
namespace {

void AddMiss(std::string* text, const v1::NearMiss& miss) {
  absl::StrAppend(text, miss.domain().empty() ? miss.node() : miss.reason(), ":");
  for (const v1::Neighbour& other : miss.in_the_way())
    absl::StrAppend(text, " ", other.pod().name());
}

void AddRemedy(std::string* text, const v1::Remedy& remedy) { text->append(remedy.change()); }

}  // namespace

Facts Actions::Explain(const YamlNode& step) {
  Inspector inspector(*engine_);
  v1::ExplainRequest request;
  request.mutable_pod_ref()->set_name(step["explain"].text);
  const absl::StatusOr<v1::ExplainResponse> answer = inspector.Explain(request, now_);
  if (!answer.ok()) return FactsOf(answer.status());
  const v1::PlaceInLine& line = answer->place_in_line();
  const v1::GangSize& size = answer->gang_size();
  Facts facts = {
      {"reason", answer->reason()},
      {"remedies", absl::StrJoin(answer->remedies(), " | ", AddRemedy)},
      {"near", absl::StrJoin(answer->near_misses(), " | ", AddMiss)},
      {"line", absl::StrCat(line.place(), " of ", line.jobs())},
      {"members", absl::StrCat(size.pending(), "/", size.assigned(), "/", size.minimum())}};

  v1::OverviewRequest listing;
  listing.set_run_round(true);
  listing.set_max_pending_pods(std::numeric_limits<uint32_t>::max());
  const v1::OverviewResponse overview = *inspector.Overview(listing, now_);
  for (const v1::PendingPod& listed : overview.pending_pods()) {
    if (listed.pod().name() == answer->pod().name()) facts["listed reason"] = listed.reason();
  }
  return facts;
}

}  // namespace berth::test
