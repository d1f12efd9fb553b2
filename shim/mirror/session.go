package mirror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// The engine answers no calls while it applies a Sync request, so each request is kept small.
const requestBytes = 64 << 10

// A session is one Sync stream: a snapshot, and then changes until something breaks.
type session struct {
	*Mirror
	leader bool

	stream       berthv1.Scheduler_SyncClient
	responses    chan *berthv1.SyncResponse
	epoch        uint64
	isUnanswered bool
}

// run always returns an error: the one that ended the session.
func (s *session) run(ctx context.Context) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	var err error
	if s.stream, err = s.config.Scheduler.Sync(ctx); err != nil {
		return fmt.Errorf("opening Sync: %w", err)
	}
	s.responses = make(chan *berthv1.SyncResponse, 1)
	go func() { fail(s.receive(ctx)) }()

	lists, listsCtx := errgroup.WithContext(ctx)
	for _, source := range s.sources {
		lists.Go(func() error { return source.catchUp(listsCtx, s.config.Metadata) })
	}
	if err := lists.Wait(); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	if err := s.sendSnapshot(ctx); err != nil {
		return err
	}
	if s.leader {
		if s.config.KeepUsage != nil {
			s.config.KeepUsage(ctx)
		}
		announcements, err := s.openWatch(ctx)
		if err != nil {
			return err
		}
		go func() { fail(s.relay(ctx, announcements)) }()
		defer s.config.Engine.Resume(s.epoch)()
	}
	s.ready.Store(true)
	klog.FromContext(ctx).Info("The engine has the cluster's state", "epoch", s.epoch, "leader", s.leader,
		"nodes", len(s.nodes.sent), "pods", len(s.pods.sent))

	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.changed:
			if err := s.sendChanges(ctx); err != nil {
				return err
			}
		}
	}
}

// receive reads all the time, so that a broken stream is noticed while nothing is being sent.
func (s *session) receive(ctx context.Context) error {
	for {
		response, err := s.stream.Recv()
		if err != nil {
			return fmt.Errorf("reading from Sync: %w", err)
		}
		select {
		case s.responses <- response:
		case <-ctx.Done():
		}
	}
}

func (s *session) sendSnapshot(ctx context.Context) error {
	defer s.startBatch()()
	// Read the grants before the pods. If a grant ends meanwhile, the cache already shows its pod as
	// bound or gone, so the snapshot misses nothing.
	grants := s.config.Engine.Grants()
	// Send the scheduler names before the pods, so that the engine need not read the pods twice.
	names := &berthv1.Changes{SchedulerNames: s.config.SchedulerNames}
	if err := s.send(ctx, &berthv1.SyncRequest{Changes: names}); err != nil {
		return err
	}
	if err := s.sendObjects(ctx, (*feed).startOver); err != nil {
		return err
	}
	last := &berthv1.SyncRequest{Changes: &berthv1.Changes{}, SnapshotComplete: true}
	for _, grant := range grants {
		pod := grant.GetPod()
		if s.pods.sent[cache.NewObjectName(pod.GetNamespace(), pod.GetName()).String()].uid == pod.GetUid() {
			last.Changes.Grants = append(last.Changes.Grants, grant)
		}
	}
	if err := s.send(ctx, last); err != nil {
		return err
	}
	return s.awaitAnswer(ctx)
}

func (s *session) sendChanges(ctx context.Context) error {
	defer s.startBatch()()
	return s.sendObjects(ctx, (*feed).takeChanged)
}

// sendObjects builds each request while the engine applies the previous one.
func (s *session) sendObjects(ctx context.Context, keysOf func(*feed) []string) error {
	logger := klog.FromContext(ctx)
	changes, size := &berthv1.Changes{}, 0
	for _, f := range s.feeds {
		for _, key := range keysOf(f) {
			if size += f.add(logger, key, changes); size < requestBytes {
				continue
			}
			if err := s.send(ctx, &berthv1.SyncRequest{Changes: changes}); err != nil {
				return err
			}
			changes, size = &berthv1.Changes{}, 0
		}
	}
	if size > 0 {
		if err := s.send(ctx, &berthv1.SyncRequest{Changes: changes}); err != nil {
			return err
		}
	}
	return s.awaitAnswer(ctx)
}

// send waits for the response to the previous request, then sends this one.
func (s *session) send(ctx context.Context, request *berthv1.SyncRequest) error {
	if err := s.awaitAnswer(ctx); err != nil {
		return err
	}
	// After io.EOF the stream's real error comes from receive.
	if err := s.stream.Send(request); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("writing to Sync: %w", err)
	}
	s.isUnanswered = true
	return nil
}

// awaitAnswer returns once the engine has applied all that was sent. Changes gather meanwhile into the
// next batch.
func (s *session) awaitAnswer(ctx context.Context) error {
	if !s.isUnanswered {
		return nil
	}
	s.isUnanswered = false
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case response := <-s.responses:
		s.epoch = response.GetEpoch()
		if s.leader {
			for _, edit := range response.GetNodeEdits() {
				s.nodeEditor.Enqueue(edit.GetNode(), edit)
			}
			for _, problem := range response.GetProblems() {
				s.report(ctx, problem)
			}
			for _, note := range response.GetNotes() {
				s.noter.record(s.objectOf(note), note.GetMessage())
			}
		}
		return nil
	}
}

func keyOf(problem *berthv1.Problem) string {
	return cache.NewObjectName(problem.GetNamespace(), problem.GetName()).String()
}

// objectOf returns nil if the object has gone.
func (s *session) objectOf(problem *berthv1.Problem) (object runtime.Object) {
	for _, f := range s.feeds {
		if f.kind == problem.GetKind() {
			object, _ = f.cached(keyOf(problem)).(runtime.Object)
		}
	}
	return object
}

// report logs a problem, and records it as an event on its object. It skips unbound pods, whose own
// scheduler reports why they are pending.
func (s *session) report(ctx context.Context, problem *berthv1.Problem) {
	key, object := keyOf(problem), s.objectOf(problem)
	if pod, isPod := object.(*v1.Pod); isPod && pod.Spec.NodeName == "" {
		return
	}
	if !s.throttle.Allow([2]string{problem.GetKind(), key}) {
		return
	}
	klog.FromContext(ctx).Info("The engine found a fault", "kind", problem.GetKind(), "key", key, "fault", problem.GetMessage())
	if object != nil {
		kube.Warn(s.config.Recorder, object, "Invalid"+problem.GetKind(), problem.GetMessage())
	}
}

func (s *session) openWatch(ctx context.Context) (grpc.ServerStreamingClient[berthv1.WatchResponse], error) {
	announcements, err := s.config.Scheduler.Watch(ctx, &berthv1.WatchRequest{})
	if err == nil {
		_, err = announcements.Recv()
	}
	if err != nil {
		return nil, fmt.Errorf("opening Watch: %w", err)
	}
	// The engine drops its waiting pods when a Watch stream ends, so they must all be tried again.
	s.config.Retrier.RetryAll(klog.FromContext(ctx))
	return announcements, nil
}

func (s *session) relay(ctx context.Context, announcements grpc.ServerStreamingClient[berthv1.WatchResponse]) error {
	for {
		response, err := announcements.Recv()
		if err != nil {
			return fmt.Errorf("reading from Watch: %w", err)
		}
		s.config.Retrier.Retry(klog.FromContext(ctx), response.GetRetry())
		s.config.Review(ctx, response)
		s.groupEditor.submit(response.GetGroupUpdates())
		s.queueEditor.submit(response.GetQueueUpdates())
	}
}
