package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/gen/berthv1"
)

var (
	seedCount = flag.Uint64("seeds", 3, "How many random clusters TestWhatIsToldIsWhatHappens makes.")
	firstSeed = flag.Uint64("first-seed", 1, "The seed of the first of those.")
)

func TestWhatIsToldIsWhatHappens(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			s := &randomScene{scene: calmScene(t), random: rand.New(rand.NewPCG(seed, 0)), outcomes: map[string]string{}}
			s.build()
			for range 6 {
				s.checkPlan()
			}
			s.checkDefrag()
			s.checkDrain()
			s.checkCapacity()
		})
	}
}

// checkPlan adds an app.
func (s *randomScene) checkPlan() {
	pods := s.copies(s.newApp(), 1+s.random.IntN(3))
	if len(pods) > 1 && s.random.IntN(3) == 0 {
		for _, pod := range pods {
			pod.Annotations["berth.dev/gang"], pod.Annotations["berth.dev/gang-size"] = roleOf(pod), fmt.Sprint(len(pods))
		}
	}
	var told berthv1.Comparison
	s.ask(&told, "plan", "--compare", s.manifestOf(pods...))
	var nodes []string
	for _, changed := range told.GetPods() {
		if planned := changed.GetAfter(); planned.GetNamespace() == s.name {
			require.NotEqual(s.t, berthv1.PlannedPod_INVALID, planned.GetOutcome(), planned.GetReason())
			nodes = append(nodes, planned.GetNode())
		}
	}
	s.createAndExpect("plan", pods, nodes)
	s.removeRefused()
}

func (s *randomScene) checkCapacity() {
	app := s.newApp()
	var told berthv1.CapacityResponse
	s.ask(&told, "capacity", "--pod", s.manifestOf(app))
	nodes := []string{""} // One more than fits.
	for node, count := range told.GetFitsByNode() {
		nodes = append(nodes, slices.Repeat([]string{node}, int(count))...)
	}
	s.createAndExpect("capacity", s.copies(app, int(told.GetFits())+1), nodes)
	s.removeRefused()
}

func (s *randomScene) checkDrain() {
	residents := s.awaitSettled()
	require.NotEmpty(s.t, residents)
	node := residents[s.random.IntN(len(residents))].Spec.NodeName
	var told berthv1.DrainResponse
	s.ask(&told, "drain", node)
	s.kubectl("cordon", node)
	for _, pod := range residents {
		if pod.Spec.NodeName == node {
			s.remove(pod.Name)
		}
	}
	s.replace("drain", told.GetMoves())
	s.removeRefused()
	s.kubectl("uncordon", node)
}

// checkDefrag makes room for a pod that needs a whole node, and one that is in use.
func (s *randomScene) checkDefrag() {
	goal := s.wholeCardPod("goal", cardsPerNode)
	used := v1.NodeSelectorRequirement{Key: v1.LabelHostname, Operator: v1.NodeSelectorOpIn}
	for _, pod := range s.awaitSettled() {
		used.Values = append(used.Values, pod.Spec.NodeName)
	}
	goal.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &v1.NodeSelector{
		NodeSelectorTerms: []v1.NodeSelectorTerm{{MatchExpressions: []v1.NodeSelectorRequirement{used}}},
	}}}
	s.create(goal)
	defer s.remove("goal")
	s.outcomes["goal"] = ""
	s.awaitSettled()

	var told berthv1.DefragResponse
	script := filepath.Join(s.t.TempDir(), "moves.sh")
	s.ask(&told, "defrag", s.name+"/goal", "--script", script)
	s.t.Log("defrag:", told.GetReason())
	if !told.GetFound() {
		return
	}
	output, err := s.Command(s.t.Context(), "sh", script).CombinedOutput()
	require.NoError(s.t, err, string(output))
	for _, move := range told.GetMoves() {
		delete(s.outcomes, move.GetPod().GetName())
	}
	s.outcomes["goal"] = told.GetPlacements()[0].GetNode()
	s.replace("defrag", told.GetMoves())
}

// replace plays the owners of pods that have been evicted, one app after another.
func (s *randomScene) replace(command string, moves []*berthv1.Move) {
	var roles []string
	pods, nodes := map[string][]*v1.Pod{}, map[string][]string{}
	for _, move := range moves {
		original := s.created[move.GetPod().GetName()]
		role := roleOf(original)
		if pods[role] == nil {
			roles = append(roles, role)
		}
		pods[role], nodes[role] = append(pods[role], s.copies(original, 1)...), append(nodes[role], move.GetToNode())
	}
	for _, role := range roles {
		s.createAndExpect(command, pods[role], nodes[role])
	}
}

// createAndExpect creates equal pods, which must get these nodes in any order. Empty means no node.
func (s *randomScene) createAndExpect(command string, pods []*v1.Pod, nodes []string) {
	s.t.Helper()
	s.t.Logf("%s: %s goes to %q", command, roleOf(pods[0]), nodes)
	s.awaitSettled()
	s.create(pods...)
	s.eventually(func(c *assert.CollectT) {
		var actual, reasons []string
		for _, created := range pods {
			pod, err := s.pods.Get(s.t.Context(), created.Name, metav1.GetOptions{})
			require.NoError(c, err)
			s.outcomes[pod.Name] = pod.Spec.NodeName
			actual, reasons = append(actual, pod.Spec.NodeName), append(reasons, whyPending(pod).Message)
		}
		assert.ElementsMatch(c, nodes, actual, "%q", reasons)
	})
}

// awaitSettled returns the running pods, once there are just the expected pods, each on its node or
// refused, and the engine knows that.
func (s *randomScene) awaitSettled() (running []v1.Pod) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		list, err := s.pods.List(s.t.Context(), metav1.ListOptions{LabelSelector: "!outsider"})
		require.NoError(c, err)
		actual := map[string]string{}
		running = nil
		for _, pod := range list.Items {
			actual[pod.Name] = pod.Spec.NodeName
			if pod.Status.Phase == v1.PodRunning {
				running = append(running, pod)
			} else {
				assert.NotEmpty(c, whyPending(&pod).Reason, pod.Name)
			}
		}
		assert.Equal(c, s.outcomes, actual)
	})
	s.awaitMirrored()
	return running
}

// removeRefused deletes the pods that have no node, once they have failed to get one for a while. They
// would compete with the next step's.
func (s *randomScene) removeRefused() {
	s.t.Helper()
	if len(s.awaitSettled()) == len(s.outcomes) {
		return
	}
	time.Sleep(quietTime)
	s.awaitSettled()
	for name, node := range s.outcomes {
		if node == "" {
			s.remove(name)
		}
	}
}

func (s *randomScene) remove(name string) {
	s.t.Helper()
	s.delete(name)
	delete(s.outcomes, name)
}
