#include "core/cache/usage_meter.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/batch/card_shares.h"
#include "core/batch/cost_estimator.h"
#include "core/batch/shares.h"
#include "core/cache/usage_day.h"
#include "core/ledger/footprint.h"
#include "core/model/batch.h"

namespace berth {
namespace {

// Keeps the rounding of a division of shares from counting as borrowed or unused.
constexpr double kRounding = 1e-9;

double CardHours(double card_millis, int64_t millis) {
  return card_millis / kMillisPerCard * static_cast<double>(millis) / kMillisPerHour;
}

std::string NameOfModel(const Resource* model) {
  return model == nullptr ? "" : std::string(absl::StripAsciiWhitespace(model->words));
}

bool HoldsCards(const CachedPod* cached) {
  return cached != nullptr && cached->bound() && !cached->pod->request->cards.empty();
}

absl::InlinedVector<Resources::Entry, 1> CardsOf(const NodeAssignment& assigned,
                                                 const ClusterState& state) {
  const Footprint footprint =
      Footprint::Of(state.AllocationOf(assigned), state.ledger.info(assigned.node));
  int64_t unknown = std::llround(footprint.CountCards() * kMillisPerCard);
  absl::InlinedVector<Resources::Entry, 1> cards;
  for (const Resources::Entry& entry : footprint.host().others()) {
    if (entry.first->role != Resource::Role::kModel) continue;
    cards.push_back(entry);
    unknown -= entry.second;
  }
  // Each model's part may have been rounded down.
  if (cards.empty() || unknown > std::ssize(cards))
    cards.emplace_back(Interned<Resource>(), unknown);
  return cards;
}

// Whether what the leaf waits for bears on any queue's share of cards.
bool HasShareByWeight(QueueId leaf, const Queues& queues) {
  for (QueueId id = leaf; id != kRoot; id = queues[id].parent) {
    for (size_t r = 0; r < queues.resources().size(); ++r) {
      if (queues.resources()[r]->CountsCards() && queues[id].deserved[r] < 0) return true;
    }
  }
  return false;
}

}  // namespace

UsageMeter::Counter& UsageMeter::CounterOf(const Pod& pod, const Interned<Resource>& model) {
  Counter& counter =
      counters_[{pod.batch.queue, std::string(pod.namespace_name()), NameOfModel(model.get())}];
  counter.model = model;
  return counter;
}

void UsageMeter::Count(const Holding& holding, int sign) {
  for (const auto& [model, millis] : holding.cards) {
    Counter& counter = CounterOf(*holding.pod, model);
    counter.holds += sign * millis;
    counter.excess += sign * millis * elapsed_;
  }
}

void UsageMeter::CountBacklog(const CachedPod* cached, int sign) {
  if (cached == nullptr || cached->bound()) return;
  const Pod& pod = *cached->pod;
  if (pod.request->cards.empty() || !pod.IsSchedulable()) return;
  auto& shapes = backlogs_[pod.batch.queue];
  const auto backlog = shapes.try_emplace(pod.request).first;
  if (backlog->second.pods == 0) backlog->second.example = cached->pod;
  backlog->second.pods += sign;
  if (backlog->second.pods == 0) shapes.erase(backlog);
}

void UsageMeter::CountStart(const Holding& holding, absl::Time now) {
  v1::UsageRow& row = CounterOf(*holding.pod, holding.cards.front().first).row;
  // A pod with no time of creation has one in the infinite future.
  const double wait = std::max(absl::ToDoubleSeconds(now - holding.pod->created), 0.0);
  row.set_started_pods(row.started_pods() + 1);
  row.set_wait_seconds(row.wait_seconds() + wait);
  row.set_longest_wait_seconds(std::max(row.longest_wait_seconds(), wait));
  has_events_ = true;
}

void UsageMeter::Recount(const CachedPod& cached, const ClusterState& state) {
  if (!HoldsCards(&cached)) return;
  Holding& holding = holdings_.Edit(cached.pod->key);
  Count(holding, -1);
  holding.pod = cached.pod;
  holding.cards = CardsOf(*cached.assigned, state);
  Count(holding, 1);
}

void UsageMeter::RecountNode(NodeId node, const ClusterState& state) {
  for (const auto& [pod, allocation] : state.ledger.info(node).allocations()) {
    if (const CachedPod* cached = state.pods.Find(pod->key)) Recount(*cached, state);
  }
}

void UsageMeter::Observe(const CachedPod* before, const CachedPod* after, absl::Time now,
                         const ClusterState& state) {
  CountBacklog(after, 1);
  CountBacklog(before, -1);
  const Pod& pod = *(after != nullptr ? after : before)->pod;
  if (HoldsCards(before) && (!HoldsCards(after) || pod.terminating || pod.uid != before->pod->uid))
    CountEviction(holdings_.Edit(pod.key), now);
  if (HoldsCards(after)) {
    Recount(*after, state);
    // A snapshot may show a start that is long past, and that another engine has counted.
    if (before != nullptr && !before->bound() && state.ready)
      CountStart(*holdings_.Find(pod.key), now);
  } else if (HoldsCards(before)) {
    Count(*holdings_.Find(pod.key), -1);
    holdings_.Erase(pod.key);
  }
  for (const PodClaim& claim : pod.claims) {
    if (claim.is_own || pod.request->cards.empty()) continue;
    // The ledger may have handed the charge for the claim to another of its pods.
    for (const CachedPod* user : state.pods.UsersOf(claim.key)) {
      if (user != before) Recount(*user, state);
    }
  }
}

void UsageMeter::NoteEviction(const std::string& key, double lost_card_hours, absl::Time now) {
  if (holdings_.Find(key) == nullptr) return;
  Holding& holding = holdings_.Edit(key);
  holding.evicted_at = now;
  holding.lost_card_hours = lost_card_hours;
}

void UsageMeter::CountEviction(Holding& holding, absl::Time now) {
  // A pod that leaves later than this does so for another reason.
  constexpr absl::Duration kLongestEviction = absl::Minutes(2);
  if (std::exchange(holding.evicted_at, absl::InfinitePast()) + kLongestEviction < now) return;
  v1::UsageRow& row = CounterOf(*holding.pod, holding.cards.front().first).row;
  row.set_evicted_pods(row.evicted_pods() + 1);
  row.set_lost_card_hours(row.lost_card_hours() + holding.lost_card_hours);
  has_events_ = true;
}

std::vector<UsageKey> UsageMeter::keys() const {
  const auto keys = std::views::keys(counters_);
  return {keys.begin(), keys.end()};
}

std::vector<Amounts> UsageMeter::Pending(const ClusterState& state) const {
  const Queues& queues = state.queues();
  std::vector<Amounts> pending(queues.all().size(), queues.None());
  for (const auto& [name, shapes] : backlogs_) {
    const std::optional<QueueId> leaf = queues.Find(name);
    if (!leaf || !HasShareByWeight(*leaf, queues) || !queues.WhyClosed(name).empty()) continue;
    for (const auto& [shape, backlog] : shapes) {
      const Footprint each = CostEstimator(queues, state.ledger).Typical(*backlog.example);
      AddTo(pending[*leaf], queues.Measure(each), static_cast<double>(backlog.pods));
    }
  }
  return pending;
}

// `deserved` is in thousandths of cards.
void UsageMeter::CountShare(QueueId leaf, size_t resource, double deserved, const Queues& queues) {
  const std::string& name = queues[leaf].spec.name;
  const auto models = queues.ModelsOf(resource);
  absl::InlinedVector<v1::UsageRow*, 8> rows;
  double held = 0;
  double holds = 0;
  for (auto next = counters_.lower_bound({name});
       next != counters_.end() && next->first.queue == name; ++next) {
    Counter& counter = next->second;
    if (std::ranges::count(models, counter.model.get()) == 0) continue;
    rows.push_back(&counter.row);
    held += counter.row.held_card_hours();
    holds += static_cast<double>(counter.holds);
  }
  // A share by weight follows its queue's demand, so it was larger before a pod left.
  const bool follows_demand =
      queues[leaf].deserved[resource] < 0 && holds <= deserved * (1 + kRounding);
  const double unused =
      follows_demand ? CardHours(deserved - holds, elapsed_) : CardHours(deserved, elapsed_) - held;
  const double borrowed_part = unused < -kRounding * held && held > 0 ? -unused / held : 0;
  for (v1::UsageRow* row : rows) {
    row->set_borrowed_card_hours(row->held_card_hours() * borrowed_part);
    row->set_deserved_card_hours(row->held_card_hours() - row->borrowed_card_hours());
  }
  if (unused <= kRounding * held) return;
  v1::UsageRow& row = counters_[{name, "", models.size() == 1 ? NameOfModel(models[0]) : ""}].row;
  row.set_deserved_card_hours(row.deserved_card_hours() + unused);
}

void UsageMeter::CountShares(const ClusterState& state) {
  const Queues& queues = state.queues();
  const Shares shares(queues, state.ledger.queues(), Pending(state));
  for (size_t count = 0; count < queues.resources().size(); ++count) {
    if (!IsCountOfCards(count, queues)) continue;
    for (QueueId id = kRoot + 1; id < std::ssize(queues.all()); ++id) {
      if (!queues[id].children.empty()) continue;
      for (const size_t part : PartsOfShare(id, count, queues, shares))
        CountShare(id, part, shares.Deserved(id)[part], queues);
    }
  }
}

void UsageMeter::Read(const ClusterState& state,
                      absl::FunctionRef<void(const UsageKey&, const v1::UsageRow&)> visit) {
  for (auto& [key, counter] : counters_) {
    const int64_t held = counter.holds * elapsed_ - std::exchange(counter.excess, 0);
    counter.row.set_held_card_hours(CardHours(static_cast<double>(held), 1));
  }
  if (elapsed_ > 0 && state.queues().in_use()) CountShares(state);
  for (auto next = counters_.begin(); next != counters_.end();) {
    auto& [key, counter] = *next;
    const v1::UsageRow& row = counter.row;
    const bool has_any = row.held_card_hours() + row.deserved_card_hours() > 0 ||
                         row.started_pods() + row.evicted_pods() > 0;
    if (has_any) visit(key, row);
    counter.row.Clear();
    next = has_any || counter.holds != 0 ? std::next(next) : counters_.erase(next);
  }
  absl::erase_if(backlogs_, [](const auto& entry) { return entry.second.empty(); });
  elapsed_ = 0;
  has_events_ = false;
}

absl::Status UsageMeter::CheckInvariants(const ClusterState& state) const {
  UsageMeter afresh;
  for (const CachedPod* cached : state.pods.List()) {
    afresh.CountBacklog(cached, 1);
    if (!HoldsCards(cached)) continue;
    const Holding* holding = holdings_.Find(cached->pod->key);
    // A reservation may pay for a shared claim for a while.
    if (holding == nullptr || (std::ranges::all_of(cached->pod->claims, &PodClaim::is_own) &&
                               holding->cards != CardsOf(*cached->assigned, state)))
      return absl::InternalError("the usage meter has other cards for pod " + cached->pod->key);
    afresh.Count({cached->pod, holding->cards}, 1);
  }
  for (const auto& [key, counter] : counters_) {
    if (counter.holds != afresh.counters_[key].holds)
      return absl::InternalError("the usage meter has a wrong sum for queue " + key.queue);
  }
  for (const auto& [queue, shapes] : backlogs_) {
    for (const auto& [shape, backlog] : shapes) {
      if (backlog.pods != afresh.backlogs_[queue][shape].pods)
        return absl::InternalError("the usage meter has a wrong backlog for queue " + queue);
    }
  }
  return absl::OkStatus();
}

}  // namespace berth
