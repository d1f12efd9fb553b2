package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	restartFeature = "RestartAllContainersOnContainerExits"
	lacksFeature   = "required features"
)

func restartingAllContainers(pod *v1.Pod) *v1.Pod {
	main := &pod.Spec.Containers[0]
	main.RestartPolicy = ptr.To(v1.ContainerRestartPolicyNever)
	main.RestartPolicyRules = []v1.ContainerRestartRule{{
		Action:    v1.ContainerRestartRuleActionRestartAllContainers,
		ExitCodes: &v1.ContainerRestartRuleOnExitCodes{Operator: v1.ContainerRestartRuleOnExitCodesOpIn, Values: []int32{42}},
	}}
	return pod
}

func (s *scene) declareRestartFeature(node string) {
	s.t.Helper()
	s.kubectl("patch", "node", node, "--subresource=status", "--patch", `{"status": {"declaredFeatures": ["`+restartFeature+`"]}}`)
}

func TestAPodWaitsForANodeThatDeclaresItsFeature(t *testing.T) {
	s := calmScene(t)
	// The engine prefers the node that the pod fills.
	nodes := s.addNodes(s.plainNode("snug", 1), s.plainNode("roomy", 8))
	s.create(restartingAllContainers(s.wholeCardPod("waiter", 1)))
	assert.NotRegexp(t, "not found|unknown", s.awaitPending("waiter", lacksFeature).Message)

	s.declareRestartFeature(nodes[1])
	assert.Equal(t, nodes[1], s.awaitRunning("waiter").Spec.NodeName)
}

func TestAGangGoesToTheNodesThatDeclareItsFeature(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("old", 2))
	gang := s.gang("g", 2)
	restartingAllContainers(gang[1])
	s.create(gang...)
	s.awaitPending("g1", "gang.*"+lacksFeature)
	assert.Empty(t, s.survivors())

	upgraded := s.plainNode("new", 2)
	upgraded.Status.DeclaredFeatures = []string{restartFeature}
	s.addNodes(upgraded)
	assert.Equal(t, upgraded.Name, s.awaitAllRunning(gang)[1])
}

func TestNobodyIsEvictedFromANodeThatLacksThePodsFeature(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("old", 1))
	s.run(s.wholeCardPod("resident", 1))
	s.create(s.urgent(restartingAllContainers(s.wholeCardPod("urgent", 1))))
	s.awaitPending("urgent", lacksFeature)
	assert.Equal(t, []string{"resident"}, s.survivors())
}
