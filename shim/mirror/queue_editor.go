package mirror

import (
	"context"
	"encoding/json"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/flowcontrol"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const (
	queueWritesPerSecond = 20
	queueWriteBurst      = 100
)

// A queueEditor writes each Queue's status.allocated. Volcano's webhook reads it before it lets a queue be
// deleted or become a parent.
type queueEditor struct {
	*kube.Writer[berthv1.QueueUpdate]
	config  Config
	limiter flowcontrol.RateLimiter
	queues  *feed
}

func newQueueEditor(config Config, queues *feed) *queueEditor {
	e := &queueEditor{config: config, limiter: flowcontrol.NewTokenBucketRateLimiter(queueWritesPerSecond, queueWriteBurst), queues: queues}
	e.Writer = kube.NewWriter("Queue", e.write)
	return e
}

func (e *queueEditor) submit(updates []*berthv1.QueueUpdate) {
	// Owning some PodGroups is not enough. No selector divides the queues, so Berth would report those that
	// Volcano's scheduler fills as idle.
	if !e.config.replacesVolcano() {
		return
	}
	for _, update := range updates {
		e.Enqueue(update.GetName(), update)
	}
}

func (e *queueEditor) write(ctx context.Context, update *berthv1.QueueUpdate) error {
	queue, exists := e.queues.cached(update.GetName()).(*unstructured.Unstructured)
	if !exists {
		return nil
	}
	if err := e.limiter.Wait(ctx); err != nil {
		return err
	}
	patch := func(kind types.PatchType, body []byte) error {
		_, err := e.config.Dynamic.Resource(volcanoQueues).Patch(ctx, update.GetName(), kind, body, metav1.PatchOptions{}, "status")
		return err
	}
	// Only a JSON patch replaces a map whatever keys it has, but it needs a status to add to.
	if queue.Object["status"] == nil {
		if err := patch(types.MergePatchType, []byte(`{"status": {}}`)); err != nil {
			return err
		}
	}
	allocated := map[string]string{} // A nil map would be written as null.
	maps.Copy(allocated, update.GetAllocated())
	body, _ := json.Marshal([]map[string]any{{"op": "add", "path": "/status/allocated", "value": allocated}}) // Strings always marshal.
	return patch(types.JSONPatchType, body)
}
