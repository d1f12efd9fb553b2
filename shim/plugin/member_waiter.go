package plugin

import (
	"strconv"
	"sync"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/engine"
)

const (
	taskAnnotation      = "volcano.sh/task-spec"
	taskIndexAnnotation = "volcano.sh/task-index"

	// As long as Volcano's scheduler rests between its rounds. Some members come much later or never, as
	// when a task depends on another, or a quota refuses its pods.
	memberPatience = time.Second
)

// JobSource is what a MemberWaiter needs of the cluster's mirror.
type JobSource interface {
	// MinTaskMembers returns a PodGroup's minimum for each task.
	MinTaskMembers(group cache.ObjectName) map[string]int
	// Expedite makes the next Flush wait until the engine has these pods.
	Expedite(pods []*v1.Pod)
}

// MemberWaiter holds back the pods of a Volcano Job while earlier members are yet to be created.
//
// Volcano's controller creates them all at once, so they arrive in any order. If only some fit, the engine
// would start the first to arrive, and might leave out the master.
type MemberWaiter struct {
	retrier Retrier
	source  JobSource

	mu      sync.Mutex
	jobs    map[cache.ObjectName]*arrivals
	members map[types.UID]*member
}

// arrivals records a job's pods, for as long as one of them exists.
type arrivals struct {
	group cache.ObjectName
	pods  int
	// By task. An index stays when its pod ends, so that a replacement finds no gap.
	indexes map[string]sets.Set[int]
	highest map[string]int

	held     []*v1.Pod
	patience *time.Timer
}

type member struct {
	job    *arrivals
	isHeld bool
}

// NewMemberWaiter returns a MemberWaiter.
func NewMemberWaiter(retrier Retrier, source JobSource) *MemberWaiter {
	return &MemberWaiter{retrier: retrier, source: source, jobs: map[cache.ObjectName]*arrivals{}, members: map[types.UID]*member{}}
}

// ObservePod records a member's arrival or departure, and retries the pods that need wait no longer.
func (w *MemberWaiter) ObservePod(before, after *v1.Pod) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if after == nil {
		w.forget(before.UID)
	} else if index, isMember := taskIndexOf(after); isMember && w.members[after.UID] == nil {
		w.record(after, index)
	}
}

func (w *MemberWaiter) record(pod *v1.Pod, index int) {
	group, task := cache.NewObjectName(pod.Namespace, pod.Annotations[groupAnnotation]), pod.Annotations[taskAnnotation]
	job := w.jobs[group]
	if job == nil {
		job = &arrivals{group: group, indexes: map[string]sets.Set[int]{}, highest: map[string]int{}}
		w.jobs[group] = job
	}
	if job.indexes[task] == nil {
		job.indexes[task] = sets.New[int]()
	}
	job.pods++
	job.indexes[task].Insert(index)
	job.highest[task] = max(job.highest[task], index)
	w.members[pod.UID] = &member{job: job, isHeld: pod.Spec.NodeName == ""}
	if pod.Spec.NodeName == "" {
		job.held = append(job.held, pod)
	}

	switch {
	case len(job.held) == 0:
	case job.isComplete(w.source.MinTaskMembers(group)):
		w.release(job)
	case job.patience == nil:
		job.patience = time.AfterFunc(memberPatience, func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.release(job)
		})
	}
}

// isComplete says that no task has a gap in its indexes, or fewer pods than its minimum.
func (a *arrivals) isComplete(minimums map[string]int) bool {
	for task, indexes := range a.indexes {
		if indexes.Len() <= a.highest[task] {
			return false
		}
	}
	for task, minimum := range minimums {
		if a.indexes[task].Len() < minimum {
			return false
		}
	}
	return true
}

func (w *MemberWaiter) release(job *arrivals) {
	if job.patience != nil {
		job.patience.Stop()
	}
	w.source.Expedite(job.held)
	for _, pod := range job.held {
		if member := w.members[pod.UID]; member != nil {
			member.isHeld = false
		}
	}
	w.retrier.activate(klog.Background(), job.held)
	job.held, job.patience = nil, nil
}

func (w *MemberWaiter) forget(uid types.UID) {
	if member := w.members[uid]; member != nil {
		delete(w.members, uid)
		if member.job.pods--; member.job.pods == 0 {
			delete(w.jobs, member.job.group)
		}
	}
}

// hold returns why the pod must wait, if it must. The pod is retried when that has changed.
func (w *MemberWaiter) hold(pod *v1.Pod) *engine.Refusal {
	if _, isMember := taskIndexOf(pod); !isMember {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// The scheduling queue may hear of a pod before ObservePod does.
	if member := w.members[pod.UID]; member != nil && !member.isHeld {
		return nil
	}
	return &engine.Refusal{Reason: "waits for Volcano's controller to create the earlier members of its job", Held: true, Brief: true}
}

func taskIndexOf(pod *v1.Pod) (index int, isMember bool) {
	if pod.Annotations[groupAnnotation] == "" || pod.Annotations[taskAnnotation] == "" {
		return 0, false
	}
	index, err := strconv.Atoi(pod.Annotations[taskIndexAnnotation])
	return index, err == nil && index >= 0
}
