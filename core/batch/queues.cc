#include "core/batch/queues.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"

namespace berth {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kMaxDepth = 32;

bool IsPositive(double amount) { return amount > 0; }

}  // namespace

Queues::Queues(std::vector<QueueSpec> specs, std::vector<Interned<Resource>> always_counted,
               absl::Span<const Interned<DeviceKind>> kinds,
               std::shared_ptr<const Settings> settings)
    : in_use_(!specs.empty()),
      settings_(std::move(settings)),
      resources_(std::move(always_counted)),
      kinds_(kinds.begin(), kinds.end()) {
  if (std::ranges::count(specs, kDefaultQueue, &QueueSpec::name) == 0) {
    specs.push_back({.name = std::string(kDefaultQueue), .is_implicit = true});
  }
  QueueSpec root{.name = std::string(kRootQueue)};
  absl::btree_map<std::string, std::vector<QueueSpec>> by_parent;
  absl::flat_hash_map<std::string, std::string> parents;
  for (QueueSpec& spec : specs) {
    for (const QueueAmounts* listed : {&spec.capability, &spec.deserved, &spec.guarantee}) {
      for (const auto& [resource, amount] : *listed) {
        if (std::ranges::count(resources_, resource) == 0) resources_.push_back(resource);
      }
    }
    parents[spec.name] = spec.parent;
    if (!spec.fault.empty()) faults_[spec.name] = spec.fault;
    if (spec.name == kRootQueue) {
      // Leaving it out would lift its limits from every queue.
      root = std::move(spec);
    } else if (spec.fault.empty()) {
      by_parent[spec.parent.empty() ? kRootQueue : spec.parent].push_back(std::move(spec));
    }
  }
  ListModels();
  AddSubtree(std::move(root), kRoot, by_parent);
  for (const auto& [parent, strays] : by_parent) {
    for (const QueueSpec& stray : strays) {
      faults_[stray.name] = absl::StrCat(
          "queue ", stray.name, ": spec.parent: \"", parent, "\" does not lead to the root within ",
          kMaxDepth,
          " steps, as it is unknown, malformed or part of a cycle; name a sound queue, or none");
    }
  }
  MakeTree(parents);
  DeserveNoUnlistedCards();
  SumDeserved();
  ChooseCounted();
  SetCeilings();
}

void Queues::SumDeserved() {
  for (QueueId id = std::ssize(queues_) - 1; id > kRoot; --id) {
    const Queue& queue = queues_[id];
    for (size_t r = 0; r < resources_.size(); ++r) {
      queues_[queue.parent].deserved_below[r] +=
          queue.deserved[r] >= 0 ? queue.deserved[r] : queue.deserved_below[r];
    }
  }
}

void Queues::MakeTree(const absl::flat_hash_map<std::string, std::string>& parents) {
  QueueTreeUsage::Tree tree{resources_, ids_};
  // The pods of a queue that a fault leaves out still count in the nearest queue above it.
  for (const auto& [name, fault] : faults_) {
    auto above = parents.find(name);
    for (int step = 0; step < kMaxDepth && above != parents.end() && !Find(above->first); ++step) {
      if (const auto ancestor = Find(above->second)) tree.ids[name] = *ancestor;
      above = parents.find(above->second);
    }
  }
  for (const Queue& queue : queues_) {
    tree.parents.push_back(queue.parent);
    tree.guarantees.push_back(queue.guarantee);
  }
  for (size_t wide = 0; wide < resources_.size(); ++wide) {
    const auto has_it = [&](const Queue& queue) { return queue.guarantee[wide] > 0; };
    std::vector<size_t> parts;
    for (size_t r = 0; r < resources_.size(); ++r) {
      if (resources_[r]->role == Resource::Role::kModelKey && Includes(wide, r)) parts.push_back(r);
    }
    if (!parts.empty() && std::ranges::any_of(queues_, has_it))
      tree.parts.emplace_back(wide, std::move(parts));
  }
  tree_ = std::make_shared<const QueueTreeUsage::Tree>(std::move(tree));
}

void Queues::AddSubtree(QueueSpec spec, QueueId parent,
                        absl::btree_map<std::string, std::vector<QueueSpec>>& by_parent) {
  const auto id = static_cast<QueueId>(queues_.size());
  ids_[spec.name] = id;
  Queue& added = queues_.emplace_back();
  added.parent = parent;
  added.capability = Measure(spec.capability, kInfinity);
  added.deserved = Measure(spec.deserved, -1);
  added.guarantee = Measure(spec.guarantee, 0);
  added.deserved_below = None();
  added.node_groups = spec.node_groups.empty() ? queues_[parent].node_groups : spec.node_groups;
  added.spec = std::move(spec);
  has_guarantees_ |= id != kRoot && std::ranges::any_of(added.guarantee, IsPositive);
  int depth = 0;
  for (QueueId above = id; above != kRoot; above = queues_[above].parent) ++depth;
  if (depth == kMaxDepth) return;
  auto children = by_parent.extract(added.spec.name);
  if (!children) return;

  Amounts promised = None();
  for (QueueSpec& child : children.mapped()) {
    queues_[id].children.push_back(queues_.size());
    AddSubtree(std::move(child), id, by_parent);
    AddTo(promised, queues_[queues_[id].children.back()].guarantee);
  }
  for (size_t r = 0; r < promised.size(); ++r) {
    queues_[id].guarantee[r] = std::max(queues_[id].guarantee[r], promised[r]);
  }
}

std::optional<QueueId> Queues::Find(std::string_view name) const {
  const auto found = ids_.find(name);
  return found == ids_.end() ? std::nullopt : std::optional(found->second);
}

std::string Queues::WhyClosed(std::string_view name, std::string_view namespace_name) const {
  if (name.empty()) return "";
  const std::optional<QueueId> id = Find(name);
  if (!id) {
    if (const auto fault = faults_.find(name); fault != faults_.end()) return fault->second;
    return absl::StrCat("queue ", name, " is unknown; create it, or name another");
  }
  if (!queues_[*id].children.empty()) {
    const size_t count = queues_[*id].children.size();
    return absl::StrCat("queue ", name, " has ", count, count == 1 ? " queue" : " queues",
                        " under it, and takes no pods itself; name ",
                        count == 1 ? "that one" : "one of those");
  }
  for (QueueId above = *id;; above = queues_[above].parent) {
    const QueueSpec& spec = queues_[above].spec;
    if (spec.limits_unknown) return spec.fault;
    if (!spec.state.empty() && spec.state != "Open") {
      return absl::StrCat("queue ", spec.name, " is ", spec.state, ", not Open");
    }
    if (!namespace_name.empty() && !spec.namespaces.empty() &&
        std::ranges::count(spec.namespaces, namespace_name) == 0) {
      return absl::StrCat("queue ", spec.name, " is closed to namespace ", namespace_name,
                          "; name another, or add the namespace to the queue");
    }
    if (above == kRoot) return "";
  }
}

bool Queues::IsFor(std::string_view name, std::string_view namespace_name) const {
  const std::optional<QueueId> id = Find(name);
  return id && queues_[*id].children.empty() && WhyClosed(name, namespace_name) == WhyClosed(name);
}

bool Queues::IsWithin(QueueId queue, QueueId ancestor) const {
  while (queue > ancestor) queue = queues_[queue].parent;
  return queue == ancestor;
}

bool Queues::StatesShare(QueueId queue) const {
  return queue != kRoot &&
         (!queues_[queue].spec.deserved.empty() || StatesShare(queues_[queue].parent));
}

Amounts Queues::Measure(const Footprint& footprint) const {
  Amounts amounts;
  for (const Interned<Resource>& resource : resources_) amounts.push_back(footprint.Get(*resource));
  return amounts;
}

Amounts Queues::Measure(const QueueAmounts& listed, double unlisted) const {
  Amounts amounts;
  for (const Interned<Resource>& resource : resources_) {
    const auto found = std::ranges::find(listed, resource, &Resources::Entry::first);
    amounts.push_back(found == listed.end() ? unlisted : found->second);
  }
  return amounts;
}

}  // namespace berth
