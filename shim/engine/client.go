// Package engine calls the engine across its restarts, and keeps the grants that it has made.
package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/shim/gen/berthv1"
)

const (
	maxMessageBytes = 64 << 20
	callTimeout     = 30 * time.Second
	retryPause      = 100 * time.Millisecond
)

// Dial returns a connection to an engine, which need not be running yet.
func Dial(address string) (*grpc.ClientConn, error) {
	// The engine is in the same pod and restarts in seconds, so gRPC's default backoff of up to two
	// minutes is far too long.
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = retryPause, time.Second
	connection, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: callTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)),
		// A fixed flow-control window stops gRPC from sending a ping with each small call to size the
		// window.
		grpc.WithInitialWindowSize(maxMessageBytes), grpc.WithInitialConnWindowSize(maxMessageBytes))
	if err != nil {
		return nil, fmt.Errorf("engine address %q: %w", address, err)
	}
	return connection, nil
}

// Client makes the engine's scheduling calls. They wait while the engine lacks the cluster's state, and
// are repeated if it loses that state meanwhile. It is safe for concurrent use.
type Client struct {
	scheduler berthv1.SchedulerClient

	mu          sync.Mutex
	session     *session
	assumedPods map[types.UID]*AssumedPod
}

// A session is one unbroken period in which the engine has the cluster's state.
type session struct {
	opened chan struct{}
	epoch  uint64 // Set before opened is closed.
}

// NewClient returns a Client whose calls wait for Resume.
func NewClient(scheduler berthv1.SchedulerClient) *Client {
	return &Client{
		scheduler:   scheduler,
		session:     &session{opened: make(chan struct{})},
		assumedPods: map[types.UID]*AssumedPod{},
	}
}

// Resume lets calls through to the engine of this epoch, until the returned function is called. No grant
// is recorded after that, so Grants then lists all that the next snapshot needs.
func (c *Client) Resume(epoch uint64) (suspend func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session.epoch = epoch
	close(c.session.opened)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.session = &session{opened: make(chan struct{})}
	}
}

// AwaitSession returns once calls go through.
func (c *Client) AwaitSession(ctx context.Context) error {
	_, err := c.awaitSession(ctx)
	return err
}

func (c *Client) awaitSession(ctx context.Context) (*session, error) {
	c.mu.Lock()
	current := c.session
	c.mu.Unlock()
	select {
	case <-current.opened:
		return current, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// call repeats an attempt until the engine answers it. Every call of the API is safe to repeat.
func (c *Client) call(ctx context.Context, attempt func(context.Context, *session) error) error {
	for {
		current, err := c.awaitSession(ctx)
		if err != nil {
			return err
		}
		// Do not cancel an attempt with ctx: the engine could still apply it, after the caller's next
		// call.
		attemptCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		err = attempt(attemptCtx, current)
		cancel()
		switch status.Code(err) {
		case codes.Aborted, codes.FailedPrecondition, codes.Unavailable, codes.DeadlineExceeded:
		default:
			return err
		}
		select {
		case <-time.After(retryPause):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Refusal is the engine's answer that a pod gets no room.
type Refusal struct {
	// Reason is a sentence for people.
	Reason string
	// Invalid means that the pod is malformed, so that waiting cannot help.
	Invalid bool
	// Held means that the pod waits for its queue, its gang or its turn, so that more nodes cannot help.
	Held bool
	// Brief means that the pod waits only for the engine's next scheduling cycle.
	Brief bool
	// NominatedNode is where room is kept for the pod while others leave, if anywhere.
	NominatedNode string
}

func (r *Refusal) Error() string { return r.Reason }

func refusalOrError(refusal *berthv1.Refusal, err error) error {
	switch {
	case status.Code(err) == codes.InvalidArgument:
		return &Refusal{Reason: status.Convert(err).Message(), Invalid: true}
	case refusal != nil:
		brief := slices.ContainsFunc(refusal.GetObstacles(), func(obstacle *berthv1.Obstacle) bool {
			return obstacle.GetCode() == berthv1.Obstacle_CODE_NOT_ITS_TURN
		})
		return &Refusal{Reason: refusal.GetReason(), Held: refusal.GetHeld(), Brief: brief, NominatedNode: refusal.GetNominatedNode()}
	default:
		return err
	}
}

// Filter returns the best nodes for a pod, best first, or else a *Refusal. No candidates means all.
func (c *Client) Filter(ctx context.Context, pod *berthv1.Pod, candidates []string, limit uint32) ([]*berthv1.NodeScore, error) {
	var response *berthv1.FilterResponse
	err := c.call(ctx, func(ctx context.Context, current *session) (err error) {
		response, err = c.scheduler.Filter(ctx, &berthv1.FilterRequest{
			Subject: &berthv1.FilterRequest_Pod{Pod: pod}, Nodes: candidates, Limit: limit, Epoch: current.epoch,
		})
		return err
	})
	return response.GetNodes(), refusalOrError(response.GetRefusal(), err)
}

// Wait asks the engine to announce the pod once it fits on any node but the given ones.
func (c *Client) Wait(ctx context.Context, pod *berthv1.Pod, exceptNodes []string) error {
	return c.call(ctx, func(ctx context.Context, current *session) error {
		_, err := c.scheduler.Wait(ctx, &berthv1.WaitRequest{
			Subject: &berthv1.WaitRequest_Pod{Pod: pod}, ExceptNodes: exceptNodes, Epoch: current.epoch,
		})
		return err
	})
}
