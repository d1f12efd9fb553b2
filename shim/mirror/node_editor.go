package mirror

import (
	"context"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// A nodeEditor writes the annotations that the engine asks for. It goes one node at a time, so that a
// large cluster's first handshakes leave the API client's budget to the binds.
type nodeEditor struct {
	nodes corev1client.NodeInterface
	queue workqueue.TypedRateLimitingInterface[string]
	// The latest *berthv1.NodeEdit of each queued node.
	edits sync.Map
}

func newNodeEditor(nodes corev1client.NodeInterface) *nodeEditor {
	return &nodeEditor{nodes: nodes, queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())}
}

func (e *nodeEditor) enqueue(edits []*berthv1.NodeEdit) {
	for _, edit := range edits {
		e.edits.Store(edit.GetNode(), edit)
		e.queue.Add(edit.GetNode())
	}
}

func (e *nodeEditor) run(ctx context.Context) {
	context.AfterFunc(ctx, e.queue.ShutDown)
	for {
		node, shutDown := e.queue.Get()
		if shutDown {
			return
		}
		if err := e.apply(ctx, node); err != nil {
			klog.FromContext(ctx).Error(err, "Could not annotate a node; retrying", "node", node)
			e.queue.AddRateLimited(node)
		} else {
			e.queue.Forget(node)
		}
		e.queue.Done(node)
	}
}

func (e *nodeEditor) apply(ctx context.Context, node string) error {
	edit, queued := e.edits.Load(node)
	if !queued {
		return nil
	}
	_, err := kube.PatchMetadata(ctx, e.nodes, node, kube.Metadata{Annotations: edit.(*berthv1.NodeEdit).GetAnnotations()})
	if err != nil && !apierrors.IsNotFound(err) {
		return err
	}
	e.edits.CompareAndDelete(node, edit)
	return nil
}
