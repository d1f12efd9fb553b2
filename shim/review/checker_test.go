package review

import (
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/evict"
	"berth.dev/berth/shim/gen/berthv1"
)

// A bench is a checker over the nodes n1, n2 and n3, each with one CPU.
type bench struct {
	*checker
	t     *testing.T
	store cache.Store
}

func newBench(t *testing.T) bench {
	client := &kubernetes.Clientset{} // The informers never start.
	factory := informers.NewSharedInformerFactory(client, 0)
	config, err := latest.Default()
	require.NoError(t, err)
	sched, err := scheduler.New(t.Context(), client, factory, nil,
		func(string) events.EventRecorderLogger { return &events.FakeRecorder{} }, scheduler.WithProfiles(config.Profiles...))
	require.NoError(t, err)
	for _, name := range []string{"n1", "n2", "n3"} {
		sched.Cache.AddNode(klog.Background(), &v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}},
			Status:     v1.NodeStatus{Allocatable: v1.ResourceList{v1.ResourceCPU: resource.MustParse("1"), v1.ResourcePods: resource.MustParse("9")}},
		})
	}
	pods := factory.Core().V1().Pods()
	c, err := newChecker(t.Context(), sched, config.Profiles, pods.Lister())
	require.NoError(t, err)
	return bench{c, t, pods.Informer().GetStore()}
}

func (b bench) addPod(name, node string, traits ...func(*v1.PodSpec)) {
	pod := &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name, UID: types.UID(name)},
		Spec:       v1.PodSpec{SchedulerName: v1.DefaultSchedulerName, NodeName: node, Containers: []v1.Container{{}}},
	}
	for _, trait := range traits {
		trait(&pod.Spec)
	}
	require.NoError(b.t, b.store.Add(pod))
	if node != "" {
		require.NoError(b.t, b.view.cache.AddPod(klog.Background(), pod))
	}
}

func fillsItsNode(spec *v1.PodSpec) {
	spec.Containers[0].Resources.Requests = v1.ResourceList{v1.ResourceCPU: resource.MustParse("1")}
}

// usesTheDisk keeps a pod off the nodes of the others that do.
func usesTheDisk(spec *v1.PodSpec) {
	spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{ISCSI: &v1.ISCSIVolumeSource{IQN: "disk"}}}}
}

// needsAFeature asks for one that no node declares.
func needsAFeature(spec *v1.PodSpec) {
	spec.Containers[0].RestartPolicyRules = []v1.ContainerRestartRule{{Action: v1.ContainerRestartRuleActionRestartAllContainers}}
}

func ref(name string) *berthv1.PodRef { return &berthv1.PodRef{Namespace: "ml", Name: name, Uid: name} }

func placing(podsAndNodes ...string) *berthv1.Proposal {
	proposal := &berthv1.Proposal{}
	for pair := range slices.Chunk(podsAndNodes, 2) {
		proposal.Placements = append(proposal.Placements, &berthv1.Placement{Pod: ref(pair[0]), Node: pair[1]})
	}
	return proposal
}

func evicting(victim string, proposal *berthv1.Proposal) *berthv1.Proposal {
	proposal.Evictions = []*berthv1.Eviction{{Namespace: "ml", Name: victim, Uid: ptr.To(victim)}}
	return proposal
}

type nodesByPod = map[string][]string

func summarize(vetoes []*berthv1.Veto) nodesByPod {
	summary := nodesByPod{}
	for _, veto := range vetoes {
		summary[veto.GetPod().GetName()] = slices.Sorted(slices.Values(veto.GetNodes()))
	}
	return summary
}

func (b bench) vetoes(proposal *berthv1.Proposal) nodesByPod {
	return summarize(b.check(b.t.Context(), proposal).vetoes)
}

func TestVictimsAndLeavingPodsAreGoneForOneReviewOnly(t *testing.T) {
	b := newBench(t)
	b.addPod("resident", "n1", fillsItsNode, usesTheDisk)
	b.addPod("a", "", fillsItsNode, usesTheDisk)
	assert.Empty(t, b.vetoes(evicting("resident", placing("a", "n1"))))

	proposal := placing("a", "n1")
	assert.Equal(t, nodesByPod{"a": {"n1"}}, b.vetoes(proposal))
	proposal.Leaving = []*berthv1.PodRef{ref("resident")}
	assert.Empty(t, b.vetoes(proposal))
}

func TestAVetoListsTheNodesOfEarlierMembersButNoMerelyFullOne(t *testing.T) {
	b := newBench(t)
	b.addPod("a", "", usesTheDisk)
	b.addPod("b", "", usesTheDisk)
	b.addPod("c", "", usesTheDisk, fillsItsNode)
	b.addPod("resident", "n3", fillsItsNode)
	assert.Equal(t, nodesByPod{"c": {"n1", "n2"}}, b.vetoes(placing("a", "n1", "b", "n2", "c", "n1")))
	assert.Empty(t, b.vetoes(placing("c", "n1")), "the members of the last review stayed")
}

func TestAPlanThatEvictsKeepsTheNodesWhereOtherVictimsMayHelp(t *testing.T) {
	b := newBench(t)
	b.addPod("victim", "n1")
	b.addPod("bystander", "n1", usesTheDisk)
	b.addPod("other", "n2", usesTheDisk)
	b.addPod("a", "", usesTheDisk)
	assert.Equal(t, nodesByPod{"a": {"n1", "n2"}}, b.vetoes(placing("a", "n1")))
	assert.Equal(t, nodesByPod{"a": {"n1"}}, b.vetoes(evicting("victim", placing("a", "n1"))))
}

func TestMembersAfterAVetoTakeNothingFromLaterOnes(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		b.addPod(name, "", usesTheDisk)
	}
	assert.Equal(t, nodesByPod{"b": {"n1"}, "e": {"n1"}}, b.vetoes(placing("a", "n1", "b", "n1", "c", "n2", "d", "n2", "e", "n1")))
}

func TestOneReviewVetoesEveryMemberThatFailsAsTheFirstDoes(t *testing.T) {
	b := newBench(t)
	b.addPod("a", "", needsAFeature)
	b.addPod("other", "")
	b.addPod("twin", "", needsAFeature)
	everywhere := []string{"n1", "n2", "n3"}
	assert.Equal(t, nodesByPod{"a": everywhere, "twin": everywhere}, b.vetoes(placing("a", "n1", "other", "n1", "twin", "n2")))
}

func TestAVetoThatAStaleCacheCouldCauseIsDoubtful(t *testing.T) {
	b := newBench(t)
	b.addPod("full", "n1", fillsItsNode)
	b.addPod("disk", "n2", usesTheDisk)
	b.addPod("a", "", fillsItsNode, usesTheDisk)
	for node, doubtful := range map[string]bool{"n1": true, "n2": false, "unknown": true} {
		result := b.check(t.Context(), placing("a", node))
		assert.Len(t, result.vetoes, 1, node)
		assert.Equal(t, doubtful, result.doubtful, node)
	}
}

func TestAVictimThatStaysRulesOutItsNodeOrElseTheWholePlan(t *testing.T) {
	proposal := placing("a", "n1", "b", "n2")
	staysOn := func(node string) *evict.Refusal {
		return &evict.Refusal{Victim: &v1.Pod{Spec: v1.PodSpec{NodeName: node}}, Cause: errors.New("no budget")}
	}
	assert.Empty(t, vetoesFor(proposal, nil))
	assert.Equal(t, nodesByPod{"b": {"n2"}}, summarize(vetoesFor(proposal, staysOn("n2"))))
	assert.Equal(t, nodesByPod{"a": {"n1"}, "b": {"n2"}}, summarize(vetoesFor(proposal, staysOn("n3"))))
}
