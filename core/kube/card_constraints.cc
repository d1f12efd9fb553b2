#include "core/kube/card_constraints.h"

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "core/kube/annotations.h"
#include "core/kube/berth_annotations.h"
#include "core/kube/selector_syntax.h"
#include "core/kube/vendors/codecs.h"

namespace berth {
namespace {

CardFilter ReadFilter(const Labels& annotations, const v1::Vendor& vendor, Faults& faults) {
  const auto list = [&](std::string_view key) -> std::optional<CardFilter::Names> {
    const std::optional<std::string_view> text = FindNonBlank(annotations, key);
    if (!text) return std::nullopt;
    return SplitList(*text);
  };
  CardFilter filter{
      .use_types = list(vendor.use_type_annotation()),
      .no_use_types = list(vendor.no_use_type_annotation()).value_or(CardFilter::Names()),
      .models = list(kDeviceModel),
      .modes = list(vendor.mode_annotation()),
      .use_ids = list(vendor.use_id_annotation()),
      .no_use_ids = list(vendor.no_use_id_annotation()).value_or(CardFilter::Names())};
  for (const std::string& key : vendor.more_use_id_annotations()) {
    const std::optional<CardFilter::Names> ids = list(key);
    if (!ids) continue;
    if (!filter.use_ids) filter.use_ids = ids;
    std::erase_if(*filter.use_ids,
                  [&](const auto& id) { return !absl::c_linear_search(*ids, id); });
  }
  for (const std::string& key : vendor.more_no_use_id_annotations()) {
    std::ranges::move(list(key).value_or(CardFilter::Names()),
                      std::back_inserter(filter.no_use_ids));
  }
  if (WantsSoftSplit(annotations, vendor)) filter.modes = {std::string(kSoftMode)};
  for (const std::string& mode : filter.modes.value_or(CardFilter::Names())) {
    if (mode == "hami-core" || mode == "mig" || mode == "mps") continue;
    faults.Add(AnnotationField(vendor.mode_annotation()),
               Quoted(mode) + " is unknown; write hami-core, mig or mps, split by commas");
  }
  const auto numa_bind = FindNonBlank(annotations, vendor.numa_bind_annotation());
  // The spellings of Go's ParseBool, which HAMi uses. To it, "yes" is not true.
  const auto is_one_of = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, numa_bind.value_or("false")) > 0;
  };
  filter.numa_bind = is_one_of({"1", "t", "T", "true", "True", "TRUE"});
  if (!filter.numa_bind && !is_one_of({"0", "f", "F", "false", "False", "FALSE"})) {
    faults.Add(AnnotationField(vendor.numa_bind_annotation()),
               Quoted(*numa_bind) + " is unknown; write true or false");
  }
  return filter;
}

SharingRule ReadSharingRule(const Labels& annotations, Faults& faults) {
  SharingRule rule;
  for (const auto& [key, selector] :
       {std::pair(kAvoidSharingWith, &rule.avoid), std::pair(kShareOnlyWith, &rule.only)}) {
    const std::optional<std::string_view> text = annotations.Find(key);
    if (!text) continue;
    absl::StatusOr<Selector> parsed = ParseSelector(*text);
    if (!parsed.ok()) {
      faults.Add(AnnotationField(key),
                 absl::StrCat(parsed.status().message(),
                              "; write a selector such as \"team=ml,tier in (a, b)\""));
      // The pod may be running already. An empty selector matches all pods, which keeps away those
      // that it meant to avoid.
      return {.avoid = Selector()};
    }
    *selector = *std::move(parsed);
  }
  return rule;
}

std::optional<Selector> ReadPeers(const Labels& annotations, const v1::Vendor& vendor) {
  if (FindNonBlank(annotations, vendor.group_spread_annotation()) != "spread") return std::nullopt;
  for (const char* key : {"scheduling.k8s.io/group-name", "scheduling.volcano.sh/group-name"}) {
    if (const std::optional<std::string_view> group = annotations.Find(key)) {
      return Selector{{key, Requirement::Operator::kIn, {std::string(*group)}}};
    }
  }
  return std::nullopt;
}

}  // namespace

void ReadCardConstraints(const Labels& annotations, Catalog& catalog, Faults& faults,
                         Request& request) {
  if (annotations.begin() == annotations.end()) return;
  std::optional<Selector> peers;
  for (const CardDemand& demand : request.cards) {
    if (request.FilterFor(demand.vendor) != nullptr) continue;
    const v1::Vendor& vendor = catalog.settings.vendors[demand.vendor];
    if (!peers) peers = ReadPeers(annotations, vendor);
    CardFilter filter = ReadFilter(annotations, vendor, faults);
    if (filter == CardFilter{}) continue;
    filter.vendor = demand.vendor;
    request.card_filters.push_back(std::move(filter));
  }
  SharingRule rule = ReadSharingRule(annotations, faults);
  rule.peers = std::move(peers);
  if (rule != SharingRule{}) request.sharing = catalog.names.sharing_rules.Intern(std::move(rule));
}

}  // namespace berth
