#include "core/inspect/overview.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "core/batch/order.h"
#include "core/cluster/reports.h"
#include "core/inspect/queue_use.h"
#include "core/inspect/stranding.h"
#include "core/kube/pod_reader.h"
#include "core/kube/timestamp.h"

namespace berth {
namespace {

// Each takes well under a millisecond.
constexpr NodeId kNodesPerStep = 256;
constexpr size_t kPodsPerStep = 256;

constexpr size_t kRecentEvictions = 20;

using Teams = absl::btree_map<std::string, v1::TeamUse>;

// The sum of one kind of resource over the vendors whose cards the pod asks for.
double SumOverVendors(const Footprint& footprint, const Pod& pod, Resource::Role role) {
  const std::vector<CardDemand>& cards = pod.request->cards;
  double sum = 0;
  for (auto demand = cards.begin(); demand != cards.end(); ++demand) {
    if (std::ranges::find(cards, demand->vendor, &CardDemand::vendor) != demand) continue;
    sum += footprint.Get({.role = role, .vendor = demand->vendor});
  }
  return sum;
}

double CardsIn(const Footprint& footprint, const Pod& pod) {
  return SumOverVendors(footprint, pod, Resource::Role::kDeviceCount) / kMillisPerCard;
}

void MoveTeams(Teams& teams, google::protobuf::RepeatedPtrField<v1::TeamUse>& out) {
  for (auto& [name, use] : teams) {
    use.set_name(name);
    *out.Add() = std::move(use);
  }
}

class Survey {
 public:
  Survey(const v1::OverviewRequest& request, const Overlook& engine, const v1::Plan* round,
         absl::Time now)
      : request_(request), engine_(engine), cluster_(engine.cluster), now_(now) {
    if (round == nullptr) return;
    for (const v1::PlannedPod& pod : round->pods())
      planned_[PodKey(pod.namespace_(), pod.name())] = &pod;
  }

  v1::OverviewResponse Run() && {
    Mix mix;
    engine_.guard([&] {
      out_.set_ready(cluster_.ready());
      if (!out_.ready()) return;
      mix = cluster_.placer().learner().mix();
      kinds_ = cluster_.ledger().kinds();
      for (const KnownPod* known : cluster_.pods().pending()) pending_.push_back(known->pod);
      ListEvictions();
    });
    if (!out_.ready()) return std::move(out_);
    SetTimestamp(now_, *out_.mutable_time());
    SurveyNodes(ProbesFor(mix));
    SurveyPending();
    MoveTeams(by_namespace_, *out_.mutable_use_by_namespace());
    MoveTeams(by_queue_, *out_.mutable_use_by_queue());
    return std::move(out_);
  }

 private:
  void ListEvictions() {
    for (int rule = 1; rule < v1::Eviction::Rule_ARRAYSIZE; ++rule) {
      v1::EvictionCount& count = *out_.add_eviction_counts();
      count.set_rule(static_cast<v1::Eviction::Rule>(rule));
      count.set_pods(engine_.evictions.Count(count.rule()));
    }
    for (const EvictionLog::Entry& entry :
         engine_.evictions.entries() | std::views::reverse | std::views::take(kRecentEvictions)) {
      *out_.add_recent_evictions() = *entry;
    }
  }

  void SurveyNodes(const std::vector<Probe>& probes) {
    out_.mutable_nodes();
    bool has_more = true;
    for (NodeId first = 0; has_more; first += kNodesPerStep) {
      engine_.guard([&] {
        const Ledger& ledger = cluster_.ledger();
        StrandingJudge judge(cluster_.settings(), probes);
        has_more = first + kNodesPerStep < ledger.id_limit();
        for (NodeId id = first; id < std::min(first + kNodesPerStep, ledger.id_limit()); ++id) {
          if (ledger.info(id).present()) CountNode(ledger.info(id), judge);
        }
      });
    }
    for (auto& [names, use] : models_) {
      use.set_vendor(names.first);
      use.set_model(names.second);
      *out_.add_models() = std::move(use);
    }
    *out_.mutable_stranded() = stranded_.ToField();
  }

  void CountNode(const NodeInfo& info, StrandingJudge& judge) {
    v1::NodeCounts& nodes = *out_.mutable_nodes();
    nodes.set_total(nodes.total() + 1);
    if (info.node().cordoned) nodes.set_cordoned(nodes.cordoned() + 1);
    if (!info.fault().empty()) nodes.set_set_aside(nodes.set_aside() + 1);

    const std::optional<NodeInfo> copy =
        cluster_.waiting().empty() ? std::nullopt : WithoutKeptRoom(info);
    const NodeInfo& in_use = copy ? *copy : info;
    const StrandingJudge::Causes causes = judge.Judge(info);
    const std::vector<DeviceLoad>& cards = info.load().devices;
    v1::ModelUse* use = nullptr;
    for (size_t i = 0; i < cards.size(); ++i) {
      const DeviceKind& kind = *cards[i].kind;
      if (i == 0 || &kind != cards[i - 1].kind) {
        use = &models_[{cluster_.settings().vendors[kind.vendor].name(), kind.model}];
      }
      CountCard(cards[i], in_use.load().devices[i], *use);
      if (causes[i] == v1::Stranded::CAUSE_UNSPECIFIED) continue;
      stranded_.Add(causes[i], FreePartOf(cards[i]));
      use->set_stranded_cards(use->stranded_cards() + FreePartOf(cards[i]));
    }
    if (request_.with_teams()) CountHolders(in_use);
  }

  static void CountCard(const DeviceLoad& booked, const DeviceLoad& in_use, v1::ModelUse& use) {
    use.set_cards(use.cards() + 1);
    if (in_use.state != DeviceState::kInService) {
      use.set_out_of_service(use.out_of_service() + 1);
    } else if (booked.idle()) {
      use.set_idle(use.idle() + 1);
    }
    if (IsOverbooked(in_use)) use.set_overbooked(use.overbooked() + 1);
    use.set_used_cards(use.used_cards() + 1 - FreePartOf(in_use));
    use.set_reserved_cards(use.reserved_cards() + FreePartOf(in_use) - FreePartOf(booked));
    use.set_memory_mib(use.memory_mib() + in_use.kind->capacity.memory_mib);
    use.set_used_memory_mib(use.used_memory_mib() + in_use.used().memory_mib);
  }

  void ForTeamsOf(const Pod& pod, absl::FunctionRef<void(v1::TeamUse&)> count) {
    count(by_namespace_[pod.namespace_name()]);
    count(by_queue_[pod.batch.queue]);
  }

  void CountHolders(const NodeInfo& info) {
    for (const auto& [pod, allocation] : info.allocations()) {
      if (pod->request->cards.empty()) continue;
      const Footprint held = Footprint::Of(allocation, info);
      const double cards = CardsIn(held, *pod);
      const double memory_mib = SumOverVendors(held, *pod, Resource::Role::kDeviceMemory);
      ForTeamsOf(*pod, [&](v1::TeamUse& use) {
        use.set_pods(use.pods() + 1);
        use.set_cards(use.cards() + cards);
        use.set_memory_mib(use.memory_mib() + memory_mib);
      });
    }
  }

  void SurveyPending() {
    std::ranges::sort(pending_, [](const auto& a, const auto& b) {
      return GoesBefore(*a, *b) || (!GoesBefore(*b, *a) && a->key < b->key);
    });
    for (size_t next = 0; next < pending_.size();) {
      engine_.guard([&] {
        const uint64_t scans = engine_.reasons.scans();
        const size_t end = std::min(next + kPodsPerStep, pending_.size());
        while (next < end && engine_.reasons.scans() == scans) ListPending(*pending_[next++]);
      });
    }
    for (const auto& [reason, pods] : counts_) {
      v1::PendingCount& count = *out_.add_pending_counts();
      count.set_code(reason.first);
      count.set_invalid(reason.second);
      count.set_pods(pods);
    }
    absl::flat_hash_map<std::string, Backlog> backlogs;
    for (const std::shared_ptr<const Pod>& pod : pending_)
      CountWants(*pod, backlogs[pod->batch.queue]);
    engine_.guard([&] {
      engine_.reasons.ForgetUnusedSince(now_);
      const Queues& queues = cluster_.objects().queues();
      *out_.mutable_queues() = DescribeQueues(queues, cluster_.ledger().queues(), backlogs);
    });
  }

  void ListPending(const Pod& pod) {
    const auto planned = planned_.find(pod.key);
    WaitReason reason = planned == planned_.end() ? engine_.reasons.Find(pod, cluster_, now_)
                                                  : WaitReason::Of(*planned->second);
    ++counts_[{reason.code, reason.invalid}];
    if (std::cmp_greater_equal(out_.pending_pods_size(), request_.max_pending_pods())) return;
    v1::PendingPod& entry = *out_.add_pending_pods();
    *entry.mutable_pod() = RefTo(pod);
    entry.set_queue(pod.batch.queue);
    entry.set_gang(pod.batch.gang);
    entry.set_priority(pod.batch.priority);
    if (pod.created != absl::InfiniteFuture())
      SetTimestamp(pod.created, *entry.mutable_creation_time());
    entry.set_code(reason.code);
    entry.set_invalid(reason.invalid);
    entry.set_held(reason.held);
    entry.set_reason(std::move(reason.text));
  }

  void CountWants(const Pod& pod, Backlog& backlog) {
    const bool takes_turns = pod.fault.empty() && pod.gated_because.empty();
    const Footprint wanted = takes_turns ? Footprint::Estimate(pod, kinds_) : Footprint();
    ++backlog.pods;
    backlog.wanted.Add(wanted);
    if (!request_.with_teams() || pod.request->cards.empty()) return;
    ForTeamsOf(pod, [&](v1::TeamUse& use) {
      use.set_pending_pods(use.pending_pods() + 1);
      use.set_pending_cards(use.pending_cards() + CardsIn(wanted, pod));
      const absl::Time oldest = use.has_oldest_pending_time() ? ToTime(use.oldest_pending_time())
                                                              : absl::InfiniteFuture();
      if (pod.created < oldest) SetTimestamp(pod.created, *use.mutable_oldest_pending_time());
    });
  }

  const v1::OverviewRequest& request_;
  const Overlook& engine_;
  Cluster& cluster_;
  const absl::Time now_;
  absl::flat_hash_map<std::string, const v1::PlannedPod*> planned_;
  std::vector<Interned<DeviceKind>> kinds_;
  std::vector<std::shared_ptr<const Pod>> pending_;
  // By vendor and model.
  absl::btree_map<std::pair<std::string, std::string>, v1::ModelUse> models_;
  StrandedCards stranded_;
  Teams by_namespace_;
  Teams by_queue_;
  // By code and by whether the pod is invalid.
  absl::btree_map<std::pair<v1::Obstacle::Code, bool>, int32_t> counts_;
  v1::OverviewResponse out_;
};

}  // namespace

v1::OverviewResponse MakeOverview(const v1::OverviewRequest& request, const Overlook& engine,
                                  const v1::Plan* round, absl::Time now) {
  return Survey(request, engine, round, now).Run();
}

}  // namespace berth
