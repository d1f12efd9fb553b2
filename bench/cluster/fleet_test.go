package cluster_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	modelCount  = 10
	modelQueues = 200
	migSlice    = "nvidia.com/mig-3g.40gb"
)

func modelOf(number int) string { return fmt.Sprint("M", number%modelCount) }

// operatorNode is as NVIDIA's GPU operator makes it. In turn, its cards are whole, cut in two, or time-sliced.
func operatorNode(number int) *v1.Node {
	resources := []fixture.Amounts{
		{standin.GPUResource: fmt.Sprint(cardsPerNode)},
		{migSlice: fmt.Sprint(2 * cardsPerNode)},
		{"nvidia.com/gpu.shared": fmt.Sprint(4 * cardsPerNode)},
	}
	node := fixture.Node(nodeName(number), resources[number%len(resources)])
	node.Labels["nvidia.com/gpu.product"], node.Labels["nvidia.com/gpu.count"] = "NVIDIA-"+modelOf(number), fmt.Sprint(cardsPerNode)
	return node
}

func createModelQueues(a *arena, _ int) (cleanUp func()) {
	a.inParallel(modelQueues, func(i int) error {
		deserved := map[string]int{"model.berth.dev/" + modelOf(i): a.nodes * cardsPerNode / modelQueues}
		return a.applyVolcano(queuesPath, "Queue", fmt.Sprint("q", i), map[string]any{"deserved": deserved})
	})
	return func() { require.NoError(a.b, a.rest().Delete().AbsPath(queuesPath).Do(a.b.Context()).Error()) }
}

func podOfOne(resource v1.ResourceName) func(int) *v1.Pod {
	return func(number int) *v1.Pod {
		return fixture.Pod(fmt.Sprint("p", number), fixture.Amounts{resource: "1", "cpu": "1"})
	}
}

func BenchmarkFleet(b *testing.B) {
	compare(b, operatorNode, isBound, []workload{
		{name: "whole", others: []contender{stock}, pod: wholePod},
		{name: "slices", others: []contender{stock}, pod: podOfOne(migSlice)},
		{name: "replicas", pod: podOfOne("nvidia.com/gpu.shared")},
		{name: "models", prepare: createModelQueues, pod: edited(wholePod, func(pod *v1.Pod, number int) {
			pod.Annotations["berth.dev/queue"] = fmt.Sprint("q", number%modelQueues)
		})},
	})
}
