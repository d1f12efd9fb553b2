package mirror

import (
	"context"
	"crypto/sha256"
	"fmt"

	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/lru"

	"berth.dev/berth/shim/kube"
)

const noteReason = "Unread"

// Past this many objects with a note, the one that was sent longest ago may get its event again.
const rememberedNotes = 1 << 16

// A noter records each note as one event, although the engine repeats it whenever its object is sent.
type noter struct {
	recorder events.EventRecorder
	// The last note, by uid.
	recorded *lru.Cache
}

func newNoter(recorder events.EventRecorder) *noter {
	return &noter{recorder: recorder, recorded: lru.New(rememberedNotes)}
}

func (n *noter) record(object runtime.Object, note string) {
	metadata, err := meta.Accessor(object)
	if err != nil {
		return // The object has gone.
	}
	if last, _ := n.recorded.Get(metadata.GetUID()); last == note {
		return
	}
	n.recorded.Add(metadata.GetUID(), note)
	kube.Warn(n.recorder, object, noteReason, note)
}

// NotesOnce returns a sink that names a note's event after its object and text. The API server then
// refuses the copy from a new leader, which does not know what the last one recorded.
func NotesOnce(sink events.EventSink) events.EventSink { return noteSink{sink} }

type noteSink struct{ events.EventSink }

func (s noteSink) Create(ctx context.Context, event *eventsv1.Event) (*eventsv1.Event, error) {
	if event.Reason != noteReason {
		return s.EventSink.Create(ctx, event)
	}
	named := event.DeepCopy()
	named.Name = fmt.Sprintf("unread.%.16x", sha256.Sum256([]byte(string(event.Regarding.UID)+event.Note)))
	created, err := s.EventSink.Create(ctx, named)
	if apierrors.IsAlreadyExists(err) {
		return named, nil
	}
	return created, err
}
