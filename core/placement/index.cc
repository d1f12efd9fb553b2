#include "core/placement/index.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <utility>

#include "core/fit/host_rules.h"
#include "core/model/pod.h"
#include "core/model/resources.h"

namespace berth {
namespace {

constexpr size_t kMaxShapes = 4096;
// A ranking with a floor starts with one node in this many. Fewer would run out too often.
constexpr size_t kNodesPerRanked = 32;

// In all that `Covers` compares.
void Raise(Headroom& most, const Headroom& room) {
  most.cpu_millis = std::max(most.cpu_millis, room.cpu_millis);
  most.memory_bytes = std::max(most.memory_bytes, room.memory_bytes);
  most.card_memory_mib = std::max(most.card_memory_mib, room.card_memory_mib);
  most.card_memory_percent = std::max(most.card_memory_percent, room.card_memory_percent);
  most.idle_cards = std::max(most.idle_cards, room.idle_cards);
  most.vendors |= room.vendors;
}

}  // namespace

Index::Key Index::KeyFor(const Evaluator& evaluator) const {
  const Pod& pod = evaluator.pod();
  SharingTerms::View view;
  if (!pod.request->cards.empty()) view = ledger_.sharing_terms().ViewOf(pod.meta);
  Joined joined;
  for (const ClaimUse& use : evaluator.filter().joined_claims())
    joined.emplace_back(use.position, use.claim);
  return {pod.request, std::move(view), QuotaView(pod, evaluator.filter().quota_left()),
          std::move(joined), evaluator.ranks()};
}

bool Index::HasRanking(const Evaluator& evaluator, uint64_t generation) const {
  const auto found = entries_by_key_.find(KeyFor(evaluator));
  return found != entries_by_key_.end() && CanCatchUp(*found->second, generation);
}

Index::Entry& Index::EntryFor(const Evaluator& evaluator) {
  Key key = KeyFor(evaluator);
  if (const auto found = entries_by_key_.find(key); found != entries_by_key_.end()) {
    entries_.splice(entries_.begin(), entries_, found->second);
    return entries_.front();
  }
  const size_t most = std::clamp<size_t>(budget_ / (ledger_.id_limit() + 1), 1, kMaxShapes);
  while (entries_.size() >= most) {
    entries_by_key_.erase(entries_.back().key);
    entries_.pop_back();
  }
  entries_.push_front({key});
  entries_by_key_.emplace(std::move(key), entries_.begin());
  return entries_.front();
}

// Inline, and with no copy of an optional: each copy stalls the processor for longer than the rest
// takes.
inline bool Index::ScoreOncePerState(const Evaluator& evaluator, NodeId node, int64_t& score) {
  if (!evaluator.MayFit(node)) return false;
  StateTable::Memo own;
  StateTable::Memo* memo = evaluator.DependsOnLoadAlone() ? states_.MemoFor(node) : nullptr;
  if (memo == nullptr) memo = &own;
  if (memo->pass != pass_) *memo = {pass_, evaluator.Score(node)};
  if (!memo->score) return false;
  score = evaluator.LessSurcharge(*memo->score, node);
  return true;
}

void Index::Fill(Entry& entry, size_t limit, const Evaluator& evaluator) {
  ++pass_;
  entry.floor = kNoFloor;
  // A floor helps only if the policy can rule out the nodes below it without scoring them.
  const bool has_floor = !entry.keeps_all && evaluator.MostFreeCpuToBeat(0) < kUnlimited;
  const size_t depth = std::max<size_t>(limit, ledger_.id_limit() / kNodesPerRanked);
  std::priority_queue<int64_t, std::vector<int64_t>, std::greater<>> best;
  int64_t most_cpu = kUnlimited;
  entry.ranking.Fill(ledger_.id_limit(), [&](NodeId node, int64_t& score) {
    if (ledger_.headroom(node).cpu_millis > most_cpu || !ScoreOncePerState(evaluator, node, score))
      return false;
    if (!has_floor) return true;
    if (score <= entry.floor) return false;
    best.push(score);
    if (best.size() > depth) {
      best.pop();
      entry.floor = best.top() - 1;
      most_cpu = evaluator.MostFreeCpuToBeat(entry.floor);
    }
    return true;
  });
}

void Index::Update(Entry& entry, absl::Span<const Change> changes, const Evaluator& evaluator) {
  // Most changed nodes were full and still are. Which ones is hard to predict, so they are sifted
  // out without branches.
  if (sifted_.size() < changes.size()) sifted_.resize(changes.size());
  size_t count = 0;
  const Headroom least = evaluator.least_headroom();
  const int64_t most_cpu = evaluator.MostFreeCpuToBeat(entry.floor);
  for (const auto& [headroom, node, is_latest] : changes) {
    const size_t had_score = entry.ranking.HasScore(node) ? 1 : 0;
    const size_t has_headroom = Covers(headroom, least) ? 1 : 0;
    const size_t may_contend = headroom.cpu_millis <= most_cpu ? 1 : 0;
    sifted_[count] = node;
    count += (is_latest ? 1 : 0) & (had_score | (has_headroom & may_contend));
  }
  // Nodes that have just changed are seldom in the same state, so grouping them does not pay.
  const absl::Span<const NodeId> nodes(sifted_.data(), count);
  for (const NodeId node : nodes) {
    entry.ranking.Prefetch(node);
    ledger_.info(node).Prefetch();
  }
  for (const NodeId node : nodes) {
    const std::optional<int64_t> score = evaluator.Evaluate(node);
    entry.ranking.Set(node, score > entry.floor ? score : std::nullopt);
  }
}

// In a full cluster, this spares each new shape a pass over the nodes.
bool Index::MayFitSomewhere(const Headroom& least) {
  ledger_.ForEachChanged(ceiling_at_,
                         [&](NodeId node) { Raise(ceiling_, ledger_.headroom(node)); });
  if (!Covers(ceiling_, least)) return false;

  // It has only risen, so it may be too high by now.
  Headroom exact;
  for (NodeId node = 0; node < ledger_.id_limit(); ++node) {
    Raise(exact, ledger_.headroom(node));
    if (Covers(exact, least)) return true;
  }
  ceiling_ = exact;
  return false;
}

bool Index::CanCatchUp(const Entry& entry, uint64_t generation) const {
  return entry.generation == generation && ledger_.ChangesSince(entry.revision) &&
         std::cmp_greater(entry.ranking.capacity(), ledger_.id_limit());
}

// Returns false if the ranking must be filled afresh.
bool Index::CatchUp(Entry& entry, uint64_t generation, const Evaluator& evaluator) {
  const bool can = CanCatchUp(entry, generation);
  if (can) Update(entry, *ledger_.ChangesSince(entry.revision), evaluator);
  entry.revision = ledger_.revision();
  entry.generation = generation;
  return can;
}

std::vector<ScoredNode> Index::Best(const Evaluator& evaluator, uint64_t generation, size_t limit) {
  Entry& entry = EntryFor(evaluator);
  if (!CanCatchUp(entry, generation) && !MayFitSomewhere(evaluator.least_headroom())) return {};
  if (CatchUp(entry, generation, evaluator)) {
    std::vector<ScoredNode> scored_nodes = entry.ranking.Best(limit);
    if (entry.floor == kNoFloor ||
        (scored_nodes.size() == limit && scored_nodes.back().score > entry.floor))
      return scored_nodes;
  }
  Fill(entry, limit, evaluator);
  return entry.ranking.Best(limit);
}

std::vector<ScoredNode> Index::All(const Evaluator& evaluator, uint64_t generation) {
  Entry& entry = EntryFor(evaluator);
  entry.keeps_all = true;
  if (!CatchUp(entry, generation, evaluator) || entry.floor != kNoFloor) Fill(entry, 1, evaluator);
  return entry.ranking.All();
}

const v1::Refusal& Index::Explain(const Evaluator& evaluator) {
  Entry& entry = EntryFor(evaluator);
  if (entry.explained_at != ledger_.revision()) {
    entry.refusal = groups_.Explain(evaluator.filter());
    entry.explained_at = ledger_.revision();
  }
  return entry.refusal;
}

}  // namespace berth
