package claims

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	resourcelisters "k8s.io/client-go/listers/resource/v1"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/shim/gen/berthv1"
)

func TestTheDevicesOfAGrantThatLapsedAreNotWritten(t *testing.T) {
	pod, pods := fromYAML[v1.Pod](t, "metadata: {namespace: ml, name: a, uid: u}"), cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	require.NoError(t, pods.Add(pod))
	grant := func(id uint64, left time.Duration) *berthv1.Grant {
		return &berthv1.Grant{Id: id, Pod: &berthv1.PodRef{Namespace: "ml", Name: "a", Uid: "u"}, LeaseEndTime: timestamppb.New(time.Now().Add(left))}
	}
	renewedAs := func(latest *berthv1.Grant) holder {
		return holder{pod, grant(1, -time.Hour), func() *berthv1.Grant { return latest }}
	}
	isAssumed := false
	noClasses := resourcelisters.NewDeviceClassLister(nil)
	w := &Writer{pods: corelisters.NewPodLister(pods), classes: noClasses, config: Config{Assume: func(context.Context, *resourceapi.ResourceClaim) func() {
		isAssumed = true
		return func() { isAssumed = false }
	}}}
	assert.True(t, w.stands(renewedAs(grant(1, time.Hour))))

	for name, latest := range map[string]*berthv1.Grant{"expired": grant(1, -time.Hour), "replaced": grant(2, time.Hour)} {
		claim := fromYAML[resourceapi.ResourceClaim](t, "metadata: {finalizers: ["+resourceapi.Finalizer+"]}")
		_, err := w.tryToReserve(t.Context(), claim, &berthv1.AllocationResult{}, renewedAs(latest))
		require.ErrorIs(t, err, errGrantEnded, name)
		assert.False(t, isAssumed, name)
	}
}
