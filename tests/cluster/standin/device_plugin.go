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

// devicePlugin plays the Allocate call of one vendor's plugin, which is not told whom it serves.
type devicePlugin struct {
	vendor
	client kubernetes.Interface
	node   string
}

// A write is a change to the API server that is tried until it succeeds. The real plugin would fail
// the pod instead, but a test that stops the API server is about the scheduler.
type write func(context.Context) error

var errPodGone = errors.New("the pod is being deleted")

// giveCards adopts a spent grant if its pod has started already, or was created on the node to stand
// for one that has.
func (p devicePlugin) giveCards(ctx context.Context, node *corev1.Node, run *podRun, residents []*podRun) (*rejection, error) {
	pod := run.pod
	_, recorded := pod.Annotations[p.allocated]
	if !recorded || listsDevices(pod.Annotations[p.toAllocate]) || (wasScheduled(pod) && pod.Status.StartTime == nil) {
		return p.allocate(ctx, run, residents)
	}
	grant, err := p.readRecord(pod, p.allocated)
	if err != nil {
		return allocationFailure("", "%v", err), nil
	}
	_, rejected := p.assignCards(call{node: node, pod: pod, grant: grant, run: run, residents: residents, adopted: true})
	return rejected, nil
}

// allocate sets the run's grant and queues the plugin's writes. It changes nothing on an error.
func (p devicePlugin) allocate(ctx context.Context, run *podRun, residents []*podRun) (*rejection, error) {
	node, err := p.client.CoreV1().Nodes().Get(ctx, p.node, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	suspects, err := p.findPods(ctx, node, run.pod)
	if err != nil {
		return nil, err
	}
	// Read after the lock, because a deleted pod rightly loses the lock to the next.
	pod, err := p.client.CoreV1().Pods(run.pod.Namespace).Get(ctx, run.pod.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	other := slices.IndexFunc(suspects, func(name string) bool { return name != NameOf(pod) })
	switch {
	case pod.UID != run.pod.UID || pod.DeletionTimestamp != nil:
		return nil, errPodGone
	case len(suspects) == 0:
		return allocationFailure(blame(pod, BadGrant), "no pod on the node awaits its devices"), nil
	case other >= 0:
		return allocationFailure(WrongPod, "the device plugin was led to %s", suspects[other]), nil
	}

	rejected := p.serve(call{node: node, pod: pod, run: run, residents: residents})
	phase := "success"
	if rejected != nil {
		phase = "failed"
	}
	if p.bindPhase != "" {
		run.writes = append(run.writes, p.annotate(pod, map[string]string{p.bindPhase: phase}))
	}
	if p.lock != "" {
		run.writes = append(run.writes, p.unlock(pod))
	}
	return rejected, nil
}

// findPods returns the namespace/name of each pod that the plugin may believe it serves.
func (p devicePlugin) findPods(ctx context.Context, node *corev1.Node, admitting *corev1.Pod) ([]string, error) {
	if p.isAwaitedBy == nil {
		return []string{NameOf(admitting)}, nil
	}
	followsLock := p.lock == LockAnnotation
	if holder := lockHolder(node); followsLock && holder != "" {
		return []string{holder}, nil
	}
	pods, err := p.client.CoreV1().Pods(metav1.NamespaceAll).
		List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Pending,spec.nodeName=" + p.node})
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pod := range pods.Items {
		if p.isAwaitedBy(&pod) {
			if names = append(names, NameOf(&pod)); followsLock {
				break // Without a lock, HAMi's plugins settle for the first.
			}
		}
	}
	return names, nil
}

func (p devicePlugin) serve(c call) *rejection {
	if p.resource != "" && c.pod.Annotations[FailingPluginAnnotation] == string(p.resource) {
		return allocationFailure("", "the plugin of %s was scripted to fail", p.resource)
	}
	var err error
	if c.grant, err = p.readGrant(c.pod); err != nil {
		return allocationFailure(BadGrant, "%v", err)
	}
	answer, rejected := p.assignCards(c)
	if rejected != nil {
		return rejected
	}
	// The kubelet calls once for each container with cards, and each call takes the first entry left.
	left := slices.Clone(c.grant)
	for i, shares := range c.grant {
		if len(shares) > 0 && p.toAllocate != "" {
			left[i] = nil
			c.run.writes = append(c.run.writes, p.annotate(c.pod, map[string]string{p.toAllocate: left.String()}))
			left = append(left, nil) // Each rewrite gains a semicolon.
		}
	}
	if answer != nil {
		c.run.writes = append(c.run.writes, p.annotate(c.pod, answer))
	}
	return nil
}

// assignCards gives the run its grant, if the cards have room for it.
func (p devicePlugin) assignCards(c call) (answer map[string]string, _ *rejection) {
	c.run.grants[p.word] = c.grant
	if !p.isChecked() {
		return nil, nil
	}
	var err error
	if c.cards, err = p.cards(c.node); err != nil {
		return nil, allocationFailure("", "%v", err)
	}
	if rejected := checkCards(p.word, c.cards, c.run, c.residents); rejected != nil || p.prepare == nil {
		return nil, rejected
	}
	return p.prepare(c)
}

func (p devicePlugin) annotate(pod *corev1.Pod, annotations map[string]string) write {
	return func(ctx context.Context) error {
		return patchPod(ctx, p.client, pod, corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
	}
}

// unlock spares a lock that names another pod. Only HAMi's names one.
func (p devicePlugin) unlock(pod *corev1.Pod) write {
	nodes := p.client.CoreV1().Nodes()
	return func(ctx context.Context) error {
		return ignoreNotFound(retry.RetryOnConflict(retry.DefaultRetry, func() error {
			node, err := nodes.Get(ctx, p.node, metav1.GetOptions{})
			if err != nil || p.lock == LockAnnotation && lockHolder(node) != NameOf(pod) {
				return err
			}
			delete(node.Annotations, p.lock)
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
