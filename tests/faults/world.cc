#include "tests/faults/world.h"

#include <utility>

#include "absl/strings/str_cat.h"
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
  node.mutable_metadata()->mutable_labels()->insert(
      {{"host", name}, {"zone", name.back() % 2 == 0 ? "a" : "b"}});
  return node;
}

v1::PodRef Work::Ref() const {
  v1::PodRef ref;
  ref.set_namespace_(namespace_name);
  ref.set_name(name);
  ref.set_uid(uid);
  return ref;
}

v1::Pod Work::Object() const {
  test::Fleet::Ask ask{{{"cpu", absl::StrCat(cpus)}, {"nvidia.com/gpu", absl::StrCat(cards)}}};
  if (memory_mib > 0) {
    ask.limits["nvidia.com/gpumem"] = absl::StrCat(memory_mib);
    ask.limits["nvidia.com/gpucores"] = absl::StrCat(cores);
  }
  if (is_protected) ask.annotations["volcano.sh/preemptable"] = "false";
  if (!gang.empty()) {
    ask.annotations["berth.dev/gang"] = gang;
    ask.annotations["berth.dev/gang-size"] = absl::StrCat(gang_size);
  }
  if (bound) ask.annotations.insert(bound->annotations().begin(), bound->annotations().end());

  v1::Pod pod = test::Fleet::Pod(name, ask);
  pod.mutable_metadata()->set_namespace_(namespace_name);
  pod.mutable_metadata()->set_uid(uid);
  if (terminating) pod.mutable_metadata()->mutable_deletion_timestamp();
  v1::PodSpec& spec = *pod.mutable_spec();
  spec.set_priority(priority);
  if (bound) spec.set_node_name(bound->node());
  for (int i = 1; i < containers; ++i) {
    (*spec.add_containers() = spec.containers(0)).set_name(absl::StrCat("extra", i));
  }
  AddRule(rule, pod);
  return pod;
}

void Objects::Take(const Event& event) {
  const auto take = [](auto& objects, const std::string& key, const auto& object) {
    if (object.deleted) {
      objects.erase(key);
    } else {
      objects[key] = object;
    }
  };
  if (const Work* pod = std::get_if<Work>(&event)) {
    take(pods, pod->key(), *pod);
  } else {
    take(machines, std::get<Machine>(event).name, std::get<Machine>(event));
  }
}

const Work* Objects::Find(const v1::PodRef& ref) const {
  const auto found = pods.find(absl::StrCat(ref.namespace_(), "/", ref.name()));
  return found != pods.end() && found->second.uid == ref.uid() ? &found->second : nullptr;
}

World::World(Dice& dice) : dice_(dice), machines_(2 + dice.Below(3)) {
  for (size_t n = 0; n < machines_.size(); ++n) {
    Machine& machine = machines_[n] = {absl::StrCat("n", n)};
    const bool mig = dice.OneIn(4);
    for (int i = dice.Below(3); i >= 0; --i) {
      machine.cards.push_back({absl::StrCat(machine.name, "-", i), mig ? kMigCardMib : 16000, mig});
    }
    Publish(machine);
  }
}

void World::Publish(const Machine& machine) {
  objects_.Take(events_[machine.name].emplace_back(machine));
}

void World::Publish(const Work& pod) { objects_.Take(events_[pod.key()].emplace_back(pod)); }

std::vector<Work> World::DrawJob() {
  Work pod{.namespace_name = dice_.OneIn(4) ? std::string(kLimited) : "free",
           .cpus = dice_.OneOf({1, 1, 2, 6}),
           .memory_mib = dice_.OneOf({0, 4000, 4000, 7000, 9000, 12000}),
           .cores = dice_.OneOf({0, 0, 30, 60}),
           .priority = dice_.OneOf({0, 0, 0, 5, 10}),
           .is_protected = dice_.OneIn(6)};
  if (dice_.OneIn(3))
    pod.rule = static_cast<Rule>(1 + dice_.Below(static_cast<int>(Rule::kZoneSpread)));
  if (dice_.OneIn(5)) {
    pod.gang = absl::StrCat("g", pods_made_);
    pod.gang_size = 2 + dice_.Below(2);
  } else if (dice_.OneIn(4)) {
    (dice_.OneIn(2) ? pod.cards : pod.containers) = 2;
  }
  std::vector<Work> pods(pod.gang.empty() ? 1 : pod.gang_size + dice_.Below(2), pod);
  for (Work& each : pods) each.uid = each.name = absl::StrCat("p", ++pods_made_);
  return pods;
}

bool World::Bind(const v1::Grant& grant) {
  const Work* found = objects_.Find(grant.pod());
  if (found == nullptr || found->bound) return false;
  Work pod = *found;
  pod.bound = grant;
  Publish(pod);
  return true;
}

void World::Evict(const v1::PodRef& ref) {
  const Work* found = objects_.Find(ref);
  if (found == nullptr || found->terminating) return;
  Work pod = *found;
  pod.terminating = true;
  pod.deleted = !pod.bound;
  Publish(pod);
}

void World::Delete(Work pod, bool comes_back) {
  pod.deleted = true;
  Publish(pod);
  if (!comes_back) return;
  pod.uid = absl::StrCat("u", ++pods_made_);
  pod.bound.reset();
  pod.deleted = pod.terminating = false;
  Publish(pod);
}

void World::ChangeAMachine() {
  Machine& machine = *dice_.Any(machines_);
  Card& card = *dice_.Any(machine.cards);
  machine.deleted = dice_.OneIn(10);
  card.healthy = !dice_.OneIn(5);
  card.disabled = dice_.OneIn(6);
  if (!card.mig) card.memory_mib = dice_.OneOf({16000, 16000, 8000, 24000});
  Publish(machine);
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
