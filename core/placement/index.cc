#include "core/placement/index.h"

#include <algorithm>

#include "core/fit/card_rules.h"

namespace berth {
namespace {

constexpr size_t kMaxShapes = 4096;

}  // namespace

Index::Entry& Index::EntryFor(const Pod& pod) {
  Key key(pod.request, {});
  if (!pod.request->cards.empty()) {
    for (const auto& [rule, holders] : ledger_.sharing_rules()) {
      if (!Permits(*rule, pod.traits)) key.second.push_back(rule);
    }
    std::ranges::sort(key.second, {}, &Interned<SharingRule>::get);
  }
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

std::optional<int64_t> Index::ScoreOncePerState(Evaluator& evaluator, NodeId node) {
  if (!evaluator.MayFit(node)) return std::nullopt;
  if (!evaluator.DependsOnLoadAlone(node)) return evaluator.Score(node);
  StateTable::Memo& memo = states_.MemoFor(node);
  if (memo.pass != pass_) memo = {pass_, evaluator.Score(node)};
  return memo.score;
}

std::vector<Offer> Index::Best(Evaluator& evaluator, uint64_t generation, size_t limit) {
  Entry& entry = EntryFor(evaluator.pod());
  const auto changes = ledger_.ChangesSince(entry.revision);
  if (changes && entry.generation == generation &&
      std::cmp_greater(entry.ranking.capacity(), ledger_.id_limit())) {
    // Nodes that have just changed are seldom in the same state, so grouping them does not pay.
    for (const NodeId node : *changes) {
      const bool is_last_change = ledger_.revision(node) == ++entry.revision;
      if (is_last_change) entry.ranking.Set(node, evaluator.Evaluate(node));
    }
  } else {
    ++pass_;
    entry.ranking.Fill(ledger_.id_limit(),
                       [&](NodeId node) { return ScoreOncePerState(evaluator, node); });
    entry.revision = ledger_.revision();
    entry.generation = generation;
  }
  return entry.ranking.Best(limit);
}

const v1::Refusal& Index::Explain(Evaluator& evaluator) {
  Entry& entry = EntryFor(evaluator.pod());
  if (entry.explained_at != ledger_.revision()) {
    Obstacles obstacles;
    for (NodeId node = 0; node < ledger_.id_limit(); ++node) evaluator.Assign(node, &obstacles);
    entry.refusal = std::move(obstacles).ToRefusal();
    entry.explained_at = ledger_.revision();
  }
  return entry.refusal;
}

}  // namespace berth
