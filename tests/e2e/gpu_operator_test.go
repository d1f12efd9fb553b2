package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/tests/cluster/fixture"
)

func TestStaticMIGSlicesCountAsPartsOfCards(t *testing.T) {
	const slice = "nvidia.com/mig-3g.40gb"
	s := calmScene(t)
	node := fixture.Node(s.name+"-n", fixture.Amounts{slice: "6"})
	node.Labels["nvidia.com/gpu.product"] = "NVIDIA-A100-SXM4-80GB"
	s.addNodes(node)

	large := s.pod("large", fixture.Amounts{slice: "5"})
	large.Annotations["berth.dev/queue"] = "two-cards"
	s.create(large)
	assert.Contains(t, s.awaitReason("large", plugin.ReasonHeld).Message, "two-cards")

	s.run(s.pod("small", fixture.Amounts{slice: "1"}))
	s.awaitInventory([]string{node.Name}, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		cards := inventory.GetNodes()[0].GetDevices()
		require.Len(c, cards, 3)
		require.Len(c, cards[0].GetResidents(), 1)
		assert.Equal(c, "3g.40gb", cards[0].GetResidents()[0].GetProfile())
	})

	s.kubectl("patch", "node", node.Name, "--subresource=status",
		"--patch", `{"status": {"conditions": [{"type": "Ready", "status": "False"}]}}`)
	s.awaitCardState(node.Name, 2, berthv1.DeviceInventory_STATE_NODE_NOT_READY)
}
