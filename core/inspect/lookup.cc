#include "core/inspect/lookup.h"

#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/inspect/suggestion.h"
#include "core/kube/pod_reader.h"

namespace berth {
namespace {

absl::Status Unknown(std::string_view kind, std::string_view name,
                     absl::Span<const std::string_view> known) {
  return absl::NotFoundError(absl::StrCat(kind, " ", name, " is unknown", DidYouMean(name, known)));
}

}  // namespace

std::vector<std::shared_ptr<const Pod>> AllPods(const Cluster& cluster) {
  std::vector<std::shared_ptr<const Pod>> pods;
  pods.reserve(cluster.pods().all().size());
  for (const KnownPod& known : cluster.pods().all()) pods.push_back(known.pod);
  return pods;
}

absl::StatusOr<v1::PodRef> GuessPod(const v1::PodRef& ref,
                                    absl::Span<const std::shared_ptr<const Pod>> pods) {
  if (ref.name().empty())
    return absl::InvalidArgumentError("the request names no pod; set pod_ref.name");
  const std::string key = PodKey(ref.namespace_(), ref.name());
  std::vector<std::string_view> keys;
  std::vector<const Pod*> namesakes;
  keys.reserve(pods.size());
  for (const std::shared_ptr<const Pod>& pod : pods) {
    if (pod->key == key) {
      return absl::NotFoundError(
          absl::StrCat("pod ", key, " now has the uid ", pod->uid, "; give that one, or none"));
    }
    keys.push_back(pod->key);
    if (pod->name() == ref.name() && SameUid(pod->uid, ref.uid())) namesakes.push_back(pod.get());
  }
  if (!ref.namespace_().empty() || namesakes.empty()) return Unknown("pod", key, keys);
  if (namesakes.size() == 1) return RefTo(*namesakes.front());
  return absl::NotFoundError(absl::StrCat(namesakes.size(), " namespaces have a pod ", ref.name(),
                                          "; name one, as in ", namesakes.front()->key));
}

absl::StatusOr<const KnownPod*> LookUpPod(const v1::PodRef& ref, Cluster& cluster) {
  if (const KnownPod* known = cluster.pods().Find(ref)) return known;
  const absl::StatusOr<v1::PodRef> meant = GuessPod(ref, AllPods(cluster));
  if (!meant.ok()) return meant.status();
  return cluster.pods().Find(*meant);
}

absl::StatusOr<NodeId> LookUpNode(const std::string& name, const Ledger& ledger) {
  if (const std::optional<NodeId> node = ledger.FindPresent(name)) return *node;
  std::vector<std::string_view> names;
  for (const auto& [known, id] : ledger.ids_by_name()) {
    if (ledger.info(id).present()) names.push_back(known);
  }
  return Unknown("node", name, names);
}

absl::StatusOr<CardPlace> LookUpCard(const std::string& id, const Ledger& ledger) {
  std::optional<CardPlace> found;
  std::vector<std::string_view> ids;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    const std::vector<Device>& devices = ledger.info(node).node().devices;
    for (int i = 0; std::cmp_less(i, devices.size()); ++i) {
      ids.push_back(devices[i].id);
      if (devices[i].id != id) continue;
      if (found) {
        return absl::InvalidArgumentError(
            absl::StrCat("card ", id, " is on both ", ledger.info(found->node).name(), " and ",
                         ledger.info(node).name(), "; name a node instead"));
      }
      found = {node, i};
    }
  }
  if (found) return *found;
  return Unknown("card", id, ids);
}

}  // namespace berth
