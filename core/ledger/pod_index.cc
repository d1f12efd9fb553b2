#include "core/ledger/pod_index.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>

#include "absl/hash/hash.h"
#include "core/model/selector.h"

namespace berth {
namespace {

using Part = std::optional<std::string_view>;
using Slots = std::vector<uint64_t>;

constexpr Part kAny;

uint64_t SlotOf(Part namespace_name, Part key = kAny, Part value = kAny) {
  return absl::HashOf(namespace_name, key, value);
}

// Adds slots, of which each pod that meets the requirement has one. It adds none for a requirement
// that a pod can meet without the label.
void AddSlots(Part namespace_name, const Requirement& requirement, Slots& slots) {
  if (requirement.op == Requirement::Operator::kExists) {
    slots.push_back(SlotOf(namespace_name, requirement.key));
  } else if (requirement.op == Requirement::Operator::kIn) {
    for (const std::string& value : requirement.values)
      slots.push_back(SlotOf(namespace_name, requirement.key, value));
  }
}

void ForEachLabelSlot(Part namespace_name, const Pod& pod, auto visit) {
  visit(SlotOf(namespace_name));
  for (const auto& [key, value] : pod.meta.labels) {
    visit(SlotOf(namespace_name, key));
    visit(SlotOf(namespace_name, key, value));
  }
}

size_t CountListed(const auto& postings, const Slots& slots) {
  size_t count = 0;
  for (const uint64_t slot : slots) {
    if (const auto* listed = postings.Find(slot)) count += (*listed)->size();
  }
  return count;
}

void Post(auto& postings, uint64_t slot, const auto* item, int sign) {
  auto& listed = postings.Edit(slot).Edit();
  if (sign > 0) {
    listed.insert(item);
    return;
  }
  listed.erase(item);
  if (listed.empty()) postings.Erase(slot);
}

void CountOn(NodeId node, const Allocation& allocation, int sign, CountsByNode& counts) {
  const auto entry = counts.try_emplace(node).first;
  entry->second.Add(PodCount::Of(allocation.occupant()), sign);
  if (entry->second.all() == 0) counts.erase(entry);
}

}  // namespace

bool PodIndex::GroupKey::operator==(const GroupKey& other) const {
  const Pod& a = *example;
  const Pod& b = *other.example;
  return &a == &b || (a.terminating == b.terminating && a.namespace_name() == b.namespace_name() &&
                      a.meta.labels == b.meta.labels);
}

void PodIndex::Count(const Allocation& allocation, NodeId node, int sign) {
  CountInGroup(allocation, node, sign);
  if (allocation.pod->constraints().HasPodTerms()) CountAsOwner(allocation, node, sign);
}

void PodIndex::CountInGroup(const Allocation& allocation, NodeId node, int sign) {
  const GroupKey key{allocation.pod.get()};
  Group& group = groups_.Edit(key).Edit();
  const bool is_new = group.example == nullptr;
  if (is_new) group.example = allocation.pod;
  CountOn(node, allocation, sign, group.counts);
  if (!is_new && !group.counts.empty()) return;

  const Pod& example = *group.example;
  const auto post = [&](Slot slot) { Post(groups_by_slot_, slot, &example, sign); };
  post(SlotOf(example.namespace_name()));
  ForEachLabelSlot(kAny, example, post);
  if (!is_new) groups_.Erase(key);
}

// Takes the requirement whose slots list the fewest terms so far. Many terms often share a label
// such as app.kubernetes.io/name, and differ in another.
Slots PodIndex::SlotsFor(const PodSelector& selector) const {
  std::vector<Part> namespaces(selector.namespaces.begin(), selector.namespaces.end());
  if (selector.namespace_labels) namespaces = {kAny};
  Slots best;
  for (const Requirement& requirement : selector.labels) {
    Slots slots;
    for (const Part& name : namespaces) AddSlots(name, requirement, slots);
    if (!slots.empty() && (best.empty() || CountListed(constraints_by_slot_, slots) <
                                               CountListed(constraints_by_slot_, best))) {
      best = std::move(slots);
    }
  }
  if (best.empty()) {
    for (const Part& name : namespaces) best.push_back(SlotOf(name));
  }
  return best;
}

void PodIndex::CountAsOwner(const Allocation& allocation, NodeId node, int sign) {
  const PodConstraints* constraints = &allocation.pod->constraints();
  Owners& owners = owners_.Edit(constraints).Edit();
  const bool is_new = owners.counts.empty();
  CountOn(node, allocation, sign, owners.counts);
  if (!is_new && !owners.counts.empty()) return;

  if (is_new) {
    owners.constraints = allocation.pod->shared_constraints;
    for (const auto* terms :
         {&constraints->affinity, &constraints->anti_affinity, &constraints->preferred_pods}) {
      for (const PodAffinityTerm& term : *terms)
        std::ranges::copy(SlotsFor(term.pods), std::back_inserter(owners.slots));
    }
  }
  for (const Slot slot : owners.slots) Post(constraints_by_slot_, slot, constraints, sign);
  if (!is_new) owners_.Erase(constraints);
}

void PodIndex::ForEachGroup(const PodSelector& selector,
                            absl::FunctionRef<void(const Pod&, const CountsByNode&)> visit) const {
  Slots best;
  for (const std::string& name : selector.namespaces) best.push_back(SlotOf(name));
  if (selector.namespace_labels) best = {SlotOf(kAny)};
  size_t fewest = CountListed(groups_by_slot_, best);
  for (const Requirement& requirement : selector.labels) {
    Slots slots;
    AddSlots(kAny, requirement, slots);
    const size_t count = CountListed(groups_by_slot_, slots);
    if (slots.empty() || count >= fewest) continue;
    best = std::move(slots);
    fewest = count;
  }
  // A selector may list a value twice.
  std::ranges::sort(best);
  best.erase(std::ranges::unique(best).begin(), best.end());
  for (const Slot slot : best) {
    const auto* listed = groups_by_slot_.Find(slot);
    if (listed == nullptr) continue;
    for (const Pod* example : **listed) visit(*example, (*groups_.Find(GroupKey{example}))->counts);
  }
}

void PodIndex::ForEachWithTermOn(
    const Pod& pod,
    absl::FunctionRef<void(const PodConstraints&, const CountsByNode&)> visit) const {
  if (owners_.size() == 0) return;
  absl::flat_hash_set<const PodConstraints*> seen;
  const auto look_in = [&](Slot slot) {
    const auto* listed = constraints_by_slot_.Find(slot);
    if (listed == nullptr) return;
    for (const PodConstraints* constraints : **listed) {
      if (seen.insert(constraints).second)
        visit(*constraints, (*owners_.Find(constraints))->counts);
    }
  };
  ForEachLabelSlot(kAny, pod, look_in);
  ForEachLabelSlot(pod.namespace_name(), pod, look_in);
}

}  // namespace berth
