#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "core/cache/stored_object.h"
#include "core/fit/cluster_rules.h"
#include "core/inspect/explain.h"
#include "core/inspect/wording.h"
#include "core/kube/quantity.h"
#include "core/model/card_demand.h"
#include "core/model/constraints.h"
#include "core/model/interned.h"
#include "core/model/node_rules.h"
#include "core/model/object_key.h"
#include "core/model/obstacles.h"
#include "core/model/request.h"
#include "core/model/resources.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

using v1::Obstacle;

constexpr int kMaxChanges = 3;
// A request is never cut below this fraction, as the suggestion would be useless.
constexpr double kLeastPart = 0.25;

struct RelaxStep {
  std::string text;
  double size = 1;
};

void Uncordon(const std::string& name, const Cluster& copy, v1::Changes& changes) {
  v1::NodeSpec& spec =
      *(*changes.add_nodes() = StoredNode(copy.SentOf("Node").Find(name)->stored)).mutable_spec();
  spec.set_unschedulable(false);
  const auto is_cordon = [](const v1::Taint& taint) { return taint.key() == CordonTaint().key; };
  spec.mutable_taints()->erase(
      std::remove_if(spec.mutable_taints()->begin(), spec.mutable_taints()->end(), is_cordon),
      spec.mutable_taints()->end());
}

void RaiseQuotas(const Pod& pod, const std::string& resource, int64_t raise, const Cluster& copy,
                 v1::Changes& changes) {
  copy.SentOf("ResourceQuota").ForEach([&](const std::string& key, const SentObject& sent) {
    v1::Changes stored;
    if (NamespaceOfKey(key) != pod.namespace_name() || !stored.ParseFromString(*sent.stored))
      return;
    auto& hard = *stored.mutable_resource_quotas(0)->mutable_spec()->mutable_hard();
    const auto limit = hard.find("limits." + resource);
    if (limit == hard.end()) return;
    const int64_t amount = ParseQuantity(limit->second.value()).value_or(Quantity{}).amount;
    limit->second.set_value(absl::StrCat(std::min(amount, kUnlimited) + raise));
    changes.MergeFrom(stored);
  });
}

// A pod's request and its namespace's quota, as they are relaxed step by step.
class RelaxedRequest {
 public:
  RelaxedRequest(const NodeFilter& filter, int32_t pods, const NodeInfo& info)
      : original_(filter.pod()),
        pods_(pods),
        pod_(original_),
        request_(*pod_.request),
        quota_left_(filter.quota_left()),
        info_(info) {}

  // Nothing if the pod fits.
  std::optional<v1::Refusal> Try(const Ledger& ledger, const Settings& settings) {
    pod_.request = Interner<Request>().Intern(request_);
    Obstacles obstacles;
    if (NodeFilter(settings, quota_left_, ClusterRules(pod_, ledger),
                   ClaimContext::Of(pod_, ledger), pod_)
            .Check(info_, &obstacles) != nullptr)
      return std::nullopt;
    return std::move(obstacles).ToRefusal();
  }

  std::optional<RelaxStep> RelaxFor(const Obstacle& obstacle) {
    std::optional<RelaxStep> step = AskForLess(obstacle);
    return step ? step : DropConstraint(obstacle);
  }

  // For `WhatIf::apply`.
  auto Finish() && {
    // The toleration only stood in for the change to the node.
    if (cordon_toleration_)
      request_.tolerations.erase(request_.tolerations.begin() + *cordon_toleration_);
    return [&pod = original_, request = Interner<Request>().Intern(std::move(request_)),
            constraints = pod_.shared_constraints, node = cordon_toleration_ ? info_.name() : "",
            quota = std::move(quota_raise_)](Cluster& copy, absl::Time now) {
      v1::Changes changes;
      if (!node.empty()) Uncordon(node, copy, changes);
      if (quota.second > 0) RaiseQuotas(pod, quota.first, quota.second, copy, changes);
      SendChanges(changes, copy, now);
      EditMembers(pod, copy, [&](Pod& member) {
        if (member.request == pod.request) member.request = request;
        if (member.shared_constraints == pod.shared_constraints)
          member.shared_constraints = constraints;
      });
    };
  }

 private:
  std::optional<RelaxStep> AskForLess(const Obstacle& obstacle) {
    const int64_t free = obstacle.free();
    if (free == 0 || free < kLeastPart * obstacle.wanted()) return std::nullopt;
    const double size = 1 - 1.0 * free / obstacle.wanted();
    // What a claim asks for is in the claim, and cannot be changed here.
    if (!obstacle.device().empty() && request_.limits().empty()) return std::nullopt;
    switch (obstacle.code()) {
      case Obstacle::CODE_CARD_MEMORY_SHORT:
        for (CardDemand& demand : request_.cards) {
          if (demand.memory_mib == 0 || demand.memory_mib > free) demand.memory_mib = free;
        }
        return RelaxStep{absl::StrCat("ask for at most ", free, " MiB on a card"), size};
      case Obstacle::CODE_CARD_CORES_SHORT:
        // The obstacle counts in the card's own units, and the pod in percent.
        if (std::ranges::count(request_.cards, obstacle.wanted(), &CardDemand::cores) == 0)
          return std::nullopt;
        for (CardDemand& demand : request_.cards)
          demand.cores = std::min<int64_t>(demand.cores, free);
        return RelaxStep{absl::StrCat("ask for at most ", free, "% of a card's cores"), size};
      case Obstacle::CODE_TOO_FEW_SUITABLE_CARDS:
      case Obstacle::CODE_TOO_FEW_CARDS:
        CutCards(free);
        return RelaxStep{"ask for " + CountOf(free, "card"), size};
      case Obstacle::CODE_RESOURCE_SHORT:
      case Obstacle::CODE_RESOURCE_KEPT:
        if (obstacle.subject() != kCpu && obstacle.subject() != kMemory) return std::nullopt;
        (obstacle.subject() == kCpu ? request_.launch.cpu_millis : request_.launch.memory_bytes) =
            free;
        return RelaxStep{absl::StrCat("ask for at most ", FormatAmount(obstacle.subject(), free),
                                      " ", obstacle.subject()),
                         size};
      default:
        return std::nullopt;
    }
  }

  void CutCards(int64_t most) {
    for (CardDemand& demand : request_.cards) {
      if (demand.count <= most) continue;
      const Resources before = request_.launch;
      for (const auto& [resource, amount] : before.others()) {
        if (resource->role != Resource::Role::kDeviceCount || resource->vendor != demand.vendor)
          continue;
        request_.launch.Set(resource, std::max(most, amount - (demand.count - most)));
      }
      demand.count = most;
    }
  }

  RelaxStep Drop(auto PodConstraints::* rule, std::string text) {
    PodConstraints constraints = pod_.constraints();
    (constraints.*rule).clear();
    pod_.shared_constraints = Interner<PodConstraints>().Intern(std::move(constraints));
    return {std::move(text)};
  }

  std::optional<RelaxStep> DropConstraint(const Obstacle& obstacle) {
    const std::string& subject = obstacle.subject();
    switch (obstacle.code()) {
      case Obstacle::CODE_QUOTA_SHORT:
        quota_left_.clear();
        quota_raise_ = {subject, pods_ * obstacle.wanted() - obstacle.free()};
        return RelaxStep{absl::StrCat("raise its namespace's quota for ", subject, " by at least ",
                                      quota_raise_.second)};
      case Obstacle::CODE_NODE_CORDONED:
        cordon_toleration_ = request_.tolerations.size();
        request_.tolerations.push_back({.key = CordonTaint().key});
        return RelaxStep{"uncordon node " + info_.name()};
      case Obstacle::CODE_NODE_TAINTED:
        request_.tolerations.push_back({.key = subject.substr(0, subject.find_first_of("=:"))});
        return RelaxStep{"tolerate the taint " + subject};
      case Obstacle::CODE_NODE_NOT_SELECTED:
        request_.node_selector.clear();
        request_.affinity.reset();
        return RelaxStep{
            subject.empty()
                ? "widen its node selector or affinity"
                : "widen the node groups of its queue, and any node selector or affinity"};
      case Obstacle::CODE_CARD_TYPE_MISMATCH:
        for (CardFilter& filter : request_.card_filters) {
          filter.use_types = filter.models = filter.modes = std::nullopt;
          filter.no_use_types.clear();
        }
        return RelaxStep{absl::StrCat("allow the model or mode of ", subject)};
      case Obstacle::CODE_CARD_ID_MISMATCH:
        for (CardFilter& filter : request_.card_filters) {
          filter.use_ids.reset();
          filter.no_use_ids.clear();
        }
        return RelaxStep{"allow cards of any UUID"};
      case Obstacle::CODE_NUMA_SPLIT:
        for (CardFilter& filter : request_.card_filters) filter.numa_bind = false;
        return RelaxStep{"let its cards span NUMA nodes"};
      case Obstacle::CODE_CARD_PRIVILEGED:
        for (CardDemand& demand : request_.cards) demand.privileged = false;
        return RelaxStep{"run no container as privileged"};
      case Obstacle::CODE_HOST_PORT_IN_USE:
        return Drop(&PodConstraints::ports, "use another host port, or none");
      case Obstacle::CODE_POD_AFFINITY:
        return Drop(&PodConstraints::affinity, "make its pod affinity a preferred one");
      case Obstacle::CODE_POD_ANTI_AFFINITY:
        return Drop(&PodConstraints::anti_affinity, "make its anti-affinity a preferred one");
      case Obstacle::CODE_SPREAD_SKEW:
        return Drop(&PodConstraints::spread, "spread it with ScheduleAnyway");
      case Obstacle::CODE_CARD_SHARING_REFUSED:
        if (std::exchange(request_.sharing, {}).get() == nullptr) return std::nullopt;
        return RelaxStep{"let it share a card with " + subject};
      default:
        return std::nullopt;
    }
  }

  const Pod& original_;
  const int64_t pods_;
  Pod pod_;
  Request request_;
  Quota quota_left_;
  const NodeInfo& info_;
  std::optional<size_t> cordon_toleration_;
  // The resource, and by how much.
  std::pair<std::string, int64_t> quota_raise_;
};

}  // namespace

std::optional<WhatIf> Relax(const NodeFilter& filter, int32_t pods, const NodeInfo& info,
                            const ClusterState& state) {
  RelaxedRequest relaxed(filter, pods, info);
  WhatIf relaxation;
  for (int changes = 0;; ++changes) {
    const std::optional<v1::Refusal> refusal = relaxed.Try(state.ledger, state.settings());
    if (!refusal && changes == 0) return std::nullopt;
    if (!refusal) {
      relaxation.apply = std::move(relaxed).Finish();
      return relaxation;
    }
    if (changes == kMaxChanges) return std::nullopt;
    std::optional<RelaxStep> step;
    for (const Obstacle& obstacle : refusal->obstacles()) {
      step = relaxed.RelaxFor(obstacle);
      if (!step) continue;
      const bool is_of_host = obstacle.code() == Obstacle::CODE_RESOURCE_SHORT;
      absl::StrAppend(&relaxation.kind, obstacle.code(), is_of_host ? obstacle.subject() : "", " ");
      break;
    }
    if (!step) return std::nullopt;
    absl::StrAppend(&relaxation.text, changes == 0 ? "" : ", and ", step->text);
    relaxation.size += step->size;
  }
}

}  // namespace berth
