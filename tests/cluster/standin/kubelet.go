package standin

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

// kubelet is the state of one node. Only one goroutine uses it at a time.
type kubelet struct {
	client      kubernetes.Interface
	drivers     *drivers
	nodeUID     types.UID
	leasePeriod time.Duration
	record      func(Violation)
	wakeAt      func(time.Time)

	lastSynced *corev1.Node
	leaseDue   time.Time
	runs       []*podRun
}

// syncPods moves known pods on before it admits new ones, which may need the room.
func (k *kubelet) syncPods(ctx context.Context, node *corev1.Node, pods []*corev1.Pod) error {
	newcomers := make(map[types.UID]*corev1.Pod, len(pods))
	for _, pod := range pods {
		newcomers[pod.UID] = pod
	}
	k.runs = slices.DeleteFunc(k.runs, func(run *podRun) bool { return newcomers[run.pod.UID] == nil })
	for _, run := range k.runs {
		run.pod = newcomers[run.pod.UID]
		delete(newcomers, run.pod.UID)
	}
	for _, pod := range slices.SortedFunc(maps.Values(newcomers), func(a, b *corev1.Pod) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	}) {
		k.runs = append(k.runs, &podRun{pod: pod, requests: effectiveRequests(pod), grants: map[string]Grant{}, started: time.Now()})
	}

	var errs []error
	for _, run := range k.runs {
		errs = append(errs, k.advance(ctx, run))
	}
	for _, run := range k.runs {
		if run.stage != arrived {
			continue
		}
		errs = append(errs, k.start(ctx, node, run))
		if run.stage == arrived {
			break // A kubelet admits one pod at a time.
		}
	}
	return errors.Join(errs...)
}

// start leaves the run at its stage if the admission is yet to finish.
func (k *kubelet) start(ctx context.Context, node *corev1.Node, run *podRun) error {
	rejected, err := k.admit(ctx, node, run)
	switch {
	case errors.Is(err, errBetweenPlugins):
		k.wakeAt(run.nextPluginDue())
		return nil
	case err != nil:
		return err
	case rejected != nil:
		k.reject(node, run, rejected)
	default:
		run.stage, run.started = admitted, time.Now()
	}
	return k.advance(ctx, run)
}

func (k *kubelet) reject(node *corev1.Node, run *podRun, rejected *rejection) {
	if rejected.violation != "" {
		k.record(Violation{rejected.violation, node.Name, NameOf(run.pod), rejected.message})
	}
	run.stage = ended
	k.report(run, corev1.PodStatus{
		Phase:   corev1.PodFailed,
		Reason:  rejected.reason,
		Message: "Pod was rejected: " + rejected.message,
	})
}

// The stage changes before the API server hears of it, so a scheduler can never know of free room
// that the kubelet still counts as taken.
func (k *kubelet) advance(ctx context.Context, run *podRun) error {
	stage, until := run.stageAt(time.Now())
	if stage > run.stage {
		run.stage = stage
		if !HasEnded(run.pod) {
			k.report(run, run.status())
		}
	}
	if !until.IsZero() {
		k.wakeAt(until)
	}
	if err := run.flush(ctx); err != nil || run.stage != ended {
		return err
	}
	return k.finishDeletion(ctx, run.pod)
}

func (k *kubelet) report(run *podRun, status corev1.PodStatus) {
	run.writes = append(run.writes, func(ctx context.Context) error {
		return patchPod(ctx, k.client, run.pod, corev1.Pod{Status: status}, "status")
	})
}

// Once the grace period is zero, only finalizers keep the pod.
func (k *kubelet) finishDeletion(ctx context.Context, pod *corev1.Pod) error {
	if grace := pod.DeletionGracePeriodSeconds; grace == nil || *grace == 0 {
		return nil
	}
	options := metav1.NewDeleteOptions(0)
	options.Preconditions = metav1.NewUIDPreconditions(string(pod.UID))
	return ignoreNotFound(k.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *options))
}

func (k *kubelet) residents() []*podRun {
	return slices.DeleteFunc(slices.Clone(k.runs), func(run *podRun) bool { return run.stage == arrived || run.stage == ended })
}
