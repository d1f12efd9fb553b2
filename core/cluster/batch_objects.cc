#include "core/cluster/batch_objects.h"

#include <utility>
#include <vector>

#include "core/kube/batch_reader.h"

namespace berth {

BatchObjects::BatchObjects(Catalog& catalog, const PriorityClasses& classes, Ledger& ledger)
    : catalog_(catalog), classes_(classes), ledger_(ledger), topology_(ledger) {}

const Queues& BatchObjects::queues() {
  if (queues_) return *queues_;
  std::vector<QueueSpec> specs;
  for (const auto& [name, spec] : queue_specs_) specs.push_back(spec);
  for (const QueueSpec& spec : catalog_.settings.queues) {
    if (!queue_specs_.contains(spec.name)) specs.push_back(spec);
  }
  if (!specs.empty()) ledger_.CountQueues();
  Names& names = catalog_.names;
  std::vector<Interned<Resource>> counted = {names.ResourceNamed(kCpu),
                                             names.ResourceNamed(kMemory)};
  for (const v1::Vendor& vendor : catalog_.settings.vendors) {
    for (const std::string* name :
         {&vendor.count_resource(), &vendor.memory_resource(), &vendor.cores_resource()}) {
      if (!name->empty()) counted.push_back(names.ResourceNamed(*name));
    }
  }
  return queues_.emplace(std::move(specs), std::move(counted));
}

const PodGroup* BatchObjects::FindGroup(std::string_view key) const {
  const auto found = groups_.find(key);
  return found == groups_.end() ? nullptr : &found->second.group;
}

bool BatchObjects::NeedsRound(const Pod& pod) const {
  if (pod.batch.gang.empty()) return false;
  if (pod.batch.topology) return true;
  // Volcano makes a group of one for every plain pod.
  const PodGroup* group = FindGroup(pod.batch.gang);
  if (group == nullptr) return pod.batch.gang_size != 1;
  return group->min_members > 1 || group->topology || !group->fault.empty();
}

void BatchObjects::Set(const std::string& name, const v1::Queue& object, Faults& faults) {
  queue_specs_[name] = ReadQueue(object, catalog_.names, faults);
  queues_.reset();
}

void BatchObjects::RemoveQueue(std::string_view name) {
  if (queue_specs_.erase(name) > 0) queues_.reset();
}

bool BatchObjects::Set(const std::string& key, const v1::PodGroup& object, Faults& faults) {
  const auto [entry, is_new] = groups_.try_emplace(key);
  KnownGroup& known = entry->second;
  if (is_new) known.arrival = ++arrivals_;
  const PodGroup before =
      std::exchange(known.group, ReadGroup(object, classes_, catalog_.names, faults));
  known.group.fault = faults.Describe("pod group " + key);
  known.api_version = object.api_version();
  known.status = object.status();
  return before.queue != known.group.queue || before.priority != known.group.priority;
}

void BatchObjects::Set(const std::string& name, const v1::HyperNode& object, Faults& faults) {
  topology_.Set(name, ReadHyperNode(object, faults));
}

void BatchObjects::Set(const std::string& key, const v1::PodDisruptionBudget& object,
                       Faults& faults) {
  budgets_[key] = ReadBudget(object, faults);
}

}  // namespace berth
