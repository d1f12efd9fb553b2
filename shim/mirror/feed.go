package mirror

import (
	"hash/maphash"
	"slices"
	"sync"

	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
)

// A message is an object as the engine reads it.
type message interface {
	proto.Message
	GetMetadata() *berthv1.ObjectMeta
}

// A feed forwards the objects of one kind. It queues keys rather than objects, so an object that
// changes faster than the engine listens is sent once.
type feed struct {
	kind string
	// If several sources have an object with the same key, the first wins.
	sources []source
	assumed assumedObjects
	// convert returns a nil pointer for an object that the engine should not know.
	convert func(metav1.Object) (message, error)
	put     func(*berthv1.Changes, message)
	remove  func(changes *berthv1.Changes, key, uid string)

	// What the engine has, by key. Only the running session uses it.
	sent map[string]sentObject

	mu      sync.Mutex
	changed sets.Set[string]
}

type sentObject struct {
	uid         string
	fingerprint uint64
}

var fingerprintSeed = maphash.MakeSeed()

func (f *feed) markChanged(key string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.changed == nil {
		f.changed = sets.New[string]()
	}
	f.changed.Insert(key)
}

func (f *feed) takeChanged() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	keys := f.changed.UnsortedList()
	f.changed = nil
	return keys
}

// startOver forgets what was sent, and returns every key. They are sorted because the engine breaks
// ties between nodes by their order of arrival.
func (f *feed) startOver() []string {
	f.takeChanged()
	f.sent = map[string]sentObject{}
	var keys []string
	for _, s := range f.sources {
		keys = append(keys, s.informer.GetStore().ListKeys()...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (f *feed) cached(key string) metav1.Object {
	for _, s := range f.sources {
		if object := s.cached(key); object != nil {
			return f.assumed.over(key, object)
		}
	}
	return nil
}

// add brings the engine's copy of one object up to date, and returns the bytes that this takes.
func (f *feed) add(logger klog.Logger, key string, changes *berthv1.Changes) int {
	current, encoded, err := f.encode(key)
	if err != nil {
		logger.Error(err, "Could not forward an object", "kind", f.kind, "key", key)
		return 0
	}
	previous, wasSent := f.sent[key]
	if current == nil {
		if !wasSent {
			return 0
		}
		delete(f.sent, key)
		f.remove(changes, key, previous.uid)
		return len(key) + len(previous.uid)
	}
	latest := sentObject{current.GetMetadata().GetUid(), maphash.Bytes(fingerprintSeed, encoded)}
	if latest == previous {
		return 0
	}
	f.sent[key] = latest
	f.put(changes, current)
	return len(encoded)
}

func (f *feed) encode(key string) (message, []byte, error) {
	object := f.cached(key)
	if object == nil {
		return nil, nil, nil
	}
	current, err := f.convert(object)
	if err != nil || !current.ProtoReflect().IsValid() {
		return nil, nil, err
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(current)
	return current, encoded, err
}
