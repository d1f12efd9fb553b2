package mirror

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/shim/kube"
)

const queueGate = "scheduling.volcano.sh/queue-allocation-gate"

// A gateRemover removes Volcano's queue gate from Berth's pods. Volcano's webhook adds it so that
// autoscalers ignore a pod until its queue has room, which the reason Held does here.
type gateRemover struct {
	*kube.Writer[cache.ObjectName]
	config Config
	pods   *feed
}

func newGateRemover(config Config, pods *feed) *gateRemover {
	r := &gateRemover{config: config, pods: pods}
	r.Writer = kube.NewWriter("Pod", r.remove)
	return r
}

// gated returns the object if it is a pod whose gate is Berth's to remove, and else nil.
func (r *gateRemover) gated(object any) *v1.Pod {
	pod, isPod := object.(*v1.Pod)
	if isPod && slices.Contains(pod.Spec.SchedulingGates, v1.PodSchedulingGate{Name: queueGate}) &&
		slices.Contains(r.config.SchedulerNames, pod.Spec.SchedulerName) && r.config.ownsVolcanoGroups() {
		return pod
	}
	return nil
}

func (r *gateRemover) submit(object any) {
	if pod := r.gated(object); pod != nil {
		name := cache.MetaObjectToName(pod)
		r.Enqueue(name.String(), &name)
	}
}

// submitAll takes up the pods that came before this replica led.
func (r *gateRemover) submitAll() {
	for _, s := range r.pods.sources {
		for _, pod := range s.informer.GetStore().List() {
			r.submit(pod)
		}
	}
}

func (r *gateRemover) remove(ctx context.Context, name *cache.ObjectName) error {
	pod := r.gated(r.pods.cached(name.String()))
	if pod == nil {
		return nil
	}
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "spec": {"schedulingGates": [{"name": %q, "$patch": "delete"}]}}`, pod.UID, queueGate)
	_, err := r.config.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{})
	return err
}
