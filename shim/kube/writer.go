package kube

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Writer applies the latest edit of each object, and retries until it works or the object is gone. It
// writes one object at a time, so that a burst of edits does not slow the API server's binds.
type Writer[Edit any] struct {
	kind  string
	write func(context.Context, *Edit) error
	queue workqueue.TypedRateLimitingInterface[string]
	// The latest *Edit of each queued key.
	edits sync.Map
}

// NewWriter returns a Writer that does nothing until it is run.
func NewWriter[Edit any](kind string, write func(context.Context, *Edit) error) *Writer[Edit] {
	return &Writer[Edit]{kind: kind, write: write, queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())}
}

// Enqueue replaces any edit of the same key that is yet to be written.
func (w *Writer[Edit]) Enqueue(key string, edit *Edit) {
	w.edits.Store(key, edit)
	w.queue.Add(key)
}

// Run writes until ctx is done.
func (w *Writer[Edit]) Run(ctx context.Context) {
	context.AfterFunc(ctx, w.queue.ShutDown)
	for {
		key, shutDown := w.queue.Get()
		if shutDown {
			return
		}
		if err := w.apply(ctx, key); err != nil {
			klog.FromContext(ctx).Error(err, "Could not edit an object; retrying", "kind", w.kind, "key", key)
			w.queue.AddRateLimited(key)
		} else {
			w.queue.Forget(key)
		}
		w.queue.Done(key)
	}
}

func (w *Writer[Edit]) apply(ctx context.Context, key string) error {
	edit, queued := w.edits.Load(key)
	if !queued {
		return nil
	}
	if err := w.write(ctx, edit.(*Edit)); err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	w.edits.CompareAndDelete(key, edit)
	return nil
}
