package e2e

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"berth.dev/berth/tests/cluster"
)

// A roughScene has the two-replica cluster to itself, and leaves it whole and empty of pods.
type roughScene struct {
	*scene
	proxies map[*cluster.Replica]*apiProxy
}

func newRoughScene(t *testing.T) roughScene {
	c, err := roughCluster(t)
	require.NoError(t, err)
	s := roughScene{newScene(t, c.Cluster), c.proxies}
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		assert.NoError(t, s.pods.DeleteCollection(ctx, *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
		for replica, proxy := range s.proxies {
			proxy.hookBindings(nil)
			assert.NoError(t, replica.Start(ctx))
		}
	})
	return s
}

func (s roughScene) leaderAndStandby() (leader, standby *cluster.Replica) {
	if leader = s.leader(); leader == s.Replicas[0] {
		return leader, s.Replicas[1]
	}
	return leader, s.Replicas[0]
}

func (s roughScene) leaderProxy() *apiProxy { return s.proxies[s.leader()] }

func (s roughScene) holdWatches(replica *cluster.Replica) (release func()) {
	release = s.proxies[replica].holdWatches()
	s.t.Cleanup(release)
	return release
}

func (s roughScene) editLease(edit func(*coordinationv1.Lease)) {
	s.t.Helper()
	leases := s.Client.CoordinationV1().Leases(cluster.Namespace)
	s.eventually(func(c *assert.CollectT) {
		list, err := leases.List(s.t.Context(), metav1.ListOptions{})
		require.NoError(c, err)
		require.Len(c, list.Items, 1)
		edit(&list.Items[0])
		_, err = leases.Update(s.t.Context(), &list.Items[0], metav1.UpdateOptions{})
		require.NoError(c, err)
	})
}

// usurpLease returns the term that it ends. The leader goes on scheduling until its renewals have failed
// for minutes.
func (s roughScene) usurpLease() (uid types.UID, term int32) {
	s.editLease(func(lease *coordinationv1.Lease) {
		uid, term = lease.UID, *lease.Spec.LeaseTransitions
		lease.Spec.HolderIdentity = ptr.To("usurper")
		*lease.Spec.LeaseTransitions++
	})
	return uid, term
}

// expireLease spares a test the wait for a dead leader's Lease to run out.
func (s roughScene) expireLease() {
	s.editLease(func(lease *coordinationv1.Lease) { lease.Spec.LeaseDurationSeconds = ptr.To[int32](1) })
}
