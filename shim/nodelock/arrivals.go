package nodelock

import (
	"context"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
)

const (
	// An index, by node, of the pods that block further binds there even if the node's lock is free.
	arrivalsIndex = "berth-arrivals"
	// The suffix of the annotation that each vendor's device plugin consumes.
	recordSuffix = "devices-to-allocate"
)

// An arrival is a pod that is bound, but that the kubelet has not yet admitted.
//
// If it uses several vendors, the first plugin to finish releases the lock that they share, and the
// others could mistake the next pod for this one. So it blocks its node until the kubelet has called
// them all.
type arrival struct {
	name cache.ObjectName
	uid  types.UID
	// When its lock would have expired. Zero if it uses one vendor, so that the lock is enough.
	holdsNodeUntil time.Time
}

func arrivalOf(pod *v1.Pod, annotations map[string]string, bound time.Time) arrival {
	a := arrival{name: cache.MetaObjectToName(pod), uid: pod.UID}
	if usesSeveralPlugins(annotations) {
		a.holdsNodeUntil = bound.Add(lifetime)
	}
	return a
}

func usesSeveralPlugins(annotations map[string]string) bool {
	records := 0
	for key := range annotations {
		if strings.HasSuffix(key, recordSuffix) {
			records++
		}
	}
	return records > 1
}

// The kubelet sets the start time after every plugin has answered, and before it pulls images. The pod's
// annotations cannot show this, as some plugins never consume theirs.
func isPastAdmission(pod *v1.Pod) bool {
	return pod.Status.StartTime != nil || podutil.IsPodTerminal(pod)
}

func indexArrivals(object any) ([]string, error) {
	if pod := object.(*v1.Pod); pod.Spec.NodeName != "" && !isPastAdmission(pod) && usesSeveralPlugins(pod.Annotations) {
		return []string{pod.Spec.NodeName}, nil
	}
	return nil, nil
}

func bindTime(pod *v1.Pod) time.Time {
	if _, scheduled := podutil.GetPodCondition(&pod.Status, v1.PodScheduled); scheduled != nil {
		return scheduled.LastTransitionTime.Time
	}
	return pod.CreationTimestamp.Time
}

// awaitArrivals returns once no arrival blocks the node. The index adds the pods that an earlier leader
// bound.
func (l *Locker) awaitArrivals(ctx context.Context, q *queue) error {
	if err := l.awaitAdmission(ctx, q, q.lastBound); err != nil {
		return err
	}
	objects, err := l.podIndex.ByIndex(arrivalsIndex, q.node)
	for i := 0; err == nil && i < len(objects); i++ {
		pod := objects[i].(*v1.Pod)
		err = l.awaitAdmission(ctx, q, arrivalOf(pod, pod.Annotations, bindTime(pod)))
	}
	return err
}

func (l *Locker) awaitAdmission(ctx context.Context, q *queue, a arrival) error {
	defer l.blockOn(a.name, q)()
	for time.Now().Before(a.holdsNodeUntil) {
		pod, _ := l.pods.Pods(a.name.Namespace).Get(a.name.Name)
		if pod == nil || pod.UID != a.uid || isPastAdmission(pod) {
			break
		}
		if err := q.sleep(ctx, time.Until(a.holdsNodeUntil)); err != nil {
			return err
		}
	}
	return nil
}
