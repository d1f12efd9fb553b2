#include "core/policy/links.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace berth {
namespace {

constexpr int64_t kChosen = 4 * kMaxCardRank;

// Enough to try every set of up to 16 cards. Past it, the best set so far stands.
constexpr int kMaxSteps = 1 << 16;

class BestSetSearch {
 public:
  BestSetSearch(const Node& node, absl::Span<Candidate> candidates, size_t size)
      : node_(node), candidates_(candidates), size_(size) {}

  std::vector<Candidate*> Run() && {
    Extend(0, 0);
    return std::move(best_);
  }

 private:
  void Extend(size_t from, int64_t score) {
    if (set_.size() == size_) {
      if (score > best_score_) {
        best_ = set_;
        best_score_ = score;
      }
      return;
    }
    const size_t missing = size_ - set_.size();
    for (size_t i = from; i + missing <= candidates_.size() && ++steps_ <= kMaxSteps; ++i) {
      int64_t added = 0;
      for (const Candidate* member : set_) {
        added += node_.LinkScore(member->device, candidates_[i].device);
      }
      set_.push_back(&candidates_[i]);
      Extend(i + 1, score + added);
      set_.pop_back();
    }
  }

  const Node& node_;
  absl::Span<Candidate> candidates_;
  size_t size_;
  std::vector<Candidate*> set_;
  std::vector<Candidate*> best_;
  int64_t best_score_ = -1;
  int steps_ = 0;
};

}  // namespace

void LinkedCards::Rank(const NodeBooks& books, const CardDemand& demand,
                       absl::Span<Candidate> candidates) const {
  tie_break_->Rank(books, demand, candidates);
  const Node& node = books.node();
  if (node.links.empty()) return;
  // Both searches keep the first of equals.
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::rank);
  if (demand.count > 1) {
    for (Candidate* member : BestSetSearch(node, candidates, demand.count).Run()) {
      member->rank += kChosen;
    }
    return;
  }
  const auto links_to_others = [&](const Candidate& candidate) {
    int64_t sum = 0;
    for (const Candidate& other : candidates) sum += node.LinkScore(candidate.device, other.device);
    return sum;
  };
  std::ranges::min_element(candidates, {}, links_to_others)->rank += kChosen;
}

}  // namespace berth
