#include "server/metrics/cluster_metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "google/protobuf/descriptor.h"
#include "utf8_validity.h"

namespace berth {
namespace {

// A registry of gauges, in which amounts with equal labels add up.
class Gauges {
 public:
  void Add(const std::string& name, const std::string& help, const prometheus::Labels& labels,
           double amount) {
    prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Increment(
        amount);
  }

  prometheus::Registry& registry() { return registry_; }

 private:
  prometheus::Registry registry_;
};

// Truncates a label at a character boundary. Invalid UTF-8 would make Prometheus reject the whole
// scrape.
std::string Bounded(std::string_view name) {
  name = name.substr(0, kMaxLabelBytes);
  return std::string(name.substr(0, utf8_range::SpanStructurallyValid(name)));
}

// CODE_CARD_IN_USE gives "card_in_use".
template <typename Enum>
std::string LabelOf(Enum value) {
  const std::string_view name =
      google::protobuf::GetEnumDescriptor<Enum>()->FindValueByNumber(value)->name();
  return absl::AsciiStrToLower(name.substr(name.find('_') + 1));
}

// Every value but the unspecified. A series that exists at zero lets a query see its first rise.
template <typename Enum>
std::vector<Enum> ValuesOf() {
  const google::protobuf::EnumDescriptor& type = *google::protobuf::GetEnumDescriptor<Enum>();
  std::vector<Enum> values;
  for (int i = 1; i < type.value_count(); ++i) {
    values.push_back(static_cast<Enum>(type.value(i)->number()));
  }
  return values;
}

void AddCards(const v1::OverviewResponse& overview, Gauges& gauges) {
  std::vector<v1::ModelUse> models(overview.models().begin(), overview.models().end());
  std::ranges::stable_sort(models, std::greater(), &v1::ModelUse::cards);
  for (size_t i = 0; i < models.size(); ++i) {
    const v1::ModelUse& use = models[i];
    const prometheus::Labels labels = {
        {"vendor", Bounded(use.vendor())},
        {"model", i < kMaxModelLabels ? Bounded(use.model()) : "(other)"}};
    gauges.Add("berth_cards", "Cards in any state.", labels, use.cards());
    gauges.Add("berth_used_cards", "Cards allocated to pods, counting shares as fractions.", labels,
               use.used_cards());
    gauges.Add("berth_idle_cards", "Cards in service with no pod on them.", labels, use.idle());
    gauges.Add("berth_out_of_service_cards", "Cards that take no pods.", labels,
               use.out_of_service());
    gauges.Add("berth_overbooked_cards", "Cards with more allocated than they have.", labels,
               use.overbooked());
  }
}

void AddOtherDevices(const v1::OverviewResponse& overview, Gauges& gauges) {
  size_t count = 0;
  for (const v1::DriverInventory& use : overview.other_devices()) {
    const prometheus::Labels labels = {
        {"driver", count++ < kMaxModelLabels ? Bounded(use.driver()) : "(other)"}};
    gauges.Add("berth_devices", "DRA devices that are no cards.", labels, use.devices());
    gauges.Add("berth_used_devices", "Those of berth_devices that a claim has all or part of.",
               labels, use.in_use());
  }
}

void AddStranded(const v1::OverviewResponse& overview, Gauges& gauges) {
  const auto add = [&](v1::Stranded::Cause cause, double cards) {
    gauges.Add("berth_stranded_cards", "Free parts of cards that the commonest pods cannot use.",
               {{"cause", LabelOf(cause)}}, cards);
  };
  for (const auto cause : ValuesOf<v1::Stranded::Cause>()) {
    if (cause != v1::Stranded::CAUSE_QUOTA && cause != v1::Stranded::CAUSE_POD_RULES) add(cause, 0);
  }
  for (const v1::Stranded& stranded : overview.stranded()) add(stranded.cause(), stranded.cards());
}

void AddPending(const v1::OverviewResponse& overview, Gauges& gauges) {
  const auto add = [&](const std::string& reason, int pods) {
    gauges.Add("berth_pending_pods", "Pods with neither a node nor a grant, by first obstacle.",
               {{"reason", reason}}, pods);
  };
  for (const auto code : ValuesOf<v1::Obstacle::Code>()) add(LabelOf(code), 0);
  add("invalid", 0);
  add("none", 0);
  for (const v1::PendingCount& count : overview.pending_counts()) {
    if (count.code() != v1::Obstacle::CODE_UNSPECIFIED) {
      add(LabelOf(count.code()), count.pods());
    } else {
      add(count.invalid() ? "invalid" : "none", count.pods());
    }
  }
}

void AddQueues(const v1::OverviewResponse& overview, Gauges& gauges) {
  const int shown = std::min(overview.queues_size(), kMaxQueueLabels);
  gauges.Add("berth_omitted_queues", "Queues that are too many to have series of their own.", {},
             overview.queues_size() - shown);
  for (int i = 0; i < shown; ++i) {
    const v1::QueueUse& queue = overview.queues(i);
    const prometheus::Labels labels = {{"queue", Bounded(queue.name())}};
    double used = 0;
    double deserved = 0;
    for (const v1::QueueResource& resource : queue.resources()) {
      if (!resource.counts_cards()) continue;
      used += resource.used();
      deserved += resource.deserved();
    }
    gauges.Add("berth_queue_share_ratio",
               "What a queue uses over what it deserves, for the resource where that is highest.",
               labels, queue.share());
    gauges.Add("berth_queue_used_cards", "Cards that a queue uses.", labels, used);
    gauges.Add("berth_queue_deserved_cards", "Cards that a queue deserves.", labels, deserved);
    gauges.Add("berth_queue_pending_pods", "Pending pods of a queue and of those under it.", labels,
               queue.pending_pods());
  }
}

void AddEvictions(const v1::OverviewResponse& overview, prometheus::Registry& registry) {
  auto& family = prometheus::BuildCounter()
                     .Name("berth_evictions_total")
                     .Help("Evictions that the scheduler accepted, by the rule that allowed them.")
                     .Register(registry);
  for (const v1::EvictionCount& count : overview.eviction_counts()) {
    family.Add({{"rule", LabelOf(count.rule())}}).Increment(count.pods());
  }
}

}  // namespace

std::vector<prometheus::MetricFamily> ClusterMetrics(const v1::OverviewResponse& overview,
                                                     bool is_watched) {
  Gauges gauges;
  gauges.Add("berth_ready", "1 while the engine has a whole snapshot.", {},
             overview.ready() ? 1 : 0);
  gauges.Add("berth_leader", "1 while a scheduler watches the engine, as only the leader's does.",
             {}, is_watched ? 1 : 0);
  if (overview.ready()) {
    gauges.Add("berth_nodes", "Nodes in the pool.", {}, overview.nodes().total());
    gauges.Add("berth_set_aside_nodes", "Nodes that take no pods because of a fault.", {},
               overview.nodes().set_aside());
    AddCards(overview, gauges);
    AddOtherDevices(overview, gauges);
    AddStranded(overview, gauges);
    AddPending(overview, gauges);
    AddQueues(overview, gauges);
    AddEvictions(overview, gauges.registry());
  }
  return gauges.registry().Collect();
}

std::vector<prometheus::MetricFamily> UsageMetrics(const std::vector<v1::UsageRow>& totals) {
  constexpr double kSecondsPerHour = 3600;
  prometheus::Registry registry;
  const auto add = [&](const std::string& name, const std::string& help, auto amount_of,
                       double unit) {
    auto& family = prometheus::BuildCounter().Name(name).Help(help).Register(registry);
    for (const v1::UsageRow& row : totals) {
      // Prometheus would rename a label called "namespace", as its target has one.
      family
          .Add({{"queue", Bounded(row.queue())},
                {"pod_namespace", Bounded(row.namespace_())},
                {"model", Bounded(row.model())}})
          .Increment(unit * std::invoke(amount_of, row));
    }
  };
  add("berth_held_card_seconds_total", "Cards that bound pods have held, over time.",
      &v1::UsageRow::held_card_hours, kSecondsPerHour);
  add("berth_deserved_card_seconds_total", "Cards that queues have deserved, over time.",
      &v1::UsageRow::deserved_card_hours, kSecondsPerHour);
  add("berth_borrowed_card_seconds_total", "Cards held beyond their queue's share, over time.",
      &v1::UsageRow::borrowed_card_hours, kSecondsPerHour);
  add("berth_lost_card_seconds_total", "The work that evictions have destroyed.",
      &v1::UsageRow::lost_card_hours, kSecondsPerHour);
  add("berth_started_pods_total", "Pods with cards that have been bound.",
      &v1::UsageRow::started_pods, 1);
  add("berth_wait_seconds_total", "The time from creation to binding of those pods.",
      &v1::UsageRow::wait_seconds, 1);
  add("berth_evicted_pods_total", "Pods with cards whose eviction the scheduler accepted.",
      &v1::UsageRow::evicted_pods, 1);
  return registry.Collect();
}

}  // namespace berth
