package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster/fixture"
)

func (s *scene) addHAMiNodes(count, cards int) []string {
	s.t.Helper()
	nodes := make([]*v1.Node, count)
	for i := range nodes {
		nodes[i] = s.hamiNode(fmt.Sprint("n", i), cards)
	}
	return s.addNodes(nodes...)
}

// packingPod prefers the fullest node, so that tests know the engine's ranking.
func (s *scene) packingPod(name string) *v1.Pod {
	pod := s.sharingPod(name, 1000)
	pod.Annotations["hami.io/node-scheduler-policy"] = "binpack"
	return pod
}

// occupy runs a pod labelled role=resident on each node, which puts those nodes first for a packingPod.
func (s *scene) occupy(nodes []string, affinity *v1.Affinity) {
	s.t.Helper()
	for _, node := range nodes {
		pod := s.sharingPod("on-"+node, 4000)
		pod.Labels["role"], pod.Spec.NodeSelector[v1.LabelHostname], pod.Spec.Affinity = "resident", node, affinity
		s.create(pod)
	}
	s.awaitCount(v1.PodRunning, len(nodes))
}

func (s *scene) podWithVolumeOn(name, node string) *v1.Pod {
	s.t.Helper()
	s.apply(volumeClass)
	s.apply(fmt.Sprintf(localVolume, node))
	s.apply(fmt.Sprintf(volumeClaim, "data"))
	pod := s.packingPod(name)
	claimVolume(pod, "data")
	return pod
}

func TestAVolumeSendsAPodPastTheBestNodes(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(12, 1)
	s.occupy(nodes[:11], nil)
	assert.Equal(t, nodes[11], s.run(s.podWithVolumeOn("a", nodes[11])).Spec.NodeName)
}

func TestAPodWhoseVolumeIsOnAFullNodeWaitsForThatNode(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(2, 1)
	full := s.run(s.sharingPod("filler", cardMiB)).Spec.NodeName
	require.Contains(t, nodes, full)
	s.create(s.podWithVolumeOn("a", full))
	s.awaitPending("a", `needs 1000 MiB on one card; the most free is 0.*volume`)

	s.delete("filler")
	assert.Equal(t, full, s.awaitRunning("a").Spec.NodeName)
}

func TestAntiAffinitySendsAPodPastTheBestNodes(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(12, 1)
	s.occupy(nodes[:11], nil)
	pod := s.packingPod("a")
	pod.Spec.Affinity = avoiding("resident")
	assert.Equal(t, nodes[11], s.run(pod).Spec.NodeName)
}

func TestTheResidentsAntiAffinityDoesNotStrandAnOrdinaryPod(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(12, 1)
	s.occupy(nodes[:11], avoiding("guest"))
	pod := s.packingPod("a")
	pod.Labels["role"] = "guest"
	assert.Equal(t, nodes[11], s.run(pod).Spec.NodeName)
}

func TestAPodWaitsForAHostPortAlthoughTheCardHasRoom(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	pods := s.sharingPods(2, 1000)
	for _, pod := range pods {
		pod.Spec.Containers[0].Ports = []v1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
	}
	s.run(pods[0])
	s.create(pods[1])
	s.awaitPending("p1", "host port.*8080")
	s.delete("p0")
	s.awaitRunning("p1")
}

func TestTopologySpreadOverridesPacking(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(3, 1)
	var used []string
	for i := range nodes {
		pod := s.packingPod(fmt.Sprint("p", i))
		pod.Labels["app"] = "spread"
		pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
			MaxSkew: 1, TopologyKey: v1.LabelHostname, WhenUnsatisfiable: v1.DoNotSchedule,
			LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "spread"}},
		}}
		used = append(used, s.run(pod).Spec.NodeName)
	}
	assert.ElementsMatch(t, nodes, used)
}

func TestTheEnginesRankingWinsWithOrWithoutAffinity(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(4, 1)
	s.occupy(nodes[2:3], nil)
	for i, affinity := range []*v1.Affinity{nil, avoiding("nobody"), nil, avoiding("nobody")} {
		pod := s.packingPod(fmt.Sprint("p", i))
		pod.Spec.Affinity = affinity
		// In-tree scoring would spread these.
		pod.Spec.Containers[0].Resources.Requests = fixture.Amounts{"cpu": "12", "memory": "100Gi"}.List()
		assert.Equal(t, nodes[2], s.run(pod).Spec.NodeName)
	}
}

func TestPreferencesOutweighPacking(t *testing.T) {
	s := calmScene(t)
	nodes := []*v1.Node{s.hamiNode("shunned", 1), s.hamiNode("b", 1), s.hamiNode("liked", 1)}
	nodes[0].Spec.Taints = []v1.Taint{{Key: "spare", Effect: v1.TaintEffectPreferNoSchedule}}
	names := s.addNodes(nodes...)
	s.occupy(names[:1], nil)

	assert.NotEqual(t, names[0], s.run(s.packingPod("ordinary")).Spec.NodeName)
	for _, liked := range names[1:] {
		pod := s.packingPod("likes-" + liked)
		pod.Spec.Affinity = preferringNodes(v1.LabelHostname, liked)
		assert.Equal(t, liked, s.run(pod).Spec.NodeName)
	}
}

func TestANominatedNodeIsUsedOnlyIfThePodFitsThere(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(2, 1)
	s.occupy(nodes[:1], nil)
	runNominated := func(pod *v1.Pod, node string) string {
		pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "example.com/hold"}}
		s.create(pod)
		s.kubectl("patch", "pod", pod.Name, "--subresource=status", "--patch", `{"status": {"nominatedNodeName": "`+node+`"}}`)
		s.kubectl("patch", "pod", pod.Name, "--patch", `{"spec": {"schedulingGates": null}}`)
		return s.awaitRunning(pod.Name).Spec.NodeName
	}
	assert.Equal(t, nodes[1], runNominated(s.packingPod("fits"), nodes[1]))
	assert.Equal(t, nodes[1], runNominated(s.sharingPod("too-large", 13000), nodes[0]))
}

func TestAResourceClaimSendsAPodToItsDevice(t *testing.T) {
	s := calmScene(t)
	nodes := s.addHAMiNodes(3, 1)
	s.occupy(nodes[:2], nil)
	s.apply(deviceClass)
	s.apply(fmt.Sprintf(localDevice, nodes[2]))
	s.apply(fmt.Sprintf(deviceClaim, "nic"))
	pod := s.packingPod("a")
	claimDevice(pod, "nic")
	assert.Equal(t, nodes[2], s.run(pod).Spec.NodeName)
}

func TestAPodTakesTheEnginesBestNodeAmongThoseThatAFilterAllows(t *testing.T) {
	s := calmScene(t)
	// The engine ranks the nodes as they are numbered, and only the last four declare the feature. That is
	// past the second list that the engine is asked for.
	const count, withFeature = 38, 4
	var nodes []*v1.Node
	for i := range count {
		nodes = append(nodes, s.plainNode(fmt.Sprint("n", i), 1))
		for j := range i {
			nodes[i].Spec.Taints = append(nodes[i].Spec.Taints, v1.Taint{Key: fmt.Sprint("t", j), Effect: v1.TaintEffectPreferNoSchedule})
		}
		if i >= count-withFeature {
			nodes[i].Status.DeclaredFeatures = []string{restartFeature}
		}
	}
	for _, node := range s.addNodes(nodes...)[count-withFeature:] {
		assert.Equal(t, node, s.run(restartingAllContainers(s.wholeCardPod(node, 1))).Spec.NodeName)
	}
}

func TestAnUrgentPodEvictsNobodyWhoIsProtected(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	s.run(protected(s.sharingPod("low", cardMiB)))
	urgent := s.sharingPod("urgent", 1000)
	urgent.Spec.PriorityClassName = "system-cluster-critical"
	s.create(urgent)
	s.awaitPending("urgent", "^needs 1000 MiB")
	s.requireStaysUnbound("urgent", quietTime)
	assert.Nil(t, s.awaitRunning("low").DeletionTimestamp)
}
