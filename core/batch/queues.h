#ifndef BERTH_CORE_BATCH_QUEUES_H_
#define BERTH_CORE_BATCH_QUEUES_H_

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/ledger/footprint.h"
#include "core/ledger/queue_usage.h"
#include "core/model/batch.h"
#include "core/model/interned.h"
#include "core/model/pod.h"
#include "core/model/resources.h"
#include "core/model/settings.h"

namespace berth {

// The tree of queues and their limits. It is built anew when a queue changes.
class Queues {
 public:
  struct Queue {
    QueueSpec spec;
    QueueId parent = kRoot;
    std::vector<QueueId> children;

    // Infinite where there is none.
    Amounts capability;
    // Negative where there is none.
    Amounts deserved;
    // At least the sum of the children's.
    Amounts guarantee;
    // The sum of what the queues under it state that they deserve.
    Amounts deserved_below;
    // The most that weights may give it: its capability, and what it states of a count of cards
    // that includes this one.
    Amounts ceiling;
    // The resources that it reclaims and gives back.
    std::vector<bool> counts;
    // Its own, or else those of the nearest queue above it.
    NodeGroupRules node_groups;
  };

  // A limit that is exceeded.
  struct Excess {
    // Evicting pods under this queue helps.
    QueueId queue = kRoot;
    size_t resource = 0;
    std::string reason;
  };

  // Who is charged for some pods.
  struct Payer {
    // The first pods of a gang ask their queue for all of its minResources.
    void RaiseToMinResources(Amounts& cost) const;

    QueueId leaf = kRoot;
    bool may_borrow = true;
    // The minResources of their gang, if it has not started. Otherwise empty.
    Amounts least;
    // What was promised to their gang and is still unused, if it has started. Otherwise empty.
    Amounts unused;
    // A cycle has let them in. From then on, others in their queue cannot make them borrowers, nor
    // hold them back with a promise.
    bool is_let_in = false;
    // Gangs of their queue whose promises they need not respect.
    std::vector<std::string> outranked;
    // The models that they could get. Empty if those are unknown, or if no queue names a model.
    std::vector<const Resource*> models;
  };

  // `always_counted` lists the resources that count in shares even if no queue names them.
  // `kinds` are the cluster's.
  Queues(std::vector<QueueSpec> specs, std::vector<Interned<Resource>> always_counted,
         absl::Span<const Interned<DeviceKind>> kinds, std::shared_ptr<const Settings> settings);

  // False while there is only the implicit default queue.
  bool in_use() const { return in_use_; }
  absl::Span<const Queue> all() const { return queues_; }
  const Queue& operator[](QueueId id) const { return queues_[id]; }
  absl::Span<const Interned<Resource>> resources() const { return resources_; }
  absl::Span<const Interned<DeviceKind>> kinds() const { return kinds_; }
  const Settings& settings() const { return *settings_; }
  // Whether a queue has a model key, and whether any resource at all is of models.
  bool names_models() const { return names_models_; }
  bool counts_models() const { return counts_models_; }
  // The model keys that name several models.
  absl::Span<const Interned<Resource>> wide_keys() const { return wide_keys_; }
  // The models whose cards the resource measures, in the order of their addresses.
  absl::Span<const Resource* const> ModelsOf(size_t resource) const { return models_[resource]; }
  // Whether it is a vendor's resource, and that vendor's count is of slots and not of cards.
  bool CountsSlots(const Resource& resource) const;
  // Whether the queue, or one above it, sets `deserved`.
  bool StatesShare(QueueId queue) const;
  // For `Ledger::SetQueueTree`. Every `usage` below must count by it.
  const std::shared_ptr<const QueueTreeUsage::Tree>& tree() const { return tree_; }
  // By name. All but the root are left out of the tree.
  const absl::btree_map<std::string, std::string>& faults() const { return faults_; }

  std::optional<QueueId> Find(std::string_view name) const;
  // Why the queue takes no pods, or none of that namespace if one is given. Otherwise empty.
  std::string WhyClosed(std::string_view name, std::string_view namespace_name = "") const;
  // Whether it is a leaf that lets the namespace in, whatever its state.
  bool IsFor(std::string_view name, std::string_view namespace_name) const;
  bool IsWithin(QueueId queue, QueueId ancestor) const;
  // Whether any limit could refuse the pod.
  bool IsLimited(const Pod& pod, const QueueUsage& usage) const;
  // Unset unless `IsLimited`.
  std::optional<Payer> PayerFor(const Pod& pod, const QueueUsage& usage) const;

  Amounts None() const { return Amounts(resources_.size()); }
  Amounts Measure(const Footprint& footprint) const;
  Amounts Measure(const QueueAmounts& listed, double unlisted) const;
  // Includes the queues under it.
  static const Amounts& Used(QueueId queue, const QueueUsage& usage) {
    return usage.by_tree().Used(queue);
  }

  // What the nodes have for the pods of all queues.
  static double Capacity(const Resource& resource, const QueueUsage& usage) {
    return std::max<int64_t>(usage.capacity().Get(resource) - usage.unqueued().Get(resource), 0);
  }

  // What is promised to the started gangs of a leaf.
  Amounts PromisedIn(QueueId leaf, const QueueUsage& usage) const;

  // The first limit that pods of this `cost` exceed. `counted` counts as used. It is empty, or has
  // an entry for each queue, written by `AddUpTheTree`.
  // Pods that are yet to be created ignore those outside the queues, which come and go.
  enum class Pods : uint8_t { kUncreated, kPending, kAllocated };
  std::optional<Excess> FindExcess(const Payer& payer, const Amounts& cost, Pods pods,
                                   const QueueUsage& usage,
                                   absl::Span<const Amounts> counted = {}) const;
  // For each resource of models, how much more a leaf could use: without borrowing what some queue
  // states that it deserves, and within every limit.
  struct Room {
    size_t resource = 0;
    double own = 0;
    double most = 0;
    // No queue states a share of it, and this one has a guarantee of another to use first.
    bool is_unclaimed = false;
  };
  absl::InlinedVector<Room, 16> RoomByModel(QueueId leaf, const QueueUsage& usage) const;
  // If the cluster has less than `wanted` in all, says so. Otherwise empty.
  std::string WhyTooLarge(const QueueAmounts& wanted, const QueueUsage& usage) const;
  // Adds `amounts` for `leaf` and every queue above it.
  void AddUpTheTree(QueueId leaf, const Amounts& amounts, std::vector<Amounts>& counted) const;

 private:
  struct Check;
  struct Balance;

  void AddSubtree(QueueSpec spec, QueueId parent,
                  absl::btree_map<std::string, std::vector<QueueSpec>>& by_parent);
  void MakeTree(const absl::flat_hash_map<std::string, std::string>& parents);
  Amounts KeptForOthers(QueueId parent, QueueId leaf, const QueueUsage& usage) const;
  // How resources measure cards: queue_models.cc.
  void ListModels();
  bool Overlap(size_t a, size_t b) const;
  bool Includes(size_t wide, size_t narrow) const;
  std::vector<size_t> ListedCards(const Queue& queue) const;
  void DeserveNoUnlistedCards();
  bool IsDivided(size_t resource) const;
  void ChooseCounted();
  void SetCeilings();
  void SumDeserved();
  bool HasLimits(QueueId leaf, bool may_borrow) const;
  double SureShareOf(QueueId queue, size_t resource, const Check& check) const;
  Amounts UnusedPromise(std::string_view gang, const QueueUsage& usage) const;
  double PromisedToGangs(QueueId queue, size_t resource, const Check& check) const;
  std::optional<Excess> FindExcessAt(QueueId id, const Check& check) const;
  std::optional<Excess> FindExcessOverModels(QueueId id, size_t count, const Check& check) const;
  Balance Weigh(QueueId id, size_t r, const Check& check, double guaranteed_to_others) const;
  std::string DescribeExcess(QueueId id, size_t r, const Check& check,
                             double guaranteed_to_others) const;
  std::string Format(size_t resource, double amount) const;

  bool in_use_ = false;
  bool has_guarantees_ = false;
  bool names_models_ = false;
  bool counts_models_ = false;
  std::shared_ptr<const Settings> settings_;
  std::vector<Interned<Resource>> resources_;
  // By resource.
  std::vector<std::vector<const Resource*>> models_;
  std::vector<Interned<DeviceKind>> kinds_;
  std::vector<Interned<Resource>> wide_keys_;
  std::vector<Queue> queues_;
  std::shared_ptr<const QueueTreeUsage::Tree> tree_;
  absl::flat_hash_map<std::string, QueueId> ids_;
  absl::btree_map<std::string, std::string> faults_;
};

}  // namespace berth

#endif  // BERTH_CORE_BATCH_QUEUES_H_
