package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster"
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
	node, outside := s.addNodes(s.plainNode("n", 2))[0], s.addOutsideNode(s.plainNode("outside", 1))
	pods := s.queuedPods("p", 3, s.name)
	s.run(pinned(pods[0], v1.DefaultSchedulerName, node))
	s.run(pinned(pods[1], "berth", outside))

	s.run(s.urgent(pods[2]))
	assert.Len(t, s.survivors(), 3)
}

func TestAPodOutsideThePoolCountsForAntiAffinity(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.zonalNode("a0", 2))
	database := pinned(s.pod("database", nil), v1.DefaultSchedulerName, s.addOutsideNode(s.zonalNode("a-outside", 0)))
	database.Labels["role"], database.Spec.Affinity = "database", avoidingWithin("noisy", v1.LabelTopologyZone)
	s.run(database)

	backup, noisy := s.urgent(s.wholeCardPod("backup", 1)), s.wholeCardPod("noisy", 1)
	backup.Spec.Affinity, noisy.Labels["role"] = avoidingWithin("database", v1.LabelTopologyZone), "noisy"
	s.create(backup, noisy)
	s.awaitPending("backup", "anti-affinity")
	s.awaitPending("noisy", "anti-affinity")
	s.requireStaysUnbound("backup", quietTime)
	assert.Equal(t, []string{"database"}, s.survivors())

	s.delete("database")
	s.awaitAllRunning([]*v1.Pod{backup, noisy})
}

func TestANodeOutsideThePoolIsNotBerthsUntilItJoins(t *testing.T) {
	s := calmScene(t)
	node := s.addOutsideNode(s.hamiNode("outside", 1))
	s.run(placedByHAMi(s.sharingPod("resident", 4000), node))
	s.create(s.sharingPod("waiter", 4000), s.pod("plain", nil))
	s.awaitReason("waiter", v1.PodReasonUnschedulable)
	s.awaitReason("plain", v1.PodReasonUnschedulable)

	s.awaitMirrored()
	s.awaitInventory(nil, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		for _, listed := range inventory.GetNodes() {
			assert.NotEqual(c, node, listed.GetName())
		}
	})
	metrics, err := cluster.Get(t.Context(), s.leader().MetricsURL)
	require.NoError(t, err)
	assert.NotContains(t, metrics, node)

	s.kubectl("label", "node", node, "elsewhere-")
	s.awaitRunning("waiter")
	s.awaitAllocated(allocatedMiB{bound: 8000}, node)
}
