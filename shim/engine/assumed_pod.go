package engine

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
)

// Why a pod stops being assumed.
var (
	ErrPodBound = errors.New("the pod is already bound")
	ErrPodGone  = errors.New("the pod is gone")
	errReleased = errors.New("the grant was released")
)

// AssumedPod is a pod that has a grant and has not been seen bound. Until it ends, the grant is
// renewed, and is restored after an engine restart.
type AssumedPod struct {
	grant atomic.Pointer[berthv1.Grant]
	ctx   context.Context
	end   context.CancelCauseFunc
	// Closed once no renewal can reach the engine any more.
	quiet chan struct{}
}

// Grant returns the grant with its latest lease.
func (a *AssumedPod) Grant() *berthv1.Grant { return a.grant.Load() }

// Context is cancelled when the pod stops being assumed, with the reason as its cause.
func (a *AssumedPod) Context() context.Context { return a.ctx }

func (a *AssumedPod) uid() types.UID { return types.UID(a.Grant().GetPod().GetUid()) }

// Allocate gets a grant for a pod on a node, or else returns a *Refusal.
func (c *Client) Allocate(ctx context.Context, pod *berthv1.Pod, node string) (*AssumedPod, error) {
	assumed := &AssumedPod{quiet: make(chan struct{})}
	assumed.ctx, assumed.end = context.WithCancelCause(context.WithoutCancel(ctx))
	request := &berthv1.AllocateRequest{Subject: &berthv1.AllocateRequest_Pod{Pod: pod}, Node: node}
	if err := c.allocate(ctx, request, assumed); err != nil {
		assumed.end(err)
		return nil, err
	}
	go c.keepRenewed(assumed)
	return assumed, nil
}

func (c *Client) allocate(ctx context.Context, request *berthv1.AllocateRequest, assumed *AssumedPod) error {
	return c.call(ctx, func(ctx context.Context, current *session) error {
		request.Epoch = current.epoch
		response, err := c.scheduler.Allocate(ctx, request)
		if err := refusalOrError(response.GetRefusal(), err); err != nil {
			return err
		}
		if response.GetGrant().GetId() == 0 {
			return ErrPodBound
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.session != current {
			return status.Error(codes.Aborted, "the grant came too late for the next snapshot")
		}
		assumed.grant.Store(response.GetGrant())
		if assumed.ctx.Err() == nil {
			c.assumedPods[assumed.uid()] = assumed
		}
		return nil
	})
}

// keepRenewed renews a grant each time half of its lease has passed.
func (c *Client) keepRenewed(assumed *AssumedPod) {
	defer close(assumed.quiet)
	for {
		grant := assumed.Grant()
		select {
		case <-assumed.ctx.Done():
			return
		case <-time.After(max(time.Until(grant.GetLeaseEndTime().AsTime())/2, retryPause)):
		}
		// Send only the pod's name and uid, so that a renewal cannot bring back a deleted pod.
		request := &berthv1.AllocateRequest{Subject: &berthv1.AllocateRequest_PodRef{PodRef: grant.GetPod()}, Node: grant.GetNode()}
		if err := c.allocate(assumed.ctx, request, assumed); err != nil && assumed.ctx.Err() == nil {
			klog.FromContext(assumed.ctx).V(2).Info("Could not renew a grant", "err", err)
			if time.Now().After(grant.GetLeaseEndTime().AsTime()) {
				return
			}
		}
	}
}

func (c *Client) forget(assumed *AssumedPod, cause error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	assumed.end(cause)
	if c.assumedPods[assumed.uid()] == assumed {
		delete(c.assumedPods, assumed.uid())
	}
}

// Release frees a grant. Call it only when no bind for the grant can still succeed. If the pod will be
// tried again, failure says why it could not be bound.
func (c *Client) Release(ctx context.Context, assumed *AssumedPod, failure string) {
	assumed.end(errReleased)
	// Snapshots list the grant until an engine has released it. A new engine that lacked it would not learn
	// of the failure, and would give the room of a gang's member to another pod.
	defer c.forget(assumed, errReleased)
	<-assumed.quiet
	grant := assumed.Grant()
	err := c.call(ctx, func(ctx context.Context, current *session) error {
		_, err := c.scheduler.Release(ctx, &berthv1.ReleaseRequest{
			PodRef: grant.GetPod(), GrantId: grant.GetId(), Failure: strings.ToValidUTF8(failure, ""), Epoch: current.epoch,
		})
		if err != nil {
			return err
		}
		c.forget(assumed, errReleased)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.session != current {
			return status.Error(codes.Aborted, "the next snapshot may have restored the grant")
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		klog.FromContext(ctx).Error(err, "Could not release a grant; it will expire", "node", grant.GetNode())
	}
}

// ObservePod stops renewing the grant of a pod that is now bound or gone.
func (c *Client) ObservePod(ctx context.Context, before, after *v1.Pod) {
	if after != nil && after.Spec.NodeName == "" {
		return
	}
	c.mu.Lock()
	assumed := c.assumedPods[cmp.Or(after, before).UID]
	c.mu.Unlock()
	switch {
	case assumed == nil:
	case after != nil:
		c.forget(assumed, ErrPodBound)
	default:
		c.forget(assumed, ErrPodGone)
		// Release explicitly: a pod that comes and goes between two Sync batches is never sent as
		// deleted.
		go c.Release(ctx, assumed, "")
	}
}

// Grants lists the grants that a snapshot must restore.
func (c *Client) Grants() []*berthv1.Grant {
	c.mu.Lock()
	defer c.mu.Unlock()
	grants := make([]*berthv1.Grant, 0, len(c.assumedPods))
	for _, assumed := range c.assumedPods {
		grants = append(grants, assumed.Grant())
	}
	return grants
}
