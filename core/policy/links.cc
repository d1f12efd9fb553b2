#include "core/policy/links.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

namespace berth {
namespace {

using Kind = NodePolicyChoice::Kind;
using Pick = Assignment::Pick;

constexpr int64_t kChosen = 4 * kMaxCardRank;
// Weights, in cards: the gain from perfect links for each card of a set, the cost of taking an idle
// card that has a perfect link, and the cost of one unit of `Wiring::Worth`.
constexpr double kLinkWeight = 0.8;
constexpr double kBrokenLinkWeight = 0.01;
constexpr double kBrokenWiringWeight = 0.003;
// The weight of one point of a node's own ratings.
constexpr double kRatingWeight = 0.01;
// The link score of two cards under one CPU. It is assumed for a node that publishes no links.
constexpr double kUnknownLink = 20;

// From 0 to 1. One NVLink gives 0.5, and more links add less and less, so that the newest cards do
// not attract every pod.
double Quality(double link) { return link / (link + 100); }

bool FollowsLinks(const Request& request, const Interconnect& interconnect, int device) {
  const CardPolicyChoice& choice = request.card_policy;
  return !interconnect.links.empty() && (choice.by_links || !interconnect.places[device].scored ||
                                         choice.order == CardPolicyChoice::Order::kLookahead);
}

CardSet IdleCards(const NodeLoad& load, VendorId vendor) {
  CardSet idle = 0;
  for (size_t i = 0; i < load.devices.size(); ++i) {
    const DeviceLoad& device = load.devices[i];
    if (device.idle() && device.open() && device.kind->vendor == vendor) idle |= Only(i);
  }
  return idle;
}

CardSet SetOf(absl::Span<const Candidate> candidates, auto is_member) {
  CardSet set = 0;
  for (const Candidate& candidate : candidates) {
    if (is_member(candidate)) set |= Only(candidate.device);
  }
  return set;
}

// Picks the best of the sets that it is given, with each member replaced by its highest-ranked
// twin.
class SetChoice {
 public:
  // `candidates` are in order of rank.
  SetChoice(const Interconnect& interconnect, absl::Span<const Candidate> candidates)
      : interconnect_(interconnect), candidates_(candidates) {}

  void Consider(const BestSets::Query& query, const BestSets::Result& result) {
    for (const CardSet set : result.sets) {
      const auto sort_of = [&](int card) {
        return CardSet{2} * interconnect_.places[card].twin + (query.idle >> card & 1);
      };
      std::array<int8_t, size_t{2} * kMaxCardsInSet> wanted{};
      for (CardSet rest = set; rest != 0; rest &= rest - 1) {
        ++wanted[sort_of(std::countr_zero(rest))];
      }
      CardSet members = 0;
      int64_t rank = 0;
      for (const Candidate& candidate : candidates_) {
        if (!Includes(query.among, Only(candidate.device))) continue;
        if (wanted[sort_of(candidate.device)]-- <= 0) continue;
        members |= Only(candidate.device);
        rank += candidate.rank;
      }
      if (best_ != 0 && std::pair(result.merit, rank) <= merit_) continue;
      best_ = members;
      merit_ = {result.merit, rank};
    }
  }

  CardSet best() const { return best_; }

 private:
  const Interconnect& interconnect_;
  absl::Span<const Candidate> candidates_;
  CardSet best_ = 0;
  std::pair<BestSets::Merit, int64_t> merit_;
};

double WorthOfLinks(const Interconnect& interconnect, absl::Span<const Pick> picks) {
  double sum = 0;
  for (size_t i = 1; i < picks.size(); ++i) {
    for (const Pick& other : picks.first(i))
      sum += interconnect.Link(picks[i].device, other.device);
  }
  const double cards = picks.size();
  return kLinkWeight * cards * (Quality(2 * sum / (cards * (cards - 1))) - Quality(kUnknownLink));
}

double CostOfBrokenSets(const NodeLoad& load, absl::Span<const Pick> picks) {
  const Interconnect& interconnect = *load.interconnect;
  const DeviceKind& kind = *load.devices[picks.front().device].kind;
  CardSet taken = 0;
  for (const Pick& pick : picks) taken |= load.devices[pick.device].idle() ? Only(pick.device) : 0;
  if (taken == 0) return 0;
  const CardSet idle = IdleCards(load, kind.vendor);
  if (kind.wiring != nullptr) {
    return kBrokenWiringWeight * (kind.wiring->Worth(IndexesAt(interconnect, idle)) -
                                  kind.wiring->Worth(IndexesAt(interconnect, idle & ~taken)));
  }
  if (picks.size() > 1) return 0;
  int32_t best_link = 0;
  for (CardSet rest = idle; rest != 0; rest &= rest - 1) {
    best_link =
        std::max(best_link, interconnect.Link(picks.front().device, std::countr_zero(rest)));
  }
  return kBrokenLinkWeight * Quality(best_link);
}

// As in HAMi, a node that publishes ratings goes before one that does not.
double WorthOfRating(const Interconnect& interconnect, const Assignment& assignment, Kind policy) {
  constexpr int kForPublishing = 2000;
  if (interconnect.ratings.empty()) return 0;
  const int64_t count = std::ranges::count(assignment.picks, interconnect.rated_vendor,
                                           [](const Pick& pick) { return pick.demand->vendor; });
  if (count == 0) return 0;
  const auto rating =
      std::ranges::find(interconnect.ratings, count, &Interconnect::SetRating::count);
  if (rating == interconnect.ratings.end()) return kRatingWeight * kForPublishing;
  return kRatingWeight *
         (kForPublishing + (policy == Kind::kSpread ? rating->score : -rating->loss));
}

}  // namespace

void LinkedCards::Rank(const NodeInfo& info, const CardDemand& demand,
                       absl::Span<Candidate> candidates) const {
  then_->Rank(info, demand, candidates);
  const NodeLoad& load = info.load();
  if (load.interconnect.get() == nullptr || demand.IsForeground() ||
      load.devices[candidates.front().device].kind->is_dra() ||
      !FollowsLinks(request_, *load.interconnect, candidates.front().device)) {
    return;
  }
  std::ranges::sort(candidates, RanksHigher);
  const DeviceKind* kind = load.devices[candidates.front().device].kind;
  if (kind->instanced) return;
  const auto is_uncut = [&](const Candidate& card) {
    return !load.devices[card.device].kind->instanced;
  };
  const CardSet all = SetOf(candidates, is_uncut);
  BestSets::Query query{all, IdleCards(load, demand.vendor), demand.count, kind->wiring};
  if (demand.count == 1 && request_.card_policy.by_links) {
    query.idle = all;
  } else if (demand.count == 1) {
    const auto is_untouched = [&](const Candidate& card) { return card.free == kind->capacity; };
    if (!is_untouched(candidates.front())) return;
    query.among = SetOf(candidates, is_untouched);
  }

  const CardFilter* filter = request_.FilterFor(demand.vendor);
  const bool one_numa_node = filter != nullptr && filter->numa_bind && demand.count > 1;
  SetChoice choice(*load.interconnect, candidates);
  for (CardSet rest = query.among; rest != 0; rest &= ~query.among) {
    if (one_numa_node) {
      const int32_t numa = load.devices[std::countr_zero(rest)].numa;
      query.among = SetOf(candidates, [&](const Candidate& card) {
        return is_uncut(card) && load.devices[card.device].numa == numa;
      });
    }
    choice.Consider(query, sets_.Find(load.interconnect, query));
  }
  for (Candidate& candidate : candidates) {
    if (Includes(choice.best(), Only(candidate.device))) candidate.rank += kChosen;
  }
}

int64_t LinkedNodes::Score(const NodeInfo& info, const Assignment& assignment) const {
  const int64_t base = base_->Score(info, assignment);
  const NodeLoad& load = info.load();
  if (load.interconnect.get() == nullptr) return base;
  const Interconnect& interconnect = *load.interconnect;
  const Kind policy = request_.node_policy.kind;
  double worth = WorthOfRating(interconnect, assignment, policy);
  for (absl::Span<const Pick> rest = assignment.picks; !rest.empty();) {
    const absl::Span<const Pick> picks = rest.first(rest.front().demand->count);
    rest.remove_prefix(picks.size());
    const int first = picks.front().device;
    if (!FollowsLinks(request_, interconnect, first) || load.devices[first].kind->instanced)
      continue;
    if (picks.size() > 1) worth += WorthOfLinks(interconnect, picks);
    if (policy == Kind::kLookahead) worth -= CostOfBrokenSets(load, picks);
  }
  return base + ToScore(kUnitsPerCard * worth);
}

}  // namespace berth
