package plugin

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

type activations chan struct{}

func (a activations) Activate(klog.Logger, map[string]*v1.Pod) { a <- struct{}{} }

type waitScene struct {
	*GroupWaiter
	t       *testing.T
	pods    cache.Indexer
	retries activations
}

// withGroupWaiter runs a test on a fake clock.
func withGroupWaiter(t *testing.T, test func(*testing.T, waitScene)) {
	synctest.Test(t, func(t *testing.T) {
		s := waitScene{t: t, pods: cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil), retries: make(activations, 10)}
		s.GroupWaiter = NewGroupWaiter(Retrier{Pods: corelisters.NewPodLister(s.pods), Queue: s.retries}, func() bool { return true })
		test(t, s)
	})
}

func volcanoPod(name string) *v1.Pod {
	return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name, UID: types.UID(name)}, Spec: v1.PodSpec{SchedulerName: "volcano"}}
}

// waitOf tries a new pod each time that it is activated, and returns how long it was held.
func (s waitScene) waitOf(name string) time.Duration {
	start, pod := time.Now(), volcanoPod(name)
	require.NoError(s.t, s.pods.Add(pod))
	for refusal := s.hold(pod); refusal != nil; refusal = s.hold(pod) {
		assert.True(s.t, refusal.Held)
		assert.Equal(s.t, time.Since(start) < briefGroupWait, refusal.Brief)
		<-s.retries
	}
	return time.Since(start)
}

func (s waitScene) giveGroup(group string) {
	before := volcanoPod("replica")
	before.OwnerReferences = []metav1.OwnerReference{{UID: "owner", Controller: ptr.To(true)}}
	after := before.DeepCopy()
	after.Annotations = map[string]string{groupAnnotation: group}
	s.ObservePod(before, after)
}

func TestWithoutAControllerAPodWaitsBrieflyAndOnlyOnce(t *testing.T) {
	withGroupWaiter(t, func(t *testing.T, s waitScene) {
		s.giveGroup("podgroup-by-hand")
		assert.Equal(t, patienceUnseen, s.waitOf("a"))
		s.giveGroup("podgroup-owner")
		assert.Zero(t, s.waitOf("a"))
	})
}

func TestAControllerThatFallsSilentIsAwaitedOnce(t *testing.T) {
	withGroupWaiter(t, func(t *testing.T, s waitScene) {
		s.giveGroup("podgroup-owner")
		time.Sleep(time.Hour)
		assert.Equal(t, patienceSeen, s.waitOf("a"))
		assert.Equal(t, patienceUnseen, s.waitOf("b"))
	})
}

func TestAPodWaitsWhileTheControllerWorksThroughABacklog(t *testing.T) {
	withGroupWaiter(t, func(t *testing.T, s waitScene) {
		const backlog = 5 * time.Minute
		go func() {
			for range backlog / time.Second {
				time.Sleep(time.Second)
				s.giveGroup("podgroup-owner")
			}
		}()
		assert.Equal(t, backlog+patienceSeen, s.waitOf("a"))
	})
}

func TestOnlyAPodThatTheControllerWouldGiveItsGangWaits(t *testing.T) {
	withGroupWaiter(t, func(t *testing.T, s waitScene) {
		for name, edit := range map[string]func(*v1.Pod){
			"Berth's name": func(pod *v1.Pod) { pod.Spec.SchedulerName = "berth" },
			"a group":      func(pod *v1.Pod) { pod.Annotations = map[string]string{groupAnnotation: "g"} },
			"a gang":       func(pod *v1.Pod) { pod.Annotations = map[string]string{"berth.dev/gang": "g"} },
			"coscheduling": func(pod *v1.Pod) { pod.Labels = map[string]string{"scheduling.x-k8s.io/pod-group": "g"} },
		} {
			pod := volcanoPod(name)
			edit(pod)
			assert.Nil(t, s.hold(pod), name)
		}
		s.hasGroups = func() bool { return false }
		assert.Zero(t, s.waitOf("without the CRD"))
	})
}
