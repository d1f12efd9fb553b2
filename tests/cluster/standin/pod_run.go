package standin

import (
	"context"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Annotations that script a pod. They may be changed while it runs.
const (
	// InitForAnnotation is how long the init containers take, as a Go duration. The default is 0s.
	InitForAnnotation = "stand-in.berth.dev/init-for"
	// RunForAnnotation is how long the containers then run. The default is JobRunTime for a Job's
	// pod, and for ever for any other.
	RunForAnnotation = "stand-in.berth.dev/run-for"
	// ExitCodeAnnotation is what they then exit with. The default is 0.
	ExitCodeAnnotation = "stand-in.berth.dev/exit-code"
	// StopForAnnotation is how long they take to stop once the pod is deleted, at most its grace period.
	// The default is 0s.
	StopForAnnotation = "stand-in.berth.dev/stop-for"
	// PluginGapAnnotation is how long the kubelet takes between two vendors' plugins. The default is 0s.
	PluginGapAnnotation = "stand-in.berth.dev/plugin-gap"
	// FailingPluginAnnotation is a resource, such as nvidia.com/gpu, whose plugin fails the pod.
	FailingPluginAnnotation = "stand-in.berth.dev/failing-plugin"
)

// JobRunTime is how long a Job's pod runs by default.
const JobRunTime = 2 * time.Second

type stage int

const (
	arrived stage = iota
	admitted
	initializing
	running
	ended
)

// podRun is one pod's life on a node.
type podRun struct {
	pod      *corev1.Pod
	requests corev1.ResourceList
	// By the word of each vendor whose plugin has served the pod.
	grants     map[string]Grant
	lastServed time.Time
	instances  []migInstance
	// When it was admitted.
	started time.Time
	// When the init containers finished.
	initialized time.Time
	stage       stage
	writes      []write
}

// stageAt also returns when that stage ends, or zero if it does not end by itself.
func (r *podRun) stageAt(now time.Time) (stage, time.Time) {
	if until := r.stopsAt(); r.stage == running && now.Before(until) {
		return running, until
	}
	if r.stage == ended || r.pod.DeletionTimestamp != nil || HasEnded(r.pod) {
		return ended, time.Time{}
	}
	if r.stage == arrived {
		return arrived, time.Time{}
	}
	if r.initialized.IsZero() {
		initFor, _ := time.ParseDuration(r.pod.Annotations[InitForAnnotation])
		hasWork := len(r.pod.Spec.InitContainers) > 0 && r.pod.Status.Phase == corev1.PodPending
		if until := r.started.Add(initFor); hasWork && now.Before(until) {
			return initializing, until
		}
		r.initialized = now
	}
	runFor, err := time.ParseDuration(r.pod.Annotations[RunForAnnotation])
	if err != nil {
		if owner := metav1.GetControllerOf(r.pod); owner == nil || owner.Kind != "Job" {
			return running, time.Time{}
		}
		runFor = JobRunTime
	}
	if until := r.initialized.Add(runFor); now.Before(until) {
		return running, until
	}
	return ended, time.Time{}
}

// stopsAt is zero unless the pod is deleted and slow to stop.
func (r *podRun) stopsAt() time.Time {
	stopFor, _ := time.ParseDuration(r.pod.Annotations[StopForAnnotation])
	if stopFor <= 0 || r.pod.DeletionTimestamp == nil {
		return time.Time{}
	}
	// The deletion's timestamp is the end of the grace period.
	grace := time.Duration(ptr.Deref(r.pod.DeletionGracePeriodSeconds, 0)) * time.Second
	return r.pod.DeletionTimestamp.Add(min(stopFor-grace, 0))
}

func (r *podRun) exitCode() int32 {
	const killedBySIGTERM = 143
	if r.pod.DeletionTimestamp != nil {
		return killedBySIGTERM
	}
	code, _ := strconv.ParseUint(r.pod.Annotations[ExitCodeAnnotation], 10, 8)
	return int32(code)
}

func (r *podRun) nextPluginDue() time.Time {
	gap, _ := time.ParseDuration(r.pod.Annotations[PluginGapAnnotation])
	return r.lastServed.Add(gap)
}

func (r *podRun) cardUse(vendor string) map[string]Use {
	return r.grants[vendor].Use(r.pod, r.stage >= running)
}

func (r *podRun) flush(ctx context.Context) error {
	for ; len(r.writes) > 0; r.writes = r.writes[1:] {
		if err := r.writes[0](ctx); err != nil {
			return err
		}
	}
	return nil
}

// HasEnded reports whether a pod has succeeded or failed, and so holds nothing.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// NameOf gives namespace/name.
func NameOf(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }
