#include "core/cache/pod_updates.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "core/cache/claim_resolver.h"
#include "core/cache/claims.h"
#include "core/cache/stored_object.h"
#include "core/cache/usage_history.h"
#include "core/kube/allocation_record.h"
#include "core/kube/annotations.h"
#include "core/kube/batch_spec_reader.h"
#include "core/kube/faults.h"
#include "core/kube/follower.h"
#include "core/kube/grant_annotations.h"
#include "core/kube/ownership.h"
#include "core/kube/pod_reader.h"
#include "core/ledger/allocation.h"
#include "core/ledger/footprint.h"
#include "core/ledger/ledger.h"
#include "core/ledger/transaction.h"
#include "core/model/batch.h"
#include "core/model/node.h"
#include "core/model/selector.h"
#include "core/model/settings.h"
#include "core/policy/lookahead/scarce_nodes.h"
#include "core/policy/lookahead/workload_histogram.h"

namespace berth {
namespace {

// Twice the shapes that a learner's two histograms can have together.
constexpr size_t kMaxShapeExamples = 4096;
// In arrivals. It is about as long as the mix remembers a pod.
constexpr uint64_t kRackMemory = 50'000;

absl::Status PodFault(std::string_view key, const auto&... problem) {
  return absl::InvalidArgumentError(absl::StrCat("pod ", key, ": ", problem...));
}

std::string_view KeyOf(const CachedPod* cached) { return cached->pod->key; }

// Whether device shares that were given to one version of a pod still describe the other.
bool SharesCarryOver(const Pod& from, const Pod& to) {
  return from.request->HasLimitsOf(*to.request) && from.containers.size() == to.containers.size();
}

bool HasSameClaims(const Pod& a, const Pod& b) {
  return std::ranges::equal(a.claims, b.claims, {}, &PodClaim::key, &PodClaim::key);
}

// The queue that let a gang member in, which a change to its PodGroup must not alter.
std::optional<std::string> AdmittedQueueOf(const Pod& pod, bool has_group, const PodTable& pods) {
  const auto recorded = pod.meta.annotations.Find(kAdmittedQueueAnnotation);
  if (pod.bound && recorded) return std::string(*recorded);
  const CachedPod* cached = pods.Find(pod.key);
  if (cached != nullptr && cached->assigned && SameUid(cached->pod->uid, pod.uid)) {
    const BatchSpec& before = cached->assigned->pod->batch;
    if (cached->assigned->grant) return before.queue;
    if (pod.bound && before.admitted_queue) return before.admitted_queue;
    // A controller may give a group to a pod that runs already.
    if (pod.bound && before.gang.empty() && !before.queue.empty()) return before.queue;
  }
  // It was bound with no record, as by Volcano, so it stays where its group is first seen.
  return pod.bound && has_group ? std::optional(pod.batch.queue) : std::nullopt;
}

void KeepInQueue(const std::string& queue, Pod& pod) {
  pod.batch.admitted_queue = pod.batch.queue = queue;
  Labels& annotations = pod.meta.annotations;
  if (!pod.bound || annotations.Find(kAdmittedQueueAnnotation)) return;
  // As it will be read back from a snapshot.
  std::vector<Labels::Entry> entries(annotations.begin(), annotations.end());
  entries.emplace_back(kAdmittedQueueAnnotation, queue);
  annotations = Labels(std::move(entries));
}

void Confine(const NodeGroupRules& groups, Names& names, Pod& pod) {
  Request request = *pod.request;
  std::ranges::copy(groups.required, std::back_inserter(request.node_selector));
  pod.request = names.shapes.Intern(std::move(request));
  if (groups.preferred.empty()) return;
  PodConstraints constraints = pod.constraints();
  for (const auto& [test, weight] : groups.preferred)
    constraints.preferred_nodes.emplace_back(AffinityTerm{.on_labels = {test}}, weight);
  pod.shared_constraints = names.constraints.Intern(std::move(constraints));
}

// For a bound pod.
void NoteNode(std::string_view name, const Ledger& ledger, Pod& pod) {
  const auto node = ledger.FindPresent(name);
  if (!node) {
    LeaveAlone(pod.batch);
    return;
  }
  if (!pod.batch.disruption.has_started() || pod.request->cards.empty()) return;
  absl::InlinedVector<Interned<DeviceKind>, 2> kinds;
  for (const Device& device : ledger.info(*node).node().devices) {
    if (std::ranges::count(kinds, device.kind) == 0) kinds.push_back(device.kind);
  }
  pod.batch.disruption.card_millis =
      std::llround(Footprint::Estimate(pod, kinds).CountCards() * kMillisPerCard);
}

void Deallocate(const NodeAssignment& assigned, ClusterState& state) {
  Transaction transaction(state.ledger);
  transaction.Remove(assigned.node, *assigned.pod);
  std::move(transaction).Commit();
  ++state.departures;
}

void Unassign(CachedPod& draft, ClusterState& state) {
  Deallocate(*std::exchange(draft.assigned, std::nullopt), state);
  draft.record_fault.clear();
}

void Assign(CachedPod& draft, std::string_view node, Allocation allocation,
            std::optional<GrantTerms> grant, Ledger& ledger) {
  NodeAssignment assigned{.pod = allocation.pod, .grant = grant};
  allocation.kind = AllocationKind::kAssigned;
  Transaction transaction(ledger);
  if (draft.assigned) transaction.Remove(draft.assigned->node, *draft.assigned->pod);
  assigned.node = transaction.Add(node, std::move(allocation));
  std::move(transaction).Commit();
  draft.assigned = std::move(assigned);
}

void Erase(const CachedPod& cached, ClusterState& state) {
  if (cached.assigned) {
    state.learnt.histogram.Edit().ObserveDeparture();
    Deallocate(*cached.assigned, state);
  }
  const std::shared_ptr<const Pod> pod = cached.pod;
  state.usage.Edit().Observe(&cached, nullptr, state);
  state.pods.Erase(cached, state.changed_at);
  if (pod->batch.workload != nullptr) state.UpdateMinResources(pod->batch.gang, nullptr);
  if (state.dra.provisional_pods->contains(pod->key))
    state.dra.provisional_pods.Edit().erase(pod->key);
  NoteDeparture(*pod, state);
}

void ObserveArrival(const Pod& pod, ClusterState& state) {
  LearnerState& learnt = state.learnt;
  if (learnt.rack_arrivals_left > 0) --learnt.rack_arrivals_left;
  if (const TopologyConstraint* domain = state.RequiredDomainOf(pod);
      domain != nullptr && !pod.request->cards.empty()) {
    learnt.rack_label.Edit() = domain->label;
    learnt.rack_arrivals_left = kRackMemory;
  }
  state.learnt.histogram.Edit().Observe(pod.request);
  if (const double cards = CardsTaken(*pod.request); cards > 0) {
    state.learnt.reaches.Edit().Observe(
        state.catalog.names.shapes.Intern(ReachOf(pod, state.ledger.volumes())), cards);
  }
}

// A pod that is pending and matches nothing is read again anyway, once that changes.
bool IsProvisional(const Pod& pod, const DraState& dra) {
  return !pod.claims.empty() &&
         (!dra.unevaluated->empty() ||
          (pod.bound && !std::ranges::all_of(pod.claims, &PodClaim::is_matched)));
}

// Puts the entry back, after its pod or its allocation has changed.
const CachedPod* Put(CachedPod draft, ClusterState& state) {
  if (IsProvisional(*draft.pod, state.dra)) {
    state.dra.provisional_pods.Edit().insert(draft.pod->key);
  } else if (draft.awaits_shape && draft.pod->why_claims_not_ready.empty()) {
    draft.awaits_shape = false;
    ObserveArrival(*draft.pod, state);
    NoteShape(*draft.pod, draft.stored, state);
  }
  const CachedPod* before = state.pods.Find(draft.pod->key);
  const std::shared_ptr<const Pod> earlier = before == nullptr ? nullptr : before->pod;
  // A grant alone is nothing to the history, unless it changes who pays for a claim.
  if (earlier != draft.pod || draft.bound() || !draft.pod->claims.empty())
    state.usage.Edit().Observe(before, &draft, state);
  const CachedPod& cached = state.pods.Put(std::move(draft));
  SettleClaimsOf(*cached.pod, state);
  if (earlier != nullptr && earlier != cached.pod) SettleClaimsOf(*earlier, state);
  return &cached;
}

// A copy of the pod's entry to edit and put back, or a new one.
CachedPod DraftFor(const std::shared_ptr<const Pod>& pod, ClusterState& state) {
  if (const CachedPod* cached = state.pods.Find(pod->key)) {
    if (SameUid(cached->pod->uid, pod->uid)) return *cached;
    // A name is used again only after its pod is gone.
    Erase(*cached, state);
  }
  if (!pod->why_claims_not_ready.empty() || IsProvisional(*pod, state.dra))
    return {.pod = pod, .awaits_shape = pod->fault.empty()};
  if (pod->fault.empty()) ObserveArrival(*pod, state);
  return {pod};
}

// Brings the allocation up to the draft's pod, which is bound to `node` unless that is empty.
void Reassign(CachedPod& draft, std::string_view node, ClusterState& state) {
  const Pod& pod = *draft.pod;
  const std::optional<NodeAssignment>& before = draft.assigned;
  const bool carries_over = before && SharesCarryOver(*before->pod, pod);
  if (node.empty()) {
    if (!carries_over || before->pod->request->launch != pod.request->launch ||
        !HasSameClaims(*before->pod, pod))
      return;
    // The grant stands, and its cards' other residents see the pod's new labels.
    Allocation granted = state.AllocationOf(*before);
    granted.pod = draft.pod;
    Assign(draft, state.ledger.info(before->node).name(), std::move(granted), before->grant,
           state.ledger);
    return;
  }
  Faults faults;
  Allocation allocation =
      ReadRecords(draft.pod, pod.meta.annotations, node, state.settings(), faults);
  if (allocation.device_shares.empty() && carries_over) {
    // Keeps the pod on the same plain cards, for those who watch the inventory.
    std::ranges::copy_if(state.AllocationOf(*before).device_shares,
                         std::back_inserter(allocation.device_shares), &DeviceShare::plain);
  }
  const bool stays = before && state.ledger.info(before->node).name() == node;
  allocation.claims =
      RecordedClaims(pod, stays ? &state.AllocationOf(*before) : nullptr, state.dra);
  Assign(draft, node, std::move(allocation), std::nullopt, state.ledger);
  draft.record_fault = faults.Describe(absl::StrCat("pod ", pod.key));
}

// A caller outside Kubernetes may report a pod as bound without copying its grant's annotations.
std::optional<v1::Pod> WithGrantedRecord(const v1::Pod& object, const Pod& pod,
                                         const CachedPod& cached, const ClusterState& state) {
  if (!cached.assigned) return std::nullopt;
  const Node& node = state.ledger.info(cached.assigned->node).node();
  if (node.name != object.spec().node_name() || !SharesCarryOver(*cached.assigned->pod, pod) ||
      HasRecord(pod.meta.annotations, state.settings())) {
    return std::nullopt;
  }
  const StringMap records = RecordsOf(state.AllocationOf(*cached.assigned), node, state.settings());
  if (records.empty()) return std::nullopt;
  v1::Pod completed = object;
  for (const auto& [key, record] : records)
    (*completed.mutable_metadata()->mutable_annotations())[key] = record;
  return completed;
}

void Finish(const v1::Pod& object, ClusterState& state) {
  const Pod pod = ParsePod(object, state);
  PodTable& pods = state.pods;
  pods.AddTombstone(pod.uid);
  if (const CachedPod* cached = pods.Find(RefTo(pod))) Erase(*cached, state);
  if (pod.batch.gang.empty() || pods.Find(pod.key) != nullptr) return;
  // A victim that exits cleanly has not done its work, so it must not count towards the minimum.
  if (pod.terminating) {
    pods.EraseFinished(pod.key, pod.uid);
    return;
  }
  pods.PutFinished(pod.key, {pod.uid, pod.batch, object.status().phase() == "Succeeded",
                             Store(object, pod), state.snapshot});
  state.UpdateMinResources(pod.batch.gang, nullptr);
}

}  // namespace

Pod ReadPodWithClaims(const v1::Pod& object, ClusterState& state) {
  return ReadPod(object, *state.priority_classes, state.catalog,
                 [&](Pod& pod, Request& request, Faults& faults) {
                   ResolveClaims(object, state, pod, request, faults);
                 });
}

Pod ParsePod(const v1::Pod& object, ClusterState& state) {
  Pod pod = ReadPodWithClaims(object, state);
  if (pod.batch.queue == kDefaultQueue && !NamedQueue(pod.meta.annotations))
    pod.batch.queue = state.DefaultQueueOf(pod.namespace_name(), pod.bound);
  if (IsForeign(object, pod, *state.scheduler_names)) {
    MakeForeign(object, state.settings(), pod);
  } else if (!pod.batch.gang.empty()) {
    const PodGroup* group = state.FindPodGroup(pod.batch.gang);
    if (group != nullptr) ApplyGroup(*group, pod);
    if (const auto queue = AdmittedQueueOf(pod, group != nullptr, state.pods))
      KeepInQueue(*queue, pod);
    pod.batch.needs_domain = state.RequiredDomainOf(pod) != nullptr;
    if (const std::optional<v1::Pod> follower = FollowerOf(pod, state.settings()))
      pod.follower = std::make_shared<const Pod>(ParsePod(*follower, state));
  }
  if (const auto groups = state.node_groups->find(pod.batch.queue);
      groups != state.node_groups->end() && !pod.bound)
    Confine(groups->second, state.catalog.names, pod);
  if (!pod.bound) pod.batch.may_borrow &= state.budgets->CouldEverEvict(pod);
  if (pod.bound) NoteNode(object.spec().node_name(), state.ledger, pod);
  if (state.pods.HasTombstone(pod.uid)) pod.gated_because = "it has finished or been deleted";
  return pod;
}

absl::Status SetPod(const v1::Pod& object, ClusterState& state) {
  const v1::ObjectMeta& metadata = object.metadata();
  if (absl::Status named = CheckPodName(metadata.namespace_(), metadata.name()); !named.ok())
    return named;
  if (IsFinished(object)) {
    Finish(object, state);
    return absl::OkStatus();
  }

  const auto pod = std::make_shared<const Pod>(ParsePod(object, state));
  if (!pod->gated_because.empty() && state.pods.HasTombstone(pod->uid)) {
    return PodFault(pod->key,
                    "metadata.uid: is of a pod that has finished or been deleted, so this "
                    "version is ignored; give a new pod a new uid");
  }
  state.pods.EraseFinished(pod->key);
  const std::string& node = object.spec().node_name();
  if (!state.ledger.HasRoomForNode(node))
    return PodFault(pod->key, "spec.nodeName: there are too many nodes");

  CachedPod draft = DraftFor(pod, state);
  if (const std::optional<v1::Pod> completed = WithGrantedRecord(object, *pod, draft, state))
    return SetPod(*completed, state);
  const bool replaces_older_snapshot =
      std::exchange(draft.sent_in, state.snapshot) != state.snapshot;
  if (node.empty() && draft.bound()) {
    // No pod is ever unbound, so this is an old version. Without a uid it could be a new pod, which
    // only a snapshot may say.
    if (!pod->uid.empty() && pod->uid == draft.pod->uid) {
      state.pods.Put(std::move(draft));
      return absl::OkStatus();
    }
    if (!replaces_older_snapshot)
      return PodFault(pod->key, "spec.nodeName: is empty, but the pod is bound; delete it first");
    Unassign(draft, state);
  }

  draft.pod = pod;
  draft.stored = Store(object, *pod);
  NoteShape(*pod, draft.stored, state);
  Reassign(draft, node, state);

  const CachedPod& cached = *Put(std::move(draft), state);
  if (!pod->batch.gang.empty()) state.UpdateMinResources(pod->batch.gang, pod.get());
  const std::string& fault = pod->fault.empty() ? cached.record_fault : pod->fault;
  return fault.empty() ? absl::OkStatus() : absl::InvalidArgumentError(fault);
}

void RemovePod(const v1::PodRef& ref, ClusterState& state) {
  if (const CachedPod* cached = state.pods.Find(ref)) Erase(*cached, state);
  state.pods.EraseFinished(PodKey(ref.namespace_(), ref.name()), ref.uid());
}

void RemoveUnsentPods(ClusterState& state) {
  const auto is_unsent = [&](const auto& entry) { return entry.sent_in != state.snapshot; };
  for (const std::string& key : state.pods.finished().SortedKeys(is_unsent))
    state.pods.EraseFinished(key);
  for (const CachedPod* cached : state.pods.List(is_unsent)) {
    if (state.pods.granted().contains(cached)) {
      CachedPod draft = *cached;
      draft.sent_in.reset();
      state.pods.Put(std::move(draft));
    } else {
      Erase(*cached, state);
    }
  }
}

void ReparsePods(std::vector<const CachedPod*> pods, ClusterState& state) {
  std::ranges::sort(pods, {}, KeyOf);
  for (const CachedPod* cached : pods) {
    if (!cached->assigned) state.reread_pods.Edit().push_back(cached->pod->key);
    CachedPod draft = *cached;
    const v1::Pod object = StoredPod(draft.stored);
    draft.pod = std::make_shared<const Pod>(ParsePod(object, state));
    if (draft.pod->batch.admitted_queue) draft.stored = Store(object, *draft.pod);
    Reassign(draft, object.spec().node_name(), state);
    Put(std::move(draft), state);
  }
}

void NoteShape(const Pod& pod, const StoredObject& stored, ClusterState& state) {
  if (!pod.fault.empty() || state.shape_examples->contains(pod.request)) return;
  auto& examples = state.shape_examples.Edit();
  if (examples.size() >= kMaxShapeExamples) {
    auto earlier = std::exchange(examples, {});
    for (const WorkloadHistogram* histogram :
         {&*state.learnt.histogram, &state.learnt.pricing->histogram}) {
      for (const WorkloadHistogram::Entry& entry : histogram->entries())
        examples.insert(earlier.extract(entry.shape));
    }
  }
  examples.emplace(pod.request, stored);
}

const CachedPod& AddGrant(Placement placement, const v1::Pod* object, absl::Time now,
                          ClusterState& state) {
  CachedPod draft = DraftFor(placement.allocation.pod, state);
  draft.pod = placement.allocation.pod;
  if (object != nullptr) {
    draft.stored = Store(*object, *draft.pod);
    NoteShape(*draft.pod, draft.stored, state);
  }
  Assign(draft, state.ledger.info(placement.node).name(), std::move(placement.allocation),
         GrantTerms{++state.last_grant_id, now, now + state.settings().grant_lease}, state.ledger);
  return *Put(std::move(draft), state);
}

absl::Status RestoreGrant(const v1::Grant& grant, absl::Time now, ClusterState& state) {
  const std::string key = PodKey(grant.pod().namespace_(), grant.pod().name());
  const CachedPod* cached = state.pods.Find(grant.pod());
  if (cached == nullptr) return PodFault(key, "has a grant but is unknown; send the pod with it");
  if (cached->bound()) return absl::OkStatus();
  if (grant.node().empty() || !state.ledger.HasRoomForNode(grant.node())) {
    return PodFault(key, "its grant names no usable node; send the grant as Allocate gave it");
  }
  if (cached->assigned) {
    if (cached->assigned->grant->id != grant.id()) {
      return PodFault(key, "already has grant ", cached->assigned->grant->id, ", not grant ",
                      grant.id(), "; release that one first");
    }
    RenewGrant(*cached, now, state);
    return absl::OkStatus();
  }

  const Settings& settings = state.settings();
  const Labels annotations = ToLabels(grant.annotations());
  Faults faults;
  CachedPod draft = *cached;
  Allocation allocation = ReadRecords(draft.pod, annotations, grant.node(), settings, faults);
  allocation.claims = GrantedClaims(grant, *draft.pod, state, faults);
  Assign(draft, grant.node(), std::move(allocation),
         GrantTerms{grant.id(), GrantTimeOf(annotations, settings).value_or(now),
                    now + settings.grant_lease},
         state.ledger);
  state.last_grant_id = std::max(state.last_grant_id, grant.id());
  draft.record_fault = faults.Describe(absl::StrCat("the grant of pod ", key));
  const std::string& fault = Put(std::move(draft), state)->record_fault;
  return faults.any() ? absl::InvalidArgumentError(fault) : absl::OkStatus();
}

const CachedPod& RenewGrant(const CachedPod& cached, absl::Time now, ClusterState& state) {
  const absl::Time end = now + state.settings().grant_lease;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is an entry of the pod table.
  if (cached.bound() || cached.assigned->grant->end >= end) return cached;
  CachedPod draft = cached;
  draft.assigned->grant->end = end;
  return state.pods.Put(std::move(draft));
}

void ReleaseGrant(const CachedPod& cached, ClusterState& state) {
  if (!cached.sent_in) {
    Erase(cached, state);
    return;
  }
  CachedPod draft = cached;
  Unassign(draft, state);
  const CachedPod& pending = *Put(std::move(draft), state);
  // It follows its PodGroup and its claims again.
  if (pending.pod->batch.admitted_queue || !pending.pod->claims.empty())
    ReparsePods({&pending}, state);
}

}  // namespace berth
