package standin

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"
)

// devicePlugin plays the Allocate call of HAMi's NVIDIA plugin, which is not told whom it serves.
type devicePlugin struct {
	client kubernetes.Interface
	node   string
}

// A write is a change to the API server that is tried until it succeeds. The real plugin would fail
// the pod instead, but a test that stops the API server is about the scheduler.
type write func(context.Context) error

var errPodGone = errors.New("the pod is being deleted")

// allocate sets the run's grant and queues the plugin's writes. It changes nothing on an error.
func (p devicePlugin) allocate(ctx context.Context, run *podRun, residents []*podRun) (*rejection, error) {
	node, err := p.client.CoreV1().Nodes().Get(ctx, p.node, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	found, err := p.findPod(ctx, node)
	if err != nil {
		return nil, err
	}
	// Read after the lock, because a deleted pod rightly loses the lock to the next.
	pod, err := p.client.CoreV1().Pods(run.pod.Namespace).Get(ctx, run.pod.Name, metav1.GetOptions{})
	switch {
	case err != nil:
		return nil, err
	case pod.UID != run.pod.UID || pod.DeletionTimestamp != nil:
		return nil, errPodGone
	case found == "":
		return allocationFailure(blame(pod, BadGrant), "no pod on the node awaits its devices"), nil
	case found != NameOf(pod):
		return allocationFailure(WrongPod, "the device plugin was led to %s", found), nil
	}

	rejected := p.consumeGrant(run, pod)
	if rejected == nil {
		rejected = run.checkAgainst(node, residents)
	}
	phase := "success"
	if rejected != nil {
		phase = "failed"
	}
	run.writes = append(run.writes, p.annotate(pod, BindPhaseAnnotation, phase), p.unlock(pod))
	return rejected, nil
}

// findPod returns the namespace/name of the pod that the plugin believes it serves.
func (p devicePlugin) findPod(ctx context.Context, node *corev1.Node) (string, error) {
	if holder := lockHolder(node); holder != "" {
		return holder, nil
	}
	pods, err := p.client.CoreV1().Pods(metav1.NamespaceAll).
		List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + p.node})
	if err != nil {
		return "", err
	}
	for _, pod := range pods.Items {
		phase := pod.Annotations[BindPhaseAnnotation]
		if pod.Status.Phase == corev1.PodPending && (phase == "allocating" || phase == "success") &&
			pod.Annotations[BindTimeAnnotation] != "" && pod.Annotations[NodeAnnotation] == p.node {
			return NameOf(&pod), nil
		}
	}
	return "", nil
}

// The kubelet calls once for each container with cards, and each call takes the first entry left.
func (p devicePlugin) consumeGrant(run *podRun, pod *corev1.Pod) *rejection {
	text := pod.Annotations[ToAllocateAnnotation]
	grant, err := ParseGrant(text)
	if err != nil {
		return allocationFailure(BadGrant, "%s: %v", ToAllocateAnnotation, err)
	}
	left := slices.Clone(grant)
	for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		count := cardCount(container)
		if count == 0 {
			continue
		}
		if firstEntry(left) != i || len(left[i]) != count {
			return allocationFailure(BadGrant, "%q does not give container %d (%s) its %d cards",
				text, i, container.Name, count)
		}
		left[i] = nil
		run.writes = append(run.writes, p.annotate(pod, ToAllocateAnnotation, left.String()))
		left = append(left, nil) // Each rewrite gains a semicolon.
	}
	if firstEntry(left) >= 0 {
		return allocationFailure(BadGrant, "%q has cards that no container asks for", text)
	}
	if recorded, _ := ParseGrant(pod.Annotations[AllocatedAnnotation]); recorded.String() != grant.String() {
		return allocationFailure(BadGrant, "%q differs from %s", text, AllocatedAnnotation)
	}
	run.grant = grant
	return nil
}

func firstEntry(grant Grant) int {
	return slices.IndexFunc(grant, func(shares []Share) bool { return len(shares) > 0 })
}

func cardCount(container corev1.Container) int {
	count := container.Resources.Limits[GPUResource]
	return int(count.Value())
}

func (p devicePlugin) annotate(pod *corev1.Pod, key, value string) write {
	return func(ctx context.Context) error {
		annotations := map[string]string{key: value}
		return patchPod(ctx, p.client, pod, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
	}
}

func (p devicePlugin) unlock(pod *corev1.Pod) write {
	nodes := p.client.CoreV1().Nodes()
	return func(ctx context.Context) error {
		return ignoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			node, err := nodes.Get(ctx, p.node, metav1.GetOptions{})
			if err != nil || lockHolder(node) != NameOf(pod) {
				return err
			}
			delete(node.Annotations, LockAnnotation)
			_, err = nodes.Update(ctx, node, metav1.UpdateOptions{})
			return err
		}))
	}
}

func ignoreNotFound(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
