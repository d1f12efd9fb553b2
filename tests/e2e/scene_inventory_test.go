package e2e

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"

	"berth.dev/berth/shim/engine"
	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/standin"
)

func (s *scene) leader() *cluster.Replica {
	s.t.Helper()
	leader, err := s.Leader(s.t.Context())
	require.NoError(s.t, err)
	return leader
}

func (s *scene) dial(replica *cluster.Replica) *grpc.ClientConn {
	connection, err := engine.Dial(replica.EngineAddress)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { connection.Close() })
	return connection
}

// awaitInventory waits for a condition on the leader's inventory of some nodes.
func (s *scene) awaitInventory(nodes []string, condition func(*assert.CollectT, *berthv1.InventoryResponse)) {
	s.t.Helper()
	inspector := berthv1.NewInspectorClient(s.dial(s.leader()))
	s.eventually(func(c *assert.CollectT) {
		inventory, err := inspector.Inventory(s.t.Context(), &berthv1.InventoryRequest{Nodes: nodes, Brief: true})
		require.NoError(c, err)
		require.True(c, inventory.GetReady())
		condition(c, inventory)
	})
}

// allocatedMiB is the card memory that is allocated on some nodes.
type allocatedMiB struct{ bound, granted int }

func allocatedIn(inventory *berthv1.InventoryResponse) (total allocatedMiB) {
	for _, node := range inventory.GetNodes() {
		for _, card := range node.GetDevices() {
			for _, resident := range card.GetResidents() {
				if resident.GetBound() {
					total.bound += int(resident.GetMemoryMib())
				} else {
					total.granted += int(resident.GetMemoryMib())
				}
			}
		}
	}
	return total
}

func (s *scene) awaitAllocated(want allocatedMiB, nodes ...string) {
	s.t.Helper()
	s.awaitInventory(nodes, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		assert.Equal(c, want, allocatedIn(inventory))
	})
}

func (s *scene) awaitCardState(node string, card int, want berthv1.DeviceInventory_State) {
	s.t.Helper()
	s.awaitInventory([]string{node}, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		assert.Equal(c, want, inventory.GetNodes()[0].GetDevices()[card].GetState())
	})
}

func (s *scene) awaitUnlocked(nodes ...string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		for _, name := range nodes {
			assert.NotContains(c, s.node(name).Annotations, standin.LockAnnotation)
		}
	})
}

// setMemoryQuota returns once the engine knows of it.
func (s *scene) setMemoryQuota(memoryMiB int64) {
	s.t.Helper()
	s.apply(fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: gpu}, spec: {hard: {limits.nvidia.com/gpumem: "%d"}}}`, memoryMiB))
	s.awaitQuota(memoryMiB, 0)
}

func (s *scene) awaitQuota(limit, used int64) {
	s.t.Helper()
	s.awaitInventory(nil, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		i := slices.IndexFunc(inventory.GetQuotas(), func(quota *berthv1.QuotaUse) bool { return quota.GetNamespace() == s.name })
		require.GreaterOrEqual(c, i, 0)
		assert.Equal(c, []int64{limit, used}, []int64{inventory.GetQuotas()[i].GetLimit(), inventory.GetQuotas()[i].GetUsed()})
	})
}
