package plugin

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
)

// cacheWithoutAffinity is kube-scheduler's cache, with the affinities of its pods left out. Only
// InterPodAffinity reads them. To serve it, the snapshot would visit every node each time that one gains
// its first pod with an affinity, or loses its last.
type cacheWithoutAffinity struct {
	schedulercache.Cache
}

func (c cacheWithoutAffinity) AssumePod(logger klog.Logger, pod *v1.Pod) error {
	return c.Cache.AssumePod(logger, withoutPodAffinity(pod))
}

func (c cacheWithoutAffinity) AddPod(logger klog.Logger, pod *v1.Pod) error {
	return c.Cache.AddPod(logger, withoutPodAffinity(pod))
}

func (c cacheWithoutAffinity) UpdatePod(logger klog.Logger, before, after *v1.Pod) error {
	return c.Cache.UpdatePod(logger, before, withoutPodAffinity(after))
}

func withoutPodAffinity(pod *v1.Pod) *v1.Pod {
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.PodAffinity == nil && affinity.PodAntiAffinity == nil {
		return pod
	}
	rest := *pod
	rest.Spec.Affinity = &v1.Affinity{NodeAffinity: affinity.NodeAffinity}
	return &rest
}
