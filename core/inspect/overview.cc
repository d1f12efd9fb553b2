#include <algorithm>
#include <cstdint>
#include <ranges>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/functional/function_ref.h"
#include "berth/v1/refusal.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "core/batch/cost_estimator.h"
#include "core/batch/job.h"
#include "core/cache/cache_lister.h"
#include "core/cache/describe.h"
#include "core/cache/eviction_log.h"
#include "core/cache/pod_table.h"
#include "core/inspect/questions.h"
#include "core/inspect/queue_use.h"
#include "core/inspect/rehearsal.h"
#include "core/inspect/stranding.h"
#include "core/kube/timestamp.h"
#include "core/ledger/footprint.h"
#include "core/ledger/node_info.h"
#include "core/model/batch.h"
#include "core/model/card_demand.h"
#include "core/model/device.h"
#include "core/model/pod.h"
#include "core/model/resources.h"
#include "core/queue/diagnosis.h"
#include "google/protobuf/repeated_ptr_field.h"

namespace berth {
namespace {

constexpr size_t kRecentEvictions = 20;

using Teams = absl::btree_map<std::string, v1::TeamUse>;

// Over the vendors whose cards the pod asks for.
double MemoryMibOf(const Footprint& footprint, const Pod& pod) {
  const std::vector<CardDemand>& cards = pod.request->cards;
  double sum = 0;
  for (auto demand = cards.begin(); demand != cards.end(); ++demand) {
    if (std::ranges::find(cards, demand->vendor, &CardDemand::vendor) != demand) continue;
    sum += footprint.Get({.role = Resource::Role::kDeviceMemory, .vendor = demand->vendor});
  }
  return sum;
}

void MoveTeams(Teams& teams, google::protobuf::RepeatedPtrField<v1::TeamUse>& out) {
  for (auto& [name, use] : teams) {
    use.set_name(name);
    *out.Add() = std::move(use);
  }
}

class OverviewBuilder {
 public:
  OverviewBuilder(const v1::OverviewRequest& request, const Cluster& cluster, WaitReasons& reasons,
                  absl::Time now)
      : request_(request), cluster_(cluster), reasons_(reasons), now_(now) {}

  // The pending pods get their reasons from `asked`, which is the cluster or a rehearsal of it.
  v1::OverviewResponse Run(Cluster& asked) && {
    out_.set_ready(true);
    SetTimestamp(now_, *out_.mutable_time());
    ListEvictions();
    CountNodes();
    CountPendingPods(asked);
    MoveTeams(by_namespace_, *out_.mutable_use_by_namespace());
    MoveTeams(by_queue_, *out_.mutable_use_by_queue());
    return std::move(out_);
  }

 private:
  void ListEvictions() {
    for (int rule = 1; rule < v1::Eviction::Rule_ARRAYSIZE; ++rule) {
      v1::EvictionCount& count = *out_.add_eviction_counts();
      count.set_rule(static_cast<v1::Eviction::Rule>(rule));
      count.set_pods(cluster_.evictions->Count(count.rule()));
    }
    for (const EvictionLog::Entry& entry :
         cluster_.evictions->entries() | std::views::reverse | std::views::take(kRecentEvictions)) {
      *out_.add_recent_evictions() = *entry;
    }
  }

  void CountNodes() {
    out_.mutable_nodes();
    StrandingCheck check(cluster_.settings(), cluster_.ledger,
                         ProbesFor(*cluster_.learnt.histogram));
    for (NodeId id = 0; id < cluster_.ledger.id_limit(); ++id) {
      if (cluster_.ledger.info(id).present()) CountNode(cluster_.ledger.info(id), check);
    }
    for (auto& [names, use] : models_) {
      use.set_vendor(names.first);
      use.set_model(names.second);
      *out_.add_models() = std::move(use);
    }
    for (auto& [name, driver] : drivers_) *out_.add_other_devices() = std::move(driver);
    *out_.mutable_stranded() = stranded_.ToField();
  }

  void CountNode(const NodeInfo& info, StrandingCheck& check) {
    v1::NodeCounts& nodes = *out_.mutable_nodes();
    nodes.set_total(nodes.total() + 1);
    if (info.node().cordoned) nodes.set_cordoned(nodes.cordoned() + 1);
    if (!info.node().fault.empty()) nodes.set_set_aside(nodes.set_aside() + 1);

    const StrandingCheck::Causes causes = check.Classify(info);
    const std::vector<DeviceLoad>& devices = info.load().devices;
    v1::ModelUse* use = nullptr;
    ForEachCard(info.node().devices, [&](int first, absl::Span<const Device> card) {
      const DeviceKind& kind = *devices[first].kind;
      if (first == 0 || &kind != devices[first - 1].kind) {
        use = &models_[{cluster_.settings().vendors[kind.vendor].name(), kind.model}];
      }
      CountCard(info, first, card, *use);
      for (int i = first; i < first + std::ssize(card); ++i) {
        if (causes[i] == v1::Stranded::CAUSE_UNSPECIFIED) continue;
        stranded_.Add(causes[i], FreePartOf(devices[i]));
        use->set_stranded_cards(use->stranded_cards() + FreePartOf(devices[i]));
      }
    });
    CountOtherDevices(info);
    if (request_.with_teams()) CountAssignedPods(info);
  }

  void CountOtherDevices(const NodeInfo& info) {
    for (size_t i = 0; i < info.node().pools.size(); ++i) {
      const Pool& pool = *info.node().pools[i].pool;
      if (pool.is_wide && !wide_pools_.insert(&pool).second) continue;
      for (int32_t position = 0; position < std::ssize(pool.devices); ++position)
        CountOtherDevice(info.pool_use(i), position, drivers_);
    }
  }

  static void CountCard(const NodeInfo& info, int first, absl::Span<const Device> card,
                        v1::ModelUse& use) {
    bool is_idle = true;
    for (int i = first; i < first + std::ssize(card); ++i) {
      const DeviceLoad& taken = info.load().devices[i];
      const DeviceLoad in_use = info.DeviceInUse(i);
      is_idle &= taken.idle();
      if (IsOverbooked(in_use)) use.set_overbooked(use.overbooked() + 1);
      use.set_used_cards(use.used_cards() + (in_use.kind->cards() - FreePartOf(in_use)));
      use.set_reserved_cards(use.reserved_cards() + FreePartOf(in_use) - FreePartOf(taken));
      use.set_used_memory_mib(use.used_memory_mib() + in_use.used().memory_mib);
    }
    use.set_cards(use.cards() + 1);
    use.set_memory_mib(use.memory_mib() + CapacityOfCard(card).memory_mib);
    if (info.StateOfCard(first, card.size()) != DeviceState::kInService) {
      use.set_out_of_service(use.out_of_service() + 1);
    } else if (is_idle) {
      use.set_idle(use.idle() + 1);
    }
  }

  void ForTeamsOf(const Pod& pod, absl::FunctionRef<void(v1::TeamUse&)> count) {
    count(by_namespace_[pod.namespace_name()]);
    count(by_queue_[pod.batch.queue]);
  }

  void CountAssignedPods(const NodeInfo& info) {
    for (const auto& [pod, allocation] : info.allocations()) {
      if (pod->request->cards.empty()) continue;
      const Footprint footprint = Footprint::Of(allocation, info);
      const double cards = footprint.CountCards();
      const double memory_mib = MemoryMibOf(footprint, *pod);
      ForTeamsOf(*pod, [&](v1::TeamUse& use) {
        use.set_pods(use.pods() + 1);
        use.set_cards(use.cards() + cards);
        use.set_memory_mib(use.memory_mib() + memory_mib);
      });
    }
  }

  void CountPendingPods(Cluster& asked) {
    std::vector<const Pod*> pending;
    for (const CachedPod* cached : cluster_.pods.pending()) pending.push_back(cached->pod.get());
    CacheLister lister(cluster_);
    std::ranges::sort(pending, {}, [&](const Pod* pod) {
      return std::tuple(IsEmptyRequest(*pod), -int64_t{lister.PriorityOf(*pod)}, pod->created,
                        std::string_view(pod->key));
    });
    absl::flat_hash_map<std::string, Backlog> backlogs;
    Diagnoser diagnoser(asked);
    for (const Pod* pod : pending) {
      ListPending(*pod, lister.PriorityOf(*pod), reasons_.Find(*pod, asked, diagnoser, now_));
      CountWants(*pod, backlogs[pod->batch.queue]);
    }
    reasons_.ForgetUnusedSince(now_);
    for (const auto& [reason, pods] : counts_) {
      v1::PendingCount& count = *out_.add_pending_counts();
      count.set_code(reason.first);
      count.set_invalid(reason.second);
      count.set_pods(pods);
    }
    *out_.mutable_queues() = DescribeQueues(cluster_.queues(), cluster_.ledger.queues(), backlogs);
  }

  void ListPending(const Pod& pod, int32_t priority, WaitReason reason) {
    ++counts_[{reason.code, reason.invalid}];
    if (std::cmp_greater_equal(out_.pending_pods_size(), request_.max_pending_pods())) return;
    v1::PendingPod& entry = *out_.add_pending_pods();
    *entry.mutable_pod() = RefTo(pod);
    entry.set_queue(pod.batch.queue);
    entry.set_gang(pod.batch.gang);
    entry.set_priority(priority);
    if (pod.created != absl::InfiniteFuture())
      SetTimestamp(pod.created, *entry.mutable_creation_time());
    entry.set_code(reason.code);
    entry.set_invalid(reason.invalid);
    entry.set_held(reason.held);
    entry.set_unchecked(pod.unchecked);
    entry.set_reason(std::move(reason.text));
  }

  void CountWants(const Pod& pod, Backlog& backlog) {
    const bool takes_turns = pod.IsSchedulable();
    const Footprint wanted = takes_turns ? estimator_.Typical(pod) : Footprint();
    ++backlog.pods;
    backlog.wanted.Add(wanted);
    if (!request_.with_teams() || pod.request->cards.empty()) return;
    ForTeamsOf(pod, [&](v1::TeamUse& use) {
      use.set_pending_pods(use.pending_pods() + 1);
      use.set_pending_cards(use.pending_cards() + wanted.CountCards());
      const absl::Time oldest = use.has_oldest_pending_time() ? ToTime(use.oldest_pending_time())
                                                              : absl::InfiniteFuture();
      if (pod.created < oldest) SetTimestamp(pod.created, *use.mutable_oldest_pending_time());
    });
  }

  const v1::OverviewRequest& request_;
  const Cluster& cluster_;
  WaitReasons& reasons_;
  const absl::Time now_;
  CostEstimator estimator_{cluster_.queues(), cluster_.ledger};

  // By vendor and model.
  absl::btree_map<std::pair<std::string, std::string>, v1::ModelUse> models_;
  DevicesByDriver drivers_;
  absl::flat_hash_set<const Pool*> wide_pools_;
  StrandedCards stranded_;
  Teams by_namespace_;
  Teams by_queue_;
  // By code and by whether the pod is invalid.
  absl::btree_map<std::pair<v1::Obstacle::Code, bool>, int32_t> counts_;
  v1::OverviewResponse out_;
};

}  // namespace

v1::OverviewResponse MakeOverview(const v1::OverviewRequest& request, Cluster& copy,
                                  WaitReasons& reasons, absl::Time now) {
  if (!copy.ready) return {};
  // A watched engine runs cycles of its own, and its queue has their reasons.
  if (!request.run_round() || copy.queue.is_watched)
    return OverviewBuilder(request, copy, reasons, now).Run(copy);
  Cluster rehearsal(copy);
  RehearseCycle(rehearsal, now);
  WaitReasons its_own;
  return OverviewBuilder(request, copy, its_own, now).Run(rehearsal);
}

}  // namespace berth
