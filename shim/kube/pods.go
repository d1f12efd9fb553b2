package kube

import (
	v1 "k8s.io/api/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

// VolcanoSchedulerName is the name that Volcano's scheduler and controllers answer to by default.
const VolcanoSchedulerName = "volcano"

// FindPod returns the cached pod that the engine means, or nil if it is gone or has been replaced.
func FindPod(pods corelisters.PodLister, ref *berthv1.PodRef) *v1.Pod {
	pod, err := pods.Pods(ref.GetNamespace()).Get(ref.GetName())
	if err != nil || string(pod.UID) != ref.GetUid() {
		return nil
	}
	return pod
}

// VictimOf names the pod that an eviction removes.
func VictimOf(eviction *berthv1.Eviction) *berthv1.PodRef {
	return &berthv1.PodRef{Namespace: eviction.GetNamespace(), Name: eviction.GetName(), Uid: eviction.GetUid()}
}
