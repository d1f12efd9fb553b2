#include "core/batch/shares.h"

#include <algorithm>
#include <ranges>

#include "core/model/resources.h"

namespace berth {
namespace {

// Keeps the rounding of a division from counting as borrowing.
constexpr double kWhole = 1 + 1e-9;

// One queue's part in a division by weight.
struct Demand {
  QueueId queue;
  double weight;
  double least;
  double most;

  double At(double level) const { return std::max(least, std::min(most, weight * level)); }
};

// The amount per unit of weight at which the demands add up to `total`.
double WaterLevel(const std::vector<Demand>& children, double total) {
  double low = 0;
  double high = total;
  for (int step = 0; step < 64; ++step) {
    const double level = (low + high) / 2;
    double sum = 0;
    for (const Demand& child : children) sum += child.At(level);
    (sum > total ? high : low) = level;
  }
  return high;
}

}  // namespace

Shares::Shares(const Queues& queues, const QueueUsage& usage, const std::vector<Amounts>& pending)
    : queues_(queues), usage_(usage), deserved_(queues.all().size(), queues.None()) {
  if (!queues.in_use()) return;
  for (size_t id = 0; id < pending.size() && queues.counts_models(); ++id)
    queues.AddUpTheTree(id, pending[id], pending_);
  const auto count = static_cast<QueueId>(queues.all().size());
  std::vector<Amounts> demand = pending;
  for (QueueId id = count - 1; id > kRoot; --id) {
    if (queues[id].children.empty()) AddTo(demand[id], Queues::Used(id, usage));
    const Amounts promised = queues.PromisedIn(id, usage);
    for (size_t r = 0; r < demand[id].size(); ++r) {
      // The pods that wait may be the ones that it was promised for.
      demand[id][r] += std::max(promised[r] - pending[id][r], 0.0);
      demand[id][r] = std::min(demand[id][r], queues[id].ceiling[r]);
    }
    AddTo(demand[queues[id].parent], demand[id]);
  }
  for (size_t r = 0; r < queues.resources().size(); ++r)
    deserved_[kRoot][r] = Queues::Capacity(*queues.resources()[r], usage);
  for (QueueId id = kRoot; id < count; ++id) {
    if (queues[id].children.empty()) {
      if (Share(id) > kWhole) borrowers_.push_back(id);
      continue;
    }
    for (size_t r = 0; r < queues.resources().size(); ++r) Divide(id, r, demand);
  }
}

void Shares::Divide(QueueId parent, size_t resource, const std::vector<Amounts>& demand) {
  double left = std::min(deserved_[parent][resource], queues_[parent].capability[resource]);
  std::vector<Demand> children;
  for (const QueueId id : queues_[parent].children) {
    const Queues::Queue& queue = queues_[id];
    if (queue.deserved[resource] >= 0) {
      deserved_[id][resource] = std::max(queue.deserved[resource], queue.guarantee[resource]);
      // Other queues may borrow what such a queue leaves unused, but do not deserve it.
      left -= deserved_[id][resource];
    } else {
      const double stated = std::min(queue.deserved_below[resource], demand[id][resource]);
      children.push_back({id, 1.0 * queue.spec.weight, std::max(queue.guarantee[resource], stated),
                          demand[id][resource]});
    }
  }
  const double level = WaterLevel(children, std::max(left, 0.0));
  for (const Demand& child : children) deserved_[child.queue][resource] = child.At(level);
}

bool Shares::Counts(QueueId queue, size_t resource) const {
  return queues_[queue].counts[resource] &&
         (queues_[queue].deserved[resource] >= 0 || deserved_[kRoot][resource] > 0);
}

double Shares::Share(QueueId queue, bool for_order) const {
  return ShareOf(queue, Queues::Used(queue, usage_), for_order);
}

double Shares::ShareWith(QueueId queue, const Amounts& change, int sign) const {
  Amounts used = Queues::Used(queue, usage_);
  AddTo(used, change, sign);
  return ShareOf(queue, used, false);
}

double Shares::ShareOf(QueueId queue, const Amounts& used, bool for_order) const {
  double share = 0;
  for (size_t r = 0; r < used.size(); ++r) {
    const double amount = used[r];
    if (amount <= 0 || !Counts(queue, r)) continue;
    if (for_order && queues_.resources()[r]->IsOfModels() && pending_[queue][r] == 0) continue;
    // A queue that deserves none still ranks by how much it uses.
    share = std::max(share, amount / std::max(deserved_[queue][r], 1e-3));
  }
  return share;
}

bool Shares::IsOwed(QueueId queue, const Amounts& wanted, const Amounts& freed) const {
  const Amounts& used = Queues::Used(queue, usage_);
  bool any = false;
  for (size_t r = 0; r < used.size(); ++r) {
    if (wanted[r] == 0 || !Counts(queue, r)) continue;
    const double after = used[r] + wanted[r] - (freed.empty() ? 0 : freed[r]);
    if (after > deserved_[queue][r] * kWhole) return false;
    any = true;
  }
  // A parent that states nothing about these resources leaves them to its children.
  return any || !queues_[queue].children.empty();
}

// `preemptable` with what the other leaves under `ancestor` have borrowed.
Amounts Shares::FreeableWithin(QueueId ancestor, QueueId leaf, Amounts preemptable) const {
  if (ancestor == leaf) return preemptable;
  for (const QueueId other : borrowers_) {
    if (other == leaf || !queues_.IsWithin(other, ancestor)) continue;
    for (size_t r = 0; r < preemptable.size(); ++r) {
      if (Counts(other, r))
        preemptable[r] += std::max(Queues::Used(other, usage_)[r] - deserved_[other][r], 0.0);
    }
  }
  return preemptable;
}

std::vector<Shares::Scope> Shares::ReclaimScopes(QueueId leaf, const Amounts& wanted,
                                                 const Amounts& preemptable) const {
  std::vector<Scope> scopes;
  bool must_settle = false;
  for (QueueId own = leaf; own != kRoot; own = queues_[own].parent) {
    if (!IsOwed(own, wanted)) {
      if (!IsOwed(own, wanted, FreeableWithin(own, leaf, preemptable))) break;
      must_settle = true;
    }
    const auto is_new_borrower = [&](QueueId other) {
      return queues_.IsWithin(other, queues_[own].parent) && !queues_.IsWithin(other, own) &&
             queues_[other].spec.reclaimable && Share(other) > kWhole;
    };
    while (!borrowers_.empty() && Share(borrowers_.back()) <= kWhole) borrowers_.pop_back();
    if (std::ranges::any_of(std::views::reverse(borrowers_), is_new_borrower))
      scopes.push_back({queues_[own].parent, must_settle});
  }
  return scopes;
}

std::optional<Queues::Excess> Shares::FindUnsettled(QueueId leaf, QueueId scope,
                                                    const Amounts& wanted, bool is_added) const {
  Amounts taken = queues_.None();
  if (is_added) AddTo(taken, wanted, -1);
  for (QueueId own = leaf; own != scope; own = queues_[own].parent) {
    for (size_t r = 0; r < wanted.size(); ++r) {
      if (wanted[r] > 0 && Counts(own, r) && Borrows(own, r, taken)) return Queues::Excess{own, r};
    }
  }
  return std::nullopt;
}

bool Shares::HasBorrowed(QueueId queue, const Amounts& taken, const Amounts& more,
                         Amounts& resources) const {
  for (QueueId above = queue; above != kRoot; above = queues_[above].parent) {
    if (!queues_[above].spec.reclaimable) return false;
  }
  for (size_t r = 0; r < more.size(); ++r) {
    const bool counts = more[r] > 0 && Counts(queue, r);
    if (counts ? !Borrows(queue, r, taken) : queues_[queue].children.empty()) resources[r] = 0;
  }
  return MayLoseCards(queue, taken, more) && std::ranges::max(resources) > 0;
}

bool Shares::Borrows(QueueId queue, size_t resource, const Amounts& taken) const {
  return Queues::Used(queue, usage_)[resource] - taken[resource] >
         deserved_[queue][resource] * kWhole;
}

bool Shares::MayLoseCards(QueueId queue, const Amounts& taken, const Amounts& more) const {
  bool has_cards = false;
  for (size_t r = 0; r < more.size(); ++r) {
    if (more[r] == 0 || !queues_.resources()[r]->IsOfCards() || !Counts(queue, r)) continue;
    if (Borrows(queue, r, taken)) return true;
    has_cards = true;
  }
  return !has_cards;
}

bool Shares::KeepsGuarantee(QueueId queue, const Amounts& taken, const Amounts& more) const {
  if (queues_[queue].spec.guarantee.empty()) return true;
  const Amounts& used = Queues::Used(queue, usage_);
  for (size_t r = 0; r < used.size(); ++r) {
    // What it has not borrowed is still kept for it, so its CPU does not shield borrowed cards.
    const bool is_at_stake =
        more[r] > 0 && (queues_.resources()[r]->IsOfCards() || Borrows(queue, r, queues_.None()));
    if (is_at_stake && used[r] - taken[r] - more[r] < queues_[queue].guarantee[r]) return false;
  }
  return true;
}

}  // namespace berth
