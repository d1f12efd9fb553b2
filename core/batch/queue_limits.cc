// The part of `Queues` that checks pods against capabilities, guarantees and promises.

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "core/batch/queues.h"

namespace berth {
namespace {

std::string Describe(const Resource& resource, double amount) {
  if (resource.CountsCards()) return absl::StrCat(amount / kMillisPerCard);
  return FormatAmount(resource.name, static_cast<int64_t>(amount));
}

// A promise of a model counts under each key that names it.
Amounts MeasurePromise(const Queues& queues, const auto& promise) {
  Amounts amounts = queues.None();
  for (const auto& [resource, amount] : promise) {
    for (size_t r = 0; r < amounts.size(); ++r) {
      if (queues.resources()[r]->Covers(*resource)) amounts[r] += amount;
    }
  }
  return amounts;
}

}  // namespace

void Queues::Payer::RaiseToMinResources(Amounts& cost) const {
  for (size_t r = 0; r < least.size(); ++r) cost[r] = std::max(cost[r], least[r]);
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

// Empty if the gang has no minResources, or has not started.
Amounts Queues::UnusedPromise(std::string_view gang, const QueueUsage& usage) const {
  const QueueAmounts* least = usage.MinResourcesOf(gang);
  const Footprint* used = usage.UsedByGang(gang);
  if (least == nullptr || used == nullptr) return {};
  Amounts unused = MeasurePromise(*this, *least);
  for (size_t r = 0; r < unused.size(); ++r)
    unused[r] = std::max(unused[r] - used->Get(*resources_[r]), 0.0);
  return unused;
}

std::optional<Queues::Payer> Queues::PayerFor(const Pod& pod, const QueueUsage& usage) const {
  if (!IsLimited(pod, usage)) return std::nullopt;
  Payer payer{*Find(pod.batch.queue), pod.batch.may_borrow};
  const QueueAmounts* least = usage.MinResourcesOf(pod.batch.gang);
  if (least == nullptr) return payer;
  payer.unused = UnusedPromise(pod.batch.gang, usage);
  if (payer.unused.empty()) payer.least = MeasurePromise(*this, *least);
  return payer;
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
  bool is_pending() const { return pods != Pods::kAllocated; }

  const Payer& payer;
  const Amounts& cost;
  const QueueUsage& usage;
  absl::Span<const Amounts> counted;
  Pods pods;
  // What the pods add to their queue's use and promises.
  Amounts due;
};

// One resource of one queue, with the pods.
struct Queues::Balance {
  double wanted;
  // It includes what is promised `for_gangs`, and not what is `guaranteed` to other queues.
  double total;
  double for_gangs;
  double guaranteed;
  double limit;
};

// What the queue deserves even if the payer and each queue that has pods want all that they can
// get.
double Queues::SureShareOf(QueueId queue, size_t resource, const Check& check) const {
  const Queue& own = queues_[queue];
  if (queue == kRoot) return Capacity(*resources_[resource], check.usage);
  if (own.deserved[resource] >= 0) return std::max(own.deserved[resource], own.guarantee[resource]);
  const Queue& parent = queues_[own.parent];
  double left = std::min(SureShareOf(own.parent, resource, check), parent.capability[resource]);
  double weights = 0;
  for (const QueueId sibling : parent.children) {
    if (queues_[sibling].deserved[resource] >= 0) {
      left -= queues_[sibling].deserved[resource];
    } else if (sibling == queue || IsWithin(check.payer.leaf, sibling) ||
               std::ranges::max(Used(sibling, check.usage)) > 0) {
      weights += queues_[sibling].spec.weight;
    }
  }
  return std::max(left * own.spec.weight / weights, own.guarantee[resource]);
}

Amounts Queues::PromisedIn(QueueId leaf, const QueueUsage& usage) const {
  const auto amounts = usage.promises().find(queues_[leaf].spec.name);
  return amounts == usage.promises().end() ? None() : MeasurePromise(*this, amounts->second);
}

// What the payer must leave for the started gangs under `queue`. A promise cannot be reclaimed, so
// one beyond its queue's share does not hold against a queue that is within its own.
double Queues::PromisedToGangs(QueueId queue, size_t resource, const Check& check) const {
  const QueueUsage& usage = check.usage;
  const QueueId own = check.payer.leaf;
  double own_promises = PromisedIn(own, usage)[resource];
  for (const std::string& gang : check.payer.outranked) {
    if (const Amounts unused = UnusedPromise(gang, usage); !unused.empty())
      own_promises -= unused[resource];
  }
  if (check.payer.is_let_in)
    own_promises =
        check.is_pending() ? 0 : std::max(check.due[resource] - check.cost[resource], 0.0);
  const double after =
      Used(own, usage)[resource] + own_promises + (check.is_pending() ? check.due[resource] : 0);
  if (after <= queues_[own].guarantee[resource]) return own_promises;
  const bool is_within_share = after <= SureShareOf(own, resource, check);
  double sum = own_promises;
  for (const auto& [name, amounts] : usage.promises()) {
    const std::optional<QueueId> leaf = Find(name);
    if (!leaf || *leaf == own || !IsWithin(*leaf, queue)) continue;
    double most = queues_[*leaf].capability[resource];
    if (is_within_share) most = std::min(most, SureShareOf(*leaf, resource, check));
    sum += std::clamp(most - Used(*leaf, usage)[resource], 0.0, PromisedIn(*leaf, usage)[resource]);
  }
  return sum;
}

Queues::Balance Queues::Weigh(QueueId id, size_t r, const Check& check,
                              double guaranteed_to_others) const {
  const auto& [payer, cost, usage, counted, pods, due] = check;
  const bool is_pending = check.is_pending();
  const auto used_by = [&](QueueId queue) {
    return Used(queue, usage)[r] + (counted.empty() ? 0 : counted[queue][r]);
  };
  const double wanted = std::max(cost[r], due[r]);
  const double more = is_pending ? wanted : 0;
  // Their own gang's promise turns into use. Within it, they need not leave room for other gangs.
  const double redeemed = is_pending ? wanted - due[r] : 0;
  const double for_gangs = due[r] > 0 && !usage.promises().empty()
                               ? std::max(PromisedToGangs(id, r, check) - redeemed, 0.0)
                               : 0;
  double total = used_by(id) + more + for_gangs;
  // A queue may always use its own guarantee.
  const double own = used_by(payer.leaf) + (is_pending ? wanted : wanted - cost[r]);
  const double guaranteed = own <= queues_[payer.leaf].guarantee[r] ? 0 : guaranteed_to_others;
  // The nodes' capacity is a limit only while some of it must be kept.
  double limit = queues_[id].capability[r];
  const double capacity = pods == Pods::kUncreated ? usage.capacity().Get(*resources_[r])
                                                   : Capacity(*resources_[r], usage);
  if (id == kRoot && guaranteed > 0) limit = std::min(limit, capacity);
  if (id == kRoot && total + guaranteed <= limit && (due[r] > cost[r] || for_gangs > 0)) {
    // Pods that the cluster is too full for anyway must ask for more nodes, and not be held. So
    // must those behind them.
    if (!counted.empty()) total -= std::max(counted[kRoot][r], 0.0);
    if (due[r] > cost[r] || total - for_gangs <= capacity) limit = std::min(limit, capacity);
  }
  return {wanted, total, for_gangs, guaranteed, limit};
}

// Empty if the pods keep within the queue's limits on the resource.
std::string Queues::DescribeExcess(QueueId id, size_t r, const Check& check,
                                   double guaranteed_to_others) const {
  const auto [wanted, total, for_gangs, guaranteed, limit] =
      Weigh(id, r, check, guaranteed_to_others);
  const Payer& payer = check.payer;
  const bool borrows = !payer.may_borrow && !payer.is_let_in && queues_[id].deserved[r] >= 0 &&
                       total > SureShareOf(id, r, check);
  if (total + guaranteed <= limit && !borrows) return "";
  std::string reason = absl::StrCat(
      "needs ", Format(r, wanted), " ", resources_[r]->name,
      check.due[r] > check.cost[r] ? " for its group's minResources" : "", ", which would take ",
      id == kRoot ? "the cluster" : "queue " + queues_[id].spec.name, " to ", Format(r, total));
  if (for_gangs > 0)
    absl::StrAppend(&reason, " with the ", Format(r, for_gangs), " promised to running jobs");
  if (borrows) {
    return absl::StrCat(reason, "; it deserves ", Format(r, queues_[id].deserved[r]),
                        ", and a pod that is protected by volcano.sh/preemptable or by a "
                        "disruption budget may not borrow");
  }
  absl::StrAppend(&reason, "; its limit is ", Format(r, limit));
  if (guaranteed > 0)
    absl::StrAppend(&reason, ", of which ", Format(r, guaranteed),
                    " is guaranteed to other queues");
  return reason;
}

// Pods that could take several models count under none until they have a place. But together they
// cannot take more of a vendor's `count` than the limits on those models leave.
std::optional<Queues::Excess> Queues::FindExcessOverModels(QueueId id, size_t count,
                                                           const Check& check) const {
  if (!check.is_pending() || check.payer.models.size() < 2 ||
      resources_[count]->role != Resource::Role::kDeviceCount)
    return std::nullopt;
  const auto room_under = [&](size_t key) {
    return std::max(queues_[id].capability[key] - Used(id, check.usage)[key], 0.0);
  };
  absl::flat_hash_set<size_t> keys;
  size_t models = 0;
  double room = 0;
  for (const Resource* model : check.payer.models) {
    if (!std::ranges::binary_search(models_[count], model)) continue;
    ++models;
    std::optional<size_t> tightest;
    for (size_t r = 0; r < resources_.size(); ++r) {
      if (std::isfinite(queues_[id].capability[r]) &&
          std::ranges::binary_search(models_[r], model) && Includes(count, r) &&
          (!tightest || room_under(r) < room_under(*tightest)))
        tightest = r;
    }
    if (!tightest) return std::nullopt;
    if (keys.insert(*tightest).second) room += room_under(*tightest);
  }
  // The pods ahead of them are known to want the same cards only if these could take any.
  const double ahead =
      check.counted.empty() || models < models_[count].size() ? 0 : check.counted[id][count];
  if (keys.empty() || ahead + check.cost[count] <= room) return std::nullopt;
  return Excess{id, count,
                absl::StrCat("needs ", Format(count, check.cost[count]), " ",
                             resources_[count]->name, ", and the limits of queue ",
                             queues_[id].spec.name, " on the models that it could get leave ",
                             Format(count, std::max(room - ahead, 0.0)))};
}

std::optional<Queues::Excess> Queues::FindExcessAt(QueueId id, const Check& check) const {
  const QueueSpec& spec = queues_[id].spec;
  if (spec.capability.empty() && (check.payer.may_borrow || spec.deserved.empty()) && id != kRoot)
    return std::nullopt;
  const Amounts kept = KeptForOthers(id, check.payer.leaf, check.usage);
  for (size_t r = 0; r < kept.size(); ++r) {
    if (check.cost[r] <= 0 && check.due[r] <= 0) continue;
    if (std::string reason = DescribeExcess(id, r, check, kept[r]); !reason.empty())
      return Excess{id, r, std::move(reason)};
    if (std::optional<Excess> excess = FindExcessOverModels(id, r, check)) return excess;
  }
  return std::nullopt;
}

std::optional<Queues::Excess> Queues::FindExcess(const Payer& payer, const Amounts& cost, Pods pods,
                                                 const QueueUsage& usage,
                                                 absl::Span<const Amounts> counted) const {
  Amounts due = cost;
  payer.RaiseToMinResources(due);
  for (size_t r = 0; r < payer.unused.size(); ++r) due[r] = std::max(due[r] - payer.unused[r], 0.0);
  const Check check{payer, cost, usage, counted, pods, std::move(due)};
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

void Queues::AddUpTheTree(QueueId leaf, const Amounts& amounts,
                          std::vector<Amounts>& counted) const {
  counted.resize(queues_.size(), None());
  AddTo(counted[leaf], amounts);
  if (leaf != kRoot) AddUpTheTree(queues_[leaf].parent, amounts, counted);
}

}  // namespace berth
