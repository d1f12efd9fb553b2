package review

import (
	"time"

	v1 "k8s.io/api/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	schedutil "k8s.io/kubernetes/pkg/scheduler/util"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// Promises expire, because the engine does not say when it drops a proposal.
const promiseLifetime = time.Minute

// promises are the placements of accepted proposals that kube-scheduler's cache does not show yet, by
// pod uid. They keep two proposals from using the same host port, or from breaking each other's
// anti-affinity.
type promises map[string]promise

type promise struct {
	placement *berthv1.Placement
	expiry    time.Time
}

func (p promises) remember(proposal *berthv1.Proposal, pods corelisters.PodLister) {
	for _, placement := range proposal.GetPlacements() {
		if pod := kube.FindPod(pods, placement.GetPod()); pod != nil && repelsOtherPods(pod) {
			p[string(pod.UID)] = promise{placement, time.Now().Add(promiseLifetime)}
		}
	}
}

func (p promises) forget(proposal *berthv1.Proposal) {
	for _, placement := range proposal.GetPlacements() {
		delete(p, placement.GetPod().GetUid())
	}
}

func (p promises) addTo(cluster *view, pods corelisters.PodLister) {
	for uid, promised := range p {
		pod := kube.FindPod(pods, promised.placement.GetPod())
		if pod == nil || pod.Spec.NodeName != "" || time.Now().After(promised.expiry) {
			delete(p, uid)
		} else if !cluster.has(pod, promised.placement.GetNode()) {
			cluster.add(withoutRequests(pod), promised.placement.GetNode())
		}
	}
}

func repelsOtherPods(pod *v1.Pod) bool {
	return len(schedutil.GetHostPorts(pod)) > 0 || len(pod.Spec.TopologySpreadConstraints) > 0 ||
		pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAntiAffinity != nil
}

// withoutRequests returns a copy of the pod with no resource requests. The engine checks those, and the
// pod's victims may still be on its node.
func withoutRequests(pod *v1.Pod) *v1.Pod {
	pod = pod.DeepCopy()
	pod.Spec.Resources, pod.Spec.Overhead = nil, nil
	for _, containers := range [][]v1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			containers[i].Resources = v1.ResourceRequirements{}
		}
	}
	return pod
}
