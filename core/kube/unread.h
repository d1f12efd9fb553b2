#ifndef BERTH_CORE_KUBE_UNREAD_H_
#define BERTH_CORE_KUBE_UNREAD_H_

#include <string>
#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "core/kube/faults.h"
#include "core/model/request.h"
#include "core/model/selector.h"

// What objects ask of a scheduler that Berth does not do. Notes are sorted, and name no object.
namespace berth {

// A note for each annotation or label that is misspelt, or is meant for another scheduler.
std::vector<std::string> NotesOnKeys(const v1::ObjectMeta& metadata);

// A note for each key that looks like a limit on devices, and that nothing enforces.
std::vector<std::string> NotesOnIdleLimits(const v1::ResourceQuota& quota);

// A note for each limit on pods that only the API server enforces, which files do not go through.
std::vector<std::string> NotesOnApiServerLimits(const v1::ResourceQuota& quota);

// Whether a pod with no cards asks for part of one by another scheduler's annotation.
bool AsksForCardByAnnotation(const Labels& annotations, const Request& request);

// Adds a fault if the pod asks for a card in a way that only another scheduler serves. If it were
// placed, it would run without the card.
void CheckCardsAreServed(const Labels& annotations, const Request& request, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_UNREAD_H_
