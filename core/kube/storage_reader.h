#ifndef BERTH_CORE_KUBE_STORAGE_READER_H_
#define BERTH_CORE_KUBE_STORAGE_READER_H_

#include <vector>

#include "berth/v1/kubernetes.pb.h"
#include "berth/v1/storage.pb.h"
#include "core/kube/faults.h"
#include "core/model/pod.h"
#include "core/model/storage.h"

namespace berth {

// None of these fails. A malformed object comes back as one that lets no pod start by mistake.

VolumeClaim ReadClaim(const v1::PersistentVolumeClaim& object, Faults& faults);
PersistentVolume ReadVolume(const v1::PersistentVolume& object, Faults& faults);
StorageClass ReadStorageClass(const v1::StorageClass& object, Faults& faults);
StorageCapacity ReadStorageCapacity(const v1::CSIStorageCapacity& object, Faults& faults);
CsiDriver ReadCsiDriver(const v1::CSIDriver& object, Faults& faults);
AttachLimits ReadAttachLimits(const v1::CSINode& object, Faults& faults);

// The claims that the pod mounts, each once.
std::vector<PodVolume> ReadPodVolumes(const v1::PodSpec& spec, const Pod& pod, Faults& faults);

}  // namespace berth

#endif  // BERTH_CORE_KUBE_STORAGE_READER_H_
