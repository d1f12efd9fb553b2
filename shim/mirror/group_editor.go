package mirror

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"path"
	"slices"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/lru"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

const (
	groupWritesPerSecond = 100
	groupWriteBurst      = 200
	rememberedGroups     = 1 << 16
)

// A groupEditor writes the status that the engine gives each PodGroup, and records its conditions as events.
//
// It writes each status once, and does not restore it if another writer changes it. Volcano's scheduler
// cannot be told to skip a group, and rewrites its status every second, so the two would never stop.
type groupEditor struct {
	*kube.Writer[berthv1.GroupUpdate]
	client   dynamic.Interface
	limiter  flowcontrol.RateLimiter
	groups   *feed
	recorder events.EventRecorder
	throttle *kube.Throttle
	// Whether to write the status of Volcano's PodGroups. If false, they may belong to Volcano's
	// scheduler.
	ownsVolcanoGroups bool
	// The fingerprint of the last status written, by the group's UID.
	written *lru.Cache
}

func newGroupEditor(config Config, groups *feed) *groupEditor {
	e := &groupEditor{
		client:            config.Dynamic,
		limiter:           flowcontrol.NewTokenBucketRateLimiter(groupWritesPerSecond, groupWriteBurst),
		groups:            groups,
		ownsVolcanoGroups: config.ownsVolcanoGroups(),
		recorder:          config.Recorder,
		throttle:          kube.NewThrottle(),
		written:           lru.New(rememberedGroups),
	}
	e.Writer = kube.NewWriter("PodGroup", e.writeOnce)
	return e
}

func (e *groupEditor) submit(updates []*berthv1.GroupUpdate) {
	for _, update := range updates {
		if e.ownsVolcanoGroups || isCoscheduling(update) || isNative(update) {
			e.Enqueue(groupKey(update), update)
		}
	}
}

func groupKey(update *berthv1.GroupUpdate) string {
	return cache.NewObjectName(update.GetNamespace(), update.GetName()).String()
}

func isCoscheduling(update *berthv1.GroupUpdate) bool {
	return update.GetApiVersion() == coschedulingGroups.GroupVersion().String()
}

func isNative(update *berthv1.GroupUpdate) bool {
	return path.Dir(update.GetApiVersion()) == nativeGroups.Group
}

func (e *groupEditor) writeOnce(ctx context.Context, update *berthv1.GroupUpdate) error {
	group, exists := e.groups.cached(groupKey(update)).(*unstructured.Unstructured)
	if !exists {
		return nil
	}
	fingerprint, err := statusFingerprint(update.GetStatus())
	if err != nil {
		return err
	}
	if last, _ := e.written.Get(group.GetUID()); last == fingerprint && (isNative(update) || !wasReset(group, update.GetStatus())) {
		return nil
	}
	// A write that fails may still have been applied.
	e.written.Remove(group.GetUID())
	if err := e.patch(ctx, update); err != nil {
		return err
	}
	e.written.Add(group.GetUID(), fingerprint)
	if !isNative(update) {
		e.recordNews(group, update.GetStatus())
	}
	return nil
}

// recordNews records an event for each condition that the group did not have, with the condition's type as
// its reason.
func (e *groupEditor) recordNews(group *unstructured.Unstructured, status *berthv1.PodGroupStatus) {
	earlier, _ := fromJSON[berthv1.PodGroup](group) // An unreadable group has no conditions.
	for _, condition := range status.GetConditions() {
		isOld := slices.ContainsFunc(earlier.GetStatus().GetConditions(), func(old *berthv1.PodGroupCondition) bool {
			return old.GetType() == condition.GetType() && old.GetStatus() == condition.GetStatus() && old.GetMessage() == condition.GetMessage()
		})
		if isOld || condition.GetStatus() != string(v1.ConditionTrue) || !e.throttle.Allow([2]string{string(group.GetUID()), condition.GetType()}) {
			continue
		}
		if condition.GetType() == "Scheduled" {
			kube.Record(e.recorder, group, v1.EventTypeNormal, condition.GetType(), "the group's minimum is bound")
		} else {
			kube.Warn(e.recorder, group, condition.GetType(), condition.GetMessage())
		}
	}
}

// statusFingerprint leaves out the times, which the engine copies from whoever wrote last.
func statusFingerprint(status *berthv1.PodGroupStatus) (uint64, error) {
	timeless := proto.Clone(status).(*berthv1.PodGroupStatus)
	for _, condition := range timeless.GetConditions() {
		condition.LastTransitionTime = nil
	}
	encoded, err := proto.MarshalOptions{Deterministic: true}.Marshal(timeless)
	return maphash.Bytes(fingerprintSeed, encoded), err
}

// wasReset says whether the group has lost its phase, or gone from Inqueue back to Pending, as after
// `kubectl replace`. Its job would then get no pods. Volcano's scheduler does neither.
func wasReset(group *unstructured.Unstructured, wanted *berthv1.PodGroupStatus) bool {
	phase, _, _ := unstructured.NestedString(group.Object, "status", "phase")
	return phase == "" || phase == "Pending" && wanted.GetPhase() == "Inqueue"
}

func (e *groupEditor) patch(ctx context.Context, update *berthv1.GroupUpdate) error {
	if err := e.limiter.Wait(ctx); err != nil {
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
	// Volcano's CRD has no status subresource, and that of scheduler-plugins has no conditions.
	resource, subresources, patchType := volcanoGroups, []string(nil), types.MergePatchType
	switch {
	case isCoscheduling(update):
		resource, subresources = coschedulingGroups, []string{"status"}
		delete(fields, "conditions")
	case isNative(update):
		// It has only conditions, and this kind of patch keeps those of other writers.
		resource, subresources, patchType = nativeGroups, []string{"status"}, types.StrategicMergePatchType
		resource.Version = path.Base(update.GetApiVersion())
		fields = map[string]json.RawMessage{"conditions": fields["conditions"]}
	}
	patch, _ := json.Marshal(map[string]any{"status": fields}) // They were just parsed.
	_, err = e.client.Resource(resource).Namespace(update.GetNamespace()).
		Patch(ctx, update.GetName(), patchType, patch, metav1.PatchOptions{}, subresources...)
	return err
}
