package mirror

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/informers"
	"k8s.io/klog/v2"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/nodelock"
)

func changesFor(f *feed, key string) *berthv1.Changes {
	changes := &berthv1.Changes{}
	f.add(klog.Background(), key, changes)
	return changes
}

func TestANodeIsSentOnlyWhenSomethingThatTheEngineReadsChanges(t *testing.T) {
	f := nodeFeed(informers.NewSharedInformerFactory(nil, 0), labels.SelectorFromSet(labels.Set{"pool": "a"}))
	f.startOver()
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n", Labels: map[string]string{"pool": "a"}}}
	require.NoError(t, f.sources[0].informer.GetStore().Add(node))
	assert.Len(t, changesFor(f, "n").GetNodes(), 1)

	node.ResourceVersion = "2"
	node.Status.Conditions = []v1.NodeCondition{{Type: v1.NodeReady, LastHeartbeatTime: metav1.Now()}}
	assert.Empty(t, changesFor(f, "n").GetNodes())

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
	assert.Equal(t, []string{"n"}, changesFor(f, "n").GetDeletedNodes())
	assert.Empty(t, changesFor(f, "n").GetDeletedNodes())
}

func TestAPodIsDeletedByTheUIDThatWasSent(t *testing.T) {
	f := podFeed(informers.NewSharedInformerFactory(nil, 0), nil)
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a", UID: "u"}}
	require.NoError(t, f.sources[0].informer.GetStore().Add(pod))
	require.Equal(t, []string{"ml/a"}, f.startOver())
	require.Len(t, changesFor(f, "ml/a").GetPods(), 1)

	require.NoError(t, f.sources[0].informer.GetStore().Delete(pod))
	deleted := changesFor(f, "ml/a").GetDeletedPods()[0]
	assert.Equal(t, []string{"ml", "a", "u"}, []string{deleted.GetNamespace(), deleted.GetName(), deleted.GetUid()})
}

func TestAPodThatFinishesIsSentAsFinishedAndNotAsDeleted(t *testing.T) {
	f := podFeed(informers.NewSharedInformerFactory(nil, 0), nil)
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
