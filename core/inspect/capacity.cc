#include <algorithm>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/scheduler.pb.h"
#include "core/allocate_pod.h"
#include "core/batch/queues.h"
#include "core/cache/cluster_state.h"
#include "core/cache/dra_objects.h"
#include "core/cache/objects.h"
#include "core/cache/pod_table.h"
#include "core/cache/pod_updates.h"
#include "core/cache/selectors.h"
#include "core/cache/stored_object.h"
#include "core/fit/cluster_rules.h"
#include "core/inspect/findings.h"
#include "core/inspect/lookup.h"
#include "core/inspect/questions.h"
#include "core/inspect/stranding.h"
#include "core/inspect/wording.h"
#include "core/kube/pod_reader.h"
#include "core/kube/successor.h"
#include "core/ledger/ledger.h"
#include "core/ledger/node_info.h"
#include "core/model/card_demand.h"
#include "core/model/device.h"
#include "core/model/interned.h"
#include "core/model/node_rules.h"
#include "core/model/pod.h"
#include "core/model/request.h"
#include "core/model/storage.h"
#include "core/model/suggestion.h"
#include "core/placement/node_filter.h"

namespace berth {
namespace {

// Limits the copy's memory, as any number of very small pods may fit.
constexpr int kMostCounted = 100'000;
constexpr int kMostTaintsListed = 10;

absl::Status CheckQueueExists(const std::string& name, const Queues& queues) {
  if (name.empty() || queues.Find(name)) return absl::OkStatus();
  std::vector<std::string_view> known;
  for (const Queues::Queue& queue : queues.all()) known.push_back(queue.spec.name);
  return absl::NotFoundError(queues.WhyClosed(name) + DidYouMean(name, known));
}

absl::Status AddClaims(const v1::CapacityRequest& request, v1::Pod& object, Cluster& copy,
                       absl::Time now) {
  v1::Changes changes;
  const auto add = [&](const auto& objects, const auto& known, auto& lacking) {
    for (auto other : objects) {
      other.mutable_metadata()->set_namespace_(object.metadata().namespace_());
      if (known.Find(PodKey(object.metadata().namespace_(), other.metadata().name())) == nullptr)
        lacking.Add(std::move(other));
    }
  };
  add(request.resource_claim_templates(), copy.dra.templates,
      *changes.mutable_resource_claim_templates());
  add(request.resource_claims(), copy.dra.claims, *changes.mutable_resource_claims());
  if (changes.ByteSizeLong() > 0) ApplyChanges(changes, now, copy);
  // HAMi-DRA's webhook makes a claim for each pod.
  if (object.metadata().labels().contains("hami.io/dra")) UseClaimsAsTemplates(object, copy);
  return object.spec().resource_claims().empty() ? absl::OkStatus()
                                                 : EvaluateSelectors(copy.evaluator, copy);
}

absl::StatusOr<Pod> ReadShape(const v1::CapacityRequest& request, Cluster& copy, absl::Time now) {
  v1::Pod object = request.pod();
  if (request.has_pod_ref()) {
    const absl::StatusOr<const CachedPod*> known = LookUpPod(request.pod_ref(), copy.pods);
    if (!known.ok()) return known.status();
    object = StoredPod((*known)->stored);
  }
  if (object.metadata().name().empty()) object.mutable_metadata()->set_name("(shape)");
  absl::Status named = CheckPodName(object.metadata().namespace_(), object.metadata().name());
  if (!named.ok()) return named;
  if (absl::Status added = AddClaims(request, object, copy, now); !added.ok()) return added;
  const bool is_of_stateful_set = std::ranges::count(object.metadata().owner_references(),
                                                     "StatefulSet", &v1::OwnerReference::kind) > 0;
  Pod pod = ParsePod(SuccessorOf(std::move(object)), copy);
  if (!pod.fault.empty()) return absl::InvalidArgumentError(pod.fault);
  if (absl::Status queue = CheckQueueExists(pod.batch.queue, copy.queues()); !queue.ok())
    return queue;
  pod.batch.gang.clear();
  pod.batch.topology.reset();
  pod.batch.sub_group = nullptr;
  // A StatefulSet names each pod's claim after the pod. Its next pod would get one like it.
  for (PodVolume& mount : pod.volumes) {
    const VolumeClaim* claim = copy.ledger.volumes().FindClaim(mount);
    if (!is_of_stateful_set || !mount.claim.ends_with(absl::StrCat("-", pod.name()))) continue;
    mount.is_ephemeral = true;
    if (mount.claim_template != nullptr || claim == nullptr) continue;
    mount.claim_template = std::make_shared<const VolumeClaim>(
        VolumeClaim{.wants = claim->wants, .selector = claim->selector, .is_template = true});
  }
  return pod;
}

void CountGrant(const v1::Grant& grant, const Ledger& ledger, v1::CapacityResponse& out) {
  out.set_fits(out.fits() + 1);
  ++(*out.mutable_fits_by_node())[grant.node()];
  if (grant.devices().empty()) return;
  const std::vector<Device>& devices =
      ledger.info(*ledger.FindPresent(grant.node())).node().devices;
  const auto card = std::ranges::find(devices, grant.devices(0).id(), &Device::id);
  if (card != devices.end()) ++(*out.mutable_fits_by_model())[card->kind->model];
}

// Returns the last pod that it tried.
std::shared_ptr<const Pod> Fill(const Pod& shape, Cluster& copy, absl::Time now,
                                v1::CapacityResponse& out) {
  while (true) {
    auto pod = std::make_shared<Pod>(shape);
    // No real pod has such a name.
    pod->key = absl::StrCat(shape.namespace_name(), "/(copy ", out.fits() + 1, ")");
    for (PodVolume& mount : pod->volumes) {
      if (mount.is_ephemeral) absl::StrAppend(&mount.claim, " (copy ", out.fits() + 1, ")");
    }
    v1::AllocateResponse response = AllocatePod({pod}, {}, copy, now);
    if (!response.has_grant()) {
      *out.mutable_refusal() = std::move(*response.mutable_refusal());
      return pod;
    }
    CountGrant(response.grant(), copy.ledger, out);
    out.set_more_fit(out.fits() == kMostCounted);
    if (out.more_fit()) return pod;
  }
}

// `shape` may be null, for the cards of every vendor.
bool Concerns(const Pod* shape, const DeviceLoad& card) {
  return shape == nullptr ||
         std::ranges::any_of(shape->request->cards, [&](const CardDemand& demand) {
           return demand.vendor == card.kind->vendor &&
                  (demand.resource.get() == nullptr || demand.IsCountedAs(*card.kind));
         });
}

double SumFreeCards(const Pod* shape, const Ledger& ledger) {
  double sum = 0;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    for (const DeviceLoad& card : ledger.info(node).load().devices) {
      if (Concerns(shape, card)) sum += FreePartOf(card);
    }
  }
  return sum;
}

void SumStranded(const Pod* shape, const ClusterState& copy, v1::CapacityResponse& out) {
  const std::vector<Shape> probes =
      shape != nullptr ? std::vector{shape->request} : ProbesFor(*copy.learnt.histogram);
  const bool joins_claim = shape != nullptr && !copy.ledger.claims().JoinedBy(*shape).empty();
  // What keeps the pod off a card that still has room for it.
  const auto cause_on = [&, rules = shape != nullptr ? ClusterRules(*shape, copy.ledger)
                                                     : ClusterRules()](const NodeInfo& info) {
    if (!out.has_refusal()) return v1::Stranded::CAUSE_UNSPECIFIED;
    return !joins_claim && rules.why_not_ready().empty() && rules.Admit(info, nullptr) &&
                   rules.Allow(info, {}, nullptr)
               ? v1::Stranded::CAUSE_QUOTA
               : v1::Stranded::CAUSE_POD_RULES;
  };
  StrandingCheck check(copy.settings(), copy.ledger, probes);
  StrandedCards stranded;
  for (NodeId node = 0; node < copy.ledger.id_limit(); ++node) {
    const NodeInfo& info = copy.ledger.info(node);
    const StrandingCheck::Causes causes = check.Classify(info);
    for (size_t i = 0; i < causes.size(); ++i) {
      const DeviceLoad& card = info.load().devices[i];
      if (!Concerns(shape, card)) continue;
      stranded.Add(causes[i] == v1::Stranded::CAUSE_UNSPECIFIED ? cause_on(info) : causes[i],
                   FreePartOf(card));
    }
  }
  *out.mutable_stranded() = stranded.ToField();
}

void ListUntoleratedTaints(const Pod& refused, const ClusterState& copy,
                           v1::CapacityResponse& out) {
  if (std::ranges::count(out.refusal().obstacles(), v1::Obstacle::CODE_NODE_TAINTED,
                         &v1::Obstacle::code) == 0)
    return;
  Request tolerant = *refused.request;
  tolerant.tolerations = {Toleration()};
  Pod probe = refused;
  probe.request = Interner<Request>().Intern(tolerant);
  const NodeFilter filter(copy.settings(), copy.ledger, probe);
  absl::btree_map<std::string, int> nodes_by_taint;
  for (NodeId node = 0; node < copy.ledger.id_limit(); ++node) {
    const NodeInfo& info = copy.ledger.info(node);
    if (info.node().cordoned || info.node().taints.empty() || filter.Check(info) == nullptr)
      continue;
    for (const Taint& taint : info.node().taints) {
      if (!Tolerates(refused.request->tolerations, taint)) ++nodes_by_taint[DescribeTaint(taint)];
    }
  }
  std::vector<std::pair<std::string, int>> taints(nodes_by_taint.begin(), nodes_by_taint.end());
  std::ranges::stable_sort(taints, {}, [](const auto& entry) { return -entry.second; });
  for (const auto& [taint, nodes] : taints | std::views::take(kMostTaintsListed))
    out.add_untolerated_taints(taint);
}

}  // namespace

absl::StatusOr<v1::CapacityResponse> MeasureCapacity(const v1::CapacityRequest& request,
                                                     Cluster& copy, absl::Time now) {
  std::optional<Pod> shape;
  if (request.shape_case() != v1::CapacityRequest::SHAPE_NOT_SET) {
    absl::StatusOr<Pod> read = ReadShape(request, copy, now);
    if (!read.ok()) return read.status();
    shape = *std::move(read);
  }
  v1::CapacityResponse out;
  *out.mutable_findings() = Audit(copy, now);
  out.set_free_cards(SumFreeCards(shape ? &*shape : nullptr, copy.ledger));
  std::shared_ptr<const Pod> last;
  if (shape) {
    out.set_request(DescribeRequest(*shape->request, copy.settings()));
    out.set_unchecked(shape->unchecked);
    last = Fill(*shape, copy, now, out);
    ListUntoleratedTaints(*last, copy, out);
  }
  SumStranded(last.get(), copy, out);
  return out;
}

}  // namespace berth
