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

std::string Describe(const Resource& resource, double amount) {
  if (resource.role == Resource::Role::kDeviceCount) return absl::StrCat(amount / kMillisPerCard);
  return FormatAmount(resource.name, static_cast<int64_t>(amount));
}

}  // namespace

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
  MakeTree(parents);
  DeserveNoUnlistedCards();
  for (QueueId id = std::ssize(queues_) - 1; id > kRoot; --id) {
    const Queue& queue = queues_[id];
    for (size_t r = 0; r < resources_.size(); ++r) {
      queues_[queue.parent].deserved_below[r] +=
          queue.deserved[r] >= 0 ? queue.deserved[r] : queue.deserved_below[r];
    }
  }
}

// Where queues divide a vendor's cards by `deserved`, one that lists only other things has none.
void Queues::DeserveNoUnlistedCards() {
  for (size_t r = 0; r < resources_.size(); ++r) {
    if (resources_[r]->role != Resource::Role::kDeviceCount) continue;
    const auto lists_cards = [&](const Queue& queue) {
      return std::ranges::any_of(queue.spec.deserved, [&](const Resources::Entry& entry) {
        return entry.first->BelongsToVendor() && entry.first->vendor == resources_[r]->vendor;
      });
    };
    if (std::ranges::none_of(queues_, lists_cards)) continue;
    for (Queue& queue : queues_) {
      if (queue.children.empty() && !queue.spec.deserved.empty() && !lists_cards(queue))
        queue.deserved[r] = 0;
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

bool Queues::HasLimits(QueueId leaf, bool may_borrow) const {
  const QueueSpec& spec = queues_[leaf].spec;
  if (has_guarantees_ || !spec.capability.empty() || (!may_borrow && !spec.deserved.empty()))
    return true;
  return leaf != kRoot && HasLimits(queues_[leaf].parent, may_borrow);
}

bool Queues::IsLimited(const Pod& pod, const QueueUsage& usage) const {
  if (!usage.counting()) return false;
  const std::optional<QueueId> leaf = Find(pod.batch.queue);
  return leaf && (HasLimits(*leaf, pod.batch.may_borrow) || !usage.promises().empty() ||
                  usage.MinResourcesOf(pod.batch.gang) != nullptr);
}

std::optional<Queues::Payer> Queues::PayerFor(const Pod& pod, const QueueUsage& usage) const {
  if (!IsLimited(pod, usage)) return std::nullopt;
  Payer payer{*Find(pod.batch.queue), pod.batch.may_borrow};
  const QueueAmounts* least = usage.MinResourcesOf(pod.batch.gang);
  if (least == nullptr) return payer;
  const Footprint* used = usage.UsedByGang(pod.batch.gang);
  (used == nullptr ? payer.least : payer.unused) = Measure(*least, 0);
  for (size_t r = 0; r < payer.unused.size(); ++r)
    payer.unused[r] = std::max(payer.unused[r] - used->Get(*resources_[r]), 0.0);
  return payer;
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

// The unused guarantees of the queues under `parent`, which `leaf` may not borrow.
Amounts Queues::KeptForOthers(QueueId parent, QueueId leaf, const QueueUsage& usage) const {
  Amounts kept = None();
  for (QueueId own = leaf; has_guarantees_ && own != parent; own = queues_[own].parent) {
    AddTo(kept, usage.by_tree().UnusedGuaranteesUnder(queues_[own].parent));
    AddTo(kept, usage.by_tree().UnusedGuarantee(own), -1);
  }
  return kept;
}

std::string Queues::Format(size_t resource, double amount) const {
  return Describe(*resources_[resource], amount);
}

struct Queues::Check {
  const Payer& payer;
  const Amounts& cost;
  const QueueUsage& usage;
  absl::Span<const Amounts> promised;
  bool is_pending;
  // What the pods add to their queue's use and promises, and how much of that is not there yet.
  Amounts due;
  Amounts extra;
};

// What the queue deserves even if the payer and each queue that has pods want all that they can
// get.
double Queues::SureShareOf(QueueId queue, size_t resource, const Check& check) const {
  const Queue& own = queues_[queue];
  if (queue == kRoot) return check.usage.capacity().Get(*resources_[resource]);
  if (own.deserved[resource] >= 0) return std::max(own.deserved[resource], own.guarantee[resource]);
  const Queue& parent = queues_[own.parent];
  double left = std::min(SureShareOf(own.parent, resource, check), parent.capability[resource]);
  double weights = 0;
  for (const QueueId sibling : parent.children) {
    if (queues_[sibling].deserved[resource] >= 0) {
      left -= queues_[sibling].deserved[resource];
    } else if (sibling == queue || IsWithin(check.payer.leaf, sibling) ||
               std::ranges::any_of(Used(sibling, check.usage), IsPositive)) {
      weights += queues_[sibling].spec.weight;
    }
  }
  return std::max(left * own.spec.weight / weights, own.guarantee[resource]);
}

// What the payer must leave for the started gangs under `queue`. A promise cannot be reclaimed, so
// one beyond its queue's share does not hold against a queue that is within its own.
double Queues::PromisedToGangs(QueueId queue, size_t resource, const Check& check) const {
  const QueueUsage& usage = check.usage;
  const QueueId own = check.payer.leaf;
  const auto promised_in = [&](const std::string& name) -> double {
    const auto amounts = usage.promises().find(name);
    if (amounts == usage.promises().end()) return 0;
    const auto found = amounts->second.find(resources_[resource]);
    return found == amounts->second.end() ? 0 : found->second;
  };
  const double own_promises = promised_in(queues_[own].spec.name);
  const double after = Used(own, usage)[resource] + own_promises + check.extra[resource];
  if (after <= queues_[own].guarantee[resource]) return own_promises;
  const bool is_within_share = after <= SureShareOf(own, resource, check);
  double sum = own_promises;
  for (const auto& [name, amounts] : usage.promises()) {
    const std::optional<QueueId> leaf = Find(name);
    if (!leaf || *leaf == own || !IsWithin(*leaf, queue)) continue;
    const double most = std::min(queues_[*leaf].capability[resource],
                                 is_within_share ? SureShareOf(*leaf, resource, check) : kInfinity);
    sum += std::clamp(most - Used(*leaf, usage)[resource], 0.0, promised_in(name));
  }
  return sum;
}

std::optional<Queues::Excess> Queues::FindExcessAt(QueueId id, const Check& check) const {
  const auto& [payer, cost, usage, promised, is_pending, due, extra] = check;
  const Queue& queue = queues_[id];
  const bool keeps_to_share = !payer.may_borrow && !queue.spec.deserved.empty();
  if (queue.spec.capability.empty() && !keeps_to_share && id != kRoot) return std::nullopt;
  const Amounts kept = KeptForOthers(id, payer.leaf, usage);
  Amounts own = Used(payer.leaf, usage);
  Amounts used = Used(id, usage);
  if (!promised.empty()) {
    AddTo(own, promised[payer.leaf]);
    AddTo(used, promised[id]);
  }
  for (size_t r = 0; r < used.size(); ++r) {
    // Pods within their gang's promise need not leave room for the promises to others.
    const double wanted = std::max(cost[r], due[r]);
    if (wanted <= 0) continue;
    const double more = is_pending ? wanted : 0;
    // Its own gang's promise turns into use.
    const double redeemed = is_pending ? wanted - due[r] : 0;
    const double for_gangs = due[r] > 0 && !usage.promises().empty()
                                 ? std::max(PromisedToGangs(id, r, check) - redeemed, 0.0)
                                 : 0;
    const double total = used[r] + more + for_gangs;
    // A queue may always use its own guarantee.
    const double own_after = own[r] + (is_pending ? wanted : wanted - cost[r]);
    const double guaranteed = own_after <= queues_[payer.leaf].guarantee[r] ? 0 : kept[r];
    const double limit =
        id == kRoot ? LimitOfCluster(r, check, used[r] + more, guaranteed > 0, for_gangs > 0)
                    : queue.capability[r];
    const bool borrows =
        keeps_to_share && queue.deserved[r] >= 0 && total > SureShareOf(id, r, check);
    if (total + guaranteed <= limit && !borrows) continue;
    std::string reason = absl::StrCat(
        "needs ", Format(r, wanted), " ", resources_[r]->name,
        due[r] > cost[r] ? " for its group's minResources" : "", ", which would take ",
        id == kRoot ? "the cluster" : "queue " + queue.spec.name, " to ", Format(r, total));
    if (for_gangs > 0)
      absl::StrAppend(&reason, " with the ", Format(r, for_gangs), " promised to running jobs");
    absl::StrAppend(&reason, DescribeLimit(id, r, borrows ? -1 : limit, guaranteed));
    return Excess{id, r, std::move(reason)};
  }
  return std::nullopt;
}

// The nodes' capacity is a limit only while some of it must be kept. `used` includes the pods.
double Queues::LimitOfCluster(size_t resource, const Check& check, double used, bool has_guarantees,
                              bool has_promises) const {
  double limit = queues_[kRoot].capability[resource];
  const double capacity = check.usage.capacity().Get(*resources_[resource]);
  if (has_guarantees) limit = std::min(limit, capacity);
  const double left = capacity - check.usage.unqueued().Get(*resources_[resource]);
  // A pod that the cluster is too full for anyway must ask for more nodes, and not be held.
  const bool promises =
      check.due[resource] > check.cost[resource] || (has_promises && used <= left);
  return promises ? std::min(limit, left) : limit;
}

// A negative `limit` stands for what the queue deserves.
std::string Queues::DescribeLimit(QueueId id, size_t resource, double limit,
                                  double guaranteed) const {
  if (limit < 0) {
    return absl::StrCat("; it deserves ", Format(resource, queues_[id].deserved[resource]),
                        ", and a pod that is protected by volcano.sh/preemptable or by a "
                        "disruption budget may not borrow");
  }
  std::string text = absl::StrCat("; its limit is ", Format(resource, limit));
  if (guaranteed > 0)
    absl::StrAppend(&text, ", of which ", Format(resource, guaranteed),
                    " is guaranteed to other queues");
  return text;
}

std::optional<Queues::Excess> Queues::FindExcess(const Payer& payer, const Amounts& cost, Pods pods,
                                                 const QueueUsage& usage,
                                                 absl::Span<const Amounts> promised) const {
  Amounts due = cost;
  for (size_t r = 0; r < payer.least.size(); ++r) due[r] = std::max(due[r], payer.least[r]);
  for (size_t r = 0; r < payer.unused.size(); ++r) due[r] = std::max(due[r] - payer.unused[r], 0.0);
  const Check check{payer,
                    cost,
                    usage,
                    promised,
                    pods == Pods::kPending,
                    due,
                    pods == Pods::kPending ? due : None()};
  for (QueueId id = payer.leaf;; id = queues_[id].parent) {
    std::optional<Excess> excess = FindExcessAt(id, check);
    if (excess || id == kRoot) return excess;
  }
}

std::string Queues::WhyTooLarge(const QueueAmounts& wanted, const QueueUsage& usage) const {
  for (const auto& [resource, amount] : wanted) {
    const int64_t capacity = usage.capacity().Get(*resource);
    const bool counts = resource->role == Resource::Role::kDeviceCount ||
                        std::ranges::count(resources_, resource) > 0;
    if (!counts || amount <= capacity) continue;
    return absl::StrCat("needs ", Describe(*resource, amount), " ", resource->name,
                        ", and the nodes that take pods have ", Describe(*resource, capacity),
                        " in all");
  }
  return "";
}

void Queues::Promise(QueueId leaf, const Amounts& amounts, std::vector<Amounts>& promised) const {
  promised.resize(queues_.size(), None());
  AddTo(promised[leaf], amounts);
  if (leaf != kRoot) Promise(queues_[leaf].parent, amounts, promised);
}

}  // namespace berth
