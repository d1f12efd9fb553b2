#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/fit/claim_search.h"
#include "core/fit/fitter.h"
#include "core/model/node_rules.h"
#include "core/model/suggestion.h"

namespace berth {
namespace {

using v1::Obstacle;

std::string DescribeConstraints(const Request& request) {
  absl::btree_set<std::string> parts;
  for (const Interned<ClaimSpec>& spec : request.claims) {
    for (const auto& [attribute, is_distinct] : spec->constraints)
      parts.insert(absl::StrCat(is_distinct ? "a different " : "the same ", attribute));
  }
  return parts.empty() ? "for all of them at once" : "with " + absl::StrJoin(parts, " and ");
}

const std::string& WhyFailed(const Verdicts& verdicts) {
  return verdicts.fault.empty() ? verdicts.error : verdicts.fault;
}

}  // namespace

// It leaves out the claim's name, as pods of one shape share their reasons.
std::string ClaimSearch::Describe(const DeviceRequest& request) {
  const std::string what =
      request.resource.get() != nullptr ? request.resource->name : "request " + request.name;
  return absl::StrCat(what, " of class ", request.device_class);
}

// Empty unless the request names a capacity that none of the devices which it selects has.
std::string ClaimSearch::DescribeMissingCapacity(const Alternative& alternative) const {
  for (const NamedAmounts::value_type& asked : alternative.request->capacity) {
    const PoolDevice* lacking = nullptr;
    bool is_offered = false;
    for (int32_t i = 0; i < offers_.size() && !is_offered; ++i) {
      if (Select(alternative.selection, *offers_[i].device).first != Match::kTrue) continue;
      lacking = offers_[i].device;
      is_offered = std::ranges::any_of(lacking->capacities, [&](const DeviceCapacity& capacity) {
        return capacity.FindIn({asked}).has_value();
      });
    }
    if (is_offered || lacking == nullptr) continue;
    std::vector<std::string_view> names;
    names.reserve(lacking->capacities.size());
    for (const DeviceCapacity& capacity : lacking->capacities) names.push_back(capacity.name);
    return absl::StrCat(", as none has the capacity ", asked.first, DidYouMean(asked.first, names));
  }
  return "";
}

// Returns whether it has added a reason that says more than that the device is in use.
bool ClaimSearch::ExplainDevice(const Step& step, const DeviceRequest& request,
                                const Option& option, Obstacles& obstacles) const {
  const Offer& offer = offers_[option.offer];
  const FitCode code = Check(step, request, option);
  if (code == kPasses || code == Obstacle::CODE_DEVICE_TAINTED ||
      code == Obstacle::CODE_REQUESTS_CONFLICT || offer.card == PoolDevice::kNone)
    return false;
  const Share share = offer.device->ShareOf(option.amounts);
  const CardDemand demand{.memory_mib = static_cast<int32_t>(share.memory_mib),
                          .memory_percent = 0,
                          .cores = share.cores};
  if (code != Obstacle::CODE_DEVICES_IN_USE) {
    AddFailure(code, pod_, demand, *info_, offer.card, obstacles);
    return true;
  }
  const Share& free = info_->load().devices[offer.card].free;
  const bool lacks_memory = free.memory_mib < share.memory_mib;
  if (!offer.device->is_shared() || (!lacks_memory && free.cores >= share.cores)) return false;
  AddFailure(lacks_memory ? Obstacle::CODE_CARD_MEMORY_SHORT : Obstacle::CODE_CARD_CORES_SHORT,
             pod_, demand, *info_, offer.card, obstacles);
  return true;
}

// For an alternative that has too few options.
void ClaimSearch::Explain(const Step& step, const Alternative& alternative,
                          Obstacles& obstacles) const {
  const DeviceRequest& request = *alternative.request;
  const std::string& node = info_->name();
  if (const Offer* offer = alternative.failed_on) {
    const Verdicts& verdicts =
        *alternative.selection[Select(alternative.selection, *offer->device).second];
    obstacles.Add(
        {Obstacle::CODE_SELECTOR_FAILED, node, offer->device->name(),
         absl::StrCat("a selector for ", Describe(request), " fails on device ", offer->pool().key,
                      "/", offer->device->name(), ": ", WhyFailed(verdicts))});
    return;
  }
  if (alternative.suitable < alternative.needed) {
    if (const Pool* pool = offers_.faulty_pool()) {
      obstacles.Add({Obstacle::CODE_POOL_UNUSABLE, node, "", pool->fault});
    } else {
      obstacles.Add({Obstacle::CODE_TOO_FEW_DEVICES, node, "",
                     Describe(request) + DescribeMissingCapacity(alternative), alternative.needed,
                     alternative.suitable});
    }
    return;
  }
  // The devices that it could have if they were free, and one of the others.
  int32_t eligible = 0;
  int32_t unexplained = 0;
  const Offer* tainted = nullptr;
  absl::flat_hash_set<int32_t> explained;
  for (int32_t i = 0; i < offers_.size(); ++i) {
    const PoolDevice& device = *offers_[i].device;
    std::optional<CapacityAmounts> amounts = device.AmountsFor(request);
    if (!amounts || Select(alternative.selection, device).first != Match::kTrue) continue;
    const Option option{i, *std::move(amounts)};
    const FitCode code = Check(step, request, option);
    if (code == Obstacle::CODE_DEVICE_TAINTED) tainted = &offers_[i];
    if (code == Obstacle::CODE_DEVICE_TAINTED || code == Obstacle::CODE_REQUESTS_CONFLICT) continue;
    ++eligible;
    // The partitions of one card count as that card.
    if (explained.contains(offers_[i].card)) continue;
    if (ExplainDevice(step, request, option, obstacles)) {
      explained.insert(offers_[i].card);
    } else {
      ++unexplained;
    }
  }
  if (eligible >= alternative.needed) {
    if (unexplained == 0) return;
    obstacles.Add({Obstacle::CODE_DEVICES_IN_USE, node, "", Describe(request), alternative.needed,
                   std::ssize(alternative.options), true});
  } else if (tainted != nullptr) {
    const Taint& taint = *std::ranges::find_if(tainted->device->taints, [&](const Taint& other) {
      return !Tolerates(request.tolerations, other);
    });
    obstacles.Add(
        {Obstacle::CODE_DEVICE_TAINTED, node, tainted->device->name(), DescribeTaint(taint)});
  } else {
    obstacles.Add({Obstacle::CODE_REQUESTS_CONFLICT, node, "", DescribeConstraints(*pod_.request)});
  }
}

void ClaimSearch::Explain(Obstacles& obstacles) {
  const bool gave_up = backtracks_left_ < 0;
  // The bounds have dropped some.
  if (!attributes_.empty()) ListOptions(nullptr);
  const auto is_short = [](const Alternative& a) { return std::ssize(a.options) < a.needed; };
  for (const Step& step : steps_) {
    if (!step.is_active) continue;
    const auto failed = std::ranges::find_if(
        step.alternatives, [](const Alternative& a) { return a.failed_on != nullptr; });
    if (failed == step.alternatives.end() && !std::ranges::all_of(step.alternatives, is_short))
      continue;
    // Of the alternatives, the first that the node could ever meet.
    const auto nearest = std::ranges::min_element(
        step.alternatives, {}, [](const Alternative& a) { return a.suitable < a.needed; });
    Explain(step, failed != step.alternatives.end() ? *failed : *nearest, obstacles);
    return;
  }
  bool is_used = false;
  for (int32_t i = 0; i < offers_.size(); ++i) is_used |= offers_[i].taken.any();
  obstacles.Add({gave_up ? Obstacle::CODE_SEARCH_LIMIT : Obstacle::CODE_REQUESTS_CONFLICT,
                 info_->name(), "", DescribeConstraints(*pod_.request),
                 gave_up ? kMaxBacktracks : 0, 0, is_used});
}

}  // namespace berth
