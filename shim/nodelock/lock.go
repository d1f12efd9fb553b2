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
	// How long to wait before taking over a lock whose pod has started. The plugin has probably released
	// it, and the watch is about to show that.
	releaseGrace = 5 * time.Second
)

// A lock is the parsed annotation.
type lock struct {
	taken time.Time
	// The pod that the lock names. Empty if the value is only a time, as in a timed lock or HAMi's old
	// format.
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

// abandonedBy says whether the lock is abandoned, meaning that the pod it names will never reach the
// node's device plugin under it. pod is nil if there is no such pod. It assumes that none of our binds
// to the node is under way.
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
		// The lock is left from a bind that stopped halfway, or from an earlier pod of the same name.
		// This pod may now be waiting for that very lock.
		_, bindBegan := pod.Labels[assignedNodeLabel]
		return ourSchedulers.Has(pod.Spec.SchedulerName) && (bindBegan || pod.CreationTimestamp.After(l.taken))
	}
}
