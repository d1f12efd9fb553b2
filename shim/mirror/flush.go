package mirror

import (
	"cmp"
	"context"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/dynamic-resource-allocation/resourceclaim"
)

// A batch is the changes that are sent to the engine together.
type batch struct {
	// Closed once the batch has been applied, or has failed.
	done chan struct{}
	// That of its most urgent change.
	urgency urgency
	// Its claims and volumes, which bear only on the pods that use them.
	claimed sets.Set[objectID]
}

type objectID struct {
	feed *feed
	key  string
}

func newBatch() *batch {
	return &batch{done: make(chan struct{}), claimed: sets.New[objectID]()}
}

// An urgency says which pods wait for the engine to have a change.
type urgency int

const (
	forNone urgency = iota
	// Those with a required affinity or spread, which may hold only thanks to a pod that has gone.
	forDependentPods
	forAll
)

// Storage and pods change with each pod that is placed, so waiting for all of those would double the calls
// to the engine. Of pods, only news counts: the engine knows where it has granted its own.
func (m *Mirror) urgencyOf(f *feed, before, after metav1.Object) urgency {
	if f == m.claims || f == m.volumes || f == m.capacities {
		return forNone
	}
	earlier, _ := before.(*v1.Pod)
	pod, _ := after.(*v1.Pod)
	switch {
	case f != m.pods:
		return forAll
	case cmp.Or(pod, earlier).Spec.NodeName == "":
		return forNone
	case pod == nil:
		return forDependentPods
	case earlier != nil && earlier.Spec.NodeName == "" && slices.Contains(m.config.SchedulerNames, pod.Spec.SchedulerName):
		return forNone
	case earlier == nil || earlier.Spec.NodeName == "" || !maps.Equal(earlier.Labels, pod.Labels):
		return forAll
	case earlier.DeletionTimestamp == nil && pod.DeletionTimestamp != nil:
		return forDependentPods
	}
	return forNone
}

// leastAwaitedBy returns the least urgency that the pod waits for.
func leastAwaitedBy(pod *v1.Pod) urgency {
	isRequired := func(c v1.TopologySpreadConstraint) bool { return c.WhenUnsatisfiable == v1.DoNotSchedule }
	affinity := pod.Spec.Affinity
	if slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, isRequired) ||
		affinity != nil && affinity.PodAffinity != nil && len(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0 {
		return forDependentPods
	}
	return forAll
}

func (m *Mirror) markChanged(f *feed, key string, u urgency) {
	f.markChanged(key)
	m.mu.Lock()
	m.next.urgency = max(m.next.urgency, u)
	if f == m.claims || f == m.volumes || f == m.resourceClaims {
		m.next.claimed.Insert(objectID{f, key})
	}
	m.mu.Unlock()
	select {
	case m.changed <- struct{}{}:
	default:
	}
}

// Expedite makes Flush wait until the engine has these pods. Otherwise it waits for no unbound pod.
func (m *Mirror) Expedite(pods []*v1.Pod) {
	for _, pod := range pods {
		m.markChanged(m.pods, cache.MetaObjectToName(pod).String(), forAll)
	}
}

// startBatch returns a function to call once the changes marked so far have been dealt with.
func (m *Mirror) startBatch() (finish func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	started := m.next
	m.latest, m.next = started, newBatch()
	return func() { close(started.done) }
}

// Flush returns once the engine has applied the urgent changes seen so far, and those to the pod's claims
// and their volumes. If a change is seen only later, the engine announces the pod when it has it.
func (m *Mirror) Flush(ctx context.Context, pod *v1.Pod) {
	m.lastBatchFor(leastAwaitedBy(pod), m.claimedBy(pod)).await(ctx)
}

// await returns at once for no batch.
func (b *batch) await(ctx context.Context) {
	if b != nil {
		select {
		case <-b.done:
		case <-ctx.Done():
		}
	}
}

func (m *Mirror) lastBatchFor(least urgency, claimed []objectID) *batch {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, b := range []*batch{m.next, m.latest} {
		if b != nil && (b.urgency >= least || b.claimed.HasAny(claimed...)) {
			return b
		}
	}
	return nil
}

func (m *Mirror) claimedBy(pod *v1.Pod) (objects []objectID) {
	for name := range resourceclaim.PodClaims(pod) {
		objects = append(objects, objectID{m.resourceClaims, cache.NewObjectName(pod.Namespace, name).String()})
	}
	for i := range pod.Spec.Volumes {
		name := cache.ObjectName{Namespace: pod.Namespace}
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.PersistentVolumeClaim != nil:
			name.Name = volume.PersistentVolumeClaim.ClaimName
		case volume.Ephemeral != nil:
			name.Name = ephemeral.VolumeClaimName(pod, volume)
		default:
			continue
		}
		objects = append(objects, objectID{m.claims, name.String()})
		if claim, isCached := m.claims.cached(name.String()).(*v1.PersistentVolumeClaim); isCached {
			objects = append(objects, objectID{m.volumes, claim.Spec.VolumeName})
		}
	}
	return objects
}
