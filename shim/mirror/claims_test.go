package mirror

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func claimAt(version string, allocation *resourceapi.AllocationResult) *resourceapi.ResourceClaim {
	return &resourceapi.ResourceClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "c", UID: "u", ResourceVersion: version},
		Status:     resourceapi.ResourceClaimStatus{Allocation: allocation},
	}
}

func TestAnAssumedClaimIsSentUntilItsWriteIsSettled(t *testing.T) {
	m := newMirror()
	f := m.resourceClaims
	watch := func(version string) {
		require.NoError(t, f.sources[0].informer.GetStore().Update(claimAt(version, nil)))
		m.observe(f, claimAt("1", nil), claimAt(version, nil))
	}
	isSentAllocated := func() bool {
		f.startOver()
		return changesFor(f, "ml/c").GetResourceClaims()[0].GetStatus().GetAllocation() != nil
	}
	noSession, cancel := context.WithCancel(t.Context())
	cancel()

	watch("9")
	undo := m.AssumeClaim(noSession, claimAt("10", &resourceapi.AllocationResult{}))
	assert.True(t, isSentAllocated())
	undo()
	assert.False(t, isSentAllocated(), "the write was refused")

	m.AssumeClaim(noSession, claimAt("10", &resourceapi.AllocationResult{}))
	m.AssumeClaim(noSession, claimAt("10", &resourceapi.AllocationResult{}))()
	watch("10")
	assert.True(t, isSentAllocated(), "the first write may still land")
	watch("11")
	assert.False(t, isSentAllocated(), "another write came first")
	_, isKept := f.assumed.Load("ml/c")
	assert.False(t, isKept)
}

func TestAPodWaitsForItsOwnClaimsAndForDevicesThatOthersTake(t *testing.T) {
	m := newMirror()
	user := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml"}, Spec: v1.PodSpec{ResourceClaims: []v1.PodResourceClaim{{ResourceClaimName: new("c")}}}}
	m.observe(m.resourceClaims, nil, claimAt("1", nil))
	assert.NotNil(t, m.lastBatchFor(forAll, m.claimedBy(user)))
	assert.Nil(t, m.lastBatchFor(forAll, nil))
	m.observe(m.resourceClaims, claimAt("1", nil), claimAt("2", &resourceapi.AllocationResult{}))
	assert.NotNil(t, m.lastBatchFor(forAll, nil))
}

func TestAPodAwaitsOnlyAClaimThatCanBeMade(t *testing.T) {
	m := newMirror()
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml"}, Spec: v1.PodSpec{
		ResourceClaims: []v1.PodResourceClaim{{Name: "gpu", ResourceClaimTemplateName: new("t")}},
	}}
	assert.False(t, m.AwaitsClaim(pod), "there is no template")
	require.NoError(t, m.claimTemplates.sources[0].informer.GetStore().Add(&resourceapi.ResourceClaimTemplate{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "t"}}))
	assert.True(t, m.AwaitsClaim(pod))
	pod.Status.ResourceClaimStatuses = []v1.PodResourceClaimStatus{{Name: "gpu"}}
	assert.False(t, m.AwaitsClaim(pod), "it needs no claim")
	pod.Status.ResourceClaimStatuses[0].ResourceClaimName = new("c")
	assert.True(t, m.AwaitsClaim(pod), "the watch of claims is behind")
	require.NoError(t, m.resourceClaims.sources[0].informer.GetStore().Add(claimAt("1", nil)))
	assert.False(t, m.AwaitsClaim(pod))
}
