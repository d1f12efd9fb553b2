package mirror

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/nodelock"
)

// newMirror returns a mirror of the pool "a", whose informers never start.
func newMirror() *Mirror {
	config := Config{
		Informers: informers.NewSharedInformerFactory(nil, 0), Dynamic: &dynamic.DynamicClient{},
		NodePool: labels.SelectorFromSet(labels.Set{"pool": "a"}), SchedulerNames: []string{"berth"},
	}
	return &Mirror{kinds: newKinds(config), config: config, next: newBatch()}
}

func changesFor(f *feed, key string) *berthv1.Changes {
	changes := &berthv1.Changes{}
	f.add(klog.Background(), key, changes)
	return changes
}

func TestANodeIsSentOnlyWhenSomethingThatTheEngineReadsChanges(t *testing.T) {
	f := newMirror().nodes
	f.startOver()
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: map[string]string{"pool": "a"}}}
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue}}
	require.NoError(t, f.sources[0].informer.GetStore().Add(node))
	assert.Len(t, changesFor(f, "n").GetNodes(), 1)

	node.ResourceVersion = "2"
	node.Status.Conditions[0].LastHeartbeatTime = metav1.Now()
	assert.Empty(t, changesFor(f, "n").GetNodes())

	node.Status.Conditions[0].Status = v1.ConditionUnknown
	assert.Len(t, changesFor(f, "n").GetNodes(), 1)

	// The engine reports a lock that is stuck.
	node.Annotations = map[string]string{nodelock.Annotation: "held"}
	assert.Len(t, changesFor(f, "n").GetNodes(), 1)

	node.Spec.Unschedulable = true
	assert.Len(t, changesFor(f, "n").GetNodes(), 1)

	node.Status.Capacity = v1.ResourceList{"mthreads.com/sgpu-core": resource.MustParse("32")}
	sent := changesFor(f, "n").GetNodes()
	require.Len(t, sent, 1)
	assert.Equal(t, "32", sent[0].GetStatus().GetCapacity()["mthreads.com/sgpu-core"].GetValue())

	node.Labels["pool"] = "b"
	node.Spec.Taints = []v1.Taint{{Key: "spot"}}
	sent = changesFor(f, "n").GetNodes()
	require.Len(t, sent, 1)
	assert.True(t, proto.Equal(sent[0], &berthv1.Node{
		OutsidePool: true, Metadata: &berthv1.ObjectMeta{Name: "n", Labels: node.Labels, CreationTimestamp: sent[0].GetMetadata().GetCreationTimestamp()},
		Spec: &berthv1.NodeSpec{Taints: []*berthv1.Taint{{Key: "spot"}}}, Status: &berthv1.NodeStatus{},
	}), sent[0])
	node.Annotations, node.Status.Capacity = nil, nil
	assert.Empty(t, changesFor(f, "n").GetNodes())

	require.NoError(t, f.sources[0].informer.GetStore().Delete(node))
	assert.Equal(t, []string{"n"}, changesFor(f, "n").GetDeletedNodes())
	assert.Empty(t, changesFor(f, "n").GetDeletedNodes())
}

func TestAPodIsSentAgainWhenItsStandingAsAVictimChanges(t *testing.T) {
	f := newMirror().pods
	f.startOver()
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a", UID: "u"}}
	require.NoError(t, f.sources[0].informer.GetStore().Add(pod))
	require.Len(t, changesFor(f, "ml/a").GetPods(), 1)
	for i, edit := range []func(){
		func() { pod.Status.Phase = v1.PodRunning },
		func() { pod.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady, Status: v1.ConditionFalse}} },
		func() { pod.Status.Conditions[0].Status = v1.ConditionTrue },
		func() { pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Pod", UID: "driver"}} },
		func() { pod.Annotations = map[string]string{"volcano.sh/task-index": "1"} },
		func() { pod.Labels = map[string]string{"volcano.sh/task-index": "1"} },
		func() { pod.DeletionTimestamp = &metav1.Time{Time: time.Now()} },
	} {
		edit()
		assert.Len(t, changesFor(f, "ml/a").GetPods(), 1, "edit %d", i)
	}
}

func TestEveryListOfChangesHasAFeed(t *testing.T) {
	changes := &berthv1.Changes{}
	var fed, all []string
	for _, f := range newMirror().feeds {
		fed = append(fed, f.kind)
		f.remove(changes, "ml/a", "u")
	}
	fields := changes.ProtoReflect().Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		if deleted := fields.ByName("deleted_" + field.Name()); deleted != nil {
			all = append(all, string(field.Message().Name()))
			assert.Equal(t, 1, changes.ProtoReflect().Get(deleted).List().Len(), deleted.Name())
		}
	}
	assert.ElementsMatch(t, all, fed)
}

func TestAPodWaitsOnlyForItsOwnStorage(t *testing.T) {
	m := newMirror()
	claim := &v1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "data"}, Spec: v1.PersistentVolumeClaimSpec{VolumeName: "disk"}}
	require.NoError(t, m.claims.sources[0].informer.GetStore().Add(claim))
	storage := m.claimedBy(&v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a"}, Spec: v1.PodSpec{Volumes: []v1.Volume{
		{VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}},
		{Name: "scratch", VolumeSource: v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{}}},
	}}})
	for _, change := range []struct {
		feed            *feed
		namespace, name string
		isAwaited       bool
	}{
		{m.claims, "ml", "data", true}, {m.claims, "ml", "a-scratch", true}, {m.volumes, "", "disk", true}, {m.nodes, "", "n", true},
		{m.claims, "ml", "other", false}, {m.volumes, "", "other", false}, {m.capacities, "ml", "data", false},
	} {
		m.observe(change.feed, nil, &metav1.ObjectMeta{Namespace: change.namespace, Name: change.name})
		awaited := m.lastBatchFor(forAll, storage)
		assert.Equal(t, change.isAwaited, awaited != nil, change.name)
		finish := m.startBatch()
		assert.Same(t, awaited, m.lastBatchFor(forAll, storage), "the batch is still being sent")
		finish()
		m.startBatch()()
	}
}

func TestAPodWaitsForPodsThatTheEngineDidNotPlace(t *testing.T) {
	m := newMirror()
	pod := func(scheduler, node, app string) *v1.Pod {
		return &v1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": app}}, Spec: v1.PodSpec{SchedulerName: scheduler, NodeName: node}}
	}
	assert.Equal(t, forNone, m.urgencyOf(m.pods, nil, pod("berth", "", "a")))
	assert.Equal(t, forNone, m.urgencyOf(m.pods, pod("berth", "", "a"), pod("berth", "n", "a")))
	assert.Equal(t, forNone, m.urgencyOf(m.pods, pod("other", "n", "a"), pod("other", "n", "a")))
	assert.Equal(t, forDependentPods, m.urgencyOf(m.pods, pod("other", "n", "a"), nil))
	// The API server copies the zone of the node to a pod that it binds.
	assert.Equal(t, forNone, m.urgencyOf(m.pods, pod("berth", "", "a"), pod("berth", "n", "b")))
	assert.Equal(t, forAll, m.urgencyOf(m.pods, nil, pod("berth", "n", "a")))
	assert.Equal(t, forAll, m.urgencyOf(m.pods, pod("other", "", "a"), pod("other", "n", "a")))
	assert.Equal(t, forAll, m.urgencyOf(m.pods, pod("berth", "n", "a"), pod("berth", "n", "b")))
}

func TestAPodIsDeletedByTheUIDThatWasSent(t *testing.T) {
	f := newMirror().pods
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a", UID: "u"}}
	require.NoError(t, f.sources[0].informer.GetStore().Add(pod))
	require.Equal(t, []string{"ml/a"}, f.startOver())
	require.Len(t, changesFor(f, "ml/a").GetPods(), 1)

	require.NoError(t, f.sources[0].informer.GetStore().Delete(pod))
	deleted := changesFor(f, "ml/a").GetDeletedPods()[0]
	assert.Equal(t, []string{"ml", "a", "u"}, []string{deleted.GetNamespace(), deleted.GetName(), deleted.GetUid()})
}

func TestAPodThatFinishesIsSentAsFinishedAndNotAsDeleted(t *testing.T) {
	f := newMirror().pods
	unfinished, finished := f.sources[0].informer.GetStore(), f.sources[1].informer.GetStore()
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a", UID: "u"}}
	require.NoError(t, unfinished.Add(pod))
	require.NoError(t, finished.Add(&v1.Pod{ObjectMeta: pod.ObjectMeta, Status: v1.PodStatus{Phase: v1.PodSucceeded}}))
	require.Equal(t, []string{"ml/a"}, f.startOver())
	assert.Empty(t, changesFor(f, "ml/a").GetPods()[0].GetStatus().GetPhase(), "kube-scheduler still counts its room as taken")

	require.NoError(t, unfinished.Delete(pod))
	changes := changesFor(f, "ml/a")
	assert.Empty(t, changes.GetDeletedPods())
	assert.Equal(t, "Succeeded", changes.GetPods()[0].GetStatus().GetPhase())
}

func TestACacheHasCaughtUpWhenNoObjectIsOlderThanTheList(t *testing.T) {
	latest := versions{list: "200", objects: map[string]string{"listed": "100"}}
	at := func(version string) metav1.Object { return &metav1.ObjectMeta{ResourceVersion: version} }

	assert.False(t, latest.reflectedBy("listed", nil), "not arrived")
	assert.False(t, latest.reflectedBy("listed", at("99")), "outdated")
	assert.True(t, latest.reflectedBy("listed", at("100")))
	assert.True(t, latest.reflectedBy("listed", at("1000")), "changed since")
	assert.False(t, latest.reflectedBy("other", at("200")), "deletion not seen")
	assert.True(t, latest.reflectedBy("other", at("201")), "created since")
	assert.True(t, latest.reflectedBy("other", nil))
}
