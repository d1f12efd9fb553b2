package claims

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	resourcelisters "k8s.io/client-go/listers/resource/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/keymutex"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/kube"
)

const (
	// A pod keeps its turn for all its writes. With a turn for each write, a burst's last finalizer would
	// come before its first Binding.
	maxConcurrentPods = 32
	lockCount         = 4096
)

// Fence marks writes as this leader's.
type Fence interface {
	FieldManager() string
	// CheckTerm returns an error if a later term has begun.
	CheckTerm(context.Context) error
}

// Config is what a Writer works with.
type Config struct {
	Client         kubernetes.Interface
	Informers      informers.SharedInformerFactory
	Fence          Fence
	SchedulerNames []string
	// Assume returns once the engine counts the claim's devices as taken. See Mirror.AssumeClaim.
	Assume func(context.Context, *resourceapi.ResourceClaim) (undo func())
	// BindingTimeout is how long after their allocation devices may take to meet their binding conditions.
	BindingTimeout time.Duration
}

// Writer makes all of the shim's writes to claims. It is safe for concurrent use.
type Writer struct {
	config  Config
	store   *store
	classes resourcelisters.DeviceClassLister
	nodes   corelisters.NodeLister
	pods    corelisters.PodLister
	// The pods' cache, for its index by claim.
	podIndex cache.Indexer
	turns    *semaphore.Weighted
	// One writer at a time for each claim, so that a gang's members do not all conflict.
	locks keymutex.KeyMutex
	// The bind.AssumedPod of each use that this process is binding.
	binding sync.Map
	sweeps  *kube.Writer[cache.ObjectName]
}

// A use is a pod's use of one claim in its namespace.
type use struct {
	pod   types.UID
	claim string
}

// NewWriter returns a Writer. Call it before the informers start.
func NewWriter(config Config) (*Writer, error) {
	pods, resources := config.Informers.Core().V1().Pods(), config.Informers.Resource().V1()
	claims := resources.ResourceClaims().Informer()
	w := &Writer{
		config: config, store: newStore(config, claims.GetStore()),
		classes: resources.DeviceClasses().Lister(), nodes: config.Informers.Core().V1().Nodes().Lister(),
		pods: pods.Lister(), podIndex: pods.Informer().GetIndexer(),
		turns: semaphore.NewWeighted(maxConcurrentPods), locks: keymutex.NewHashed(lockCount),
	}
	w.sweeps = kube.NewWriter("ResourceClaim", func(ctx context.Context, name *cache.ObjectName) error { return w.sweep(ctx, *name) })
	_, err := claims.AddEventHandler(kube.OnChange(w.store.observe))
	return w, errors.Join(err, pods.Informer().AddIndexers(cache.Indexers{byClaim: claimKeysOf}))
}

// WithClaims reserves the claims of a grant for its pod, waits until their devices are ready, and calls
// bindPod with the pod's latest version. If any of that fails, it takes the reservations back.
func (w *Writer) WithClaims(pod *v1.Pod, assumed bind.AssumedPod, bindPod func(*v1.Pod) error) error {
	h := holder{pod, assumed.Grant(), assumed.Grant}
	ctx, granted := assumed.Context(), h.grant.GetClaims()
	if len(granted) == 0 && pod.Status.ExtendedResourceClaimStatus == nil {
		return bindPod(pod)
	}
	for _, claim := range granted {
		w.binding.Store(use{pod.UID, claim.GetName()}, assumed)
	}
	finish := func() {
		for _, claim := range granted {
			w.binding.CompareAndDelete(use{pod.UID, claim.GetName()}, assumed)
		}
	}
	latest, err := w.prepare(ctx, h)
	if err == nil {
		err = bindPod(latest)
	}
	if err == nil {
		// Until the watch shows the pod as bound, its claims would look stranded.
		context.AfterFunc(ctx, finish)
		return nil
	}
	finish()
	for _, claim := range granted {
		name := cache.NewObjectName(pod.Namespace, claim.GetName())
		if err := w.sweep(context.WithoutCancel(ctx), name); err != nil {
			klog.FromContext(ctx).Error(err, "Could not take back a reservation; retrying", "claim", name)
			w.sweeps.Enqueue(name.String(), &name)
		}
	}
	return err
}

func (w *Writer) prepare(ctx context.Context, h holder) (*v1.Pod, error) {
	pod, granted := h.pod, h.grant.GetClaims()
	// Read them before the wait for a turn, during which another claim could take the name of one.
	claims := make([]*resourceapi.ResourceClaim, len(granted))
	for i, claim := range granted {
		claims[i] = w.store.cached(cache.NewObjectName(pod.Namespace, claim.GetName()))
	}
	forEach := func(do func(ctx context.Context, i int) error) error {
		group, ctx := errgroup.WithContext(ctx)
		for i := range granted {
			group.Go(func() error {
				if err := do(ctx, i); err != nil {
					return fmt.Errorf("ResourceClaim %s: %w", granted[i].GetName(), err)
				}
				return nil
			})
		}
		return group.Wait()
	}

	if w.turns.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	err := forEach(func(ctx context.Context, i int) (err error) {
		defer w.lock(cache.NewObjectName(pod.Namespace, granted[i].GetName()))()
		if granted[i].GetSpec() != nil {
			if claims[i], err = w.createExtended(ctx, pod, granted[i]); err != nil {
				return err
			}
		}
		claims[i], err = w.reserve(ctx, claims[i], granted[i].GetAllocation(), h)
		return err
	})
	w.turns.Release(1)
	if err == nil {
		err = forEach(func(ctx context.Context, i int) error { return w.awaitDevices(ctx, claims[i], pod) })
	}
	if err != nil {
		return nil, err
	}
	return w.nameExtended(ctx, pod, granted)
}

func (w *Writer) lock(name cache.ObjectName) (unlock func()) {
	w.locks.LockKey(name.String())
	return func() { _ = w.locks.UnlockKey(name.String()) } // It never fails.
}
