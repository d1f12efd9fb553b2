package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/usage"
	"berth.dev/berth/tests/cluster"
)

// usage returns the row of the scene's namespace, which is nil if there is none.
func (s *scene) usage() *berthv1.UsageRow {
	var answer berthv1.UsageResponse
	s.ask(&answer, "usage", "--by=namespace")
	for _, row := range answer.GetRows() {
		if row.GetNamespace() == s.name {
			return row
		}
	}
	return nil
}

func (s *scene) usageObjects(t require.TestingT, label string) []v1.ConfigMap {
	list, err := s.Client.CoreV1().ConfigMaps(cluster.Namespace).List(s.t.Context(), metav1.ListOptions{LabelSelector: label})
	require.NoError(t, err)
	return list.Items
}

// awaitUsageStored waits for two writes, as the first may have been under way.
func (s *scene) awaitUsageStored() {
	versions := func(t require.TestingT) (all string) {
		for _, object := range s.usageObjects(t, usage.Label) {
			all += object.ResourceVersion + " "
		}
		return all
	}
	for range 2 {
		before := versions(s.t)
		s.eventually(func(c *assert.CollectT) { assert.NotEqual(c, before, versions(c)) })
	}
}

func TestUsageOutlivesItsEnginesAndADamagedDayIsKeptAside(t *testing.T) {
	s := newRoughScene(t)
	s.addNodes(s.plainNode("n", 2))
	began := time.Now()
	s.run(s.wholeCardPod("first", 2))
	s.delete("first")
	s.eventually(func(c *assert.CollectT) { assert.Empty(c, s.survivors()) })
	want := s.usage()
	assert.EqualValues(t, 1, want.GetStartedPods())
	assert.Positive(t, want.GetHeldCardHours())
	assert.Less(t, want.GetHeldCardHours(), 2*time.Since(began).Hours())
	s.awaitUsageStored()
	assertUnchanged := func(after string) {
		got := s.usage()
		assert.InDelta(t, want.GetHeldCardHours(), got.GetHeldCardHours(), 1e-9, after)
		assert.EqualValues(t, 1, got.GetStartedPods(), after)
	}

	// The standby has counted the same pod by itself.
	leader, standby := s.leaderAndStandby()
	leader.Kill()
	s.expireLease()
	s.awaitWatched(standby)
	assertUnchanged("a failover")
	require.NoError(t, standby.Engine.Restart(t.Context()))
	s.awaitWatched(standby)
	assertUnchanged("a restart")

	standby.Kill()
	for _, object := range s.usageObjects(t, usage.Label) {
		object.BinaryData[usage.DataKey] = []byte("damaged")
		object.ResourceVersion = ""
		_, err := s.Client.CoreV1().ConfigMaps(cluster.Namespace).Update(t.Context(), &object, metav1.UpdateOptions{})
		require.NoError(t, err)
	}
	s.expireLease()
	require.NoError(t, leader.Start(t.Context()))
	s.run(s.wholeCardPod("second", 1))
	s.eventually(func(c *assert.CollectT) {
		aside := s.usageObjects(c, usage.DamagedLabel)
		require.NotEmpty(c, aside)
		assert.Equal(c, "damaged", string(aside[0].BinaryData[usage.DataKey]))
		events, err := s.Client.CoreV1().Events(cluster.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=DamagedUsage"})
		require.NoError(c, err)
		assert.NotEmpty(c, events.Items)
	})
	assert.Positive(t, s.usage().GetHeldCardHours())
}

// A leader opens Watch only after it has restored the history.
func (s *scene) awaitWatched(replica *cluster.Replica) {
	s.eventually(func(c *assert.CollectT) {
		metrics, err := cluster.Get(s.t.Context(), replica.EngineMetricsURL)
		require.NoError(c, err)
		assert.Contains(c, metrics, "\nberth_leader 1\n")
	})
}
