package bind

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/client-go/tools/events"
)

const (
	// A burst is over once no Binding has been posted for this long.
	lull = 50 * time.Millisecond
	// The longest that an event waits for a burst to end. This also limits how many events pile up.
	longestEventDelay = 10 * time.Second
)

// AfterBinds returns a sink whose Scheduled events wait for a burst of Bindings to end. An event costs
// the API server as much as a Binding does, and no pod waits for one.
func (b *Binder) AfterBinds(sink events.EventSink) events.EventSink {
	return yieldingSink{sink, b, semaphore.NewWeighted(maxConcurrentWrites)}
}

type yieldingSink struct {
	events.EventSink
	binder *Binder
	writes *semaphore.Weighted
}

func (s yieldingSink) Create(ctx context.Context, event *eventsv1.Event) (*eventsv1.Event, error) {
	if event.Reason != "Scheduled" {
		return s.EventSink.Create(ctx, event)
	}
	if err := s.writes.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.writes.Release(1)
	for time.Since(time.Unix(0, s.binder.lastPost.Load())) < lull && time.Since(event.EventTime.Time) < longestEventDelay {
		time.Sleep(lull)
	}
	return s.EventSink.Create(ctx, event)
}
