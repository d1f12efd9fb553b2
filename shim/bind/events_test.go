package bind

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/events"
)

func TestOnlyAScheduledEventWaitsForABurstAndNotForever(t *testing.T) {
	for _, c := range []struct {
		reason       string
		burst, delay time.Duration
	}{
		{"FailedScheduling", time.Second, 0},
		{"Scheduled", time.Second, time.Second + lull},
		{"Scheduled", time.Hour, longestEventDelay},
	} {
		synctest.Test(t, func(t *testing.T) {
			binder, start := NewBinder(nil, nil, nil), time.Now()
			binder.lastPost.Store(start.Add(c.burst).UnixNano())
			sink := binder.AfterBinds(&events.EventSinkImpl{Interface: fake.NewSimpleClientset().EventsV1()})
			_, err := sink.Create(t.Context(), &eventsv1.Event{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "e"}, Reason: c.reason, EventTime: metav1.NewMicroTime(start),
			})
			require.NoError(t, err)
			assert.Equal(t, c.delay, time.Since(start), c)
		})
	}
}
