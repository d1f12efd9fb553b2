#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "core/batch/cost_estimator.h"
#include "core/batch/queues.h"
#include "core/batch/shares.h"
#include "core/inspect/explain.h"
#include "core/kube/berth_annotations.h"
#include "core/model/obstacles.h"
#include "core/model/resources.h"
#include "core/queue/diagnosis.h"

namespace berth {
namespace {

using v1::Obstacle;

constexpr double kSizeOfMaxRuntime = 0.1;
constexpr double kSizeOfRaise = 0.2;
// It only moves the wait to others.
constexpr double kSizeOfPriority = 3;

// A new amount in a queue's `capability` or `deserved`.
struct Raise {
  QueueSpec spec;
  Resources::Entry entry;
  double before = 0;
};

// In whole cards, as people write them.
Resources::Entry RoundUp(const Interned<Resource>& resource, double amount) {
  const double unit = resource->CountsCards() ? kMillisPerCard : 1;
  return {resource, static_cast<int64_t>(std::ceil(amount / unit) * unit)};
}

std::string Describe(const Resource& resource, double amount) {
  return resource.CountsCards() ? absl::StrCat(std::round(100 * amount / kMillisPerCard) / 100)
                                : FormatAmount(resource.name, static_cast<int64_t>(amount));
}

WhatIf RaiseAll(std::vector<Raise> raises, QueueAmounts QueueSpec::* field) {
  const bool is_share = field == &QueueSpec::deserved;
  const auto describe = [&](std::string* text, const Raise& raise) {
    const auto& [resource, amount] = raise.entry;
    absl::StrAppend(text, "let queue ", raise.spec.name, is_share ? " deserve " : " use up to ",
                    Describe(*resource, amount), " ", resource->name, ", which is ",
                    Describe(*resource, amount - raise.before), " more");
  };
  std::string text = absl::StrJoin(raises, ", and ", describe);
  const double size = kSizeOfRaise * raises.size();
  const auto apply = [raises = std::move(raises), field](Cluster& copy, absl::Time) {
    for (const Raise& raise : raises) {
      QueueSpec& spec =
          copy.queue_specs.Edit().try_emplace(raise.spec.name, raise.spec).first->second;
      spec.is_implicit = false;
      std::erase_if(spec.*field, [&](const auto& old) { return old.first == raise.entry.first; });
      (spec.*field).push_back(raise.entry);
    }
    copy.queue_tree = nullptr;
    copy.RefreshQueues();
  };
  return {std::move(text), size, is_share ? "share" : "limit", apply};
}

class EntitlementFinder {
 public:
  EntitlementFinder(WaitingJob& job, Cluster& copy)
      : job_(job),
        copy_(copy),
        queues_(copy.queues()),
        ahead_(job.line.data(), job.position.value_or(0)),
        priority_to_pass_(job.lister.PriorityOf(job.pod)) {}

  std::vector<WhatIf> Find(Obstacle::Code cause) && {
    if (cause == Obstacle::CODE_RESERVED_FOR_OTHER) ConsiderReservation();
    const std::optional<QueueId> leaf = queues_.Find(job_.pod.batch.queue);
    if (leaf && queues_.in_use()) {
      Amounts cost = CostOf(job_.members);
      ConsiderQueues(*leaf, cost);
      // The jobs ahead of it would be the first to use what its queue gains.
      for (const Job& other : ahead_) AddTo(cost, CostOf(other.members));
      if (!ahead_.empty()) ConsiderQueues(*leaf, cost);
    }
    ConsiderPriority();
    return std::move(found_);
  }

 private:
  void ConsiderReservation() {
    const auto reserved = diagnoser_.FindReservation(*job_.members.front().pod);
    const QueuedJob* owner =
        reserved ? copy_.queue.FindJobOf(reserved->occupant.pod->key) : nullptr;
    if (owner == nullptr || owner->starvation == nullptr) return;
    is_outranked_ = true;
    priority_to_pass_ = std::max(priority_to_pass_, -owner->starvation->rank.first);

    // It leaves a person some minutes in which to act.
    const absl::Duration left = owner->starvation->open_until - job_.context.now;
    const bool is_open = left == absl::InfiniteDuration();
    const absl::Duration limit =
        is_open ? absl::Hours(1) : absl::Floor(left, absl::Minutes(5)) - absl::Minutes(5);
    if (limit <= absl::ZeroDuration()) return;
    const auto apply = [&pod = job_.pod, limit](Cluster& copy, absl::Time) {
      EditMembers(pod, copy, [&](Pod& member) { member.batch.max_runtime = limit; });
    };
    found_.push_back(
        {absl::StrCat("give it a ", kMaxRuntime, is_open ? ", such as " : " of at most ",
                      absl::FormatDuration(limit), ", so that it may use the reserved room"),
         kSizeOfMaxRuntime, "max-runtime", apply});
  }

  // Under the resources that it is sure to cost anything of.
  Amounts CostOf(const std::vector<Member>& members) {
    Footprint least;
    Footprint typical;
    for (const Member& member : members) {
      least.Add(estimator_.Least(*member.pod));
      typical.Add(estimator_.Typical(*member.pod));
    }
    const Amounts sure = queues_.Measure(least);
    Amounts cost = queues_.Measure(typical);
    for (size_t r = 0; r < cost.size(); ++r) cost[r] = sure[r] > 0 ? cost[r] : 0;
    return cost;
  }

  void ConsiderQueues(QueueId leaf, const Amounts& cost) {
    const Shares& shares = diagnoser_.SharesFor(leaf);
    std::vector<Raise> limits;
    std::vector<Raise> deserved;
    for (QueueId id = leaf; id != kRoot; id = queues_[id].parent) {
      const Queues::Queue& queue = queues_[id];
      const size_t below = deserved.size();
      for (size_t r = 0; r < cost.size(); ++r) {
        if (cost[r] == 0) continue;
        const Interned<Resource>& resource = queues_.resources()[r];
        const double needed = Queues::Used(id, copy_.ledger.queues())[r] + cost[r];
        if (needed > queue.capability[r])
          limits.push_back({queue.spec, RoundUp(resource, needed), queue.capability[r]});
        // A queue that has only a weight can state its share of cards.
        const bool may_state = queue.spec.deserved.empty()
                                   ? resource->role == Resource::Role::kDeviceCount
                                   : queue.deserved[r] >= 0;
        if (may_state && shares.has_borrowers() && needed > shares.Deserved(id)[r])
          deserved.push_back({queue.spec, RoundUp(resource, needed), shares.Deserved(id)[r]});
      }
      // The queues above it need no more if the borrower is near.
      if (deserved.size() > below) found_.push_back(RaiseAll(deserved, &QueueSpec::deserved));
    }
    if (!limits.empty()) found_.push_back(RaiseAll(std::move(limits), &QueueSpec::capability));
  }

  void ConsiderPriority() {
    for (const Job& other : ahead_) {
      is_outranked_ = true;
      priority_to_pass_ =
          std::max<int64_t>(priority_to_pass_, job_.lister.PriorityOf(other.first()));
    }
    if (!is_outranked_ || priority_to_pass_ >= std::numeric_limits<int32_t>::max()) return;
    const auto priority = static_cast<int32_t>(priority_to_pass_ + 1);
    const auto apply = [&pod = job_.pod, priority](Cluster& copy, absl::Time) {
      EditMembers(pod, copy,
                  [&](Pod& member) { member.batch.priority = member.meta.priority = priority; });
    };
    found_.push_back(
        {absl::StrCat("give it a priority of ", priority), kSizeOfPriority, "priority", apply});
  }

  WaitingJob& job_;
  Cluster& copy_;
  const Queues& queues_;
  const absl::Span<const Job> ahead_;
  Diagnoser diagnoser_{copy_};
  CostEstimator estimator_{queues_, copy_.ledger};
  int64_t priority_to_pass_;
  bool is_outranked_ = false;
  std::vector<WhatIf> found_;
};

}  // namespace

std::vector<WhatIf> ListEntitlements(WaitingJob& job, const v1::Refusal& refusal, Cluster& copy) {
  return EntitlementFinder(job, copy).Find(FirstCode(refusal));
}

}  // namespace berth
