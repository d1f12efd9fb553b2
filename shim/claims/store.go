package claims

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	resourceapi "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	resourceclient "k8s.io/client-go/kubernetes/typed/resource/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/kube"
)

const (
	// VoidedAnnotation records the version of a claim for which a write got no clear answer.
	VoidedAnnotation = "berth.dev/voided-write"

	requestTimeout = 30 * time.Second
	voidInterval   = 500 * time.Millisecond
)

// A store reads, writes and watches claims. Its results are shared, so copy one before changing it.
type store struct {
	client   resourceclient.ResourceV1Interface
	fence    Fence
	informer cache.Store
	// The informer's claims, or this process's last writes to them if those are newer.
	latest cache.MutationCache
	// For each claim that is awaited, by name, a channel to close at its next change.
	changes sync.Map
}

func newStore(config Config, informer cache.Store) *store {
	return &store{
		client: config.Client.ResourceV1(), fence: config.Fence, informer: informer,
		latest: cache.NewIntegerResourceVersionMutationCache(klog.Background(), informer, nil, time.Minute, false),
	}
}

// cached returns nil if there is no such claim.
func (s *store) cached(name cache.ObjectName) *resourceapi.ResourceClaim {
	object, _, _ := s.latest.GetByKey(name.String())
	claim, _ := object.(*resourceapi.ResourceClaim)
	return claim
}

// get asks the API server, and returns nil if there is no such claim.
func (s *store) get(ctx context.Context, name cache.ObjectName) (*resourceapi.ResourceClaim, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	claim, err := s.client.ResourceClaims(name.Namespace).Get(ctx, name.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return claim, err
}

func (s *store) create(ctx context.Context, claim *resourceapi.ResourceClaim) (*resourceapi.ResourceClaim, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	created, err := s.client.ResourceClaims(claim.Namespace).Create(ctx, claim, metav1.CreateOptions{FieldManager: s.fence.FieldManager()})
	return created, s.explain(ctx, err)
}

// update makes one attempt, and does not cut it short. Otherwise its result would more often be unknown.
func (s *store) update(ctx context.Context, claim *resourceapi.ResourceClaim, subresource ...string) (*resourceapi.ResourceClaim, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	updated := &resourceapi.ResourceClaim{}
	// The encoder sets the kind on what it is given, which others may be reading.
	body := *claim
	err := s.client.RESTClient().Put().Namespace(claim.Namespace).Resource("resourceclaims").Name(claim.Name).SubResource(subresource...).
		VersionedParams(&metav1.UpdateOptions{FieldManager: s.fence.FieldManager()}, scheme.ParameterCodec).
		Timeout(requestTimeout).MaxRetries(0).Body(&body).Do(ctx).Into(updated)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	s.latest.Mutation(updated)
	return updated, nil
}

// updateStatus returns only once the write has landed or never will. If which is unknown, the error is a conflict.
func (s *store) updateStatus(ctx context.Context, claim *resourceapi.ResourceClaim) (*resourceapi.ResourceClaim, error) {
	updated, err := s.update(ctx, claim, "status")
	if err != nil && !kube.IsRefusal(err) {
		err = s.void(ctx, claim, err)
	}
	return updated, err
}

// explain tells the fence's refusals from others.
func (s *store) explain(ctx context.Context, err error) error {
	if apierrors.IsForbidden(err) {
		if deposed := s.fence.CheckTerm(ctx); deposed != nil {
			return fmt.Errorf("%w: %w", deposed, err)
		}
	}
	return err
}

// discard deletes a claim at once. A deletion cannot name the leader's term, so it depends on the version
// of an update that does.
func (s *store) discard(ctx context.Context, claim *resourceapi.ResourceClaim) error {
	claim = claim.DeepCopy()
	claim.Finalizers = slices.DeleteFunc(claim.Finalizers, func(name string) bool { return name == resourceapi.Finalizer })
	claim, err := s.update(ctx, claim)
	if err != nil || claim.DeletionTimestamp != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return s.client.ResourceClaims(claim.Namespace).Delete(ctx, claim.Name, *metav1.NewRVDeletionPrecondition(claim.ResourceVersion))
}

// void makes sure that a write which got no clear answer can no longer land, by moving the claim past the
// version that it named. It tries for as long as that takes, and returns the conflict that the write would
// now meet.
func (s *store) void(ctx context.Context, claim *resourceapi.ResourceClaim, unclear error) error {
	logger := klog.FromContext(ctx)
	logger.Info("A write to a claim got no clear answer; its devices stay booked until that is settled", "claim", klog.KObj(claim), "err", unclear)
	claim = claim.DeepCopy()
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, VoidedAnnotation, claim.ResourceVersion)
	for {
		_, err := s.update(ctx, claim) // It ignores the status.
		switch {
		case err == nil || apierrors.IsConflict(err) || apierrors.IsNotFound(err):
			return apierrors.NewConflict(resourceapi.Resource("resourceclaims"), claim.Name, unclear)
		case errors.Is(err, bind.ErrDeposed):
			return err
		}
		logger.V(2).Info("Could not settle a write to a claim; retrying", "err", err)
		time.Sleep(voidInterval)
	}
}

func (s *store) observe(before, after *resourceapi.ResourceClaim) {
	if changed, isAwaited := s.changes.LoadAndDelete(cache.MetaObjectToName(cmp.Or(after, before))); isAwaited {
		close(changed.(chan struct{}))
	}
}

// await returns once isDone does, which gets each version in the informer that is no older than the given
// one. It gets nil while the informer lacks the claim.
func (s *store) await(ctx context.Context, since *resourceapi.ResourceClaim, isDone func(*resourceapi.ResourceClaim) (bool, error)) error {
	name := cache.MetaObjectToName(since)
	for {
		changed, _ := s.changes.LoadOrStore(name, make(chan struct{}))
		object, _, _ := s.informer.GetByKey(name.String())
		if claim, _ := object.(*resourceapi.ResourceClaim); claim == nil || kube.CompareVersions(claim.ResourceVersion, since.ResourceVersion) >= 0 {
			if done, err := isDone(claim); done || err != nil {
				return err
			}
		}
		select {
		case <-changed.(chan struct{}):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
