package mirror

import (
	"net/http"
	"net/http/httptest"
	"path"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/events"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/kube"
)

// firstWrite submits a status for one of Volcano's groups, and then one for a group of scheduler-plugins.
func firstWrite(t *testing.T, schedulerName, groupSelector string) string {
	paths := make(chan string, 2)
	apiServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paths <- r.URL.Path
		w.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(apiServer.Close)
	selector, err := labels.Parse(groupSelector)
	require.NoError(t, err)
	client := dynamic.NewForConfigOrDie(&rest.Config{Host: apiServer.URL})
	groups := newKinds(Config{Informers: informers.NewSharedInformerFactory(nil, 0), Dynamic: client, PodGroups: selector}).groups
	for i, name := range []string{"a", "b"} {
		group := &unstructured.Unstructured{}
		group.SetNamespace("ml")
		group.SetName(name)
		require.NoError(t, groups.sources[i].informer.GetStore().Add(group))
	}
	editor := newGroupEditor(Config{Dynamic: client, SchedulerNames: []string{schedulerName}, PodGroups: selector}, groups)
	editor.submit([]*berthv1.GroupUpdate{
		{ApiVersion: volcanoGroups.GroupVersion().String(), Namespace: "ml", Name: "a"},
		{ApiVersion: coschedulingGroups.GroupVersion().String(), Namespace: "ml", Name: "b"},
	})
	go editor.Run(t.Context())
	return <-paths
}

func TestANewConditionOfAGroupIsRecordedAtMostOnceAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		recorder := events.NewFakeRecorder(10)
		editor := &groupEditor{recorder: recorder, throttle: kube.NewThrottle()}
		group := &unstructured.Unstructured{Object: map[string]any{}}
		eventAfter := func(kind, message string) string {
			editor.recordNews(group, &berthv1.PodGroupStatus{Conditions: []*berthv1.PodGroupCondition{{Type: kind, Status: "True", Message: message}}})
			group.Object["status"] = map[string]any{"conditions": []any{map[string]any{"type": kind, "status": "True", "message": message}}}
			if len(recorder.Events) == 0 {
				return ""
			}
			return <-recorder.Events
		}
		assert.Equal(t, "Warning Unschedulable needs 50% of a card", eventAfter("Unschedulable", "needs 50% of a card"))
		assert.Empty(t, eventAfter("Unschedulable", "its queue is full"))
		time.Sleep(time.Hour)
		assert.Empty(t, eventAfter("Unschedulable", "its queue is full"))
		assert.Equal(t, "Warning Unschedulable its queue is closed", eventAfter("Unschedulable", "its queue is closed"))
		assert.Contains(t, eventAfter("Scheduled", ""), "Normal Scheduled ")
		time.Sleep(time.Hour)
		assert.Empty(t, eventAfter("Scheduled", ""))
	})
}

func TestVolcanosGroupsAreWrittenOnlyIfTheyAreBerths(t *testing.T) {
	volcano := path.Join("/apis", volcanoGroups.GroupVersion().String(), "namespaces/ml/podgroups/a")
	other := path.Join("/apis", coschedulingGroups.GroupVersion().String(), "namespaces/ml/podgroups/b/status")
	assert.Equal(t, other, firstWrite(t, "berth", ""))
	assert.Equal(t, volcano, firstWrite(t, "volcano", ""))
	assert.Equal(t, volcano, firstWrite(t, "berth", "scheduler=berth"))
}

func TestKubernetesOwnGroupGetsOnlyConditions(t *testing.T) {
	client := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())
	_ = newGroupEditor(Config{Dynamic: client, PodGroups: labels.Everything()}, nil).patch(t.Context(), &berthv1.GroupUpdate{
		ApiVersion: olderNativeGroups.GroupVersion().String(), Namespace: "ml", Name: "g",
		Status: &berthv1.PodGroupStatus{Conditions: []*berthv1.PodGroupCondition{{Type: "PodGroupScheduled", Status: "True", Reason: "Scheduled"}}},
	}) // The client has no such group.
	require.Len(t, client.Actions(), 1)
	patch := client.Actions()[0].(clienttesting.PatchAction)
	assert.Equal(t, olderNativeGroups, patch.GetResource())
	assert.Equal(t, "status", patch.GetSubresource())
	assert.JSONEq(t, `{"status": {"conditions": [{"type": "PodGroupScheduled", "status": "True", "reason": "Scheduled", "message": ""}]}}`, string(patch.GetPatch()))
}
