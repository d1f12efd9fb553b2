package bind

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/protobuf/types/known/timestamppb"
	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"

	"berth.dev/berth/shim/gen/berthv1"
)

type expiredPod struct{}

func (expiredPod) Context() context.Context { return context.Background() }

func (expiredPod) Grant() *berthv1.Grant {
	return &berthv1.Grant{Node: "n", LeaseEndTime: timestamppb.New(time.Now().Add(-time.Second))}
}

func TestNoBindStartsAfterTheLeaseEnds(t *testing.T) {
	pods := informers.NewSharedInformerFactory(nil, 0).Core().V1().Pods().Lister()
	assert.ErrorIs(t, NewBinder(nil, pods, nil).Bind(&v1.Pod{}, expiredPod{}), errLeaseEnded)
}
