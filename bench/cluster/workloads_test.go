package cluster_test

import (
	"fmt"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	cardsPerNode = 8
	gangSize     = 8
	nodesPerRack = 16
)

// A workload is a kind of pod, for Berth and some others.
type workload struct {
	name   string
	others []contender
	pod    func(number int) *v1.Pod
	// prepare, if set, creates what so many pods need, and returns a function that removes it.
	prepare func(a *arena, pods int) (cleanUp func())
}

func plainNode(number int) *v1.Node {
	node := fixture.Node(nodeName(number), fixture.Amounts{standin.GPUResource: fmt.Sprint(cardsPerNode)})
	node.Labels["rack"] = fmt.Sprint(number / nodesPerRack)
	return node
}

func sharedNode(number int) *v1.Node { return fixture.HAMiNode(nodeName(number), cardsPerNode, 16000) }

func migNode(number int) *v1.Node {
	return fixture.WithMIGCard(fixture.Node(nodeName(number), fixture.Amounts{}))
}

func wholePod(number int) *v1.Pod {
	return fixture.Pod(fmt.Sprint("p", number), fixture.Amounts{standin.GPUResource: "1", "cpu": "4", "memory": "16Gi"})
}

func sharingPod(number int) *v1.Pod {
	return fixture.Pod(fmt.Sprint("p", number), fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": "4000", "cpu": "1"})
}

func edited(pod func(int) *v1.Pod, edit func(pod *v1.Pod, number int)) func(int) *v1.Pod {
	return func(number int) *v1.Pod {
		made := pod(number)
		edit(made, number)
		return made
	}
}

func gangOf(number int) string { return fmt.Sprint("g", number/gangSize) }

func createPodGroups(a *arena, pods int) (cleanUp func()) {
	require.NoError(a.b, a.openQueue("default"))
	a.inParallel(pods/gangSize, func(i int) error {
		return a.createPodGroup(gangOf(i*gangSize), podGroup{MinMember: gangSize, Queue: "default"})
	})
	return func() { require.NoError(a.b, a.rest().Delete().AbsPath(podGroupsPath).Do(a.b.Context()).Error()) }
}

// residents run on the nodes in turn, and leave as soon as they are evicted.
func (a *arena) residents(count int, limits fixture.Amounts) []*v1.Pod {
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = fixture.Pod(fmt.Sprint("r", i), limits)
		pods[i].Labels, pods[i].Spec.SchedulerName = map[string]string{residentLabel: ""}, "berth"
		pods[i].Spec.NodeName, pods[i].Spec.TerminationGracePeriodSeconds = nodeName(i%a.nodes), new(int64)
	}
	return pods
}

func fillEveryNode(a *arena, _ int) (cleanUp func()) {
	require.NoError(a.b, a.Apply(a.b.Context(), `{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: urgent}, value: 100}`))
	a.create(a.residents(a.nodes, fixture.Amounts{standin.GPUResource: fmt.Sprint(cardsPerNode)}))
	return func() {
		require.NoError(a.b, a.pods().DeleteCollection(a.b.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}

var plainWorkloads = []workload{
	{name: "whole", others: []contender{stock, limit}, pod: wholePod},
	{name: "gangs", prepare: createPodGroups, pod: edited(wholePod, func(pod *v1.Pod, number int) {
		pod.Annotations[groupAnnotation] = gangOf(number)
	})},
	{name: "strategies", pod: edited(wholePod, func(pod *v1.Pod, number int) {
		pod.Annotations["volcano.sh/resource-strategy-scoring-type"] = []string{"MostAllocated", "LeastAllocated"}[number%2]
	})},
	{name: "racks", pod: edited(wholePod, func(pod *v1.Pod, number int) {
		pod.Annotations["berth.dev/gang"], pod.Annotations["berth.dev/gang-size"] = gangOf(number), fmt.Sprint(gangSize)
		pod.Annotations["kueue.x-k8s.io/podset-required-topology"] = "rack"
	})},
	{name: "preemption", prepare: fillEveryNode, pod: edited(wholePod, func(pod *v1.Pod, _ int) { pod.Spec.PriorityClassName = "urgent" })},
}

var sharingWorkloads = []workload{
	{name: "shared", pod: sharingPod},
	{name: "selectors", pod: edited(sharingPod, func(pod *v1.Pod, number int) {
		team := fmt.Sprint("t", number%100)
		pod.Labels, pod.Annotations["berth.dev/avoid-sharing-with"] = map[string]string{"team": team}, "team="+team
	})},
}
