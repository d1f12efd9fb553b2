package standin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

var errBetweenPlugins = errors.New("the next device plugin is yet to be called")

// admit decides whether a new pod may run, and after an error goes on where it stopped. As in the
// kubelet, devices come before other resources, so the plugin releases the node lock even for a pod
// that is then short of CPU.
func (k *kubelet) admit(ctx context.Context, node *corev1.Node, run *podRun) (*rejection, error) {
	residents := k.residents()
	if rejected := checkResource(node, GPUResource, run, residents); rejected != nil {
		return rejected, nil
	}
	for _, vendor := range vendorsFor(run, node) {
		if _, served := run.grants[vendor.word]; served {
			continue
		}
		if err := run.flush(ctx); err != nil {
			return nil, err
		}
		if time.Now().Before(run.nextPluginDue()) {
			return nil, errBetweenPlugins
		}
		plugin := devicePlugin{vendor, k.client, node.Name}
		if rejected, err := plugin.giveCards(ctx, node, run, residents); rejected != nil || err != nil {
			return rejected, err
		}
		run.lastServed = time.Now()
	}
	for _, name := range slices.Sorted(maps.Keys(run.requests)) {
		if rejected := checkResource(node, name, run, residents); rejected != nil {
			return rejected, nil
		}
	}
	if matches, _ := nodeaffinity.GetRequiredNodeAffinity(run.pod).Match(node); !matches {
		return &rejection{reason: "NodeAffinity", message: "the node does not match the pod's selector"}, nil
	}
	return k.drivers.prepare(ctx, node, run.pod)
}

// effectiveRequests counts init containers, sidecars and overhead as Kubernetes does.
func effectiveRequests(pod *corev1.Pod) corev1.ResourceList {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	requests[corev1.ResourcePods] = *resource.NewQuantity(1, resource.DecimalSI)
	maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool { return isServedByClaim(pod, name) })
	return requests
}

func checkResource(node *corev1.Node, name corev1.ResourceName, run *podRun, residents []*podRun) *rejection {
	wanted := run.requests[name]
	allocatable, advertised := node.Status.Allocatable[name]
	// The kubelet ignores extended resources that the node lacks, such as nvidia.com/gpumem.
	if wanted.IsZero() || (!advertised && strings.Contains(string(name), "/")) {
		return nil
	}
	total := wanted.DeepCopy()
	for _, resident := range residents {
		total.Add(resident.requests[name])
	}
	if total.Cmp(allocatable) <= 0 {
		return nil
	}
	rejected := &rejection{
		reason:  "OutOf" + string(name),
		message: fmt.Sprintf("with this pod the node would need %s of its %s %s", &total, &allocatable, name),
	}
	// Cards that have only just failed are no fault of the scheduler, hence the capacity.
	if name == GPUResource && total.Cmp(node.Status.Capacity[name]) > 0 {
		rejected.violation = blame(run.pod, Overbooked)
	}
	return rejected
}

// A Binding sets this condition, so a pod that was created with its node's name lacks it.
func wasScheduled(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodScheduled
	})
}

// blame drops a violation that harmed only a pod which bypassed the scheduler.
func blame(pod *corev1.Pod, violation Kind) Kind {
	if wasScheduled(pod) {
		return violation
	}
	return ""
}
