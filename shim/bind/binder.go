// Package bind turns a grant into a bound pod, as HAMi's device plugin expects to find it.
package bind

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	coordinationv1 "k8s.io/api/coordination/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
	"berth.dev/berth/shim/nodelock"
)

const (
	// VoidedAnnotation records the version of a pod for which a Binding got no clear answer.
	VoidedAnnotation = "berth.dev/voided-binding"

	requestTimeout = 30 * time.Second
	settleInterval = 500 * time.Millisecond
	maxAttempts    = 10
	// The engine decides faster than an API server binds. Without a bound, a burst's Bindings would
	// queue in the API server by the thousand, ahead of this replica's own Lease renewals.
	maxConcurrentWrites = 32
	noVersion           = ""
)

var errLeaseEnded = errors.New("the grant's lease ended before the bind could start")

// AssumedPod is a pod whose grant the shim keeps renewing until it is bound.
type AssumedPod interface {
	Grant() *berthv1.Grant
	// Context is done once the pod is seen bound or gone.
	Context() context.Context
}

// Binder binds pods. It is safe for concurrent use.
type Binder struct {
	client kubernetes.Interface
	pods   corelisters.PodLister
	locker *nodelock.Locker
	writes *semaphore.Weighted
	// In Unix nanoseconds.
	lastPost atomic.Int64

	// The Lease as it was when this term began. Nil without leader election.
	lease *coordinationv1.Lease
}

// NewBinder returns a Binder.
func NewBinder(client kubernetes.Interface, pods corelisters.PodLister, locker *nodelock.Locker) *Binder {
	return &Binder{client: client, pods: pods, locker: locker, writes: semaphore.NewWeighted(maxConcurrentWrites)}
}

// Bind binds a pod to the node of its grant. After an error the pod is not bound under this grant and
// never will be, so the grant may be released.
func (b *Binder) Bind(pod *v1.Pod, assumed AssumedPod) error {
	pod, err := b.label(assumed.Context(), pod, assumed.Grant().GetLabels())
	if err != nil {
		return fmt.Errorf("labelling the pod: %w", err)
	}
	bind := func() error { return b.bind(pod, assumed) }
	for key := range assumed.Grant().GetAnnotations() {
		// The node's locks matter only if the pod has annotations for a device plugin, which could
		// confuse it with another pod.
		if !strings.HasPrefix(key, "berth.dev/") {
			return b.locker.WithLocks(assumed.Context(), pod, assumed.Grant(), bind)
		}
	}
	return bind()
}

// label patches the pod's labels. That takes a separate call, because not every API server copies a
// Binding's labels to the pod.
func (b *Binder) label(ctx context.Context, pod *v1.Pod, wanted map[string]string) (*v1.Pod, error) {
	if labels.SelectorFromValidatedSet(wanted).Matches(labels.Set(pod.Labels)) {
		return pod, nil
	}
	if err := b.writes.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	defer b.writes.Release(1)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return kube.PatchMetadata(ctx, b.client.CoreV1().Pods(pod.Namespace), pod.Name, kube.Metadata{UID: pod.UID, Labels: wanted})
}

// bind posts the Binding. Each attempt names one resource version of the pod, so any write to the pod
// makes that attempt fail.
func (b *Binder) bind(pod *v1.Pod, assumed AssumedPod) error {
	var err error
	for range maxAttempts {
		if b.writes.Acquire(assumed.Context(), 1) != nil {
			return context.Cause(assumed.Context())
		}
		grant, version := assumed.Grant(), b.latestVersion(pod)
		err = b.post(assumed.Context(), pod, version, grant)
		b.writes.Release(1)
		switch {
		case err == nil || errors.Is(err, errLeaseEnded):
			return err
		case apierrors.IsTooManyRequests(err):
			seconds, _ := apierrors.SuggestsClientDelay(err)
			time.Sleep(time.Duration(max(seconds, 1)) * time.Second)
		case apierrors.IsConflict(err):
			// Retry only if the conflict came from an edit to a pod that is still unbound.
			pod = b.settle(assumed.Context(), pod, noVersion)
			if pod == nil || pod.Spec.NodeName != "" || pod.ResourceVersion == version {
				return err
			}
		case apierrors.IsForbidden(err) && b.deposed(assumed.Context()):
			return fmt.Errorf("%w: %w", ErrDeposed, err)
		case kube.IsRefusal(err):
			return err
		default:
			klog.FromContext(assumed.Context()).Info("A Binding got no clear answer; its grant stays booked until that is settled", "err", err)
			if pod = b.settle(assumed.Context(), pod, version); pod != nil && pod.Spec.NodeName == grant.GetNode() {
				return nil
			}
			return err
		}
	}
	return err
}

func (b *Binder) latestVersion(pod *v1.Pod) string {
	cached, err := b.pods.Pods(pod.Namespace).Get(pod.Name)
	if err == nil && kube.CompareVersions(cached.ResourceVersion, pod.ResourceVersion) > 0 {
		return cached.ResourceVersion
	}
	return pod.ResourceVersion
}

func (b *Binder) post(ctx context.Context, pod *v1.Pod, version string, grant *berthv1.Grant) error {
	leaseEnd := grant.GetLeaseEndTime().AsTime()
	if !time.Now().Before(leaseEnd) {
		return errLeaseEnded
	}
	// The watch may report the bind before its answer arrives, which must not cut the call short.
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), leaseEnd)
	defer cancel()
	b.lastPost.Store(time.Now().UnixNano())
	binding := &v1.Binding{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, ResourceVersion: version,
			Annotations: grant.GetAnnotations(),
		},
		Target: v1.ObjectReference{Kind: "Node", Name: grant.GetNode()},
	}
	return b.create(ctx, binding, metav1.CreateOptions{FieldManager: b.FieldManager()})
}

// create makes one attempt. A retry inside the client would hide one whose result is unknown.
func (b *Binder) create(ctx context.Context, binding *v1.Binding, options metav1.CreateOptions) error {
	return b.client.CoreV1().RESTClient().Post().Namespace(binding.Namespace).Resource("pods").Name(binding.Name).SubResource("binding").
		VersionedParams(&options, scheme.ParameterCodec).Timeout(requestTimeout).MaxRetries(0).Body(binding).Do(ctx).Error()
}

// settle makes sure that no Binding for the given resource version can still succeed, by patching the
// pod if it is still at that version. It retries for as long as that takes, and returns the current pod,
// or nil if it is gone.
func (b *Binder) settle(ctx context.Context, pod *v1.Pod, version string) *v1.Pod {
	var current *v1.Pod
	err := wait.PollUntilContextCancel(ctx, settleInterval, true, func(ctx context.Context) (bool, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		pods := b.client.CoreV1().Pods(pod.Namespace)
		var err error
		current, err = pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && current.ResourceVersion == version {
			current, err = kube.PatchMetadata(ctx, pods, pod.Name, kube.Metadata{
				ResourceVersion: version, Annotations: map[string]string{VoidedAnnotation: version},
			})
		}
		if apierrors.IsNotFound(err) {
			current = nil
			return true, nil
		}
		if err != nil {
			klog.FromContext(ctx).V(2).Info("Could not settle a Binding; retrying", "err", err)
		}
		return err == nil, nil
	})
	if err != nil {
		// The context ends when the informer sees the pod bound or gone, so the cache has the answer.
		current, _ = b.pods.Pods(pod.Namespace).Get(pod.Name)
	}
	if current == nil || current.UID != pod.UID {
		return nil
	}
	return current
}
