package standin

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
)

// drivers plays every DRA driver. All nodes share it, as several may reach one device.
type drivers struct {
	client kubernetes.Interface
	// The bound pods.
	pods cache.Store

	mu       sync.Mutex
	prepared map[types.UID]preparedPod
}

type preparedPod struct {
	name   string
	claims []*resourceapi.ResourceClaim
}

// prepare checks a pod's claims as a kubelet does, and that their devices have room. A kubelet would try
// again later, but a scheduler must have written all of this before the Binding.
func (d *drivers) prepare(ctx context.Context, node *corev1.Node, pod *corev1.Pod) (*rejection, error) {
	var claims []*resourceapi.ResourceClaim
	pools := pools{}
	for name, mustBeOwned := range resourceclaim.PodClaims(pod) {
		claim, err := d.client.ResourceV1().ResourceClaims(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, err
		}
		if err == nil {
			err = checkClaim(claim, mustBeOwned, node, pod)
		}
		if err != nil {
			return d.rejectUnlessGone(ctx, pod, allocationFailure(blame(pod, BadGrant), "claim %s: %v", name, err))
		}
		if err := pools.read(ctx, d.client, claim); err != nil {
			return nil, err
		}
		if err := pools.checkReach(claim, node); err != nil {
			return allocationFailure(blame(pod, BadGrant), "claim %s: %v", name, err), nil
		}
		claims = append(claims, claim)
	}
	if len(claims) == 0 {
		return nil, nil
	}
	if err := d.book(pod, claims, pools); err != nil {
		return allocationFailure(blame(pod, Overbooked), "%v", err), nil
	}
	return nil, nil
}

// The claims of a pod that has just been deleted are cleared through nobody's fault.
func (d *drivers) rejectUnlessGone(ctx context.Context, pod *corev1.Pod, rejected *rejection) (*rejection, error) {
	current, err := d.client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && current.UID != pod.UID {
		rejected.violation = ""
	}
	return rejected, ignoreNotFound(err)
}

func checkClaim(claim *resourceapi.ResourceClaim, mustBeOwned bool, node *corev1.Node, pod *corev1.Pod) error {
	if mustBeOwned && !metav1.IsControlledBy(claim, pod) {
		return fmt.Errorf("it was not made for %s", pod.Name)
	}
	if !resourceclaim.IsReservedForPod(pod, claim, false) {
		return fmt.Errorf("it is not reserved for %s", pod.Name)
	}
	if !reaches(node, nil, claim.Status.Allocation.NodeSelector) {
		return fmt.Errorf("its devices do not reach %s", node.Name)
	}
	return nil
}

// reaches says whether a node has the name and passes the selector, where those are set.
func reaches(node *corev1.Node, name *string, selector *corev1.NodeSelector) bool {
	if selector == nil {
		return name == nil || *name == node.Name
	}
	matches, _ := corev1helpers.MatchNodeSelectorTerms(node, selector) // The API server has validated it.
	return matches
}

// isServedByClaim says whether DRA gives the pod an extended resource, in place of a device plugin.
func isServedByClaim(pod *corev1.Pod, name corev1.ResourceName) bool {
	status := pod.Status.ExtendedResourceClaimStatus
	return status != nil && slices.ContainsFunc(status.RequestMappings, func(mapping corev1.ContainerExtendedResourceRequest) bool {
		return mapping.ResourceName == string(name)
	})
}

func (d *drivers) book(pod *corev1.Pod, claims []*resourceapi.ResourceClaim, pools pools) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	// The watch shows a pod's end before the Binding of any pod that gets its devices.
	maps.DeleteFunc(d.prepared, func(uid types.UID, prepared preparedPod) bool {
		object, exists, _ := d.pods.GetByKey(prepared.name)
		return !exists || object.(*corev1.Pod).UID != uid || HasEnded(object.(*corev1.Pod))
	})
	inUse := slices.Clone(claims)
	for _, prepared := range d.prepared {
		inUse = append(inUse, prepared.claims...)
	}
	if err := pools.checkRoom(inUse); err != nil {
		return err
	}
	d.prepared[pod.UID] = preparedPod{NameOf(pod), claims}
	return nil
}
