#include "core/inspect/lookup.h"

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "core/kube/pod_reader.h"
#include "core/model/device.h"
#include "core/model/pod.h"
#include "core/model/suggestion.h"

namespace berth {
namespace {

absl::Status Unknown(std::string_view kind, std::string_view name,
                     absl::Span<const std::string_view> known) {
  return absl::NotFoundError(absl::StrCat(kind, " ", name, " is unknown", DidYouMean(name, known)));
}

}  // namespace

absl::StatusOr<const CachedPod*> LookUpPod(const v1::PodRef& ref, const PodTable& pods) {
  if (const CachedPod* cached = pods.Find(ref)) return cached;
  if (ref.name().empty())
    return absl::InvalidArgumentError("the request names no pod; set pod_ref.name");
  const std::string key = PodKey(ref.namespace_(), ref.name());
  if (const CachedPod* other = pods.Find(key)) {
    return absl::NotFoundError(absl::StrCat("pod ", key, " now has the uid ", other->pod->uid,
                                            "; give that one, or none"));
  }
  std::vector<std::string_view> keys;
  std::vector<const CachedPod*> namesakes;
  for (const CachedPod* cached : pods.List()) {
    keys.push_back(cached->pod->key);
    if (cached->pod->name() == ref.name() && SameUid(cached->pod->uid, ref.uid()))
      namesakes.push_back(cached);
  }
  if (!ref.namespace_().empty() || namesakes.empty()) return Unknown("pod", key, keys);
  if (namesakes.size() == 1) return namesakes.front();
  return absl::NotFoundError(absl::StrCat(namesakes.size(), " namespaces have a pod ", ref.name(),
                                          "; name one, as in ", namesakes.front()->pod->key));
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
  bool has_plain_cards = false;
  for (NodeId node = 0; node < ledger.id_limit(); ++node) {
    const std::vector<Device>& devices = ledger.info(node).node().devices;
    for (int i = 0; std::cmp_less(i, devices.size()); ++i) {
      has_plain_cards |= devices[i].kind->plain;
      if (devices[i].kind->plain) continue;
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
  absl::Status unknown = Unknown("card", id, ids);
  if (!has_plain_cards) return unknown;
  return absl::NotFoundError(absl::StrCat(
      unknown.message(), " (only the kubelet knows who has a plain card; drain its node instead)"));
}

}  // namespace berth
