#include "core/inspect/wording.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/cache/pod_table.h"
#include "core/kube/claim_writer.h"
#include "core/model/card_demand.h"
#include "core/model/claim.h"
#include "core/model/container_role.h"
#include "core/model/pod.h"
#include "core/model/resources.h"

namespace berth {
namespace {

std::string DescribeDemand(const CardDemand& demand, const Settings& settings) {
  const std::string& vendor = settings.vendors[demand.vendor].name();
  const std::string_view role = demand.role == ContainerRole::kInit ? " at init" : "";
  if (demand.size > 0)
    return absl::StrCat(CountOf(demand.count, vendor + " profile"), " of size ", demand.size, role);
  if (demand.IsWholeCard() || demand.undivided)
    return absl::StrCat(CountOf(demand.count, "whole " + vendor + " card"), role);
  return absl::StrCat(CountOf(demand.count, vendor + " card"), " with ",
                      demand.memory_mib > 0 ? absl::StrCat(demand.memory_mib, " MiB")
                                            : absl::StrCat(demand.memory_percent, "% of memory"),
                      demand.cores > 0 ? absl::StrCat(" and ", demand.cores, "% of cores") : "",
                      demand.count > 1 ? " each" : "", role);
}

std::string DescribeDeviceRequest(const DeviceRequest& request) {
  const std::string noun = request.device_class + " device";
  std::string text =
      request.count == DeviceRequest::kAll ? "every " + noun : CountOf(request.count, noun);
  for (size_t i = 0; i < request.capacity.size(); ++i) {
    const auto& [name, millis] = request.capacity[i];
    absl::StrAppend(&text, i == 0 ? " with " : " and ", FormatMillis(name, millis), " ", name);
  }
  return text;
}

}  // namespace

std::string CountOf(int64_t count, std::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

std::string AgeOf(absl::Time time, absl::Time now) {
  return absl::FormatDuration(
      std::max(absl::Seconds(1), absl::Trunc(now - time, absl::Seconds(1))));
}

std::string DescribeRequest(const Request& request, const Settings& settings) {
  std::vector<std::string> parts;
  parts.reserve(request.cards.size());
  for (const CardDemand& demand : request.limits()) {
    // A slice with a name of its own is listed among the other resources.
    if (demand.resource.get() == nullptr) parts.push_back(DescribeDemand(demand, settings));
  }
  for (const Interned<ClaimSpec>& claim : request.claims) {
    for (size_t i = 0; i < claim->requests.size() && !claim->is_extended; ++i) {
      parts.push_back(absl::StrJoin(
          claim->requests[i], " or ",
          [](std::string* out, const auto& r) { out->append(DescribeDeviceRequest(r)); }));
    }
  }
  const auto add = [&](std::string_view name, int64_t amount) {
    if (amount > 0) parts.push_back(absl::StrCat(FormatAmount(name, amount), " ", name));
  };
  add(kCpu, request.launch.cpu_millis);
  add(kMemory, request.launch.memory_bytes);
  for (const auto& [resource, amount] : request.launch.others()) {
    if (!resource->BelongsToVendor()) add(resource->name, amount);
  }
  return parts.empty() ? "nothing but its slot" : absl::StrJoin(parts, ", ");
}

std::string DescribeRoom(std::string_view node) {
  return absl::StrCat("has room, as on node ", node,
                      ", so it waits for another scheduler, or for a rule that kube-scheduler "
                      "checks; see its events");
}

std::string AdviseDeleting(const std::vector<std::string>& claims) {
  const bool is_one = claims.size() == 1;
  return absl::StrCat("delete ResourceClaim", is_one ? " " : "s ", absl::StrJoin(claims, ", "),
                      is_one ? ", which has" : ", which have", " devices and no pod");
}

v1::Neighbour DescribeNeighbour(const Occupant& occupant, const Settings& settings) {
  const Pod& pod = *occupant.pod;
  v1::Neighbour neighbour;
  *neighbour.mutable_pod() = RefTo(pod);
  neighbour.set_priority(pod.batch.priority);
  neighbour.set_queue(occupant.queue());
  neighbour.set_request(DescribeRequest(*pod.request, settings));
  neighbour.set_reserved(occupant.is_reservation());
  return neighbour;
}

}  // namespace berth
