#include "core/placement/index.h"

#include <algorithm>
#include <utility>

namespace berth {
namespace {

constexpr size_t kMaxShapes = 4096;

}  // namespace

Index::Entry& Index::EntryFor(const Evaluator& evaluator) {
  const Pod& pod = evaluator.pod();
  SharingTerms::View view;
  if (!pod.request->cards.empty()) view = ledger_.sharing_terms().ViewOf(pod.traits);
  Key key(pod.request, std::move(view), evaluator.quota_left());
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

void Index::Update(Entry& entry, absl::Span<const Change> changes, Evaluator& evaluator) {
  // Most changed nodes were full and still are. Which ones is hard to predict, so they are sifted
  // out without branches.
  if (sifted_.size() < changes.size()) sifted_.resize(changes.size());
  size_t count = 0;
  const Headroom least = evaluator.least_headroom();
  for (const auto& [headroom, node, is_latest] : changes) {
    const size_t had_offer = entry.ranking.HasOffer(node) ? 1 : 0;
    const size_t has_headroom = Covers(headroom, least) ? 1 : 0;
    sifted_[count] = node;
    count += (is_latest ? 1 : 0) & (had_offer | has_headroom);
  }
  // Nodes that have just changed are seldom in the same state, so grouping them does not pay.
  const absl::Span<const NodeId> nodes(sifted_.data(), count);
  for (const NodeId node : nodes) {
    entry.ranking.Prefetch(node);
    ledger_.books(node).Prefetch();
  }
  for (const NodeId node : nodes) entry.ranking.Set(node, evaluator.Evaluate(node));
}

std::vector<Offer> Index::Best(Evaluator& evaluator, uint64_t generation, size_t limit) {
  Entry& entry = EntryFor(evaluator);
  const auto changes = ledger_.ChangesSince(entry.revision);
  if (changes && entry.generation == generation &&
      std::cmp_greater(entry.ranking.capacity(), ledger_.id_limit())) {
    Update(entry, *changes, evaluator);
  } else {
    ++pass_;
    entry.ranking.Fill(ledger_.id_limit(),
                       [&](NodeId node) { return ScoreOncePerState(evaluator, node); });
    entry.generation = generation;
  }
  entry.revision = ledger_.revision();
  return entry.ranking.Best(limit);
}

const v1::Refusal& Index::Explain(Evaluator& evaluator) {
  Entry& entry = EntryFor(evaluator);
  if (entry.explained_at != ledger_.revision()) {
    Obstacles obstacles;
    for (NodeId node = 0; node < ledger_.id_limit(); ++node) evaluator.Assign(node, &obstacles);
    entry.refusal = std::move(obstacles).ToRefusal();
    entry.explained_at = ledger_.revision();
  }
  return entry.refusal;
}

}  // namespace berth
