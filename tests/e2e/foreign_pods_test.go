package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
)

// pinned makes a pod run on a node as if the given scheduler had bound it there.
func pinned(pod *v1.Pod, scheduler, node string) *v1.Pod {
	pod.Spec.SchedulerName, pod.Spec.NodeName, pod.Spec.NodeSelector = scheduler, node, nil
	return skipWebhook(pod)
}

func TestAnUrgentPodEvictsOnlyBerthsOwn(t *testing.T) {
	s := calmScene(t)
	node := s.addNodes(s.plainNode("n", 3))[0]
	s.run(pinned(s.wholeCardPod("database", 1), v1.DefaultSchedulerName, node))
	s.run(pinned(s.wholeCardPod("other", 1), "another-scheduler", node))
	s.run(pinned(s.wholeCardPod("own", 1), "volcano", node))

	s.create(s.urgent(s.wholeCardPod("large", 2)))
	s.awaitPending("large", "needs a card to itself")
	s.run(s.urgent(s.wholeCardPod("small", 1)))
	assert.ElementsMatch(t, []string{"database", "other", "small"}, s.survivors())
}

func TestPodsOfOtherSchedulersAndPoolsAreInNoQueue(t *testing.T) {
	s := calmScene(t)
	s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: SCENE}, spec: {capability: {nvidia.com/gpu: 1}}}`)
	node, outside := s.addNodes(s.plainNode("n", 2))[0], s.plainNode("outside", 1)
	outside.Labels["elsewhere"] = ""
	require.NoError(t, s.AddNodes(t.Context(), outside))
	pods := s.queuedPods("p", 3, s.name)
	s.run(pinned(pods[0], v1.DefaultSchedulerName, node))
	s.run(pinned(pods[1], "berth", outside.Name))

	s.run(s.urgent(pods[2]))
	assert.Len(t, s.survivors(), 3)
}
