package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/standin"
)

func (s *scene) lockValue(pod string, age time.Duration) string {
	return time.Now().Add(-age).Format(time.RFC3339) + "," + s.name + "," + pod
}

func (s *scene) addLockedNode(lock string) string {
	s.t.Helper()
	node := s.hamiNode("n", 1)
	node.Annotations[standin.LockAnnotation] = lock
	return s.addNodes(node)[0]
}

// createIdlePod makes a live pod that no scheduler touches.
func (s *scene) createIdlePod(name string) {
	s.t.Helper()
	pod := s.pod(name, nil)
	pod.Spec.SchedulerName = "nobody"
	s.create(pod)
}

func TestABurstOnOneNodeGivesEachPodItsOwnGrant(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(8)
	s.create(s.sharingPods(40, 2000)...)
	s.awaitCount(v1.PodRunning, 40)
	s.awaitAllocated(allocatedMiB{bound: 40 * 2000}, node)
	s.awaitUnlocked(node)
}

func TestALivePodsLockIsLeftAloneUntilThatPodIsDeleted(t *testing.T) {
	s := calmScene(t)
	s.createIdlePod("holder")
	lock := s.lockValue("holder", 0)
	node := s.addLockedNode(lock)
	s.create(s.sharingPod("waiter", 12000))
	s.awaitAllocated(allocatedMiB{granted: 12000}, node)

	// Longer than the cluster's grant lease and grace, so only renewals keep the room.
	s.requireStaysUnbound("waiter", 7*time.Second)
	s.awaitAllocated(allocatedMiB{granted: 12000}, node)
	assert.Equal(t, lock, s.node(node).Annotations[standin.LockAnnotation])

	s.delete("holder")
	s.awaitRunning("waiter")
}

func TestADeadLockIsTakenOver(t *testing.T) {
	for name, lock := range map[string]func(*scene) string{
		"malformed":       func(*scene) string { return "yesterday,a" },
		"its pod is gone": func(s *scene) string { return s.lockValue("gone", 0) },
		"expired": func(s *scene) string {
			s.createIdlePod("holder")
			return s.lockValue("holder", 6*time.Minute)
		},
		"expires while waited for": func(s *scene) string {
			s.createIdlePod("holder")
			return s.lockValue("holder", 5*time.Minute-3*time.Second)
		},
		"its pod has finished": func(s *scene) string {
			s.createIdlePod("holder")
			s.kubectl("patch", "pod", "holder", "--subresource=status", "--patch", `{"status": {"phase": "Failed"}}`)
			return s.lockValue("holder", 0)
		},
		"left for the same pod": func(s *scene) string { return s.lockValue("a", 0) },
	} {
		t.Run(name, func(t *testing.T) {
			s := calmScene(t)
			s.addLockedNode(lock(s))
			s.run(s.sharingPod("a", 1000))
		})
	}
}

func TestALockTakenLateForARunningPodIsTakenOver(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.run(s.sharingPod("running", 1000))
	s.awaitUnlocked(node)
	s.kubectl("annotate", "node", node, standin.LockAnnotation+"="+s.lockValue("running", 0))
	time.Sleep(quietTime)
	s.run(s.sharingPod("next", 1000))
	s.awaitUnlocked(node)
}

func TestAStuckNodeHoldsUpOnlyItsOwnQueue(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(2, 1)
	on := func(node, name string) *v1.Pod {
		pod := s.sharingPod(name, 1000)
		pod.Spec.NodeSelector[v1.LabelHostname] = node
		return pod
	}
	s.StandIn.Pause(nodes[0])
	s.create(on(nodes[0], "first"))
	s.awaitAllocated(allocatedMiB{bound: 1000}, nodes[0])
	assert.Regexp(t, `^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ,`+s.name+`,first$`, s.node(nodes[0]).Annotations[standin.LockAnnotation])
	s.create(on(nodes[0], "deleted"), on(nodes[0], "second"))
	s.awaitAllocated(allocatedMiB{bound: 1000, granted: 2000}, nodes[0])

	s.run(on(nodes[1], "elsewhere"))
	s.delete("deleted")
	s.awaitAllocated(allocatedMiB{bound: 1000, granted: 1000}, nodes[0])
	s.StandIn.Resume(nodes[0])
	s.awaitRunning("second")
}
