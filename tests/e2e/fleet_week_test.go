package e2e

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/tests/cluster/fixture"
)

const fleetFolder = "../../examples/fleet/"

// addFleet keeps the example's nodes and queues until the test ends.
func (s roughScene) addFleet() {
	text, err := os.ReadFile(fleetFolder + "nodes.yaml")
	require.NoError(s.t, err)
	var list struct{ Items []*v1.Node }
	require.NoError(s.t, yaml.Unmarshal(text, &list))
	s.addNodes(list.Items...)
	s.t.Cleanup(func() {
		assert.NoError(s.t, s.Client.CoreV1().Nodes().DeleteCollection(context.WithoutCancel(s.t.Context()),
			metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: sceneLabel + "=" + s.name}))
	})
	queues, err := os.ReadFile(fleetFolder + "queues.yaml")
	require.NoError(s.t, err)
	s.borrowDefinitions()
	s.applyOnceDefined(string(queues))
}

func (s *scene) teamPods(prefix string, count int, queue string, limits fixture.Amounts) []*v1.Pod {
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = s.pod(fmt.Sprint(prefix, i), limits)
		if queue != "" {
			pods[i].Annotations["berth.dev/queue"] = queue
		}
	}
	return pods
}

// rackMembers each take a whole node, in a gang that fills a rack.
func (s *scene) rackMembers(gang, prefix string, count int) []*v1.Pod {
	pods := s.teamPods(prefix, count, "pretrain", fixture.Amounts{"nvidia.com/gpu": "8"})
	for _, pod := range pods {
		pod.Annotations["berth.dev/gang"], pod.Annotations["berth.dev/gang-size"] = gang, "8"
		pod.Annotations["kueue.x-k8s.io/podset-required-topology"] = "rack"
	}
	return pods
}

func (s *scene) startInOneRack(pods []*v1.Pod) (rack string) {
	s.t.Helper()
	s.create(pods...)
	nodes := s.awaitAllRunning(pods)
	rack = s.node(nodes[0]).Labels["rack"]
	for _, node := range nodes {
		require.Equal(s.t, rack, s.node(node).Labels["rack"])
	}
	return rack
}

func (s *scene) countSurvivors(prefix string) int {
	return len(slices.DeleteFunc(s.survivors(), func(name string) bool { return !strings.HasPrefix(name, prefix) }))
}

func TestAWeekOfTheExampleFleet(t *testing.T) {
	s := newRoughScene(t)
	s.addFleet()

	// Monday: finetune borrows every H100 that is not guaranteed to pretrain.
	tuners := s.teamPods("tune", 25, "finetune", fixture.Amounts{"nvidia.com/gpu": "8"})
	s.create(tuners[:24]...)
	s.awaitAllRunning(tuners[:24])
	s.create(tuners[24])
	s.await("tune24", func(c *assert.CollectT, pod *v1.Pod) {
		assert.Contains(c, whyPending(pod).Message, "64 is guaranteed to other queues")
	})
	s.delete("tune24")

	// Tuesday: pretrain takes two racks, and one of them back from finetune.
	firstRack := s.startInOneRack(s.rackMembers("first", "first", 8))
	secondRack := s.startInOneRack(s.rackMembers("second", "second", 8))
	assert.LessOrEqual(t, s.countSurvivors("tune"), 16)
	tunersLeft := s.countSurvivors("tune")

	// Wednesday: serving names no model, and gets the one that it deserves.
	replicas := s.teamPods("chat", 4, "serving", fixture.Amounts{"nvidia.com/gpu": "1", "nvidia.com/gpumem": "10000"})
	s.create(replicas...)
	for _, node := range s.awaitAllRunning(replicas) {
		assert.Equal(t, "NVIDIA-L4", s.node(node).Labels["nvidia.com/gpu.product"])
	}
	assert.Equal(t, tunersLeft, s.countSurvivors("tune"))

	// Thursday: notebooks name no queue, and their slices count as halves of A100s.
	s.kubectl("annotate", "namespace", s.name, "berth.dev/queue=notebooks")
	notebooks := s.teamPods("jupyter", 5, "", fixture.Amounts{"nvidia.com/mig-3g.40gb": "8"})
	s.create(notebooks[:4]...)
	s.awaitAllRunning(notebooks[:4])
	s.create(notebooks[4])
	assert.Contains(t, s.awaitReason("jupyter4", plugin.ReasonHeld).Message, "queue notebooks to 20; its limit is 16")

	// Friday: a rack loses a node, so its gang is released and starts in another.
	s.kubectl("delete", "node", s.awaitRunning("first0").Spec.NodeName)
	s.kubectl("delete", "pod", "first0", "--force", "--ignore-not-found")
	replacement := s.rackMembers("first", "replacement", 1)
	s.create(replacement...)
	s.eventually(func(c *assert.CollectT) { assert.Zero(c, s.countSurvivors("first")) })
	thirdRack := s.startInOneRack(s.rackMembers("first", "again", 7))
	assert.NotContains(t, []string{firstRack, secondRack}, thirdRack)
	assert.Equal(t, thirdRack, s.node(s.awaitAllRunning(replacement)[0]).Labels["rack"])
	assert.Equal(t, 8, s.countSurvivors("second"))
}
