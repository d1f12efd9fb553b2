package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/tests/cluster/standin"
)

func TestAGangStartsOnlyOnceAllItsMembersExistAndFit(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(2)
	gang := s.gang("g", 3)
	s.create(gang[:2]...)
	s.awaitReason("g0", plugin.ReasonHeld)

	s.create(gang[2])
	for _, member := range gang {
		s.awaitReason(member.Name, v1.PodReasonUnschedulable)
	}
	assert.Empty(t, s.survivors())

	s.addNodes(s.hamiNode("more", 1))
	s.awaitAllRunning(gang)
}

func TestOfTwoInterleavedGangsOneRunsAndTheOtherGetsNothing(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 8))
	first, second := s.gang("a", 6), s.gang("b", 6)
	for i := range first {
		s.create(first[i], second[i])
	}
	running := s.awaitCount(v1.PodRunning, 6)
	if strings.HasPrefix(running[0].Name, "b") {
		first, second = second, first
	}
	s.awaitAllRunning(first)
	s.run(s.wholeCardPod("lone", 2))
	assert.Len(t, s.survivors(), 7)

	for _, member := range first {
		s.delete(member.Name)
	}
	s.awaitAllRunning(second)
}

func TestMembersThatAvoidEachOtherGetANodeEachOrNone(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("a", 4), s.plainNode("b", 4))
	gang := s.gang("g", 3)
	for _, member := range gang {
		member.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{TopologyKey: v1.LabelHostname, LabelSelector: &metav1.LabelSelector{}}},
		}}
	}
	s.create(gang...)
	s.eventually(func(c *assert.CollectT) {
		assert.True(c, slices.ContainsFunc(s.awaitCount(v1.PodPending, 3), func(pod v1.Pod) bool {
			return strings.Contains(whyPending(&pod).Message, "anti-affinity")
		}))
	})
	assert.Empty(t, s.survivors())

	nodes = append(nodes, s.addNodes(s.plainNode("c", 4))...)
	assert.ElementsMatch(t, nodes, s.awaitAllRunning(gang))
}

func TestAVolcanoGroupIsAdmittedWithoutPodsAndFollowedToItsEnd(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g},
  spec: {minMember: 2, minResources: {nvidia.com/gpu: 1, cpu: 0.5}}}`)
	s.awaitGroup(volcanoGroups, "g", "Inqueue", 0, 0)

	s.create(s.volcanoMembers("g", 2)...)
	s.awaitReason("g0", v1.PodReasonUnschedulable)
	s.eventually(func(c *assert.CollectT) {
		conditions := s.awaitGroup(volcanoGroups, "g", "Inqueue", 0, 0).GetConditions()
		require.NotEmpty(c, conditions)
		assert.Equal(c, "Unschedulable", conditions[0].GetType())
	})

	s.addNodes(s.hamiNode("more", 1))
	s.awaitGroup(volcanoGroups, "g", "Running", 2, 0)
	s.kubectl("annotate", "pod", "g0", standin.RunForAnnotation+"=0s")
	s.awaitGroup(volcanoGroups, "g", "Running", 1, 1)
	s.kubectl("annotate", "pod", "g1", standin.RunForAnnotation+"=0s")
	s.awaitGroup(volcanoGroups, "g", "Completed", 0, 2)
}

func TestASchedulerPluginsGroupMayComeAfterItsPods(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.create(s.members("g", 2, func(pod *v1.Pod) { pod.Labels["scheduling.x-k8s.io/pod-group"] = "g" })...)
	s.awaitReason("g0", plugin.ReasonHeld)

	s.applyCustom(`{apiVersion: scheduling.x-k8s.io/v1alpha1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 2}}`)
	assert.Empty(t, s.awaitGroup(coschedulingGroups, "g", "Running", 2, 0).GetConditions())
}

func TestAGroupStaysWithinOneHyperNode(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("a0", 1), s.plainNode("b0", 1), s.plainNode("b1", 1), s.plainNode("c0", 1))
	var manifests string
	for _, rack := range []string{"a", "b", "c"} {
		manifests += fmt.Sprintf(`{apiVersion: topology.volcano.sh/v1alpha1, kind: HyperNode, metadata: {name: SCENE-%[1]s},
  spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: ^SCENE-%[1]s}}}]}}
---
`, rack)
	}
	s.applyCustom("---\n" + manifests + `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g},
  spec: {minMember: 2, networkTopology: {mode: hard, highestTierAllowed: 1}}}`)
	gang := s.volcanoMembers("g", 2)
	s.create(gang...)
	assert.ElementsMatch(t, nodes[1:3], s.awaitAllRunning(gang))
}

func TestAMalformedGroupOrQueueGetsAnEvent(t *testing.T) {
	s := calmScene(t)
	s.applyCustom(`---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: negative}, spec: {minMember: -1}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: SCENE}, spec: {parent: SCENE}}`)
	assert.Contains(t, s.awaitEvents("negative", "InvalidPodGroup")[0].Message, "minMember")
	assert.Contains(t, s.awaitEvents(s.name, "InvalidQueue")[0].Message, "parent")
}
