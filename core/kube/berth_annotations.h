#ifndef BERTH_CORE_KUBE_BERTH_ANNOTATIONS_H_
#define BERTH_CORE_KUBE_BERTH_ANNOTATIONS_H_

#include <array>
#include <string_view>

#include "core/kube/annotations.h"

// The keys in the domain berth.dev. The commands warn that any other key in it is misspelt.
namespace berth {

inline constexpr std::string_view kAutoGang = "berth.dev/auto-gang";
inline constexpr std::string_view kAvoidSharingWith = "berth.dev/avoid-sharing-with";
inline constexpr std::string_view kCheckpointInterval = "berth.dev/checkpoint-interval";
inline constexpr std::string_view kDeviceModel = "berth.dev/device-model";
inline constexpr std::string_view kGang = "berth.dev/gang";
inline constexpr std::string_view kGangSize = "berth.dev/gang-size";
inline constexpr std::string_view kMaxRuntime = "berth.dev/max-runtime";
inline constexpr std::string_view kMinRuntime = "berth.dev/min-runtime";
inline constexpr std::string_view kMovable = "berth.dev/movable";
inline constexpr std::string_view kQueueName = "berth.dev/queue";
inline constexpr std::string_view kQueueNamespaces = "berth.dev/namespaces";
inline constexpr std::string_view kShareOnlyWith = "berth.dev/share-only-with";

// Those that users write.
inline constexpr auto kUsersAnnotations = std::to_array(
    {kAutoGang, kAvoidSharingWith, kCheckpointInterval, kDeviceModel, kGang, kGangSize, kMaxRuntime,
     kMinRuntime, kMovable, kQueueNamespaces, kQueueName, kShareOnlyWith});

// What a pod is told of the gang that its workload makes. See workloads/gang.h.
inline constexpr std::string_view kWorkloadGang = "berth.dev/workload";
inline constexpr std::string_view kWorkloadRole = "berth.dev/workload-role";
inline constexpr std::string_view kWorkloadMinimum = "berth.dev/workload-minimum";
inline constexpr std::string_view kWorkloadResources = "berth.dev/workload-resources";
inline constexpr std::string_view kWorkloadFollowers = "berth.dev/workload-followers";
inline constexpr std::string_view kWorkloadNodes = "berth.dev/workload-nodes";
inline constexpr std::string_view kWorkloadModels = "berth.dev/workload-models";
inline constexpr std::string_view kWorkloadTolerations = "berth.dev/workload-tolerations";
inline constexpr std::string_view kWorkloadTopology = "berth.dev/workload-topology";
inline constexpr auto kWorkloadAnnotations = std::to_array(
    {kWorkloadGang, kWorkloadRole, kWorkloadMinimum, kWorkloadResources, kWorkloadFollowers,
     kWorkloadNodes, kWorkloadModels, kWorkloadTolerations, kWorkloadTopology});

// The others that Berth writes, in the file reader or the shim.
inline constexpr auto kOwnAnnotations = std::to_array<std::string_view>(
    {kUnreadableAnnotation, kAdmittedQueueAnnotation, "berth.dev/leader-term",
     "berth.dev/lease-uid", "berth.dev/voided-binding", "berth.dev/voided-write"});

}  // namespace berth

#endif  // BERTH_CORE_KUBE_BERTH_ANNOTATIONS_H_
