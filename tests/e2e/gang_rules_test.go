package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
)

// runGang returns the nodes of a new gang, whose members have the role "member".
func (s *scene) runGang(size int, edit func(*v1.Pod)) []string {
	s.t.Helper()
	gang := s.gang("g", size)
	for _, member := range gang {
		member.Labels["role"] = "member"
		edit(member)
	}
	s.create(gang...)
	return s.awaitAllRunning(gang)
}

func TestAGangWithAntiAffinityTakesAZoneForEachMember(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.zonalNode("a0", 4), s.zonalNode("a1", 4), s.zonalNode("b0", 4), s.zonalNode("b1", 4), s.zonalNode("c0", 4))
	nodes := s.runGang(3, func(member *v1.Pod) { member.Spec.Affinity = avoidingWithin("member", v1.LabelTopologyZone) })
	assert.Len(t, s.zonesOf(nodes), 3)
}

func TestAGangSpreadsOverZones(t *testing.T) {
	for _, otherwise := range []v1.UnsatisfiableConstraintAction{v1.DoNotSchedule, v1.ScheduleAnyway} {
		t.Run(string(otherwise), func(t *testing.T) {
			s := calmScene(t)
			s.addNodes(s.zonalNode("a0", 8), s.zonalNode("b0", 8), s.zonalNode("c0", 8))
			nodes := s.runGang(6, func(member *v1.Pod) { member.Spec.TopologySpreadConstraints = overZones("member", otherwise) })
			assert.Equal(t, map[string]int{s.zone("a"): 2, s.zone("b"): 2, s.zone("c"): 2}, s.zonesOf(nodes))
		})
	}
}

func TestAGangWithAffinityToItselfFindsTheZoneThatHasRoomForAll(t *testing.T) {
	s := calmScene(t)
	// The first member alone would take the node that it fills.
	s.addNodes(s.zonalNode("a0", 1), s.zonalNode("b0", 2), s.zonalNode("b1", 2), s.zonalNode("c0", 3))
	nodes := s.runGang(4, func(member *v1.Pod) { member.Spec.Affinity = inZoneOf("member") })
	assert.Equal(t, map[string]int{s.zone("b"): 4}, s.zonesOf(nodes))
}

func TestEachMemberGoesToAFreeLocalVolumeOrDevice(t *testing.T) {
	for name, kind := range claimKinds {
		t.Run(name, func(t *testing.T) {
			s := calmScene(t)
			var nodes []*v1.Node
			for i := range 8 {
				nodes = append(nodes, s.plainNode(fmt.Sprint("n", i), 8))
			}
			supplied := s.addNodes(nodes...)[2:]
			s.apply(kind.class)
			for _, node := range supplied {
				s.apply(fmt.Sprintf(kind.supply, node))
			}
			assert.ElementsMatch(t, supplied, s.runGang(len(supplied), func(member *v1.Pod) {
				s.apply(fmt.Sprintf(kind.claim, member.Name))
				kind.use(member, member.Name)
			}))
		})
	}
}

func TestMembersThatShareAnUnboundClaimGoToOneLocalVolume(t *testing.T) {
	s := calmScene(t)
	// The first member alone would take the node that it fills.
	nodes := s.addNodes(s.plainNode("small", 1), s.plainNode("large", 4), s.plainNode("diskless", 3))
	s.apply(volumeClass)
	s.apply(fmt.Sprintf(localVolume, nodes[0]))
	s.apply(fmt.Sprintf(localVolume, nodes[1]))
	s.apply(fmt.Sprintf(volumeClaim, "shared"))
	assert.Equal(t, []string{nodes[1], nodes[1], nodes[1]}, s.runGang(3, func(member *v1.Pod) { claimVolume(member, "shared") }))
}

func TestMembersThatShareAnUnboundClaimMaySpanNodesOnceItIsProvisioned(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("a", 1), s.plainNode("b", 1))
	s.apply(`{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: SCENE},
  provisioner: SCENE.example.com, volumeBindingMode: WaitForFirstConsumer}`)
	s.apply(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared},
  spec: {storageClassName: SCENE, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}`)
	gang := s.gang("g", 2)
	for _, member := range gang {
		claimVolume(member, "shared")
	}
	s.create(gang...)

	// Play the provisioner.
	s.kubectl("wait", "--timeout="+patience.String(), `--for=jsonpath={.metadata.annotations.volume\.kubernetes\.io/selected-node}`, "pvc/shared")
	s.apply(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: SCENE-shared}, spec: {storageClassName: SCENE, capacity: {storage: 1Gi},
  accessModes: [ReadWriteMany], claimRef: {namespace: SCENE, name: shared}, csi: {driver: SCENE.example.com, volumeHandle: shared}}}`)
	assert.ElementsMatch(t, nodes, s.awaitAllRunning(gang))
}
