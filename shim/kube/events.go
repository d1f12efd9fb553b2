package kube

import (
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilcache "k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/apis/core/validation"
)

const quietPeriod = time.Minute

// Throttle lets each subject be reported once a minute.
type Throttle struct {
	recent *utilcache.Expiring
}

// NewThrottle returns a Throttle that has seen nothing.
func NewThrottle() *Throttle {
	return &Throttle{recent: utilcache.NewExpiring()}
}

// Allow says whether to report a subject now. The subject must be comparable.
func (t *Throttle) Allow(subject any) bool {
	if _, reported := t.recent.Get(subject); reported {
		return false
	}
	t.recent.Set(subject, nil, quietPeriod)
	return true
}

// Recorder wraps a recorder so that it drops repeats of one reason for one object.
func (t *Throttle) Recorder(recorder events.EventRecorderLogger) events.EventRecorderLogger {
	return throttledRecorder{recorder, t}
}

type throttledRecorder struct {
	recorder events.EventRecorderLogger
	throttle *Throttle
}

func (r throttledRecorder) WithLogger(logger klog.Logger) events.EventRecorderLogger {
	return throttledRecorder{r.recorder.WithLogger(logger), r.throttle}
}

func (r throttledRecorder) Eventf(regarding, related runtime.Object, eventType, reason, action, note string, args ...any) {
	type subject struct {
		uid    types.UID
		reason string
	}
	if object, err := meta.Accessor(regarding); err != nil || r.throttle.Allow(subject{object.GetUID(), reason}) {
		r.recorder.Eventf(regarding, related, eventType, reason, action, note, args...)
	}
}

// Warn records a warning.
func Warn(recorder events.EventRecorder, regarding runtime.Object, reason, message string) {
	Record(recorder, regarding, v1.EventTypeWarning, reason, message)
}

// Record records an event, cut to the length that the API server accepts.
func Record(recorder events.EventRecorder, regarding runtime.Object, eventType, reason, message string) {
	if len(message) > validation.NoteLengthLimit {
		message = strings.ToValidUTF8(message[:validation.NoteLengthLimit], "")
	}
	recorder.Eventf(regarding, nil, eventType, reason, "Scheduling", "%s", message)
}
