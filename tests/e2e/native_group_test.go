package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
)

func TestKubernetesOwnPodGroupStartsWholeAndSaysWhyItWaits(t *testing.T) {
	s := newScene(t, cluster.ForTest(t, cluster.Options{
		APIServerFlags: []string{"--feature-gates=GenericWorkload=true", "--runtime-config=scheduling.k8s.io/v1beta1=true"},
		Berth:          cluster.BerthOptions{Values: patientElection},
	}))
	s.addNodes(s.plainNode("a", 8))
	s.apply(`{apiVersion: scheduling.k8s.io/v1beta1, kind: PodGroup, metadata: {name: pair}, spec: {schedulingPolicy: {gang: {minCount: 2}}}}`)
	pods := s.teamPods("w", 2, "", fixture.Amounts{"nvidia.com/gpu": "8"})
	for _, pod := range pods {
		pod.Spec.SchedulingGroup = &v1.PodSchedulingGroup{PodGroupName: new("pair")}
	}
	awaitCondition := func(pattern string) {
		s.eventually(func(c *assert.CollectT) {
			condition, err := s.Kubectl(t.Context(), "get", "podgroups.scheduling.k8s.io", "pair", "--namespace", s.name,
				`--output=jsonpath={range .status.conditions[*]}{.type} {.status} {.message}{end}`)
			require.NoError(c, err)
			assert.Regexp(c, pattern, condition)
		})
	}

	s.create(pods...)
	awaitCondition("^PodGroupInitiallyScheduled False .*room for 1")
	s.requireStaysUnbound("w0", quietTime)

	s.addNodes(s.plainNode("b", 8))
	s.awaitAllRunning(pods)
	awaitCondition("^PodGroupInitiallyScheduled True")
}
