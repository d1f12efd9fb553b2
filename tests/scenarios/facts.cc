#include "tests/scenarios/facts.h"

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/time.h"

namespace berth::test {
namespace {

std::string YesOrNo(bool value) { return value ? "yes" : "no"; }

void AddWord(std::string& text, std::string_view word) {
  absl::StrAppend(&text, text.empty() ? "" : " ", word);
}

// For a grant or a planned pod.
std::string PlaceOf(const auto& placed) {
  std::string place = placed.node();
  for (const v1::DeviceShare& share : placed.devices()) {
    if (!share.id().empty()) AddWord(place, share.id());
  }
  return place;
}

// For a grant or a planned pod. Each key follows `prefix`.
void AddClaims(const std::string& prefix, const auto& placed, Facts& facts) {
  facts[prefix + "devices"] = "";
  for (const v1::ClaimGrant& claim : placed.claims()) {
    for (const auto& result : claim.allocation().devices().results()) {
      AddWord(facts[prefix + "devices"], result.device());
      AddWord(facts[prefix + "requests"], result.request());
      Facts in_order;
      for (const auto& [name, amount] : result.consumed_capacity()) in_order[name] = amount.value();
      AddWord(facts[prefix + "consumes"], absl::StrJoin(in_order, ",", absl::PairFormatter("=")));
    }
    std::string& reach = facts[prefix + "reach"];
    for (const auto& term : claim.allocation().node_selector().node_selector_terms()) {
      for (const auto* list : {&term.match_expressions(), &term.match_fields()}) {
        for (const auto& test : *list)
          AddWord(reach, absl::StrCat(test.key(), "=", absl::StrJoin(test.values(), ",")));
      }
    }
  }
}

// For a share or a resident.
std::string CutOf(const auto& share) {
  if (!share.has_placement()) return share.profile();
  return absl::StrCat(share.profile(), "@", share.placement().start());
}

std::string StemOf(const std::string& name) {
  return name.substr(0, name.find_last_not_of("0123456789") + 1);
}

// Counts numbered names by their stem, as in "a*4 b".
std::string Tally(const std::vector<std::string>& names) {
  std::map<std::string, int> counts;
  for (const std::string& name : names) ++counts[StemOf(name) == name ? name : StemOf(name) + "*"];
  std::string text;
  for (const auto& [stem, count] : counts) {
    AddWord(text, stem.ends_with('*') ? absl::StrCat(stem, count) : stem);
  }
  return text;
}

void AddEvictions(const std::vector<v1::Eviction>& evictions, Facts& facts) {
  std::vector<std::string> names;
  for (const v1::Eviction& eviction : evictions) {
    names.push_back(eviction.name());
    absl::StrAppend(&facts["eviction reason"], eviction.reason(), "\n");
  }
  facts["evicted"] = Tally(names);
}

void AddTotals(const v1::Plan& plan, Facts& facts) {
  std::vector<std::string> placed;
  std::vector<std::string> held;
  std::map<std::string, std::set<std::string>> nodes_by_stem;
  for (const v1::PlannedPod& pod : plan.pods()) {
    if (pod.held()) held.push_back(pod.name());
    if (!pod.has_node()) continue;
    placed.push_back(pod.name());
    nodes_by_stem[StemOf(pod.name())].insert(pod.node());
  }
  facts["placed"] = Tally(placed);
  facts["held"] = Tally(held);
  for (const auto& [stem, nodes] : nodes_by_stem)
    facts[stem + " nodes"] = absl::StrJoin(nodes, " ");
  facts["problems"] = "";
  for (const v1::Problem& problem : plan.problems()) {
    absl::StrAppend(&facts["problems"], problem.message(), "\n");
  }
  AddEvictions({plan.evictions().begin(), plan.evictions().end()}, facts);
}

Facts FactsOfRefusal(const v1::Refusal& refusal) {
  Facts facts = {{"reason", refusal.reason()}, {"pending", ""}, {"departuresHelp", ""}};
  facts["whole"] = refusal.reason();
  facts["held"] = YesOrNo(refusal.held());
  facts["nominated"] = refusal.nominated_node();
  for (const v1::Obstacle& obstacle : refusal.obstacles()) {
    const std::string code(absl::StripPrefix(v1::Obstacle::Code_Name(obstacle.code()), "CODE_"));
    AddWord(facts["pending"], code);
    facts[code + " count"] = absl::StrCat(obstacle.count());
    facts[code + " amounts"] = absl::StrCat(obstacle.wanted(), "/", obstacle.free());
    AddWord(facts["departuresHelp"], YesOrNo(obstacle.departures_help()));
  }
  return facts;
}

void AddDevice(const std::string& key, const v1::DeviceInventory& device, Facts& facts) {
  const v1::DeviceAmounts& used = device.used();
  facts[key] = absl::StrCat(used.memory_mib(), "/", used.cores(), "/", used.slots());
  facts[key + " state"] =
      absl::StripPrefix(v1::DeviceInventory::State_Name(device.state()), "STATE_");
  facts[key + " parts"] = device.parts();
  facts[key + " claims"] = absl::StrJoin(device.claims(), " ");
  std::string& residents = facts[key + " residents"];
  for (const v1::Resident& resident : device.residents()) {
    const std::string name = absl::StrCat(resident.pod().name(), ".", resident.container());
    AddWord(residents, name);
    const std::string prefix = absl::StrCat(key, " ", name, " ");
    facts[prefix + "share"] = absl::StrCat(resident.memory_mib(), "/", resident.cores());
    facts[prefix + "cut"] = CutOf(resident);
    facts[prefix + "priority"] = absl::StrCat(resident.priority());
    facts[prefix + "class"] = resident.priority_class_name();
    facts[prefix + "bound"] = YesOrNo(resident.bound());
    for (const auto* map : {&resident.labels(), &resident.annotations()}) {
      for (const auto& [label, value] : *map) facts[prefix + label] = value;
    }
  }
}

}  // namespace

Facts FactsOf(const absl::Status& status) {
  if (status.ok()) return {};
  return {{"error", status.ToString()}};
}

Facts FactsOf(const v1::AdmitResponse& response) {
  if (!response.denial().empty()) return {{"denial", response.denial()}};
  Facts facts = {{"scheduler", response.scheduler_name()},
                 {"runtimeClass", response.runtime_class_name()},
                 {"edits", ""},
                 {"warning", response.warning()},
                 {"needs", ""},
                 {"berth.dev/workload", ""},
                 {"berth.dev/workload-resources", ""}};
  if (response.has_workload()) {
    const v1::WorkloadRef& ref = response.workload();
    facts["needs"] = absl::StrCat(ref.api_version(), " ", ref.resource(), " ", ref.name());
  }
  for (const auto& [key, value] : response.annotations()) facts[key] = value;
  for (const v1::ContainerEdit& edit : response.containers()) {
    Facts in_order(edit.resources().begin(), edit.resources().end());
    in_order.insert(edit.env().begin(), edit.env().end());
    for (const auto& [key, value] : in_order) {
      AddWord(facts["edits"], absl::StrCat(edit.container_index(), ":", key, "=", value));
    }
  }
  return facts;
}

Facts FactsOf(const v1::AllocateResponse& response) {
  if (response.has_gang_grant()) {
    std::string places;
    for (const v1::Grant& grant : response.gang_grant().grants()) AddWord(places, grant.node());
    return {{"nodes", places}};
  }
  if (!response.has_grant()) return FactsOfRefusal(response.refusal());
  const v1::Grant& grant = response.grant();
  Facts facts(grant.annotations().begin(), grant.annotations().end());
  for (const auto& [key, value] : grant.labels()) facts["label " + key] = value;
  for (const v1::DeviceShare& share : grant.devices()) {
    AddWord(facts["cuts"], CutOf(share));
    AddWord(facts["shares"], absl::StrCat(share.memory_mib(), "/", share.cores()));
  }
  facts["gets"] = PlaceOf(grant);
  AddClaims("", grant, facts);
  facts["node"] = grant.node();
  facts["annotations"] = absl::StrCat(grant.annotations_size());
  facts["labels"] = absl::StrCat(grant.labels_size());
  facts["lock"] = YesOrNo(grant.needs_node_lock());
  facts["timedLock"] = grant.timed_lock_annotation();
  facts["leaseEnd"] = absl::FormatDuration(absl::Seconds(grant.lease_end_time().seconds()));
  return facts;
}

Facts FactsOf(const v1::FilterResponse& response) {
  Facts facts = response.has_refusal() ? FactsOfRefusal(response.refusal()) : Facts();
  for (const v1::NodeScore& score : response.nodes()) AddWord(facts["fits"], score.node());
  facts["backfill"] = YesOrNo(response.backfill());
  return facts;
}

Facts FactsOf(const v1::ScoreResponse& response) {
  Facts facts = {{"policy", response.policy()}};
  for (const v1::NodeScore& score : response.nodes()) {
    facts[score.node()] = score.fits() ? absl::StrCat(score.score()) : "unfit";
    facts[score.node() + " normalized"] = absl::StrCat(score.normalized_score());
    facts[score.node() + " preference"] = absl::StrCat(score.preference());
  }
  return facts;
}

Facts FactsOf(const v1::ReleaseResponse& response) {
  return {{"released", YesOrNo(response.released())}, {"bound", YesOrNo(response.bound())}};
}

Facts FactsOf(const v1::InventoryResponse& response) {
  Facts facts = {{"nodes", ""}};
  for (const v1::QuotaUse& use : response.quotas()) {
    facts[absl::StrCat(use.namespace_(), " ", use.resource())] =
        absl::StrCat(use.used(), " of ", use.limit());
  }
  for (const v1::NodeInventory& node : response.nodes()) {
    AddWord(facts["nodes"], node.name());
    facts[node.name() + " problems"] = absl::StrJoin(node.problems(), "\n");
    for (const v1::ResourceUse& use : node.resources()) {
      facts[absl::StrCat(node.name(), " ", use.name())] =
          absl::StrCat(use.used(), "/", use.steady());
    }
    for (const v1::DriverInventory& other : node.other_devices()) {
      facts[absl::StrCat(node.name(), " ", other.driver())] =
          absl::StrCat(other.in_use(), " of ", other.devices());
    }
    for (const v1::DeviceInventory& device : node.devices()) {
      const std::string id =
          device.id().empty() ? absl::StrCat("card", device.index()) : device.id();
      AddDevice(absl::StrCat(node.name(), " ", id), device, facts);
    }
    facts[node.name() + " cards"] = absl::StrCat(node.devices_size());
  }
  return facts;
}

Facts FactsOf(const v1::Plan& plan) {
  Facts facts;
  for (const v1::PlannedPod& pod : plan.pods()) {
    AddWord(facts["pods"], pod.name());
    facts[pod.name()] = pod.has_node() ? PlaceOf(pod) : v1::PlannedPod::Outcome_Name(pod.outcome());
    AddClaims(pod.name() + " ", pod, facts);
    facts[pod.name() + " reason"] = pod.reason();
    facts[pod.name() + " backfill"] = YesOrNo(pod.backfill());
  }
  AddTotals(plan, facts);
  return facts;
}

Facts FactsOf(const v1::WatchResponse& response) {
  Facts facts = {{"retry", ""}};
  for (const v1::PodRef& pod : response.retry()) AddWord(facts["retry"], pod.name());
  std::vector<std::string> proposed;
  std::vector<v1::Eviction> evictions;
  for (const v1::Proposal& proposal : response.proposals()) {
    for (const v1::Placement& placement : proposal.placements()) {
      proposed.push_back(placement.pod().name());
      facts[placement.pod().name()] = placement.node();
    }
    evictions.insert(evictions.end(), proposal.evictions().begin(), proposal.evictions().end());
  }
  facts["proposed"] = Tally(proposed);
  AddEvictions(evictions, facts);
  facts["queues"] = "";
  for (const v1::QueueUpdate& update : response.queue_updates()) {
    AddWord(facts["queues"], update.name());
    std::string& uses = facts[update.name() + " uses"];
    for (const auto& [resource, amount] :
         Facts(update.allocated().begin(), update.allocated().end()))
      AddWord(uses, absl::StrCat(resource, "=", amount));
  }
  facts["updated"] = "";
  for (const v1::GroupUpdate& update : response.group_updates()) {
    AddWord(facts["updated"], update.name());
    facts[update.name() + " phase"] = update.status().phase();
    facts[update.name() + " reason"] = "";
    for (const v1::PodGroupCondition& condition : update.status().conditions()) {
      facts[update.name() + " reason"] = absl::StrCat(condition.type(), ": ", condition.message());
      facts[update.name() + " cause"] = condition.reason();
    }
  }
  return facts;
}

Facts FactsOf(const v1::ReviewResponse& response) {
  return {{"accepted", YesOrNo(response.accepted())}};
}

}  // namespace berth::test
