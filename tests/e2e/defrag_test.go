package e2e

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
)

func TestDefragsScriptMakesRoomAndEveryMovedPodRunsAgain(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.hamiNode("a", 2), s.hamiNode("b", 2))
	// Spreading would put a replacement straight back on the node that its pod has left.
	s.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2,
  selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}, annotations: {hami.io/node-scheduler-policy: spread}},
    spec: {schedulerName: berth, nodeSelector: {scene: SCENE},
      containers: [{name: main, image: workload, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}`)
	s.awaitCount(v1.PodRunning, 2)
	s.create(s.wholeCardPod("large", 2))
	s.awaitReason("large", v1.PodReasonUnschedulable)

	script := filepath.Join(t.TempDir(), "moves.sh")
	plan, err := s.Command(t.Context(), "berth", "defrag", s.name+"/large",
		"--server", s.leader().EngineAddress, "--script", script).CombinedOutput()
	require.NoError(t, err, string(plan))
	assert.Contains(t, string(plan), "1 move would start")
	s.requireStaysUnbound("large", quietTime)

	output, err := s.Command(t.Context(), "sh", script).CombinedOutput()
	require.NoError(t, err, string(output))
	s.awaitRunning("large")
	s.awaitCount(v1.PodRunning, 3)
	for _, node := range nodes {
		assert.False(t, s.node(node).Spec.Unschedulable)
	}

	// The pod that it names has gone, so a second run must change nothing.
	output, err = s.Command(t.Context(), "sh", script).CombinedOutput()
	require.Error(t, err)
	assert.NotContains(t, string(output), "cordoned")
}

func TestAStuckGangStartsOnceMovablePodsHaveMoved(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.hamiNode("a", 2), s.hamiNode("b", 2), s.hamiNode("c", 2), s.hamiNode("d", 2))
	s.apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 4,
  selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web},
      annotations: {hami.io/node-scheduler-policy: spread, berth.dev/movable: "true"}},
    spec: {schedulerName: berth, nodeSelector: {scene: SCENE},
      containers: [{name: main, image: workload, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}`)
	before := s.awaitCount(v1.PodRunning, 4)

	gang := []*v1.Pod{s.wholeCardPod("train-0", 2), s.wholeCardPod("train-1", 2)}
	for _, member := range gang {
		member.Annotations = map[string]string{"berth.dev/gang": "train", "berth.dev/gang-size": "2"}
	}
	s.create(gang...)
	nodes := s.awaitAllRunning(gang)
	s.awaitCount(v1.PodRunning, 6)

	moved := 0
	for _, pod := range before {
		if slices.Contains(nodes, pod.Spec.NodeName) {
			moved++
			assert.Regexp(t, "moved for .*gang .*train.*room is kept for its replacement", s.awaitEvents(pod.Name, "Preempted")[0].Message)
		}
	}
	assert.Equal(t, 2, moved)
}
