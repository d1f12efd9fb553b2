package plugin

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// A jobScene plays the mirror and the scheduling queue.
type jobScene struct {
	*MemberWaiter
	minimums           map[string]int
	expedited, retried []string
}

func newJobScene(minimums map[string]int) *jobScene {
	s := &jobScene{minimums: minimums}
	s.MemberWaiter = NewMemberWaiter(Retrier{Queue: s}, s)
	return s
}

func (s *jobScene) MinTaskMembers(cache.ObjectName) map[string]int { return s.minimums }

func (s *jobScene) Expedite(pods []*v1.Pod) {
	for _, pod := range pods {
		s.expedited = append(s.expedited, pod.Name)
	}
}

func (s *jobScene) Activate(_ klog.Logger, pods map[string]*v1.Pod) {
	for _, pod := range pods {
		s.retried = append(s.retried, pod.Name)
	}
}

func taskPod(task string, index int) *v1.Pod {
	pod := volcanoPod(fmt.Sprint(task, index))
	pod.Annotations = map[string]string{groupAnnotation: "job", taskAnnotation: task, taskIndexAnnotation: fmt.Sprint(index)}
	return pod
}

func (s *jobScene) arrive(task string, index int) *v1.Pod {
	pod := taskPod(task, index)
	s.ObservePod(nil, pod)
	return pod
}

func TestMembersWaitForLowerIndexesAndForEachTasksMinimum(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newJobScene(map[string]int{"master": 1, "worker": 1})
		assert.NotNil(t, s.hold(taskPod("worker", 0)), "not yet observed")
		first := s.arrive("worker", 0)
		assert.NotNil(t, s.hold(first), "without the master")
		s.arrive("worker", 2)
		s.arrive("master", 0)
		assert.NotNil(t, s.hold(first), "with a gap")
		assert.Empty(t, s.retried)

		s.arrive("worker", 1)
		assert.Nil(t, s.hold(first))
		assert.ElementsMatch(t, []string{"master0", "worker0", "worker1", "worker2"}, s.retried)
		assert.ElementsMatch(t, s.retried, s.expedited)
	})
}

func TestAMemberThatNeverComesDelaysTheOthersBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newJobScene(map[string]int{"launcher": 1, "worker": 2})
		first := s.arrive("worker", 0)
		time.Sleep(memberPatience / 2)
		s.arrive("worker", 1)
		assert.True(t, s.hold(first).Brief)
		time.Sleep(memberPatience / 2)
		synctest.Wait()
		assert.Nil(t, s.hold(first))
		assert.Len(t, s.retried, 2)
	})
}

func TestAReplacementDoesNotWaitButARestartedJobDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newJobScene(nil)
		finished, lost, running := s.arrive("w", 0), s.arrive("w", 1), s.arrive("w", 2)
		s.ObservePod(finished, nil)
		s.ObservePod(lost, nil)
		replacement := s.arrive("w", 1)
		assert.Nil(t, s.hold(replacement))

		s.ObservePod(replacement, nil)
		s.ObservePod(running, nil)
		assert.Empty(t, s.jobs)
		assert.Empty(t, s.members)
		assert.NotNil(t, s.hold(s.arrive("w", 1)))
	})
}

func TestOnlyAPodWithAGroupATaskAndAnIndexWaitsForMembers(t *testing.T) {
	s := newJobScene(nil)
	for _, annotation := range []string{groupAnnotation, taskAnnotation, taskIndexAnnotation} {
		pod := taskPod("w", 1)
		delete(pod.Annotations, annotation)
		assert.Nil(t, s.hold(pod), annotation)
	}
	assert.Nil(t, s.hold(taskPod("w", -1)))
}
