package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/standin"
)

// A trialScene has Berth set up as docs/moving-from-volcano.md says for a trial.
type trialScene struct {
	*scene
	markers int
}

func (s *trialScene) addGroup(name, scheduler string) {
	s.t.Helper()
	s.applyOnceDefined(fmt.Sprintf(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup,
  metadata: {name: %s, labels: {scheduler: %s}}, spec: {minMember: 2}}`, name, scheduler))
}

// awaitAnswers returns once Berth has written what it has to say to every change of a group so far. It
// takes groups in order, so a new one is answered last.
func (s *trialScene) awaitAnswers() {
	s.t.Helper()
	s.markers++
	marker := fmt.Sprint("marker", s.markers)
	s.addGroup(marker, "berth")
	s.awaitGroup(volcanoGroups, marker, "Inqueue", 0, 0)
}

func (s *trialScene) overwriteStatus(group, status string) {
	s.t.Helper()
	s.awaitAnswers()
	s.kubectl("patch", "podgroups.scheduling.volcano.sh", group, "--type=merge", "--patch", "status: "+status)
}

func (s *trialScene) settledStatus(group, path string) string {
	s.t.Helper()
	s.awaitAnswers()
	value, err := s.Kubectl(s.t.Context(), "--namespace", s.name, "get", "podgroups.scheduling.volcano.sh", group,
		"--output=jsonpath={.status"+path+"}")
	require.NoError(s.t, err)
	return value
}

func TestATrialBesideVolcanoLeavesItTheLastWord(t *testing.T) {
	t.Parallel()
	s := &trialScene{scene: newScene(t, cluster.ForTest(t, cluster.Options{Berth: cluster.BerthOptions{
		Values: patientElection + "nodePool: pool=berth\npodGroupSelector: scheduler=berth",
	}}))}
	s.installDefinitions()
	inPool, outside := s.plainNode("berth", 2), s.plainNode("volcano", 2)
	inPool.Labels["pool"], outside.Labels[sceneLabel] = "berth", s.name
	require.NoError(t, s.AddNodes(t.Context(), outside))
	s.addNodes(inPool)

	s.addGroup("theirs", "volcano")
	s.addGroup("ours", "berth")
	s.awaitGroup(volcanoGroups, "ours", "Inqueue", 0, 0)
	assert.Empty(t, s.settledStatus("theirs", ""))

	// Either would leave a Volcano Job without pods.
	for _, reset := range []string{"null", "{phase: Pending}"} {
		s.overwriteStatus("ours", reset)
		s.awaitGroup(volcanoGroups, "ours", "Inqueue", 0, 0)
	}

	members := s.volcanoMembers("ours", 2)
	for _, member := range members {
		member.Spec.SchedulerName = "berth"
	}
	s.create(members...)
	assert.Equal(t, []string{inPool.Name, inPool.Name}, s.awaitAllRunning(members))
	s.awaitGroup(volcanoGroups, "ours", "Running", 2, 0)

	// Volcano's scheduler words the condition its own way, and may also differ on the phase.
	s.overwriteStatus("ours", `{conditions: [{type: Scheduled, status: "True", reason: Reworded,
  transitionID: one-cycle, lastTransitionTime: "2020-01-01T00:00:00Z"}]}`)
	assert.Equal(t, "Reworded", s.settledStatus("ours", ".conditions[*].reason"))

	s.kubectl("annotate", "pod", "ours0", standin.RunForAnnotation+"=0s")
	s.awaitGroup(volcanoGroups, "ours", "Running", 1, 1)
	s.overwriteStatus("ours", "{phase: Unknown}")
	assert.Equal(t, "Unknown", s.settledStatus("ours", ".phase"))

	s.kubectl("annotate", "pod", "ours1", standin.RunForAnnotation+"=0s")
	s.awaitGroup(volcanoGroups, "ours", "Completed", 0, 2)

	unnamed := s.wholeCardPod("unnamed", 1)
	unnamed.Spec.SchedulerName = v1.DefaultSchedulerName
	admitted, err := s.tryCreate(unnamed)
	require.NoError(t, err)
	assert.Equal(t, v1.DefaultSchedulerName, admitted.Spec.SchedulerName)
}
