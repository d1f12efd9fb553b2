package nodelock

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"

	"berth.dev/berth/shim/gen/berthv1"
)

const timedKey = "vendor.example/lock"

var (
	twoRecords = map[string]string{"hami.io/a-devices-to-allocate": "", "hami.io/b-devices-to-allocate": ""}

	noLock     = &berthv1.Grant{Node: "n"}
	hamiLock   = &berthv1.Grant{Node: "n", NeedsNodeLock: true}
	timedLock  = &berthv1.Grant{Node: "n", TimedLockAnnotation: timedKey}
	bothLocks  = &berthv1.Grant{Node: "n", NeedsNodeLock: true, TimedLockAnnotation: timedKey}
	twoVendors = &berthv1.Grant{Node: "n", NeedsNodeLock: true, Annotations: twoRecords}
)

// A rig is a Locker and one node, on a clock that jumps whenever everything waits.
type rig struct {
	*testing.T
	client *fake.Clientset
	locker *Locker
}

func runRig(t *testing.T, name string, test func(rig)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			client := fake.NewSimpleClientset(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", ResourceVersion: "1"}})
			// An informer that never resyncs waits on a global channel, which would stop the clock.
			factory := informers.NewSharedInformerFactory(client, time.Hour)
			locker, err := NewLocker(client, factory, sets.New("berth"))
			require.NoError(t, err)
			ctx, cancel := context.WithCancel(t.Context())
			defer factory.Shutdown()
			defer cancel()
			factory.Start(ctx.Done())
			synctest.Wait()
			test(rig{t, client, locker})
		})
	})
}

func (r rig) locks() map[string]string {
	node, err := r.client.CoreV1().Nodes().Get(r.Context(), "n", metav1.GetOptions{})
	require.NoError(r, err)
	return node.Annotations
}

func (r rig) setLocks(locks map[string]string) {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", ResourceVersion: "1", Annotations: locks}}
	_, err := r.client.CoreV1().Nodes().Update(r.Context(), node, metav1.UpdateOptions{})
	assert.NoError(r, err)
}

func (r rig) create(name string) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name, UID: types.UID(name)}}
	_, err := r.client.CoreV1().Pods("ml").Create(r.Context(), pod, metav1.CreateOptions{})
	require.NoError(r, err)
	synctest.Wait()
	return pod
}

func (r rig) update(pod *v1.Pod) {
	_, err := r.client.CoreV1().Pods("ml").Update(r.Context(), pod, metav1.UpdateOptions{})
	assert.NoError(r, err)
}

func (r rig) delete(pod *v1.Pod) {
	assert.NoError(r, r.client.CoreV1().Pods("ml").Delete(r.Context(), pod.Name, metav1.DeleteOptions{}))
}

// bind leaves the pod unbound in the cache, as a slow watch would.
func (r rig) bind(name string, grant *berthv1.Grant) *v1.Pod {
	pod := r.create(name)
	require.NoError(r, r.locker.WithLocks(r.Context(), pod, grant, func() error { return nil }))
	synctest.Wait()
	return pod
}

func (r rig) requireWait(grant *berthv1.Grant, want time.Duration) {
	start := time.Now()
	r.bind("next", grant)
	require.Equal(r, want, time.Since(start))
}

func ago(age time.Duration) string { return time.Now().Add(-age).UTC().Format(time.RFC3339) }

func TestATimedLock(t *testing.T) {
	runRig(t, "is a bare time, and holds until the plugin clears it", func(r rig) {
		r.bind("first", timedLock)
		assert.Equal(r, map[string]string{timedKey: ago(0)}, r.locks())
		time.AfterFunc(time.Second, func() { r.setLocks(nil) })
		r.requireWait(timedLock, time.Second)
	})
	runRig(t, "lasts two minutes", func(r rig) {
		r.setLocks(map[string]string{timedKey: ago(30 * time.Second)})
		r.requireWait(timedLock, 90*time.Second)
	})
	runRig(t, "is taken over once the pod that it was taken for is gone", func(r rig) {
		first := r.bind("first", timedLock)
		time.AfterFunc(time.Second, func() { r.delete(first) })
		r.requireWait(timedLock, time.Second)
	})
	runRig(t, "holds up no pod that does not need it", func(r rig) {
		r.bind("first", timedLock)
		r.requireWait(hamiLock, 0)
	})
}

func TestTwoLocks(t *testing.T) {
	for key, grant := range map[string]*berthv1.Grant{Annotation: hamiLock, timedKey: timedLock} {
		runRig(t, "wait together for "+key, func(r rig) {
			r.bind("first", grant)
			time.AfterFunc(time.Second, func() {
				assert.Len(r, r.locks(), 1)
				r.setLocks(nil)
			})
			r.requireWait(bothLocks, time.Second)
			assert.Equal(r, map[string]string{timedKey: ago(0), Annotation: ago(0) + ",ml,next"}, r.locks())
		})
	}
	runRig(t, "are both released if the bind fails", func(r rig) {
		refused := errors.New("refused")
		assert.ErrorIs(r, r.locker.WithLocks(r.Context(), r.create("a"), bothLocks, func() error {
			assert.Len(r, r.locks(), 2)
			return refused
		}), refused)
		assert.Empty(r, r.locks())
	})
}

func TestAPodOfTwoVendorsHoldsItsNodeAfterTheLockIsReleased(t *testing.T) {
	admit := func(r rig, pod *v1.Pod) {
		pod.Status.StartTime = &metav1.Time{Time: time.Now()}
		r.update(pod)
	}
	for name, test := range map[string]struct {
		first, next  *berthv1.Grant
		afterASecond func(rig, *v1.Pod)
		wait         time.Duration
	}{
		"until it is admitted":           {twoVendors, hamiLock, admit, time.Second},
		"until it is gone":               {twoVendors, hamiLock, rig.delete, time.Second},
		"against a pod with no lock too": {twoVendors, noLock, admit, time.Second},
		"for five minutes at most":       {twoVendors, hamiLock, rig.update, 5 * time.Minute},
		"unlike a pod of one":            {hamiLock, hamiLock, admit, 0},
	} {
		runRig(t, name, func(r rig) {
			first := r.bind("first", test.first)
			r.setLocks(nil)
			defer time.AfterFunc(time.Second, func() { test.afterASecond(r, first) }).Stop()
			r.requireWait(test.next, test.wait)
		})
	}
	runRig(t, "although an earlier leader bound it", func(r rig) {
		pod := r.create("first")
		pod.Annotations, pod.Spec.NodeName = twoRecords, "n"
		pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, LastTransitionTime: metav1.NewTime(time.Now().Add(-time.Minute))}}
		r.update(pod)
		r.requireWait(hamiLock, 4*time.Minute)
	})
}
