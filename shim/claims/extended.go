package claims

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

// The kubelet would wait for ever for the claim that the pod names.
var errStaleExtended = errors.New("the pod's status names a claim for its extended resources, but DRA serves none of them on this node; create the pod again")

// extendedOwner returns the pod whose extended resources a claim serves, if it is such a claim.
func extendedOwner(claim *resourceapi.ResourceClaim) *metav1.OwnerReference {
	if claim.Annotations[resourceapi.ExtendedResourceClaimAnnotation] != "true" {
		return nil
	}
	return metav1.GetControllerOfNoCopy(claim)
}

// createExtended makes the claim for a pod's extended resources, and returns once the informer has it.
func (w *Writer) createExtended(ctx context.Context, pod *v1.Pod, granted *berthv1.ClaimGrant) (*resourceapi.ResourceClaim, error) {
	spec, err := wire.ClaimSpec(granted.GetSpec())
	if err != nil {
		return nil, err
	}
	claim := &resourceapi.ResourceClaim{Spec: *spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: pod.Namespace, Name: granted.GetName(), Finalizers: []string{resourceapi.Finalizer},
		Annotations:     map[string]string{resourceapi.ExtendedResourceClaimAnnotation: "true"},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID, Controller: ptr.To(true)}},
	}}
	created, err := w.store.create(ctx, claim)
	if apierrors.IsAlreadyExists(err) {
		// An earlier attempt left it, perhaps for a node that needs other requests.
		if err = w.discardLeftover(ctx, pod, cache.MetaObjectToName(claim)); err == nil {
			created, err = w.store.create(ctx, claim)
		}
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return created, w.store.await(ctx, created, func(seen *resourceapi.ResourceClaim) (bool, error) { return seen != nil, nil })
}

func (w *Writer) discardLeftover(ctx context.Context, pod *v1.Pod, name cache.ObjectName) error {
	leftover, err := w.store.get(ctx, name)
	if leftover == nil || err != nil {
		return err
	}
	if owner := extendedOwner(leftover); owner == nil || owner.UID != pod.UID {
		return errors.New("a claim that is not the pod's has this name")
	}
	return w.store.discard(ctx, leftover)
}

// nameExtended tells the kubelet which claim serves the pod's extended resources, if any does. It returns
// the pod's latest version. The API server lets this be rewritten but not cleared, so call it last.
func (w *Writer) nameExtended(ctx context.Context, pod *v1.Pod, granted []*berthv1.ClaimGrant) (*v1.Pod, error) {
	i := slices.IndexFunc(granted, func(claim *berthv1.ClaimGrant) bool { return claim.GetSpec() != nil })
	if i < 0 {
		if pod.Status.ExtendedResourceClaimStatus != nil {
			return nil, errStaleExtended
		}
		return pod, nil
	}
	status := &v1.PodExtendedResourceClaimStatus{ResourceClaimName: granted[i].GetName()}
	for _, m := range granted[i].GetRequestMappings() {
		status.RequestMappings = append(status.RequestMappings, v1.ContainerExtendedResourceRequest{
			ContainerName: m.GetContainerName(), ResourceName: m.GetResourceName(), RequestName: m.GetRequestName(),
		})
	}
	var patched *v1.Pod
	err := retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if patched, err = w.patchExtendedStatus(ctx, pod, status); !apierrors.IsConflict(err) {
			return err
		}
		current, readErr := w.getPod(ctx, pod)
		if current == nil || current.Spec.NodeName != "" {
			return cmp.Or(readErr, errGrantEnded)
		}
		pod = current
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("writing the pod's extendedResourceClaimStatus: %w", err)
	}
	return patched, nil
}

// patchExtendedStatus names the pod's version, so that a late patch cannot follow a Binding.
func (w *Writer) patchExtendedStatus(ctx context.Context, pod *v1.Pod, status *v1.PodExtendedResourceClaimStatus) (*v1.Pod, error) {
	patch, _ := json.Marshal(map[string]map[string]any{ // Strings always marshal.
		"metadata": {"resourceVersion": pod.ResourceVersion}, "status": {"extendedResourceClaimStatus": status},
	})
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return w.config.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
}

// getPod asks the API server for a pod's latest version, and returns nil if it is gone.
func (w *Writer) getPod(ctx context.Context, pod *v1.Pod) (*v1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	current, err := w.config.Client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) || err == nil && current.UID != pod.UID:
		return nil, nil
	case err != nil:
		return nil, err
	}
	return current, nil
}
