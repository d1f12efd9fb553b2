package claims

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// Another share of the device has met the condition.
const unattached = `{metadata: {name: c}, status: {reservedFor: [{resource: pods, uid: p}],
  allocation: {allocationTimestamp: "2020-01-01T00:00:00Z", devices: {results: [{device: d, shareID: mine, bindingConditions: [Attached]}]}},
  devices: [{device: d, shareID: other, conditions: [{type: Attached, status: "True"}]}]}}`

func TestTheWaitForADeviceEnds(t *testing.T) {
	await := func(edit func(*resourceapi.ResourceClaimStatus)) error {
		informer, watched := cache.NewStore(cache.MetaNamespaceKeyFunc), fromYAML[resourceapi.ResourceClaim](t, unattached)
		edit(&watched.Status)
		require.NoError(t, informer.Add(watched))
		w := &Writer{config: Config{BindingTimeout: time.Hour}, store: &store{informer: informer}}
		return w.awaitDevices(t.Context(), fromYAML[resourceapi.ResourceClaim](t, unattached), &v1.Pod{ObjectMeta: metav1.ObjectMeta{UID: "p"}})
	}
	assert.NoError(t, await(func(status *resourceapi.ResourceClaimStatus) { status.Devices[0].ShareID = new("mine") }))
	assert.EqualError(t, await(func(*resourceapi.ResourceClaimStatus) {}), "the condition Attached of device d was not met within 1h0m0s")
	assert.ErrorContains(t, await(func(status *resourceapi.ResourceClaimStatus) { *status = resourceapi.ResourceClaimStatus{} }), "no longer reserved")
}
