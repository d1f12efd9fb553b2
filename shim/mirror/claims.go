package mirror

import (
	"context"
	"errors"
	"sync"

	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// assumedObjects holds, by key, what objects are about to become. Each has the resource version on which
// its write depends. Any later version shows that the write has landed or never will.
type assumedObjects struct{ sync.Map }

// over returns what is assumed of a cached object, or else that object.
func (a *assumedObjects) over(key string, cached metav1.Object) metav1.Object {
	value, isAssumed := a.Load(key)
	if !isAssumed {
		return cached
	}
	assumed := value.(metav1.Object)
	if cached.GetUID() == assumed.GetUID() && kube.CompareVersions(cached.GetResourceVersion(), assumed.GetResourceVersion()) <= 0 {
		return assumed
	}
	return cached
}

// AssumeClaim returns once the engine counts a claim's devices as taken, ahead of the write that allocates
// them. They then stay taken whatever becomes of the grant, until the watch brings a later version of the
// claim. Call undo if the write is certain not to land. The informer must have the claim.
func (m *Mirror) AssumeClaim(ctx context.Context, claim *resourceapi.ResourceClaim) (undo func()) {
	f, key := m.resourceClaims, cache.MetaObjectToName(claim).String()
	earlier, hadEarlier := f.assumed.Swap(key, claim)
	m.markChanged(f, key, forNone)
	m.lastBatchFor(forAll, []objectID{{f, key}}).await(ctx)
	return func() {
		if hadEarlier {
			f.assumed.CompareAndSwap(key, claim, earlier)
		} else {
			f.assumed.CompareAndDelete(key, claim)
		}
		m.markChanged(f, key, forNone)
	}
}

func (m *Mirror) observeClaim(key string, before, after metav1.Object) {
	f := m.resourceClaims
	assumed, isAssumed := f.assumed.Load(key)
	if isAssumed && f.cached(key) != assumed {
		f.assumed.CompareAndDelete(key, assumed)
	}
	// Devices that another writer has taken bear on every pod.
	if isAllocated(after) && !isAllocated(before) && !isAssumed {
		m.markChanged(f, key, forAll)
		return
	}
	m.markChanged(f, key, forNone)
	if before != nil || after.GetAnnotations()[resourceapi.PodResourceClaimAnnotation] == "" {
		return
	}
	if owner := metav1.GetControllerOfNoCopy(after); owner != nil {
		m.config.Retrier.Retry(klog.Background(), []*berthv1.PodRef{{Namespace: after.GetNamespace(), Name: owner.Name}})
	}
}

func isAllocated(object metav1.Object) bool {
	claim, isClaim := object.(*resourceapi.ResourceClaim)
	return isClaim && claim.Status.Allocation != nil
}

// AwaitsClaim says whether a claim of the pod is about to come from its template. The pod is retried when
// the claim arrives. If the template is missing, the engine should be asked, as it will say so.
func (m *Mirror) AwaitsClaim(pod *v1.Pod) bool {
	has := func(f *feed, name string) bool {
		return f.cached(cache.NewObjectName(pod.Namespace, name).String()) != nil
	}
	for _, entry := range pod.Spec.ResourceClaims {
		if entry.ResourceClaimTemplateName == nil {
			continue
		}
		name, _, err := resourceclaim.Name(pod, &entry)
		isMissing := errors.Is(err, resourceclaim.ErrClaimNotFound) || name != nil && !has(m.resourceClaims, *name)
		if isMissing && has(m.claimTemplates, *entry.ResourceClaimTemplateName) {
			return true
		}
	}
	return false
}
