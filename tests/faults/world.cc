#include "tests/faults/world.h"

#include <algorithm>
#include <utility>

#include "absl/functional/overload.h"
#include "absl/strings/str_cat.h"
#include "tests/faults/dra_objects.h"
#include "tests/fleets/fleets.h"

namespace berth::faults {

namespace {

void AddRule(Rule rule, v1::Pod& pod) {
  const std::string app = absl::StrCat("rule-", static_cast<int>(rule));
  (*pod.mutable_metadata()->mutable_labels())["app"] = app;
  const auto select = [&](auto& term, const char* key) {
    (*term.mutable_label_selector()->mutable_match_labels())["app"] = app;
    term.set_topology_key(key);
  };
  v1::PodSpec& spec = *pod.mutable_spec();
  if (rule == Rule::kHostPort) {
    spec.mutable_containers(0)->add_ports()->set_host_port(80);
  } else if (rule == Rule::kOwnNode) {
    select(*spec.mutable_affinity()
                ->mutable_pod_anti_affinity()
                ->add_required_during_scheduling_ignored_during_execution(),
           "host");
  } else if (rule == Rule::kSameZone) {
    select(*spec.mutable_affinity()
                ->mutable_pod_affinity()
                ->add_required_during_scheduling_ignored_during_execution(),
           "zone");
  } else if (rule == Rule::kZoneSpread) {
    v1::TopologySpreadConstraint& spread = *spec.add_topology_spread_constraints();
    spread.set_max_skew(1);
    spread.set_when_unsatisfiable("DoNotSchedule");
    select(spread, "zone");
  }
}

}  // namespace

std::multiset<std::string> CardsOf(const v1::Grant& grant) {
  std::multiset<std::string> ids;
  for (const v1::DeviceShare& share : grant.devices()) ids.insert(share.id());
  return ids;
}

v1::Node Machine::Object() const {
  std::string list;
  std::string disabled;
  for (const Card& card : cards) {
    absl::StrAppend(&list, list.empty() ? "[" : ",", R"({"id":")", card.id, R"(","devcore":100)",
                    R"(,"count":)", kSlotsPerCard, R"(,"devmem":)", card.memory_mib,
                    R"(,"health":)", card.healthy ? "true" : "false");
    if (card.mig) absl::StrAppend(&list, R"(,"mode":"mig","migProfiles":)", test::kA100Profiles);
    list += '}';
    if (card.disabled) absl::StrAppend(&disabled, card.id, ",");
  }
  v1::Node node = test::Fleet{.annotations = {{"hami.io/node-nvidia-register", list + "]"},
                                              {"nvidia.com/nouse-gpuuuid", disabled}},
                              .allocatable = {{"cpu", absl::StrCat(kCpusPerNode)}}}
                      .Node(name);
  if (dra) node.mutable_metadata()->mutable_annotations()->erase("hami.io/node-nvidia-register");
  node.mutable_metadata()->mutable_labels()->insert({{"host", name}, {"zone", ZoneOf(name)}});
  return node;
}

v1::Queue Teams::Object(const std::string& name) const {
  const Team& team = at(name);
  v1::Queue queue;
  queue.mutable_metadata()->set_name(name);
  v1::QueueSpec& spec = *queue.mutable_spec();
  spec.set_parent(team.parent);
  (*spec.mutable_deserved())["nvidia.com/gpumem"].set_value(absl::StrCat(team.deserved_mib));
  if (team.capability_mib)
    (*spec.mutable_capability())["nvidia.com/gpumem"].set_value(absl::StrCat(*team.capability_mib));
  return queue;
}

std::vector<std::string> Teams::PathOf(const std::string& name) const {
  if (!contains(name)) return {};
  return {name, at(name).parent};
}

v1::PodGroup Group::Object() const {
  v1::PodGroup group;
  group.mutable_metadata()->set_namespace_(namespace_name);
  group.mutable_metadata()->set_name(name);
  group.mutable_spec()->set_min_member(minimum);
  group.mutable_spec()->set_queue(team);
  return group;
}

v1::PodDisruptionBudget Budget::Object() const {
  v1::PodDisruptionBudget budget;
  budget.mutable_metadata()->set_namespace_("free");
  budget.mutable_metadata()->set_name("guard");
  (*budget.mutable_spec()->mutable_selector()->mutable_match_labels())["guarded"] = "yes";
  budget.mutable_status()->set_disruptions_allowed(allowed);
  return budget;
}

v1::PodRef Work::Ref() const {
  v1::PodRef ref;
  ref.set_namespace_(namespace_name);
  ref.set_name(name);
  ref.set_uid(uid);
  return ref;
}

v1::Pod Work::Object() const {
  test::Fleet::Ask ask{{{"cpu", absl::StrCat(cpus)}}};
  if (!has_claim) ask.limits["nvidia.com/gpu"] = absl::StrCat(cards);
  if (!has_claim && memory_mib > 0) {
    ask.limits["nvidia.com/gpumem"] = absl::StrCat(memory_mib);
    ask.limits["nvidia.com/gpucores"] = absl::StrCat(cores);
  }
  if (is_protected) ask.annotations["volcano.sh/preemptable"] = "false";
  if (moves == Moves::kAnyTime) ask.annotations["berth.dev/movable"] = "true";
  if (moves == Moves::kAfterSaves)
    ask.annotations["berth.dev/checkpoint-interval"] = absl::StrCat(kMinutesBetweenSaves, "m");
  if (has_group) {
    ask.annotations["scheduling.k8s.io/group-name"] = gang;
  } else if (!gang.empty()) {
    ask.annotations["berth.dev/gang"] = gang;
    ask.annotations["berth.dev/gang-size"] = absl::StrCat(gang_size);
  }
  if (needs_one_zone) ask.annotations["kueue.x-k8s.io/podset-required-topology"] = "zone";
  if (!team.empty()) ask.annotations["berth.dev/queue"] = team;
  if (bound) ask.annotations.insert(bound->annotations().begin(), bound->annotations().end());

  v1::Pod pod = test::Fleet::Pod(name, ask);
  pod.mutable_metadata()->set_namespace_(namespace_name);
  pod.mutable_metadata()->set_uid(uid);
  v1::OwnerReference& owner = *pod.mutable_metadata()->add_owner_references();
  owner.set_kind("StatefulSet");
  owner.set_uid(absl::StrCat("job-", made_at));
  owner.set_controller(true);
  if (terminating)
    pod.mutable_metadata()->mutable_deletion_timestamp()->set_seconds(
        absl::ToUnixSeconds(grace_end));
  v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_priority(priority);
  if (bound) {
    spec.set_node_name(bound->node());
    pod.mutable_status()->mutable_start_time()->set_seconds(absl::ToUnixSeconds(started));
  }
  for (int i = 1; i < containers; ++i) {
    (*spec.add_containers() = spec.containers(0)).set_name(absl::StrCat("extra", i));
  }
  AddRule(rule, pod);
  AddClaimOf(*this, pod);
  if (is_guarded) (*pod.mutable_metadata()->mutable_labels())["guarded"] = "yes";
  return pod;
}

void AddTo(v1::Changes& changes, const Event& event) {
  std::visit(absl::Overload{
                 [&](const Machine& machine) {
                   if (machine.deleted) {
                     changes.add_deleted_nodes(machine.name);
                     if (machine.dra) changes.add_deleted_resource_slices(machine.name);
                   } else {
                     *changes.add_nodes() = machine.Object();
                     if (!machine.dra) return;
                     *changes.add_resource_slices() = SliceOf(machine);
                     *changes.add_device_classes() = CardClass();
                   }
                 },
                 [&](const Claim& claim) {
                   if (claim.deleted) {
                     changes.add_deleted_resource_claims(claim.key());
                   } else {
                     *changes.add_resource_claims() = ObjectOf(claim);
                   }
                 },
                 [&](const Work& pod) {
                   if (pod.deleted) {
                     *changes.add_deleted_pods() = pod.Ref();
                   } else {
                     *changes.add_pods() = pod.Object();
                   }
                 },
                 [&](const Teams& teams) {
                   for (const auto& [name, team] : teams)
                     *changes.add_queues() = teams.Object(name);
                 },
                 [&](const Group& group) {
                   if (group.deleted) {
                     changes.add_deleted_pod_groups(group.key());
                   } else {
                     *changes.add_pod_groups() = group.Object();
                   }
                 },
                 [&](const Budget& budget) { *changes.add_disruption_budgets() = budget.Object(); },
             },
             event);
}

void Objects::Take(const Event& event) {
  const auto take = [](auto& objects, const std::string& key, const auto& object) {
    if (object.deleted) {
      objects.erase(key);
    } else {
      objects[key] = object;
    }
  };
  std::visit(absl::Overload{
                 [&](const Machine& machine) { take(machines, machine.name, machine); },
                 [&](const Work& pod) { take(pods, pod.key(), pod); },
                 [&](const Claim& claim) { take(claims, claim.owner.uid, claim); },
                 [&](const Teams& all) { teams = all; },
                 [&](const Group& group) { take(groups, group.key(), group); },
                 [&](const Budget& latest) { budget = latest; },
             },
             event);
}

const Work* Objects::Find(const v1::PodRef& ref) const {
  const auto found = pods.find(absl::StrCat(ref.namespace_(), "/", ref.name()));
  return found != pods.end() && found->second.uid == ref.uid() ? &found->second : nullptr;
}

World::World(Dice& dice) : dice_(dice), machines_(2 + dice.Below(3)) {
  for (size_t n = 0; n < machines_.size(); ++n) {
    Machine& machine = machines_[n] = {absl::StrCat("n", n)};
    machine.dra = has_dra_ && (n == 0 || is_sparse_ || dice.OneIn(2));
    const bool mig = !machine.dra && !is_sparse_ && dice.OneIn(4);
    for (int i = is_sparse_ ? 1 : dice.Below(3); i >= 0; --i) {
      machine.cards.push_back({absl::StrCat(machine.name, "-", i), mig ? kMigCardMib : 16000, mig});
    }
    Publish(machine);
  }
  if (has_teams_) DrawTeams();
}

void World::Publish(const std::string& key, const Event& event) {
  objects_.Take(events_[key].emplace_back(event));
}

void World::Publish(const Machine& machine) { Publish(machine.name, machine); }

void World::Publish(const Work& pod) { Publish(pod.key(), pod); }

void World::Publish(const Claim& claim) { Publish("claim of " + claim.owner.uid, claim); }

void World::PublishNew(const Work& pod) {
  Publish(pod);
  if (pod.has_claim) Publish(Claim{pod.uid, pod});
}

void World::DrawTeams() {
  Teams teams;
  teams.version = objects_.teams.version + 1;
  const auto add = [&](const std::string& name, const std::string& parent, int deserved_mib) {
    Team& team = teams[name] = {parent, deserved_mib};
    if (dice_.OneIn(3)) team.capability_mib = deserved_mib + 8000 * dice_.Below(4);
    return deserved_mib;
  };
  const auto draw = [&] { return 8000 * dice_.Below(5); };
  const int first = add("t0", "d0", draw());
  add("d0", "", first + add("t1", "d0", draw()));
  add("d1", "", add("t2", "d1", draw()));
  Publish("teams", teams);
}

void World::ChangeAPolicy() {
  if (has_teams_ && dice_.OneIn(3)) {
    DrawTeams();
  } else {
    Publish("budget", Budget{dice_.Below(3)});
  }
}

void World::DrawSize(Work& pod) {
  pod.cpus = dice_.OneOf({1, 1, 2, 6});
  pod.memory_mib = dice_.OneOf({0, 4000, 4000, 7000, 9000, 12000});
  pod.cores = dice_.OneOf({0, 0, 30, 60});
  pod.priority = dice_.OneOf({0, 0, 0, 5, 10});
}

std::vector<Work> World::DrawJob() {
  Work pod{.namespace_name = dice_.OneIn(4) ? std::string(kLimited) : "free",
           .is_protected = dice_.OneIn(6)};
  DrawSize(pod);
  pod.has_claim = has_dra_ && pod.namespace_name != kLimited && !dice_.OneIn(3);
  pod.is_guarded = pod.namespace_name != kLimited && dice_.OneIn(5);
  if (has_teams_) pod.team = absl::StrCat("t", dice_.Below(3));
  pod.teams_version = objects_.teams.version;
  pod.made_at = pods_made_;
  if (has_moves_) pod.moves = static_cast<Moves>(dice_.OneOf({0, 1, 1, 1, 2}));
  if (dice_.OneIn(3))
    pod.rule = static_cast<Rule>(1 + dice_.Below(static_cast<int>(Rule::kZoneSpread)));
  // Whole cards of one priority scatter, and then only moves make room for a pair.
  if (is_sparse_ && !dice_.OneIn(4)) {
    pod.priority = pod.memory_mib = 0;
    pod.cpus = 1;
    pod.rule = Rule::kNone;
    pod.is_protected = pod.is_guarded = false;
    pod.namespace_name = "free";
    pod.cards = dice_.OneOf({1, 1, 2});
    pod.uid = pod.name = absl::StrCat("p", ++pods_made_);
    return {pod};
  }
  if (dice_.OneIn(4)) {
    pod.gang = absl::StrCat("g", pods_made_);
    pod.gang_size = 1 + dice_.Below(3);
    pod.has_group = dice_.OneIn(2);
    pod.needs_one_zone = dice_.OneIn(4);
  } else if (dice_.OneIn(4)) {
    (pod.has_claim || dice_.OneIn(2) ? pod.cards : pod.containers) = 2;
  }

  std::vector<Work> pods(pod.gang.empty() ? 1 : pod.gang_size + dice_.Below(2), pod);
  for (Work& each : pods) each.uid = each.name = absl::StrCat("p", ++pods_made_);
  if (dice_.OneIn(3)) DrawSize(pods.back());
  return pods;
}

void World::Create(const std::vector<Work>& job) {
  const Work& first = job.front();
  if (first.has_group) {
    const Group group{first.namespace_name, first.gang, first.team, first.gang_size};
    Publish(group.key(), group);
  }
  for (const Work& pod : job) PublishNew(pod);
}

bool World::Reserve(const v1::Grant& grant) {
  const Work* pod = objects_.Find(grant.pod());
  if (pod == nullptr || pod->bound) return false;
  const auto before = objects_.claims.find(pod->uid);
  if (before != objects_.claims.end() && before->second.grant)
    return CardsOf(*before->second.grant) == CardsOf(grant);
  Publish(Claim{grant.claims(0).name(), *pod, grant});
  return true;
}

void World::Clear(Claim claim) {
  claim.deleted = !claim.owner.has_claim || objects_.Find(claim.owner.Ref()) == nullptr;
  claim.grant.reset();
  Publish(claim);
}

bool World::Bind(const v1::Grant& grant, absl::Time now) {
  const Work* found = objects_.Find(grant.pod());
  if (found == nullptr || found->bound) return false;
  Work pod = *found;
  pod.bound = grant;
  pod.started = now;
  Publish(pod);
  return true;
}

void World::Evict(const v1::PodRef& ref, absl::Time now) {
  const Work* found = objects_.Find(ref);
  if (found == nullptr || found->terminating) return;
  Work pod = *found;
  pod.terminating = true;
  pod.grace_end = now + absl::Seconds(30);
  pod.deleted = !pod.bound;
  Publish(pod);
}

void World::Delete(Work pod, bool comes_back) {
  pod.deleted = true;
  Publish(pod);
  if (!comes_back) {
    const auto group = objects_.groups.find(absl::StrCat(pod.namespace_name, "/", pod.gang));
    const auto is_member = [&](const auto& entry) { return entry.second.gang == pod.gang; };
    if (group == objects_.groups.end() || std::ranges::any_of(objects_.pods, is_member)) return;
    Group gone = group->second;
    gone.deleted = true;
    Publish(gone.key(), gone);
    return;
  }

  pod.uid = absl::StrCat("u", ++pods_made_);
  pod.bound.reset();
  pod.deleted = pod.terminating = false;
  PublishNew(pod);
}

void World::ChangeAMachine() {
  Machine& machine = *dice_.Any(machines_);
  Card& card = *dice_.Any(machine.cards);
  if (machine.deleted) machine.returned_at = pods_made_;
  machine.deleted = dice_.OneIn(10);
  card.healthy = !dice_.OneIn(5);
  card.disabled = dice_.OneIn(6);
  if (!card.mig && !machine.dra) card.memory_mib = dice_.OneOf({16000, 16000, 8000, 24000});
  Publish(machine);
}

std::deque<Event> World::TakeEventsOfClaim(const std::string& uid) {
  auto entry = events_.extract("claim of " + uid);
  return entry ? std::move(entry.mapped()) : std::deque<Event>();
}

std::optional<Event> World::NextEvent() {
  if (events_.empty()) return std::nullopt;
  const auto queue = dice_.Any(events_);
  Event event = std::move(queue->second.front());
  queue->second.pop_front();
  if (queue->second.empty()) events_.erase(queue);
  return event;
}

}  // namespace berth::faults
