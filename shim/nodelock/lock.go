package nodelock

import (
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"berth.dev/berth/shim/gen/berthv1"
)

const (
	// Annotation is where HAMi's lock is kept.
	Annotation = "hami.io/mutex.lock"
	// A pod gets this label before a lock is taken for it.
	assignedNodeLabel = "hami.io/vgpu-node"
	lifetime          = 5 * time.Minute
	timedLifetime     = 2 * time.Minute
	// A younger lock whose pod has started is likely released, and the watch is about to show that.
	releaseGrace = 5 * time.Second
)

// A lock is the parsed annotation.
type lock struct {
	taken time.Time
	// Empty for a bare time, which is a timed lock or the old form of HAMi's.
	holder cache.ObjectName
}

func parseLock(value string) (parsed lock, ok bool) {
	fields := strings.Split(value, ",")
	taken, err := time.Parse(time.RFC3339, fields[0])
	switch {
	case err != nil:
		return lock{}, false
	case len(fields) == 1:
		return lock{taken: taken}, true
	case len(fields) == 3 && validName(fields[1]) && validName(fields[2]):
		return lock{taken, cache.NewObjectName(fields[1], fields[2])}, true
	default:
		return lock{}, false
	}
}

func validName(name string) bool { return len(validation.IsDNS1123Subdomain(name)) == 0 }

// locksFor returns the annotations that lock a node for a grant.
func locksFor(grant *berthv1.Grant, holder cache.ObjectName, now time.Time) map[string]string {
	locks, taken := map[string]string{}, now.UTC().Format(time.RFC3339)
	if key := grant.GetTimedLockAnnotation(); key != "" {
		locks[key] = taken
	}
	if grant.GetNeedsNodeLock() {
		locks[Annotation] = taken + "," + holder.Namespace + "," + holder.Name
	}
	return locks
}

func (l lock) expiry(key string) time.Time {
	if key == Annotation {
		return l.taken.Add(lifetime)
	}
	return l.taken.Add(timedLifetime)
}

// nextChange is when the lock may become free although no object changes.
func (l lock) nextChange(key string) time.Time {
	if overdue := l.taken.Add(releaseGrace); time.Now().Before(overdue) {
		return overdue
	}
	return l.expiry(key)
}

// abandonedBy says whether the pod that a node's lock names, nil if there is none, will never reach
// that node's device plugin under this lock. It assumes that none of our binds to the node is under way.
func (l lock) abandonedBy(pod *v1.Pod, node string, ourSchedulers sets.Set[string]) bool {
	switch {
	case pod == nil || podutil.IsPodTerminal(pod):
		return true
	case pod.Spec.NodeName != "":
		// A deposed leader may lock a node for a pod that its successor has already started there.
		return pod.Spec.NodeName != node || isPastAdmission(pod) && time.Since(l.taken) >= releaseGrace
	case pod.DeletionTimestamp != nil:
		return true
	default:
		// A bind that stopped halfway, or a namesake's lock. The pod itself may be queued behind it.
		_, bindBegan := pod.Labels[assignedNodeLabel]
		return ourSchedulers.Has(pod.Spec.SchedulerName) && (bindBegan || pod.CreationTimestamp.After(l.taken))
	}
}
