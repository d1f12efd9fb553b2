package mirror

import (
	"context"
	"encoding/json"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const (
	groupWritesPerSecond = 100
	groupWriteBurst      = 200
)

// A groupEditor writes the status that the engine gives each PodGroup.
type groupEditor struct {
	*kube.Writer[berthv1.GroupUpdate]
	// Otherwise Volcano's scheduler may still run, and the two would overwrite each other for ever.
	ownsVolcanoGroups bool
}

func newGroupEditor(config Config) groupEditor {
	return groupEditor{
		Writer:            newStatusWriter(config.Dynamic),
		ownsVolcanoGroups: slices.Contains(config.SchedulerNames, "volcano") || !config.PodGroups.Empty(),
	}
}

func (e groupEditor) submit(updates []*berthv1.GroupUpdate) {
	for _, update := range updates {
		if e.ownsVolcanoGroups || isCoscheduling(update) {
			e.Enqueue(cache.NewObjectName(update.GetNamespace(), update.GetName()).String(), update)
		}
	}
}

func isCoscheduling(update *berthv1.GroupUpdate) bool {
	return update.GetApiVersion() == coschedulingGroups.GroupVersion().String()
}

func newStatusWriter(client dynamic.Interface) *kube.Writer[berthv1.GroupUpdate] {
	limiter := flowcontrol.NewTokenBucketRateLimiter(groupWritesPerSecond, groupWriteBurst)
	return kube.NewWriter("PodGroup", func(ctx context.Context, update *berthv1.GroupUpdate) error {
		if err := limiter.Wait(ctx); err != nil {
			return err
		}
		// A count that has fallen to zero must be written too.
		status, err := protojson.MarshalOptions{EmitDefaultValues: true}.Marshal(update.GetStatus())
		if err != nil {
			return err
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(status, &fields); err != nil {
			return err
		}
		// Volcano's definition has no status subresource, and the other has no conditions.
		resource, subresources := volcanoGroups, []string(nil)
		if isCoscheduling(update) {
			resource, subresources = coschedulingGroups, []string{"status"}
			delete(fields, "conditions")
		}
		patch, _ := json.Marshal(map[string]any{"status": fields}) // They were just parsed.
		_, err = client.Resource(resource).Namespace(update.GetNamespace()).
			Patch(ctx, update.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}, subresources...)
		return err
	})
}
