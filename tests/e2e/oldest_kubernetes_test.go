package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/cluster"
)

// These cover each kind of request that Berth makes of an API server, and each admission rule.
func TestOnTheOldestKubernetes(t *testing.T) {
	t.Run("version", func(t *testing.T) {
		server, err := calmScene(t).Client.Discovery().ServerVersion()
		require.NoError(t, err)
		assert.Equal(t, cluster.OldestKubernetes, server.Major+"."+server.Minor)
	})
	t.Run("grants", TestADeploymentAndAJobWithHAMiRequestsGetTheirGrants)
	t.Run("refusal", TestAMalformedPodNamesTheFieldAndRunsOnceMended)
	t.Run("claims", TestTwoMembersDoNotCountOnOneVolumeOrDevice)
	t.Run("eviction", TestAnUrgentPodTakesOneShareAndItsRoomIsKept)
	t.Run("webhook", TestTheWebhookSkipsSystemPodsUnlessTheyAskForDevices)
	t.Run("guard", TestATenantCannotRewriteAGrantOrLeaveAQueue)
	t.Run("fence", TestADeposedLeadersBindingIsRefused)
	t.Run("fence for claims", TestADeposedLeadersWriteToAClaimIsRefused)
}
