#include "core/kube/service_class_reader.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/kube/annotations.h"
#include "core/model/service_class.h"

namespace berth {
namespace {

void ReadClass(const Labels& annotations, std::string_view key, Faults& faults,
               CardDemand& demand) {
  const std::optional<std::string_view> name = FindNonBlank(annotations, key);
  if (!name) {
    demand.tenants |= kUnclassed;
    demand.refuses |= kOnline | kOffline;
    return;
  }
  demand.online = name == "online";
  if (!demand.online && name != "offline") {
    faults.Add(AnnotationField(key), Quoted(*name) + " is unknown; write online or offline");
  }
  if (demand.count != 1) {
    faults.Add(AnnotationField(key), "is for one device; ask for 1, or remove it");
  }
  demand.tenants |= demand.online ? kOnline : kOffline;
  demand.refuses |= demand.online ? kUnclassed : kUnclassed | kOnline;
  if (demand.online) demand.cores = 0;
}

void ReadQos(const Labels& annotations, std::string_view key, Faults& faults, CardDemand& demand) {
  constexpr std::array<std::string_view, 3> kPolicies = {kDefaultQosPolicy, "fixed-share",
                                                         "burst-share"};
  const std::string_view name = FindNonBlank(annotations, key).value_or(kDefaultQosPolicy);
  const auto* const found = std::ranges::find(kPolicies, name);
  if (found == kPolicies.end()) {
    faults.Add(AnnotationField(key), absl::StrCat(Quoted(name), " is unknown; write one of ",
                                                  absl::StrJoin(kPolicies, ", ")));
    return;
  }
  const Tenants policy = kFirstQosPolicy << (found - kPolicies.begin());
  demand.tenants |= policy;
  demand.refuses |= kEveryQosPolicy & ~policy;
}

}  // namespace

void ReadServiceClass(const Labels& annotations, const v1::Vendor& vendor, Faults& faults,
                      CardDemand& demand) {
  if (!vendor.class_annotation().empty()) {
    ReadClass(annotations, vendor.class_annotation(), faults, demand);
  }
  if (!vendor.qos_annotation().empty() && !demand.online) {
    ReadQos(annotations, vendor.qos_annotation(), faults, demand);
  }
}

}  // namespace berth
