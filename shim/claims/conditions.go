package claims

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/utils/ptr"
)

// awaitDevices returns once the drivers have set the binding conditions of a reserved claim's devices.
func (w *Writer) awaitDevices(ctx context.Context, reserved *resourceapi.ResourceClaim, pod *v1.Pod) error {
	unmet, err := unmetCondition(reserved)
	if unmet == "" || err != nil {
		return err
	}
	start := ptr.Deref(reserved.Status.Allocation.AllocationTimestamp, metav1.Now())
	ctx, cancel := context.WithDeadline(ctx, start.Add(w.config.BindingTimeout))
	defer cancel()
	err = w.store.await(ctx, reserved, func(claim *resourceapi.ResourceClaim) (_ bool, err error) {
		if claim == nil || claim.UID != reserved.UID || !resourceclaim.IsReservedForPod(pod, claim, false) {
			return false, errors.New("it is no longer reserved for the pod")
		}
		unmet, err = unmetCondition(claim)
		return unmet == "", err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s was not met within %s", unmet, w.config.BindingTimeout)
	}
	return err
}

// unmetCondition describes a binding condition that is not yet true, if there is one. A failure condition
// that is true is an error.
func unmetCondition(claim *resourceapi.ResourceClaim) (unmet string, _ error) {
	for _, result := range claim.Status.Allocation.Devices.Results {
		var conditions []metav1.Condition
		if i := slices.IndexFunc(claim.Status.Devices, func(status resourceapi.AllocatedDeviceStatus) bool {
			return status.Driver == result.Driver && status.Pool == result.Pool && status.Device == result.Device &&
				ptr.Deref(status.ShareID, "") == string(ptr.Deref(result.ShareID, ""))
		}); i >= 0 {
			conditions = claim.Status.Devices[i].Conditions
		}
		for _, name := range result.BindingFailureConditions {
			if meta.IsStatusConditionTrue(conditions, name) {
				return "", fmt.Errorf("device %s reports %s: %s", result.Device, name, meta.FindStatusCondition(conditions, name).Message)
			}
		}
		for _, name := range result.BindingConditions {
			if !meta.IsStatusConditionTrue(conditions, name) {
				unmet = fmt.Sprintf("the condition %s of device %s", name, result.Device)
			}
		}
	}
	return unmet, nil
}
