package workloads

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/kube"
)

const (
	refreshPeriod      = 10 * time.Second
	refreshesPerSecond = 20

	gangAnnotation = "berth.dev/workload"
	roleAnnotation = "berth.dev/workload-role"
)

var gangAnnotations = []string{
	gangAnnotation, roleAnnotation, "berth.dev/workload-minimum", "berth.dev/workload-resources",
	"berth.dev/workload-followers", "berth.dev/workload-nodes", "berth.dev/workload-models",
	"berth.dev/workload-tolerations", "berth.dev/workload-topology",
}

// A Refresher keeps waiting pods up to date with their workloads. Otherwise the pods of a workload that
// has shrunk would wait for members that never come. Only the leader runs one.
type Refresher struct {
	Admitter *Admitter
	Client   kubernetes.Interface
	Pods     corelisters.PodLister
}

// Run refreshes until ctx is done.
func (r Refresher) Run(ctx context.Context) {
	limiter := flowcontrol.NewTokenBucketRateLimiter(refreshesPerSecond, refreshesPerSecond)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, pods := range r.waitingPodSets() {
			if limiter.Wait(ctx) != nil {
				return
			}
			if err := r.refresh(ctx, pods); err != nil {
				klog.FromContext(ctx).Error(err, "Could not refresh a pod's gang", "pod", klog.KObj(pods[0]))
			}
		}
	}, refreshPeriod)
}

// waitingPodSets returns the unbound members of workloads, by namespace, gang, role and owner.
func (r Refresher) waitingPodSets() map[[4]string][]*v1.Pod {
	sets := map[[4]string][]*v1.Pod{}
	pods, _ := r.Pods.List(labels.Everything()) // A cache cannot fail.
	for _, pod := range pods {
		if gang := pod.Annotations[gangAnnotation]; gang != "" && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil {
			key := [4]string{pod.Namespace, gang, pod.Annotations[roleAnnotation]}
			if owner := metav1.GetControllerOf(pod); owner != nil {
				key[3] = string(owner.UID)
			}
			sets[key] = append(sets[key], pod)
		}
	}
	return sets
}

func (r Refresher) refresh(ctx context.Context, pods []*v1.Pod) error {
	verdict, err := r.Admitter.Admit(ctx, pods[0])
	if err != nil || verdict.GetWorkload() != nil || verdict.GetWarning() != "" || verdict.GetDenial() != "" {
		return err
	}
	for _, pod := range pods {
		// The engine reads an empty annotation as none.
		changed := map[string]string{}
		for _, key := range gangAnnotations {
			if value := verdict.GetAnnotations()[key]; value != pod.Annotations[key] {
				changed[key] = value
			}
		}
		if len(changed) == 0 {
			continue
		}
		if _, err := kube.PatchMetadata(ctx, r.Client.CoreV1().Pods(pod.Namespace), pod.Name, kube.Metadata{UID: pod.UID, Annotations: changed}); err != nil {
			return err
		}
	}
	return nil
}
