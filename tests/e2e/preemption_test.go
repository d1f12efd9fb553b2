package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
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

func TestAPreemptorIsNominatedWhileItsRoomIsKept(t *testing.T) {
	s := calmScene(t)
	node := s.addNodes(s.plainNode("n", 1))[0]
	s.run(s.wholeCardPod("victim", 1))
	s.StandIn.Pause(node)
	defer s.StandIn.Resume(node)
	s.create(s.urgent(s.wholeCardPod("urgent", 1)))
	s.await("urgent", func(c *assert.CollectT, pod *v1.Pod) { assert.Equal(c, node, pod.Status.NominatedNodeName) })

	s.kubectl("cordon", node)
	s.await("urgent", func(c *assert.CollectT, pod *v1.Pod) { assert.Empty(c, pod.Status.NominatedNodeName) })
}

func TestARefusedPodLosesItsNominatedNode(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.create(s.sharingPod("large", 2*cardMiB))
	s.awaitPending("large", ".")
	// As a leader leaves it that dies while it binds the pod's volumes.
	s.kubectl("patch", "pod", "large", "--subresource=status", "--patch", `{"status": {"nominatedNodeName": "`+node+`"}}`)
	s.await("large", func(c *assert.CollectT, pod *v1.Pod) { assert.Empty(c, pod.Status.NominatedNodeName) })
}

func TestOnlyTheEngineKeepsRoomForANominatedPod(t *testing.T) {
	s := calmScene(t)
	node := s.addNodes(fixture.Node(s.name+"-n", fixture.Amounts{"cpu": "4"}))[0]
	gated := s.pod("gated", fixture.Amounts{"cpu": "3"})
	gated.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "example.com/hold"}}
	s.create(gated)
	s.kubectl("patch", "pod", "gated", "--subresource=status", "--patch", `{"status": {"nominatedNodeName": "`+node+`"}}`)
	s.run(s.pod("other", fixture.Amounts{"cpu": "3"}))
}

func TestADeferredResizePreempts(t *testing.T) {
	s := calmScene(t)
	s.addNodes(fixture.Node(s.name+"-n", fixture.Amounts{"cpu": "4"}))
	s.run(s.pod("victim", fixture.Amounts{"cpu": "2"}))
	s.run(s.urgent(s.pod("grows", fixture.Amounts{"cpu": "2"})))

	// The simulated kubelet knows nothing of resizes, so the test reports the pod's size and defers the new one.
	s.kubectl("patch", "pod", "grows", "--subresource=status", "--type=json", "--patch",
		`[{"op": "add", "path": "/status/containerStatuses/0/resources", "value": {"requests": {"cpu": 2}, "limits": {"cpu": 2}}}]`)
	s.kubectl("patch", "pod", "grows", "--subresource=resize", "--patch",
		`{"spec": {"containers": [{"name": "main", "resources": {"requests": {"cpu": 3}, "limits": {"cpu": 3}}}]}}`)
	s.kubectl("patch", "pod", "grows", "--subresource=status", "--patch",
		`{"status": {"conditions": [{"type": "PodResizePending", "status": "True", "reason": "Deferred"}]}}`)
	s.eventually(func(c *assert.CollectT) { assert.Equal(c, []string{"grows"}, s.survivors()) })
	assert.Contains(t, s.awaitEvents("victim", "Preempted")[0].Message, "the resize of pod "+s.name+"/grows")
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

func TestNobodyIsEvictedIfTwoBudgetsCoverOneVictim(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.runGuarded(1)
	s.run(s.wholeCardPod("unguarded", 1))
	s.addBudget("one", 0, 1)
	s.addBudget("another", 0, 1)

	s.create(s.urgent(s.wholeCardPod("urgent", 2)))
	s.awaitPending("urgent", "both cover pod")
	assert.ElementsMatch(t, []string{"guarded0", "unguarded"}, s.survivors())
}

func TestNobodyIsEvictedIfTheAPIServerWouldRefuseOneVictim(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.runGuarded(1)
	s.run(s.wholeCardPod("unguarded", 1))
	s.addBudget("budget", 0, 1)
	// The engine cannot see this policy.
	s.apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %[1]s},
  spec: {matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/eviction]}]},
    validations: [{expression: "request.namespace != '%[1]s' || request.name != 'guarded0'", message: it must stay}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
  spec: {policyName: %[1]s, validationActions: [Deny]}}`, s.name))
	s.eventually(func(c *assert.CollectT) {
		assert.ErrorContains(c, s.Client.CoreV1().Pods(s.name).EvictV1(t.Context(), &policyv1.Eviction{
			ObjectMeta:    metav1.ObjectMeta{Name: "guarded0"},
			DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
		}), "it must stay")
	})

	s.create(s.urgent(s.wholeCardPod("urgent", 2)))
	s.awaitPending("urgent", "it must stay")
	assert.ElementsMatch(t, []string{"guarded0", "unguarded"}, s.survivors())
}

func TestNobodyIsEvictedForAPodWhosePortWouldStayTaken(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 1))
	server, urgent := protected(s.pod("server", nil)), s.urgent(s.wholeCardPod("urgent", 1))
	useHostPort(server, 80)
	useHostPort(urgent, 80)
	s.run(server)
	s.run(s.wholeCardPod("resident", 1))

	s.create(urgent)
	s.awaitReason("urgent", v1.PodReasonUnschedulable)
	s.requireStaysUnbound("urgent", quietTime)
	assert.ElementsMatch(t, []string{"server", "resident"}, s.survivors())
}

// conflicts each keep an urgent pod and a rival off the same node.
var conflicts = map[string]func(urgent, rival *v1.Pod){
	"port": func(urgent, rival *v1.Pod) {
		useHostPort(urgent, 8080)
		useHostPort(rival, 8080)
	},
	"its anti-affinity": func(urgent, rival *v1.Pod) {
		urgent.Spec.Affinity, rival.Labels["role"] = avoiding("rival"), "rival"
	},
	"the rival's anti-affinity": func(urgent, rival *v1.Pod) {
		urgent.Labels["role"], rival.Spec.Affinity = "urgent", avoiding("urgent")
	},
}

func TestAPodPreemptsToClearAPortOrAnAntiAffinity(t *testing.T) {
	for name, conflict := range conflicts {
		t.Run(name, func(t *testing.T) {
			s := calmScene(t)
			s.addNodes(s.plainNode("n", 4))
			urgent, rival := s.urgent(s.wholeCardPod("urgent", 1)), s.wholeCardPod("rival", 1)
			conflict(urgent, rival)
			s.run(rival)
			s.run(s.wholeCardPod("bystander", 1))
			s.run(urgent)
			assert.ElementsMatch(t, []string{"urgent", "bystander"}, s.survivors())
		})
	}
}

func TestWhatIsKeptForAPreemptorIncludesItsPortAndAntiAffinity(t *testing.T) {
	for name, conflict := range conflicts {
		t.Run(name, func(t *testing.T) {
			s := calmScene(t)
			node := s.addNodes(s.plainNode("n", 4))[0]
			gang := s.gang("victim", 2)
			s.create(gang...)
			s.awaitAllRunning(gang)
			urgent, rival := s.urgent(s.wholeCardPod("urgent", 3)), s.pod("rival", fixture.Amounts{"cpu": "1"})
			conflict(urgent, rival)

			// The victims are slow to leave, and meanwhile the node has room for the rival.
			s.StandIn.Pause(node)
			s.create(urgent)
			s.awaitPreempted("victim0")
			s.create(rival)
			s.awaitPending("rival", ".")
			s.StandIn.Resume(node)
			s.awaitRunning("urgent")
			s.requireStaysUnbound("rival", quietTime)
			assert.Equal(t, []string{"urgent"}, s.survivors())
		})
	}
}
