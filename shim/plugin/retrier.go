package plugin

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"berth.dev/berth/shim/gen/berthv1"
)

// Retrier moves waiting pods to the active queue, past any backoff. The queue ignores pods that it
// does not have.
type Retrier struct {
	Pods  corelisters.PodLister
	Queue fwk.PodActivator
}

// Retry activates the pods that the engine announced.
func (r Retrier) Retry(logger klog.Logger, refs []*berthv1.PodRef) {
	var pods []*v1.Pod
	for _, ref := range refs {
		if pod, err := r.Pods.Pods(ref.GetNamespace()).Get(ref.GetName()); err == nil {
			pods = append(pods, pod)
		}
	}
	r.activate(logger, pods)
}

// RetryAll activates every waiting pod.
func (r Retrier) RetryAll(logger klog.Logger) {
	pods, _ := r.Pods.List(labels.Everything()) // Listing a cache cannot fail.
	r.activate(logger, pods)
}

func (r Retrier) activate(logger klog.Logger, pods []*v1.Pod) {
	unbound := map[string]*v1.Pod{}
	for _, pod := range pods {
		if pod.Spec.NodeName == "" {
			unbound[string(pod.UID)] = pod
		}
	}
	r.Queue.Activate(logger, unbound)
}
