// Package standin plays the kubelet, the device plugins and the DRA drivers of every node of a cluster.
//
// It is written from the node's side of the protocol and imports nothing of Berth, so that it can
// judge Berth: it records a Violation where real hardware would have come to harm.
package standin

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

const (
	// DefaultLeasePeriod is long so that thousands of idle nodes cost next to nothing. The node
	// controller's grace period must be longer still.
	DefaultLeasePeriod = 10 * time.Minute

	workers     = 16
	byNodeIndex = "node"
)

// Options tune the stand-in. The zero value plays everything.
type Options struct {
	// LeavePodsAlone keeps nodes Ready but neither watches nor touches pods, for benchmarks.
	LeavePodsAlone bool
	// LeasePeriod is the longest time between a node's heartbeats. Zero means DefaultLeasePeriod.
	LeasePeriod time.Duration
}

// StandIn serves all nodes, present and future. Its methods may be called concurrently.
type StandIn struct {
	client      kubernetes.Interface
	leasePeriod time.Duration
	nodes, pods cache.SharedIndexInformer
	drivers     *drivers
	// The queue gives a node's name to one worker at a time, so a kubelet needs no lock.
	queue   workqueue.TypedRateLimitingInterface[string]
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu         sync.Mutex
	kubelets   map[string]*kubelet
	paused     map[string]bool
	violations []Violation
}

// Start returns once the stand-in has seen the cluster. The context bounds only the start.
func Start(ctx context.Context, client kubernetes.Interface, options Options) (*StandIn, error) {
	s := &StandIn{
		client:      client,
		leasePeriod: cmp.Or(options.LeasePeriod, DefaultLeasePeriod),
		nodes:       coreinformers.NewNodeInformer(client, 0, nil),
		pods: coreinformers.NewFilteredPodInformer(client, metav1.NamespaceAll, 0,
			cache.Indexers{byNodeIndex: func(pod any) ([]string, error) {
				return []string{nodeOf(pod)}, nil
			}},
			func(list *metav1.ListOptions) { list.FieldSelector = "spec.nodeName!=" }),
		queue: workqueue.NewTypedRateLimitingQueue(
			workqueue.NewTypedItemExponentialFailureRateLimiter[string](5*time.Millisecond, time.Second)),
		kubelets: map[string]*kubelet{},
		paused:   map[string]bool{},
	}
	s.drivers = &drivers{client: client, pods: s.pods.GetStore(), prepared: map[types.UID]preparedPod{}}
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.cancel = cancel

	watched := []cache.SharedIndexInformer{s.nodes}
	if !options.LeavePodsAlone {
		watched = append(watched, s.pods)
	}
	for _, informer := range watched {
		enqueue := func(object any) { s.queue.Add(nodeOf(object)) }
		_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    enqueue,
			UpdateFunc: func(_, object any) { enqueue(object) },
			DeleteFunc: enqueue,
		})
		s.running.Go(func() { informer.RunWithContext(lifetime) })
		if err != nil || !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			s.Stop()
			return nil, errors.Join(err, ctx.Err())
		}
	}
	for range workers {
		s.running.Go(func() { s.work(lifetime) })
	}
	return s, nil
}

// Stop returns once the stand-in has stopped writing.
func (s *StandIn) Stop() {
	s.cancel()
	s.queue.ShutDown()
	s.running.Wait()
}

// Pause makes a node, which need not exist yet, ignore its pods: they stay Pending or Terminating,
// and a node lock stays held. Work that has already begun is finished.
func (s *StandIn) Pause(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paused[node] = true
}

// Resume undoes Pause.
func (s *StandIn) Resume(node string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.paused, node)
	s.queue.Add(node)
}

// Violations lists what has gone wrong so far.
func (s *StandIn) Violations() []Violation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

func (s *StandIn) record(violation Violation) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.violations = append(s.violations, violation)
}

func nodeOf(object any) string {
	switch object := object.(type) {
	case cache.DeletedFinalStateUnknown:
		return nodeOf(object.Obj)
	case *corev1.Pod:
		return object.Spec.NodeName
	default:
		return object.(*corev1.Node).Name
	}
}

func (s *StandIn) work(ctx context.Context) {
	for {
		name, shutDown := s.queue.Get()
		if shutDown {
			return
		}
		if err := s.sync(ctx, name); err != nil {
			klog.V(2).InfoS("The stand-in will try again", "node", name, "err", err)
			s.queue.AddRateLimited(name)
		} else {
			s.queue.Forget(name)
		}
		s.queue.Done(name)
	}
}

func (s *StandIn) sync(ctx context.Context, name string) error {
	object, exists, err := s.nodes.GetStore().GetByKey(name)
	if !exists {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.kubelets, name)
		return err
	}
	node := object.(*corev1.Node)
	kubelet, paused := s.kubeletOf(node)
	if node, err = kubelet.syncStatus(ctx, node); err != nil {
		return err
	}
	if err := kubelet.syncLease(ctx, node); err != nil || paused {
		return err
	}
	objects, err := s.pods.GetIndexer().ByIndex(byNodeIndex, name)
	if err != nil {
		return err
	}
	pods := make([]*corev1.Pod, len(objects))
	for i, object := range objects {
		pods[i] = object.(*corev1.Pod)
	}
	return kubelet.syncPods(ctx, node, pods)
}

func (s *StandIn) kubeletOf(node *corev1.Node) (_ *kubelet, paused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := node.Name
	if known := s.kubelets[name]; known == nil || known.nodeUID != node.UID {
		s.kubelets[name] = &kubelet{
			client:      s.client,
			drivers:     s.drivers,
			nodeUID:     node.UID,
			leasePeriod: s.leasePeriod,
			record:      s.record,
			wakeAt:      func(at time.Time) { s.queue.AddAfter(name, time.Until(at)) },
		}
	}
	return s.kubelets[name], s.paused[name]
}
