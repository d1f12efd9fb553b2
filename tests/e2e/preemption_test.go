package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/tests/cluster"
)

func TestAnUrgentPodTakesOneShareAndItsRoomIsKept(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.run(protected(s.sharingPod("protected", 6000)))
	s.run(lingering(s.sharingPod("victim", 6000)))

	s.StandIn.Pause(node)
	s.create(s.urgent(s.sharingPod("urgent", 10000)))
	assert.Contains(t, s.awaitPreempted("victim"), s.name+"/urgent")
	s.awaitReason("urgent", plugin.ReasonHeld)

	// It would fit in the 4000 MiB that are free.
	s.create(s.sharingPod("small", 2000))
	s.awaitPending("small", ".")
	page, err := cluster.Get(t.Context(), s.leader().MetricsURL)
	require.NoError(t, err)
	assert.NotRegexp(t, `namespace="`+s.name+`".*pod="urgent"`, page)

	s.StandIn.Resume(node)
	s.awaitRunning("urgent")
	assert.ElementsMatch(t, []string{"protected", "urgent"}, s.survivors())
}

// addBudget covers the pods with the label "guarded", and returns once its status says so.
func (s *scene) addBudget(name string, minAvailable, allowed int32) {
	s.t.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s},
  spec: {minAvailable: %d, selector: {matchExpressions: [{key: guarded, operator: Exists}]}}}`, name, minAvailable))
	s.eventually(func(c *assert.CollectT) {
		budget, err := s.Client.PolicyV1().PodDisruptionBudgets(s.name).Get(s.t.Context(), name, metav1.GetOptions{})
		require.NoError(c, err)
		assert.Equal(c, budget.Generation, budget.Status.ObservedGeneration)
		assert.Equal(c, allowed, budget.Status.DisruptionsAllowed)
	})
}

func (s *scene) runGuarded(count int) {
	s.t.Helper()
	pods := s.members("guarded", count, func(pod *v1.Pod) { pod.Labels["guarded"] = "" })
	s.create(pods...)
	s.awaitAllRunning(pods)
}

func TestNoEvictionGoesPastADisruptionBudget(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.runGuarded(2)
	s.addBudget("budget", 1, 1)

	s.run(s.urgent(s.wholeCardPod("first", 1)))
	s.create(s.urgent(s.wholeCardPod("second", 1)))
	s.awaitReason("second", v1.PodReasonUnschedulable)
	s.requireStaysUnbound("second", quietTime)
	assert.Len(t, s.survivors(), 2)

	s.kubectl("delete", "poddisruptionbudget", "budget")
	s.awaitRunning("second")
}

func TestNobodyIsEvictedIfTheAPIServerWouldRefuseOneVictim(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.runGuarded(1)
	s.run(s.wholeCardPod("unguarded", 1))
	s.addBudget("one", 0, 1)
	s.addBudget("another", 0, 1)

	s.create(s.urgent(s.wholeCardPod("urgent", 2)))
	s.awaitPending("urgent", "more than one PodDisruptionBudget")
	assert.ElementsMatch(t, []string{"guarded0", "unguarded"}, s.survivors())
}

func TestNobodyIsEvictedForAPodThatAFilterWouldRefuse(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 1))
	port := []v1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
	server, urgent := s.pod("server", nil), s.urgent(s.wholeCardPod("urgent", 1))
	server.Spec.Containers[0].Ports, urgent.Spec.Containers[0].Ports = port, port
	s.run(server)
	s.run(s.wholeCardPod("resident", 1))

	s.create(urgent)
	s.awaitPending("urgent", "free ports")
	assert.ElementsMatch(t, []string{"server", "resident"}, s.survivors())
}
