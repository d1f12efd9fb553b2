#include "core/model/reason.h"

#include <cstdint>
#include <format>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/model/resources.h"

namespace berth {
namespace {

using v1::Obstacle;

std::string Count(int64_t count, std::string_view one, std::string_view many) {
  return absl::StrCat(count, " ", count == 1 ? one : many);
}

// `need_is_told` if an earlier clause has said how many cards the pod needs.
std::string Describe(const Obstacle& o, bool need_is_told) {
  const std::string cards_are = Count(o.count(), "card is", "cards are");
  const std::string cards_have = Count(o.count(), "card has", "cards have");
  const std::string nodes_are = Count(o.count(), "node is", "nodes are");
  const std::string nodes_have = Count(o.count(), "node has", "nodes have");
  const std::string where = absl::StrCat(o.node(), o.device().empty() ? "" : ", ", o.device());
  const std::string_view such_as = o.count() == 1 ? "" : "such as ";
  const std::string& subject = o.subject();
  switch (o.code()) {
    case Obstacle::CODE_RESOURCE_SHORT:
      if (subject == kPods) return absl::StrCat(nodes_have, " no free pod slot (", where, ")");
      return std::format("needs {} {}; the most free is {} ({}); {} short of {}",
                         FormatAmount(subject, o.wanted()), subject,
                         FormatAmount(subject, o.free()), where, nodes_are, subject);
    case Obstacle::CODE_RESOURCE_KEPT:
      return std::format(
          "needs {} {}, but {} keeping it for idle accelerators; the most to spare is {} ({})",
          FormatAmount(subject, o.wanted()), subject, nodes_are, FormatAmount(subject, o.free()),
          where);
    case Obstacle::CODE_CONTAINERS_CONFLICT:
      return std::format("{} cards for each of the {} containers, but not for all at once ({})",
                         nodes_have, o.wanted(), where);
    case Obstacle::CODE_SEARCH_LIMIT:
      return std::format(
          "{} devices for each container or request, but the search for a way to place them all "
          "gave "
          "up after {} tries ({})",
          nodes_have, o.wanted(), where);
    case Obstacle::CODE_WIRING:
      return std::format(
          "needs {} devices, which work together only as {}; {} no such set free ({})", o.wanted(),
          subject, nodes_have, where);
    case Obstacle::CODE_CARD_LAYOUT:
      return std::format(
          "needs a {} instance; {} the room, but the layout of other instances leaves no place "
          "for it ({}, with {} MiB unused)",
          subject, cards_have, where, o.free());
    case Obstacle::CODE_CARD_TENANCY:
      return absl::StrCat(cards_have, " a pod of another class, QoS policy or size (", such_as,
                          subject, " on ", where, ")");
    case Obstacle::CODE_CARD_NO_PROFILE:
      return absl::StrCat(cards_have, " no profile for it (", where, " offers ", subject, ")");
    case Obstacle::CODE_NUMA_SPLIT:
      return std::format("needs {} cards on one NUMA node; none has more than {} suitable ({})",
                         o.wanted(), o.free(), where);
    case Obstacle::CODE_TOO_FEW_SUITABLE_CARDS:
      return std::format("needs {} {} on one node; none has more than {} suitable ({})", o.wanted(),
                         subject == kInstances ? kInstances : "distinct cards", o.free(), where);
    case Obstacle::CODE_CARD_MEMORY_SHORT:
      return std::format("needs {} MiB on one card; the most free is {} ({}); {} short of memory",
                         o.wanted(), o.free(), where, cards_are);
    case Obstacle::CODE_CARD_CORES_SHORT:
      if (o.wanted() == 0) return absl::StrCat(cards_have, " no cores left (", where, ")");
      return std::format(
          "needs {}% of one card's cores; the most free is {}% ({}); {} short of cores", o.wanted(),
          o.free(), where, cards_are);
    case Obstacle::CODE_CARD_IN_USE:
      return absl::StrCat(need_is_told ? "" : "needs a card to itself; ", cards_are, " in use");
    case Obstacle::CODE_CARD_SLOTS_FULL:
      return absl::StrCat(cards_have, " no free slot for another container (", where, ")");
    case Obstacle::CODE_CARD_EXCLUSIVE:
      return absl::StrCat(cards_are, " held exclusively (", such_as, "by ", subject, ")");
    case Obstacle::CODE_CARD_SHARING_REFUSED:
      return absl::StrCat(cards_have, " a pod that it may not share with (", such_as, subject,
                          " on ", where, ")");
    case Obstacle::CODE_CARD_UNACCOUNTED:
      return absl::StrCat(Count(o.count(), "card", "cards"),
                          " may be in use by a pod with no usable allocation record (", such_as,
                          subject, " on ", o.node(), ")");
    case Obstacle::CODE_CARD_DISABLED:
      return absl::StrCat(cards_are, " disabled");
    case Obstacle::CODE_CARD_UNHEALTHY:
      return absl::StrCat(cards_are, " unhealthy");
    case Obstacle::CODE_CARD_NODE_NOT_READY:
      return absl::StrCat(cards_are, " on a node that is not Ready (", such_as, o.node(), ")");
    case Obstacle::CODE_CARD_REPLICATED:
      return absl::StrCat(cards_are,
                          " offered as time-sliced or MPS replicas, which serve only containers "
                          "that ask for one card and share with any pod");
    case Obstacle::CODE_CARD_PARTITIONED:
      return absl::StrCat(cards_are, " in MIG mode with no profiles");
    case Obstacle::CODE_CARD_PRIVILEGED:
      return absl::StrCat(cards_are,
                          " set up for sharing, which rules out a privileged container (", o.node(),
                          ")");
    case Obstacle::CODE_CARD_PLAIN:
      return absl::StrCat(cards_are,
                          " handed out whole by the kubelet, and cannot be shared or chosen "
                          "by UUID or NUMA node");
    case Obstacle::CODE_CARD_ID_MISMATCH:
      return absl::StrCat(cards_are, " ruled out by UUID");
    case Obstacle::CODE_CARD_TYPE_MISMATCH:
      return absl::StrCat(cards_are, " of another model or mode (", such_as, subject, ")");
    case Obstacle::CODE_TOO_FEW_CARDS:
      if (need_is_told) return absl::StrCat(nodes_have, " fewer than ", o.wanted(), " cards");
      return std::format("needs {} distinct cards, and {} {}{} ({})", o.wanted(), nodes_have,
                         o.count() == 1 ? "" : "at most ", o.free(), where);
    case Obstacle::CODE_CARDS_UNREGISTERED:
      return absl::StrCat(nodes_have, " no registered ", subject,
                          " cards, although some are advertised (", where, ")");
    case Obstacle::CODE_NO_CARDS:
      return absl::StrCat(nodes_have, " no ", subject, " cards");
    case Obstacle::CODE_NODE_TAINTED:
      return absl::StrCat(nodes_have, " a taint that it does not tolerate (", such_as, subject,
                          ")");
    case Obstacle::CODE_NODE_CORDONED:
      return absl::StrCat(nodes_are, " cordoned");
    case Obstacle::CODE_NODE_NOT_SELECTED:
      return absl::StrCat(nodes_are, " outside its node selector or affinity",
                          subject.empty() ? "" : ", or the node groups of its queue");
    case Obstacle::CODE_NODE_SET_ASIDE:
      return absl::StrCat(nodes_are, " set aside (", subject, ")");
    case Obstacle::CODE_NODE_UNKNOWN:
      return absl::StrCat(nodes_are, " not in Berth's node pool (", such_as, where, ")");
    case Obstacle::CODE_QUOTA_SHORT:
      return std::format("needs {} {} in all, and its namespace's quota has {} left", o.wanted(),
                         subject, o.free());
    case Obstacle::CODE_CARD_UNADVERTISED:
      return absl::StrCat(cards_are, " not advertised, as when the device plugin is down (",
                          o.node(), ")");
    case Obstacle::CODE_HOST_PORT_IN_USE:
      return absl::StrCat(nodes_have, " its host port in use (", such_as, subject, " on ", where,
                          ")");
    case Obstacle::CODE_POD_ANTI_AFFINITY:
      return absl::StrCat(nodes_are, " ruled out by its anti-affinity (", where, " has ", subject,
                          ")");
    case Obstacle::CODE_OTHER_POD_ANTI_AFFINITY:
      return absl::StrCat(nodes_are, " ruled out by another pod's anti-affinity (", where, " has ",
                          subject, ")");
    case Obstacle::CODE_POD_AFFINITY:
      return absl::StrCat(nodes_are, " not near a pod that its affinity requires (", subject, ")");
    case Obstacle::CODE_SPREAD_SKEW:
      return std::format(
          "{} ruled out by its spread over {} (on {} the skew would be {}, and maxSkew is {})",
          nodes_are, subject, where, o.wanted(), o.free());
    case Obstacle::CODE_TOPOLOGY_LABEL_MISSING:
      return absl::StrCat(nodes_have, " no label ", subject,
                          ", which its spread or affinity needs (", such_as, where, ")");
    case Obstacle::CODE_REQUESTS_CONFLICT:
      return absl::StrCat(nodes_have, " devices for each request, but not ", subject, " (", where,
                          ")");
    case Obstacle::CODE_DEVICES_IN_USE:
      return std::format("needs {} for {}; the most free is {} ({}); {} short of devices",
                         Count(o.wanted(), "device", "devices"), subject, o.free(), where,
                         nodes_are);
    case Obstacle::CODE_TOO_FEW_DEVICES:
      if (o.free() == 0) return absl::StrCat(nodes_have, " no device that suits ", subject);
      return std::format("needs {} devices for {}, and {} at most {} that suit it ({})", o.wanted(),
                         subject, nodes_have, o.free(), where);
    case Obstacle::CODE_DEVICE_TAINTED:
      return absl::StrCat(nodes_have, " devices with a taint that it does not tolerate (", such_as,
                          subject, " on ", where, ")");
    case Obstacle::CODE_POOL_UNUSABLE:
      return absl::StrCat(nodes_have, " devices that it cannot be given (", subject, ")");
    case Obstacle::CODE_CLAIM_UNREACHABLE:
      return absl::StrCat(Count(o.count(), "node", "nodes"),
                          " cannot reach the devices that claim ", subject, " has already");
    case Obstacle::CODE_VOLUME_UNREACHABLE:
      return absl::StrCat(Count(o.count(), "node", "nodes"), " cannot reach the volume ", subject);
    case Obstacle::CODE_NO_VOLUME:
      return absl::StrCat(nodes_have, " no free volume for claim ", subject,
                          ", and its storage class cannot make one there");
    case Obstacle::CODE_STORAGE_SHORT:
      return std::format(
          "needs {} of storage for claim {}; the most free is {} ({}); {} short of storage",
          FormatAmount(kMemory, o.wanted()), subject, FormatAmount(kMemory, o.free()), where,
          nodes_are);
    case Obstacle::CODE_ATTACH_LIMIT:
      return std::format(
          "needs to attach {} of {}; {} at that driver's limit ({} can attach {} more)",
          Count(o.wanted(), "volume", "volumes"), subject, nodes_are, where, o.free());
    case Obstacle::CODE_CSI_DRIVER_MISSING:
      return absl::StrCat(nodes_have, " no CSI driver ", subject, " (", such_as, where, ")");
    default:
      return subject;
  }
}

}  // namespace

std::string DescribeObstacles(absl::Span<const Obstacle> obstacles) {
  if (obstacles.empty()) return "the cluster has 0 nodes";
  bool need_is_told = false;
  std::string text;
  for (const Obstacle& obstacle : obstacles) {
    // A caller may ask about all the nodes that it has, of which only those of the pool matter.
    if (obstacle.code() == Obstacle::CODE_NODE_UNKNOWN && obstacles.size() > 1) continue;
    absl::StrAppend(&text, text.empty() ? "" : "; ", Describe(obstacle, need_is_told));
    need_is_told |= obstacle.code() == Obstacle::CODE_TOO_FEW_SUITABLE_CARDS;
  }
  return text;
}

}  // namespace berth
