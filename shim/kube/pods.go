package kube

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

// FindPod returns the cached pod that the engine means, or nil if it is gone or has been replaced.
func FindPod(pods corelisters.PodLister, ref *berthv1.PodRef) *v1.Pod {
	pod, err := pods.Pods(ref.GetNamespace()).Get(ref.GetName())
	if err != nil || string(pod.UID) != ref.GetUid() {
		return nil
	}
	return pod
}

// HasClaims says whether the pod needs persistent volumes or DRA devices.
func HasClaims(pod *v1.Pod) bool {
	return len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(pod.Spec.Volumes, IsClaim)
}

// IsClaim says whether a PersistentVolumeClaim backs the volume.
func IsClaim(volume v1.Volume) bool {
	return volume.PersistentVolumeClaim != nil || volume.Ephemeral != nil
}

// VictimOf names the pod that an eviction removes.
func VictimOf(eviction *berthv1.Eviction) *berthv1.PodRef {
	return &berthv1.PodRef{Namespace: eviction.GetNamespace(), Name: eviction.GetName(), Uid: eviction.GetUid()}
}
