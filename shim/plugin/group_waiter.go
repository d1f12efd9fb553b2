package plugin

import (
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"k8s.io/utils/lru"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/kube"
)

const (
	groupAnnotation = "scheduling.k8s.io/group-name"

	// How long Volcano's controller may be silent before a pod goes without a group. The first applies
	// until it is seen at work. The second outlasts a handover of its Lease.
	patienceUnseen = 3 * time.Second
	patienceSeen   = 30 * time.Second
	// A group usually comes in milliseconds, which is worth neither a condition nor an event.
	briefGroupWait = time.Second

	rememberedWaits = 1 << 16
)

// GroupWaiter holds back a pod until Volcano's controller has given it a PodGroup, which may bring a gang,
// a queue and a topology.
//
// Nothing says whether that controller runs: its Lease is optional, and its CRDs outlive it. So a pod waits
// for as long as the controller keeps giving groups to pods, and for some patience after that.
type GroupWaiter struct {
	retrier   Retrier
	hasGroups func() bool

	mu       sync.Mutex
	patience time.Duration
	// When the controller was last seen to have given a pod its group.
	lastSeen time.Time
	// A *groupWait for each pod's UID.
	waits *lru.Cache
}

type groupWait struct {
	since time.Time
	// Once the engine has been asked about the pod, it may keep room for it, so the wait is not resumed.
	isOver bool
}

// NewGroupWaiter returns a GroupWaiter. hasGroups says whether the CRD of Volcano's PodGroups is installed.
func NewGroupWaiter(retrier Retrier, hasGroups func() bool) *GroupWaiter {
	return &GroupWaiter{retrier: retrier, hasGroups: hasGroups, patience: patienceUnseen, waits: lru.New(rememberedWaits)}
}

// ObservePod watches for the controller's work. The edit itself has kube-scheduler retry the pod.
func (w *GroupWaiter) ObservePod(before, after *v1.Pod) {
	if before != nil && lacksGroup(before) && (after == nil || !lacksGroup(after)) {
		w.waits.Remove(before.UID)
	}
	if after != nil && hasControllersGroup(after) && (before == nil || !hasControllersGroup(before)) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.patience, w.lastSeen = patienceSeen, time.Now()
	}
}

// hold returns why the pod must wait, if it must. The pod is retried when that may have changed.
func (w *GroupWaiter) hold(pod *v1.Pod) *engine.Refusal {
	if !lacksGroup(pod) || !w.hasGroups() {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	wait := &groupWait{since: time.Now()}
	if earlier, isWaiting := w.waits.Get(pod.UID); isWaiting {
		wait = earlier.(*groupWait)
	}
	w.waits.Add(pod.UID, wait)
	if wait.isOver {
		return nil
	}
	waited := time.Since(wait.since)
	left := w.patience - min(waited, time.Since(w.lastSeen))
	if left <= 0 {
		wait.isOver, w.patience = true, patienceUnseen
		return nil
	}
	isBrief := waited < briefGroupWait
	if isBrief {
		left = briefGroupWait - waited
	}
	time.AfterFunc(left, func() {
		if current, err := w.retrier.Pods.Pods(pod.Namespace).Get(pod.Name); err == nil && lacksGroup(current) {
			w.retrier.activate(klog.Background(), []*v1.Pod{current})
		}
	})
	return &engine.Refusal{
		Reason: "waits for Volcano's controller to give it a PodGroup, in the annotation " + groupAnnotation,
		Held:   true, Brief: isBrief,
	}
}

// lacksGroup says whether an unbound pod names Volcano's scheduler, and no gang of any kind.
func lacksGroup(pod *v1.Pod) bool {
	return pod.Spec.SchedulerName == kube.VolcanoSchedulerName && pod.Spec.NodeName == "" &&
		pod.Annotations[groupAnnotation] == "" && pod.Annotations["berth.dev/gang"] == "" && pod.Labels["scheduling.x-k8s.io/pod-group"] == ""
}

// hasControllersGroup knows the controller's groups by their names, which end in the UID of the pod's owner.
func hasControllersGroup(pod *v1.Pod) bool {
	if pod.Spec.SchedulerName != kube.VolcanoSchedulerName {
		return false
	}
	uid := pod.UID
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		uid = owner.UID
	}
	return pod.Annotations[groupAnnotation] == "podgroup-"+string(uid)
}
