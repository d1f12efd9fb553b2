package e2e

import (
	"fmt"
	"maps"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
)

func withNVIDIACard(node *v1.Node) *v1.Node {
	maps.Copy(node.Annotations, fixture.HAMiNode(node.Name, 1, cardMiB).Annotations)
	return node
}

func (s *scene) addNodeWith(vendors ...func(*v1.Node) *v1.Node) string {
	s.t.Helper()
	node := fixture.Node(s.name+"-n", nil)
	for _, withCards := range vendors {
		withCards(node)
	}
	return s.addNodes(node)[0]
}

func (s *scene) nvidiaPodWith(name string, other fixture.Amounts) *v1.Pod {
	limits := maps.Clone(nvidiaShare)
	maps.Copy(limits, other)
	return s.pod(name, limits)
}

// runBurst returns one of the pods. The stand-in fails the test if a plugin could confuse two of them.
func (s *scene) runBurst(count int, limits fixture.Amounts) *v1.Pod {
	s.t.Helper()
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = s.pod(fmt.Sprint("p", i), limits)
	}
	s.create(pods...)
	s.awaitAllRunning(pods)
	return s.awaitRunning("p0")
}

func (s *scene) awaitGrant(node string) {
	s.t.Helper()
	s.awaitInventory([]string{node}, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		assert.Positive(c, allocatedIn(inventory).granted)
	})
}

func (s *scene) awaitMetric(pattern string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		page, err := cluster.Get(s.t.Context(), s.leader().MetricsURL)
		require.NoError(c, err)
		assert.Regexp(c, pattern, page)
	})
}
