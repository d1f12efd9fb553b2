// Package nodelock takes HAMi's node lock. The kubelet does not tell a device plugin which pod it is
// allocating for, so the plugin reads that from the lock, and releases it when it is done.
package nodelock

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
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

	"berth.dev/berth/shim/kube"
)

const requestTimeout = 30 * time.Second

// Locker queues the binds of each node behind its lock. Nodes do not wait for each other.
type Locker struct {
	client        kubernetes.Interface
	nodes         corelisters.NodeLister
	pods          corelisters.PodLister
	ourSchedulers sets.Set[string]

	mu     sync.Mutex
	queues map[string]*queue
	// The queues whose first pod waits for a lock, by the lock's holder.
	blocked map[cache.ObjectName]sets.Set[*queue]
}

// A queue is the line of binds for one node.
type queue struct {
	node string
	// Full while a pod has its turn. Go serves blocked senders in order.
	turn chan struct{}
	// Signalled when the node or the lock's holder changes.
	wake chan struct{}

	// The rest belongs to the pod whose turn it is.

	// A version of the node that is known to be outdated, although the cache may still have it.
	spentVersion string
	// The pod bound last, which the cache may still show as unbound.
	lastBound types.UID
}

// NewLocker returns a Locker for the only scheduler that binds pods of the given scheduler names.
// Call it before the informers start.
func NewLocker(client kubernetes.Interface, factory informers.SharedInformerFactory, ourSchedulers sets.Set[string]) (*Locker, error) {
	nodes, pods := factory.Core().V1().Nodes(), factory.Core().V1().Pods()
	l := &Locker{
		client:        client,
		nodes:         nodes.Lister(),
		pods:          pods.Lister(),
		ourSchedulers: ourSchedulers,
		queues:        map[string]*queue{},
		blocked:       map[cache.ObjectName]sets.Set[*queue]{},
	}
	if _, err := nodes.Informer().AddEventHandler(kube.OnChange(l.nodeChanged)); err != nil {
		return nil, err
	}
	if _, err := pods.Informer().AddEventHandler(kube.OnChange(l.podChanged)); err != nil {
		return nil, err
	}
	return l, nil
}

// WithLock waits for the node's lock, takes it for the pod, and calls bind. If bind succeeds, the lock
// is left to the device plugin. It must fail only once the pod is certain not to have been bound.
func (l *Locker) WithLock(ctx context.Context, node string, pod *v1.Pod, bind func() error) error {
	q := l.queueOf(node)
	select {
	case q.turn <- struct{}{}:
		defer func() { <-q.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	value, err := l.acquire(ctx, q, pod)
	if err != nil {
		return fmt.Errorf("locking node %s: %w", node, err)
	}
	if err := bind(); err != nil {
		l.release(ctx, node, value)
		return err
	}
	q.lastBound = pod.UID
	return nil
}

func (l *Locker) acquire(ctx context.Context, q *queue, pod *v1.Pod) (value string, err error) {
	for {
		node, err := l.awaitFree(ctx, q)
		if err != nil {
			return "", err
		}
		value := lock{time.Now(), cache.MetaObjectToName(pod)}.String()
		patchCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
		_, err = kube.PatchMetadata(patchCtx, l.client.CoreV1().Nodes(), q.node, kube.Metadata{
			ResourceVersion: node.ResourceVersion,
			Annotations:     map[string]string{Annotation: value},
		})
		cancel()
		if err != nil && !apierrors.IsConflict(err) {
			// If the lock was written after all, the next pod finds it abandoned.
			return "", err
		}
		// Writing the value that is already there makes no new version.
		if err != nil || node.Annotations[Annotation] != value {
			q.spentVersion = node.ResourceVersion
		}
		if err == nil {
			return value, nil
		}
	}
}

// awaitFree returns a version of the node whose lock is absent or may be overwritten.
func (l *Locker) awaitFree(ctx context.Context, q *queue) (*v1.Node, error) {
	for {
		node, err := l.nodes.Get(q.node)
		if err != nil {
			return nil, err
		}
		if node.ResourceVersion == q.spentVersion {
			if err := q.sleep(ctx, lifetime); err != nil {
				return nil, err
			}
			continue
		}
		held, wellFormed := parseLock(node.Annotations[Annotation])
		if !wellFormed || time.Now().After(held.expiry()) {
			return node, nil
		}
		if abandoned, err := l.awaitHolder(ctx, q, held); abandoned || err != nil {
			return node, err
		}
	}
}

// awaitHolder returns at once if the lock is abandoned, and otherwise when that may have changed.
func (l *Locker) awaitHolder(ctx context.Context, q *queue, held lock) (abandoned bool, err error) {
	if held.holder.Name != "" {
		defer l.blockOn(held.holder, q)()
		if abandoned, err := l.isAbandoned(ctx, q, held); abandoned || err != nil {
			return abandoned, err
		}
	}
	return false, q.sleep(ctx, time.Until(held.expiry()))
}

func (l *Locker) isAbandoned(ctx context.Context, q *queue, held lock) (bool, error) {
	cached, _ := l.pods.Pods(held.holder.Namespace).Get(held.holder.Name)
	if cached != nil && cached.UID == q.lastBound || !held.abandonedBy(cached, q.node, l.ourSchedulers) {
		return false, nil
	}
	// Breaking a live lock would give one pod another's cards, so the cache's word is not enough.
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	current, err := l.client.CoreV1().Pods(held.holder.Namespace).Get(ctx, held.holder.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	return err == nil && held.abandonedBy(current, q.node, l.ourSchedulers), err
}

// release removes the lock if it still has this value.
func (l *Locker) release(ctx context.Context, node, value string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	path := "/metadata/annotations/" + strings.ReplaceAll(Annotation, "/", "~1")
	patch, _ := json.Marshal([]map[string]string{{"op": "test", "path": path, "value": value}, {"op": "remove", "path": path}})
	if _, err := l.client.CoreV1().Nodes().Patch(ctx, node, types.JSONPatchType, patch, metav1.PatchOptions{}); err != nil {
		klog.FromContext(ctx).Error(err, "Could not release a node's lock; the next pod will take it over", "node", node)
	}
}

func (l *Locker) queueOf(node string) *queue {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues[node] == nil {
		l.queues[node] = &queue{node: node, turn: make(chan struct{}, 1), wake: make(chan struct{}, 1)}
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
	// A queue in use stays, or a node that returns at once would have two.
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
