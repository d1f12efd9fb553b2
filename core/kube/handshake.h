#ifndef BERTH_CORE_KUBE_HANDSHAKE_H_
#define BERTH_CORE_KUBE_HANDSHAKE_H_

#include <optional>

#include "absl/time/time.h"
#include "berth/v1/config.pb.h"
#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/state.pb.h"
#include "core/model/selector.h"
#include "core/model/settings.h"

namespace berth {

// HAMi's handshake: the scheduler asks a device plugin for a sign of life through a node
// annotation.
//
// The time in the annotation has no zone, and NVIDIA's plugin never answers, so no decision depends
// on its age. Berth goes by whether the node still advertises the devices.

// Whether the scheduler has asked, and the plugin has not answered.
bool HandshakeIsOpen(const Labels& annotations, const v1::Vendor& vendor);

// Asks each vendor that has registered devices on the node, and is not being asked already.
std::optional<v1::NodeEdit> HandshakesFor(const v1::Node& node, const Settings& settings,
                                          absl::Time now);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_HANDSHAKE_H_
