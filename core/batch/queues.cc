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

void AddTo(Amounts& sum, const Amounts& amounts, int sign) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += sign * amounts[i];
}

Queues::Queues(std::vector<QueueSpec> specs, std::vector<Interned<Resource>> always_counted)
    : in_use_(!specs.empty()), resources_(std::move(always_counted)) {
  if (std::ranges::count(specs, kDefaultQueue, &QueueSpec::name) == 0) {
    specs.push_back({.name = std::string(kDefaultQueue)});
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
  AddSubtree(std::move(root), kRoot, by_parent);
  for (const auto& [parent, strays] : by_parent) {
    for (const QueueSpec& stray : strays) {
      faults_[stray.name] = absl::StrCat(
          "queue ", stray.name, ": spec.parent: \"", parent, "\" does not lead to the root within ",
          kMaxDepth,
          " steps, as it is unknown, malformed or part of a cycle; name a sound queue, or none");
    }
  }
  AttachLeftOut(parents);
}

void Queues::AttachLeftOut(const absl::flat_hash_map<std::string, std::string>& parents) {
  for (const auto& [name, fault] : faults_) {
    auto above = parents.find(name);
    for (int step = 0; step < kMaxDepth && above != parents.end() && !Find(above->first); ++step) {
      if (const auto ancestor = Find(above->second)) queues_[*ancestor].left_out.push_back(name);
      above = parents.find(above->second);
    }
  }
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
    return absl::StrCat("queue ", name, " has ", queues_[*id].children.size(),
                        " queues under it, and takes no pods itself; name one of those");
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

bool Queues::IsWithin(QueueId queue, QueueId ancestor) const {
  while (queue > ancestor) queue = queues_[queue].parent;
  return queue == ancestor;
}

bool Queues::IsLimited(QueueId leaf) const {
  if (has_guarantees_ || !queues_[leaf].spec.capability.empty()) return true;
  return leaf != kRoot && IsLimited(queues_[leaf].parent);
}

bool Queues::IsLimited(std::string_view name) const {
  const std::optional<QueueId> id = Find(name);
  return id && IsLimited(*id);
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

Amounts Queues::Used(QueueId queue, const QueueUsage& usage) const {
  if (queue == kRoot) return Measure(usage.total());
  const auto used_by = [&](const std::string& name) {
    const Footprint* footprint = usage.Used(name);
    return footprint != nullptr ? Measure(*footprint) : None();
  };
  Amounts used = used_by(queues_[queue].spec.name);
  for (const std::string& child : queues_[queue].left_out) AddTo(used, used_by(child));
  for (const QueueId child : queues_[queue].children) AddTo(used, Used(child, usage));
  return used;
}

// The unused guarantees of the queues under `parent`, which `leaf` may not borrow.
Amounts Queues::KeptForOthers(QueueId parent, QueueId leaf, const QueueUsage& usage) const {
  Amounts kept = None();
  if (!has_guarantees_) return kept;
  for (const QueueId child : queues_[parent].children) {
    const Amounts& guarantee = queues_[child].guarantee;
    if (IsWithin(leaf, child)) {
      AddTo(kept, KeptForOthers(child, leaf, usage));
    } else if (std::ranges::any_of(guarantee, IsPositive)) {
      const Amounts used = Used(child, usage);
      for (size_t r = 0; r < kept.size(); ++r) kept[r] += std::max(guarantee[r] - used[r], 0.0);
    }
  }
  return kept;
}

std::string Queues::Format(size_t resource, double amount) const {
  const Resource& named = *resources_[resource];
  if (named.role == Resource::Role::kDeviceCount) return absl::StrCat(amount / kMillisPerCard);
  return FormatAmount(named.name, static_cast<int64_t>(amount));
}

std::optional<Queues::Excess> Queues::FindExcessAt(QueueId id, QueueId leaf, const Amounts& wanted,
                                                   const Amounts& extra, const QueueUsage& usage,
                                                   absl::Span<const Amounts> promised) const {
  const Queue& queue = queues_[id];
  if (queue.spec.capability.empty() && id != kRoot) return std::nullopt;
  const Amounts kept = KeptForOthers(id, leaf, usage);
  if (queue.spec.capability.empty() && std::ranges::none_of(kept, IsPositive)) return std::nullopt;
  Amounts own = Used(leaf, usage);
  Amounts used = Used(id, usage);
  if (!promised.empty()) {
    AddTo(own, promised[leaf]);
    AddTo(used, promised[id]);
  }
  for (size_t r = 0; r < used.size(); ++r) {
    double limit = queue.capability[r];
    // A queue may always use its own guarantee.
    const double guaranteed_to_others =
        own[r] + extra[r] <= queues_[leaf].guarantee[r] ? 0 : kept[r];
    if (id == kRoot && guaranteed_to_others > 0)
      limit = std::min<double>(limit, usage.capacity().Get(*resources_[r]));
    if (wanted[r] == 0 || used[r] + extra[r] + guaranteed_to_others <= limit) continue;
    std::string reason = absl::StrCat(
        "needs ", Format(r, wanted[r]), " ", resources_[r]->name, ", which would take ",
        id == kRoot ? "the cluster" : "queue " + queue.spec.name, " to ",
        Format(r, used[r] + extra[r]), "; its limit is ", Format(r, limit));
    if (guaranteed_to_others > 0)
      absl::StrAppend(&reason, ", of which ", Format(r, guaranteed_to_others),
                      " is guaranteed to other queues");
    return Excess{id, r, std::move(reason)};
  }
  return std::nullopt;
}

std::optional<Queues::Excess> Queues::FindExcess(QueueId leaf, const Amounts& wanted,
                                                 const Amounts& extra, const QueueUsage& usage,
                                                 absl::Span<const Amounts> promised) const {
  if (!IsLimited(leaf)) return std::nullopt;
  for (QueueId id = leaf;; id = queues_[id].parent) {
    std::optional<Excess> excess = FindExcessAt(id, leaf, wanted, extra, usage, promised);
    if (excess || id == kRoot) return excess;
  }
}

void Queues::Promise(QueueId leaf, const Amounts& amounts, std::vector<Amounts>& promised) const {
  promised.resize(queues_.size(), None());
  AddTo(promised[leaf], amounts);
  if (leaf != kRoot) Promise(queues_[leaf].parent, amounts, promised);
}

}  // namespace berth
