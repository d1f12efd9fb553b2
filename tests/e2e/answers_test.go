package e2e

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

func TestDrainNamesTheGangThatAReplicaWithAZonalVolumeEvicts(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.zonalNode("a0", 2), s.zonalNode("a1", 2), s.zonalNode("b0", 2))
	gang := s.gang("train", 2)
	for _, member := range gang {
		member.Spec.NodeSelector[v1.LabelHostname] = nodes[1]
	}
	s.create(gang...)
	s.awaitAllRunning(gang)
	s.addBoundClaim("weights", v1.ReadWriteOnce, v1.LabelTopologyZone, s.zone("a"))
	replica := s.urgent(s.wholeCardPod("chat", 1))
	claimVolume(replica, "weights")
	s.deploy(replica, 1)
	require.Equal(t, nodes[0], s.awaitRole("chat", 1, 0)[0].Spec.NodeName)

	var told berthv1.DrainResponse
	s.ask(&told, "drain", nodes[0])
	require.Len(t, told.GetMoves(), 1)
	assert.Equal(t, nodes[1], told.GetMoves()[0].GetToNode())
	var victims []string
	for _, eviction := range told.GetEvictions() {
		victims = append(victims, eviction.GetName())
	}
	assert.ElementsMatch(t, []string{"train0", "train1"}, victims)

	s.kubectl("drain", nodes[0])
	moved := s.awaitRole("chat", 1, 0)[0]
	assert.Equal(t, nodes[1], moved.Spec.NodeName)
	assert.Equal(t, []string{moved.Name}, s.survivors())
}

func TestCapacityCountsAZonalVolumeAndAntiAffinity(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.zonalNode("a0", 8), s.zonalNode("a1", 8), s.zonalNode("a2", 8), s.zonalNode("b0", 8), s.zonalNode("b1", 8))
	s.addBoundClaim("weights", v1.ReadOnlyMany, v1.LabelTopologyZone, s.zone("a"))
	replica := s.wholeCardPod("chat", 1)
	replica.Labels["role"], replica.Spec.Affinity = "chat", avoiding("chat")
	claimVolume(replica, "weights")

	var told berthv1.CapacityResponse
	s.ask(&told, "capacity", "--pod", s.manifestOf(replica))
	assert.EqualValues(t, 3, told.GetFits())
	s.deploy(replica, 5)
	s.awaitRole("chat", 3, 2)
}

func TestDefragLeavesAloneAPodThatItsVolumeWouldBringBack(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("a", 2), s.plainNode("b", 2))
	s.addBoundClaim("home", v1.ReadWriteOnce, v1.LabelHostname, nodes[0])
	notebook := s.wholeCardPod("notebook", 1)
	claimVolume(notebook, "home")
	s.deploy(notebook, 1)
	original := s.awaitRole("notebook", 1, 0)[0]
	// Nothing would make this one again, so it cannot move either.
	s.run(pinned(s.wholeCardPod("bare", 1), "berth", nodes[1]))
	s.create(s.wholeCardPod("large", 2))
	s.awaitReason("large", v1.PodReasonUnschedulable)

	var told berthv1.DefragResponse
	s.ask(&told, "defrag", s.name+"/large")
	assert.False(t, told.GetFound(), told.GetReason())

	s.kubectl("cordon", nodes[0])
	s.awaitMirrored()
	s.deploy(s.wholeCardPod("web", 1), 1)
	web := s.awaitRole("web", 1, 0)[0]
	s.kubectl("uncordon", nodes[0])
	s.delete("bare")
	script := filepath.Join(t.TempDir(), "moves.sh")
	s.ask(&told, "defrag", s.name+"/large", "--script", script)
	require.Len(t, told.GetMoves(), 1, told.GetReason())
	assert.Equal(t, web.Name, told.GetMoves()[0].GetPod().GetName())

	output, err := s.Command(t.Context(), "sh", script).CombinedOutput()
	require.NoError(t, err, string(output))
	assert.Equal(t, nodes[1], s.awaitRunning("large").Spec.NodeName)
	assert.Equal(t, nodes[0], s.awaitRole("web", 1, 0)[0].Spec.NodeName)
	assert.Equal(t, original.UID, s.awaitRole("notebook", 1, 0)[0].UID)
}

func TestAPodWhoseClaimIsMissingSaysSoAndStartsOnceItAppears(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("a", 1), s.plainNode("b", 1))
	pod := s.wholeCardPod("early", 1)
	claimVolume(pod, "dataset")
	s.create(pod)
	condition := s.awaitPending("early", "dataset")
	assert.NotContains(t, condition.Message, "nodes are available", "it is kube-scheduler's message")

	var told berthv1.ExplainResponse
	s.ask(&told, "explain", s.name+"/early")
	assert.Zero(t, told.GetFittingNodes())
	assert.Contains(t, told.GetReason(), condition.Message)

	s.addBoundClaim("dataset", v1.ReadWriteOnce, v1.LabelHostname, nodes[1])
	assert.Equal(t, nodes[1], s.awaitRunning("early").Spec.NodeName)
}
