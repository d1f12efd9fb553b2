package claims

import (
	"context"
	"errors"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
	"berth.dev/berth/shim/wire"
)

const maxAttempts = 10

var (
	errClaimGone    = errors.New("it has been deleted")
	errOtherDevices = errors.New("it has been given other devices")
	errGrantEnded   = errors.New("the grant ended before the devices could be allocated")
)

// A holder is a pod whose claims are being written.
type holder struct {
	pod *v1.Pod
	// The grant that the devices come from, and its latest renewal.
	grant   *berthv1.Grant
	renewed func() *berthv1.Grant
}

// reserve gives a claim the granted devices, unless it has them, and adds the pod to its users. The caller
// holds the claim's lock.
func (w *Writer) reserve(ctx context.Context, original *resourceapi.ResourceClaim, granted *berthv1.AllocationResult,
	h holder,
) (reserved *resourceapi.ResourceClaim, err error) {
	if original == nil {
		return nil, errClaimGone
	}
	name := cache.MetaObjectToName(original)
	claim := w.store.cached(name)
	for range maxAttempts {
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case claim == nil || claim.UID != original.UID || claim.DeletionTimestamp != nil:
			return nil, errClaimGone
		}
		reserved, err = w.tryToReserve(ctx, claim.DeepCopy(), granted, h)
		switch {
		case apierrors.IsTooManyRequests(err):
			seconds, _ := apierrors.SuggestsClientDelay(err)
			time.Sleep(time.Duration(max(seconds, 1)) * time.Second)
		case !apierrors.IsConflict(err):
			return reserved, err
		}
		var readErr error
		if claim, readErr = w.store.get(ctx, name); readErr != nil {
			return nil, readErr
		}
	}
	return nil, err
}

func (w *Writer) tryToReserve(ctx context.Context, claim *resourceapi.ResourceClaim, granted *berthv1.AllocationResult,
	h holder,
) (_ *resourceapi.ResourceClaim, err error) {
	allocation, isNew := claim.Status.Allocation, claim.Status.Allocation == nil
	if isNew {
		if allocation, err = Allocation(claim, granted, w.classes.Get); err != nil {
			return nil, err
		}
		allocation.AllocationTimestamp = ptr.To(metav1.Now())
	} else if err := w.checkSameDevices(allocation, granted, h.grant.GetNode()); err != nil {
		return nil, err
	}
	// Without the finalizer, Kubernetes' controller would never clear the allocation.
	if isNew && !slices.Contains(claim.Finalizers, resourceapi.Finalizer) {
		claim.Finalizers = append(claim.Finalizers, resourceapi.Finalizer)
		if claim, err = w.store.update(ctx, claim); err != nil {
			return nil, err
		}
		claim = claim.DeepCopy()
	}
	claim.Status.Allocation = allocation
	if !resourceclaim.IsReservedForPod(h.pod, claim, false) {
		claim.Status.ReservedFor = append(claim.Status.ReservedFor, resourceapi.ResourceClaimConsumerReference{Resource: "pods", Name: h.pod.Name, UID: h.pod.UID})
	}
	undo := func() {}
	if isNew {
		undo = w.config.Assume(ctx, claim)
		// If the grant stands now, its devices have been booked without a gap.
		if ctx.Err() != nil || !w.stands(h) {
			undo()
			return nil, errGrantEnded
		}
	}
	// Write even if nothing has changed, which proves that the cached version is current.
	reserved, err := w.store.updateStatus(ctx, claim)
	// After a conflict, the next attempt sees whether the write landed.
	if kube.IsRefusal(err) && !apierrors.IsConflict(err) {
		undo()
	}
	return reserved, err
}

// stands says whether the engine must still have a grant. It learns of pods from the same cache. A renewal
// that came too late brings a new grant, and another pod may have the devices of the old one.
func (w *Writer) stands(h holder) bool {
	pod, latest := kube.FindPod(w.pods, h.grant.GetPod()), h.renewed()
	return pod != nil && pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil &&
		latest.GetId() == h.grant.GetId() && time.Now().Before(latest.GetLeaseEndTime().AsTime())
}

func (w *Writer) checkSameDevices(allocation *resourceapi.AllocationResult, granted *berthv1.AllocationResult, nodeName string) error {
	wanted, err := wire.Allocation(granted)
	if err != nil {
		return err
	}
	isSame := func(a, b resourceapi.DeviceRequestAllocationResult) bool {
		return a.Request == b.Request && a.Driver == b.Driver && a.Pool == b.Pool && a.Device == b.Device
	}
	has := allocation.Devices.Results
	isLacking := func(a resourceapi.DeviceRequestAllocationResult) bool {
		return !slices.ContainsFunc(has, func(b resourceapi.DeviceRequestAllocationResult) bool { return isSame(a, b) })
	}
	if len(has) != len(wanted.Devices.Results) || slices.ContainsFunc(wanted.Devices.Results, isLacking) {
		return errOtherDevices
	}
	// A device that many nodes reach may have been tied to another of them.
	if allocation.NodeSelector == nil {
		return nil
	}
	node, err := w.nodes.Get(nodeName)
	if err != nil {
		return err
	}
	reaches, err := corev1helpers.MatchNodeSelectorTerms(node, allocation.NodeSelector)
	if err == nil && !reaches {
		return errOtherDevices
	}
	return err
}
