package engine

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/gen/berthv1"
)

const lease = time.Minute

var (
	podMessage = &berthv1.Pod{Metadata: &berthv1.ObjectMeta{Name: "a", Uid: "u"}}
	unboundPod = &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a", UID: "u"}}
)

// fakeEngine grants everything, with the request's epoch as the grant's id.
type fakeEngine struct {
	berthv1.SchedulerClient
	duringAllocate atomic.Pointer[func()]
	calls          []string
}

func (e *fakeEngine) Allocate(_ context.Context, request *berthv1.AllocateRequest, _ ...grpc.CallOption) (*berthv1.AllocateResponse, error) {
	if hook := e.duringAllocate.Swap(nil); hook != nil {
		(*hook)()
	}
	e.calls = append(e.calls, "Allocate")
	return &berthv1.AllocateResponse{Outcome: &berthv1.AllocateResponse_Grant{Grant: &berthv1.Grant{
		Pod: &berthv1.PodRef{Name: "a", Uid: "u"}, Id: request.GetEpoch(), LeaseEndTime: timestamppb.New(time.Now().Add(lease)),
	}}}, nil
}

func (e *fakeEngine) Release(context.Context, *berthv1.ReleaseRequest, ...grpc.CallOption) (*berthv1.ReleaseResponse, error) {
	e.calls = append(e.calls, "Release")
	return &berthv1.ReleaseResponse{}, nil
}

// withAssumedPod runs a test on a fake clock.
func withAssumedPod(t *testing.T, test func(*testing.T, *fakeEngine, *Client, *AssumedPod)) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{}
		client := NewClient(engine)
		client.Resume(1)
		assumed, err := client.Allocate(t.Context(), podMessage, "n")
		require.NoError(t, err)
		test(t, engine, client, assumed)
		assert.Empty(t, client.Grants())
	})
}

func TestAGrantIsRenewedUntilItsPodIsSeenBound(t *testing.T) {
	withAssumedPod(t, func(t *testing.T, engine *fakeEngine, client *Client, assumed *AssumedPod) {
		client.ObservePod(t.Context(), unboundPod, unboundPod)
		time.Sleep(10*lease + time.Second)
		assert.True(t, assumed.Grant().GetLeaseEndTime().AsTime().After(time.Now()))
		assert.Len(t, client.Grants(), 1)

		bound := unboundPod.DeepCopy()
		bound.Spec.NodeName = "n"
		client.ObservePod(t.Context(), unboundPod, bound)
		engine.calls = nil
		time.Sleep(10 * lease)
		assert.Empty(t, engine.calls)
	})
}

func TestTheGrantOfADeletedPodIsReleased(t *testing.T) {
	withAssumedPod(t, func(t *testing.T, engine *fakeEngine, client *Client, assumed *AssumedPod) {
		client.ObservePod(t.Context(), unboundPod, nil)
		synctest.Wait()
		assert.Equal(t, []string{"Allocate", "Release"}, engine.calls)
		assert.ErrorIs(t, context.Cause(assumed.Context()), ErrPodGone)
	})
}

func TestASlowRenewalCannotUndoARelease(t *testing.T) {
	withAssumedPod(t, func(t *testing.T, engine *fakeEngine, client *Client, assumed *AssumedPod) {
		engine.duringAllocate.Store(ptr.To(func() { time.Sleep(10 * time.Second) }))
		time.Sleep(lease/2 + time.Second)
		client.Release(t.Context(), assumed, "")
		assert.Equal(t, []string{"Allocate", "Allocate", "Release"}, engine.calls)
	})
}

func TestAGrantWhoseBindFailsDuringAnOutageIsRestoredAndThenReleased(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := &fakeEngine{}
		client := NewClient(engine)
		suspend := client.Resume(1)
		assumed, err := client.Allocate(t.Context(), podMessage, "n")
		require.NoError(t, err)

		suspend()
		go client.Release(t.Context(), assumed, "forbidden")
		synctest.Wait()
		assert.Len(t, client.Grants(), 1)

		client.Resume(2)
		synctest.Wait()
		assert.Equal(t, []string{"Allocate", "Release"}, engine.calls)
		assert.Empty(t, client.Grants())
	})
}

func TestAGrantThatMissedTheSnapshotIsAskedForAgain(t *testing.T) {
	engine := &fakeEngine{}
	client := NewClient(engine)
	suspend := client.Resume(1)
	engine.duringAllocate.Store(ptr.To(func() {
		suspend()
		client.Resume(2)
	}))
	assumed, err := client.Allocate(t.Context(), podMessage, "n")
	require.NoError(t, err)
	defer client.Release(t.Context(), assumed, "")
	assert.EqualValues(t, 2, assumed.Grant().GetId())
}
