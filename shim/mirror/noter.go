package mirror

import (
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/lru"

	"berth.dev/berth/shim/kube"
)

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
	kube.Warn(n.recorder, object, "Unread", note)
}
