package claims

import (
	"context"
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/retry"
	"k8s.io/dynamic-resource-allocation/resourceclaim"

	"berth.dev/berth/shim/kube"
)

const byClaim = "berth.dev/claim"

func claimKeysOf(object any) (keys []string, _ error) {
	pod := object.(*v1.Pod)
	for name := range resourceclaim.PodClaims(pod) {
		keys = append(keys, cache.NewObjectName(pod.Namespace, name).String())
	}
	return keys, nil
}

// Sweep frees, until ctx is done, the claims that are stranded: held for pods that are neither bound nor
// being bound, as a crash leaves them. Kubernetes' controller frees only those of pods that have ended.
// Call it once earlier leaders are fenced out.
func (w *Writer) Sweep(ctx context.Context) error {
	consider := func(claim *resourceapi.ResourceClaim) {
		if claim != nil && len(w.strandedBy(claim)) > 0 {
			name := cache.MetaObjectToName(claim)
			w.sweeps.Enqueue(name.String(), &name)
		}
	}
	// A new handler hears of every object that exists.
	_, claimsErr := w.config.Informers.Resource().V1().ResourceClaims().Informer().AddEventHandler(
		kube.OnChange(func(_, claim *resourceapi.ResourceClaim) { consider(claim) }))
	_, podsErr := w.config.Informers.Core().V1().Pods().Informer().AddEventHandler(kube.OnChange(func(before, pod *v1.Pod) {
		if before == nil && pod.Spec.NodeName == "" {
			for name := range resourceclaim.PodClaims(pod) {
				consider(w.store.cached(cache.NewObjectName(pod.Namespace, name)))
			}
		}
	}))
	go w.sweeps.Run(ctx)
	return errors.Join(claimsErr, podsErr)
}

// strandedBy returns the pods for which a claim is held in vain, as far as the cache knows.
func (w *Writer) strandedBy(claim *resourceapi.ResourceClaim) (pods []*v1.Pod) {
	add := func(name string, uid types.UID) {
		if pod, err := w.pods.Pods(claim.Namespace).Get(name); err == nil && pod.UID == uid && w.holdsInVain(pod, claim) {
			pods = append(pods, pod)
		}
	}
	if owner := extendedOwner(claim); owner != nil {
		add(owner.Name, owner.UID)
		return pods
	}
	for _, user := range claim.Status.ReservedFor {
		add(user.Name, user.UID)
	}
	// kube-scheduler's own plugin leaves this after a failed bind. It would tie the pod to one node.
	if len(claim.Status.ReservedFor) == 0 && claim.Status.Allocation != nil && slices.Contains(claim.Finalizers, resourceapi.Finalizer) {
		users, _ := w.podIndex.ByIndex(byClaim, cache.MetaObjectToName(claim).String()) // The index exists.
		for _, user := range users {
			if !w.holdsInVain(user.(*v1.Pod), claim) {
				return nil
			}
			pods = append(pods, user.(*v1.Pod))
		}
	}
	return pods
}

func (w *Writer) holdsInVain(pod *v1.Pod, claim *resourceapi.ResourceClaim) bool {
	if _, isBinding := w.binding.Load(use{pod.UID, claim.Name}); isBinding || !slices.Contains(w.config.SchedulerNames, pod.Spec.SchedulerName) {
		return false
	}
	// A later attempt may have bound the pod where a device plugin serves it.
	return pod.Spec.NodeName == "" || extendedOwner(claim) != nil && !namesExtended(pod, claim)
}

func namesExtended(pod *v1.Pod, claim *resourceapi.ResourceClaim) bool {
	status := pod.Status.ExtendedResourceClaimStatus
	return status != nil && status.ResourceClaimName == claim.Name
}

// sweep takes a claim away from the pods that hold it in vain, and frees its devices if no user is left.
// A bind that starts meanwhile waits for the lock, and then reserves the claim again.
func (w *Writer) sweep(ctx context.Context, name cache.ObjectName) error {
	defer w.lock(name)()
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		claim, err := w.store.get(ctx, name)
		if claim == nil || err != nil {
			return err
		}
		stranded := w.strandedBy(claim)
		for i, pod := range stranded {
			// The cache may not show a Binding yet.
			if stranded[i], err = w.getPod(ctx, pod); err != nil {
				return err
			}
		}
		stranded = slices.DeleteFunc(stranded, func(pod *v1.Pod) bool { return pod == nil || !w.holdsInVain(pod, claim) })
		if len(stranded) == 0 {
			return nil
		}
		return w.takeAway(ctx, claim, stranded)
	})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (w *Writer) takeAway(ctx context.Context, claim *resourceapi.ResourceClaim, pods []*v1.Pod) error {
	if extendedOwner(claim) != nil {
		return w.store.discard(ctx, claim)
	}
	claim.Status.ReservedFor = slices.DeleteFunc(claim.Status.ReservedFor, func(user resourceapi.ResourceClaimConsumerReference) bool {
		return slices.ContainsFunc(pods, func(pod *v1.Pod) bool { return pod.UID == user.UID })
	})
	// An allocation without the finalizer is not a scheduler's.
	if len(claim.Status.ReservedFor) == 0 && slices.Contains(claim.Finalizers, resourceapi.Finalizer) {
		claim.Status.Allocation, claim.Status.Devices = nil, nil
	}
	_, err := w.store.updateStatus(ctx, claim)
	return err
}
