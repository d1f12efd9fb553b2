package e2e

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/plugin"
)

// A queue's share depends on the whole cluster, so this runs where no other test has pods.
func TestAQueueTakesBackWhatAnotherBorrowedUntilItsDefinitionGoes(t *testing.T) {
	s := newRoughScene(t)
	s.addNodes(s.plainNode("n", 4))
	removeDefinitions := s.borrowDefinitions()
	s.applyOnceDefined(`---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: borrower}, spec: {deserved: {nvidia.com/gpu: 2}}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: owner}, spec: {deserved: {nvidia.com/gpu: 2}}}`)
	borrowers := s.queuedPods("b", 4, "borrower")
	s.create(borrowers...)
	s.awaitAllRunning(borrowers)

	gang := s.gang("g", 2)
	for _, member := range gang {
		member.Annotations["berth.dev/queue"] = "owner"
	}
	s.create(gang...)
	s.awaitAllRunning(gang)
	s.create(s.queuedPods("beyond", 1, "owner")...)
	s.awaitReason("beyond0", v1.PodReasonUnschedulable)
	survivors := s.survivors()
	assert.Len(t, survivors, 4)
	for _, pod := range borrowers {
		if !slices.Contains(survivors, pod.Name) {
			assert.Contains(t, s.awaitEvents(pod.Name, "Preempted")[0].Message, "owner")
		}
	}

	removeDefinitions()
	assert.Contains(t, s.awaitReason("beyond0", plugin.ReasonHeld).Message, "owner")
}

func TestOnlyPodsWithinTheirQueuesLimitAskForNodes(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("full", 1))
	s.run(protected(s.wholeCardPod("resident", 1)))
	s.create(s.queuedPods("p", 5, "two-cards")...)
	defer s.kubectl("delete", "pods", "--all") // The queue outlives the scene.
	awaitReasons := func(want map[string]int) {
		s.eventually(func(c *assert.CollectT) {
			list, err := s.pods.List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Pending"})
			require.NoError(c, err)
			reasons := map[string]int{}
			for _, pod := range list.Items {
				reasons[whyPending(&pod).Reason]++
			}
			assert.Equal(c, want, reasons)
		})
	}
	awaitReasons(map[string]int{v1.PodReasonUnschedulable: 2, plugin.ReasonHeld: 3})

	s.addNodes(s.plainNode("bought", 8))
	s.awaitCount(v1.PodRunning, 3)
	awaitReasons(map[string]int{plugin.ReasonHeld: 3})
}
