// Package nodelock takes HAMi's node lock, and the timed locks of other device plugins. The kubelet does
// not tell a plugin which pod it is allocating for, so a lock admits one pod at a time, and the plugin
// releases it when it is done.
package nodelock

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const requestTimeout = 30 * time.Second

// Locker queues the binds of each node behind its locks. Nodes do not wait for each other.
type Locker struct {
	client        kubernetes.Interface
	nodes         corelisters.NodeLister
	pods          corelisters.PodLister
	podIndex      cache.Indexer
	ourSchedulers sets.Set[string]

	mu     sync.Mutex
	queues map[string]*queue
	// The queues whose first pod is waiting for another pod, by the name of that other pod.
	blocked map[cache.ObjectName]sets.Set[*queue]
}

// A queue is the line of binds for one node.
type queue struct {
	node string
	// Full while a pod has its turn. Go serves blocked senders in order.
	turn chan struct{}
	// Signalled when the node or the awaited pod changes.
	wake chan struct{}

	// Only the pod whose turn it is may use the fields below.

	// A version of the node that is known to be outdated, although the cache may still have it.
	spentVersion string
	// The pod bound last, which the cache may still show as unbound.
	lastBound arrival
	// The locks taken last, by annotation, since a timed lock does not name its pod.
	taken map[string]takenLock
}

type takenLock struct {
	value  string
	holder cache.ObjectName
}

// NewLocker returns a Locker for the only scheduler that binds pods of the given scheduler names.
// Call it before the informers start.
func NewLocker(client kubernetes.Interface, factory informers.SharedInformerFactory, ourSchedulers sets.Set[string]) (*Locker, error) {
	nodes, pods := factory.Core().V1().Nodes(), factory.Core().V1().Pods()
	l := &Locker{
		client:        client,
		nodes:         nodes.Lister(),
		pods:          pods.Lister(),
		podIndex:      pods.Informer().GetIndexer(),
		ourSchedulers: ourSchedulers,
		queues:        map[string]*queue{},
		blocked:       map[cache.ObjectName]sets.Set[*queue]{},
	}
	if err := pods.Informer().AddIndexers(cache.Indexers{arrivalsIndex: indexArrivals}); err != nil {
		return nil, err
	}
	if _, err := nodes.Informer().AddEventHandler(kube.OnChange(l.nodeChanged)); err != nil {
		return nil, err
	}
	if _, err := pods.Informer().AddEventHandler(kube.OnChange(l.podChanged)); err != nil {
		return nil, err
	}
	return l, nil
}

// WithLocks waits for the pod's turn on the grant's node, takes the locks that the grant asks for, if
// any, and calls bind. If bind succeeds, they are left to the device plugins. It must fail only once the
// pod is certain not to have been bound.
func (l *Locker) WithLocks(ctx context.Context, pod *v1.Pod, grant *berthv1.Grant, bind func() error) error {
	q := l.queueOf(grant.GetNode())
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := l.awaitArrivals(ctx, q); err != nil {
		return fmt.Errorf("waiting for the device plugins of node %s: %w", q.node, err)
	}
	locks, err := l.acquire(ctx, q, cache.MetaObjectToName(pod), grant)
	if err != nil {
		return fmt.Errorf("locking node %s: %w", q.node, err)
	}
	if err := bind(); err != nil {
		for key, value := range locks {
			l.release(ctx, q.node, key, value)
		}
		return err
	}
	q.lastBound = arrivalOf(pod, grant.GetAnnotations(), time.Now())
	return nil
}

// acquire takes all of a grant's locks in one write, so that it never holds one and waits for another.
func (l *Locker) acquire(ctx context.Context, q *queue, holder cache.ObjectName, grant *berthv1.Grant) (map[string]string, error) {
	keys := slices.Collect(maps.Keys(locksFor(grant, holder, time.Time{})))
	if len(keys) == 0 {
		return nil, nil
	}
	for {
		node, err := l.awaitFree(ctx, q, keys)
		if err != nil {
			return nil, err
		}
		locks := locksFor(grant, holder, time.Now())
		patchCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		patched, err := kube.PatchMetadata(patchCtx, l.client.CoreV1().Nodes(), q.node, kube.Metadata{
			ResourceVersion: node.ResourceVersion,
			Annotations:     locks,
		})
		cancel()
		if apierrors.IsConflict(err) {
			q.spentVersion = node.ResourceVersion
			continue
		}
		// Record the locks even after an error. If the write did succeed, the next pod will find them
		// abandoned.
		for key, value := range locks {
			q.taken[key] = takenLock{value, holder}
		}
		// Writing the values that are already there makes no new version.
		if err == nil && patched.ResourceVersion != node.ResourceVersion {
			q.spentVersion = node.ResourceVersion
		}
		return locks, err
	}
}

// awaitFree returns a version of the node on which each of the locks is absent or may be overwritten.
func (l *Locker) awaitFree(ctx context.Context, q *queue, keys []string) (*v1.Node, error) {
	for {
		node, err := l.nodes.Get(q.node)
		if err != nil {
			return nil, err
		}
		free := node.ResourceVersion != q.spentVersion
		if !free {
			err = q.sleep(ctx, lifetime)
		}
		for i := 0; free && i < len(keys); i++ {
			free, err = l.awaitLock(ctx, q, keys[i], node.Annotations[keys[i]])
		}
		if free || err != nil {
			return node, err
		}
	}
}

// awaitLock returns at once if a lock is free, and otherwise when that may have changed.
func (l *Locker) awaitLock(ctx context.Context, q *queue, key, value string) (free bool, err error) {
	held, wellFormed := parseLock(value)
	if !wellFormed || !time.Now().Before(held.expiry(key)) {
		return true, nil
	}
	if ours := q.taken[key]; ours.value == value {
		held.holder = ours.holder
	}
	nextChange := held.nextChange(key)
	if held.holder.Name != "" {
		defer l.blockOn(held.holder, q)()
		if abandoned, err := l.isAbandoned(ctx, q, held); abandoned || err != nil {
			return abandoned, err
		}
	}
	return false, q.sleep(ctx, time.Until(nextChange))
}

func (l *Locker) isAbandoned(ctx context.Context, q *queue, held lock) (bool, error) {
	cached, _ := l.pods.Pods(held.holder.Namespace).Get(held.holder.Name)
	isOnItsWay := cached != nil && cached.UID == q.lastBound.uid && cached.Spec.NodeName == ""
	if isOnItsWay || !held.abandonedBy(cached, q.node, l.ourSchedulers) {
		return false, nil
	}
	// Breaking a live lock would give one pod another's cards, so confirm with the API server.
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	current, err := l.client.CoreV1().Pods(held.holder.Namespace).Get(ctx, held.holder.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return err == nil && held.abandonedBy(current, q.node, l.ourSchedulers), err
}

// release removes a lock if it still has this value.
func (l *Locker) release(ctx context.Context, node, key, value string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	path := "/metadata/annotations/" + strings.ReplaceAll(key, "/", "~1")
	patch, _ := json.Marshal([]map[string]string{{"op": "test", "path": path, "value": value}, {"op": "remove", "path": path}})
	if _, err := l.client.CoreV1().Nodes().Patch(ctx, node, types.JSONPatchType, patch, metav1.PatchOptions{}); err != nil {
		klog.FromContext(ctx).Error(err, "Could not release a node's lock; the next pod will take it over", "node", node, "lock", key)
	}
}

func (l *Locker) queueOf(node string) *queue {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues[node] == nil {
		l.queues[node] = &queue{node: node, turn: make(chan struct{}, 1), wake: make(chan struct{}, 1), taken: map[string]takenLock{}}
	}
	return l.queues[node]
}

func (l *Locker) blockOn(holder cache.ObjectName, q *queue) (unblock func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.blocked[holder] == nil {
		l.blocked[holder] = sets.New[*queue]()
	}
	l.blocked[holder].Insert(q)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.blocked[holder].Delete(q).Len() == 0 {
			delete(l.blocked, holder)
		}
	}
}

func (l *Locker) nodeChanged(before, after *v1.Node) {
	l.mu.Lock()
	defer l.mu.Unlock()
	q := l.queues[cmp.Or(after, before).Name]
	if q == nil {
		return
	}
	q.signal()
	// Keep a queue that is in use. Otherwise a node that is recreated at once would have two.
	if after == nil && len(q.turn) == 0 {
		delete(l.queues, q.node)
	}
}

func (l *Locker) podChanged(before, after *v1.Pod) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for q := range l.blocked[cache.MetaObjectToName(cmp.Or(after, before))] {
		q.signal()
	}
}

func (q *queue) signal() {
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue) sleep(ctx context.Context, longest time.Duration) error {
	select {
	case <-q.wake:
	case <-time.After(longest):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
