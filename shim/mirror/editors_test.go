package mirror

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"berth.dev/berth/shim/gen/berthv1"
)

// recordingConfig has an API server that accepts every request, and reports its path and body.
func recordingConfig(t *testing.T, schedulerName string, groups labels.Selector) (Config, <-chan string) {
	requests := make(chan string, 10)
	apiServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- r.URL.Path + " " + string(body)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"apiVersion": "v1", "kind": "Pod"}`)
	}))
	t.Cleanup(apiServer.Close)
	connection := &rest.Config{Host: apiServer.URL}
	return Config{
		Informers: informers.NewSharedInformerFactory(nil, 0), SchedulerNames: []string{schedulerName}, PodGroups: groups,
		Client: kubernetes.NewForConfigOrDie(connection), Dynamic: dynamic.NewForConfigOrDie(connection),
	}, requests
}

var trialGroups = labels.SelectorFromSet(labels.Set{"scheduler": "berth"})

func editorOfQueues(t *testing.T, config Config) *queueEditor {
	queues := newKinds(config).queues
	for name, status := range map[string]any{"new": nil, "open": map[string]any{"state": "Open"}} {
		queue := &unstructured.Unstructured{Object: map[string]any{"status": status}}
		queue.SetName(name)
		require.NoError(t, queues.sources[0].informer.GetStore().Add(queue))
	}
	editor := newQueueEditor(config, queues)
	go editor.Run(t.Context())
	return editor
}

func TestAQueuesUseIsReplacedWhole(t *testing.T) {
	config, requests := recordingConfig(t, "volcano", labels.Everything())
	editorOfQueues(t, config).submit([]*berthv1.QueueUpdate{
		{Name: "only-configured"}, {Name: "open"}, {Name: "new", Allocated: map[string]string{"pods": "1"}},
	})
	const queues = "/apis/scheduling.volcano.sh/v1beta1/queues/"
	assert.Equal(t, queues+`open/status [{"op":"add","path":"/status/allocated","value":{}}]`, <-requests)
	assert.Equal(t, queues+`new/status {"status": {}}`, <-requests)
	assert.Equal(t, queues+`new/status [{"op":"add","path":"/status/allocated","value":{"pods":"1"}}]`, <-requests)
}

func TestQueuesAreNotWrittenBesideVolcanosScheduler(t *testing.T) {
	config, requests := recordingConfig(t, "berth", trialGroups)
	editor := editorOfQueues(t, config)
	editor.submit([]*berthv1.QueueUpdate{{Name: "new"}})
	editor.Enqueue("open", &berthv1.QueueUpdate{Name: "open"})
	assert.Contains(t, <-requests, "/open/")
}

func gatedPod(name, schedulerName, gate string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name, UID: "u"},
		Spec:       v1.PodSpec{SchedulerName: schedulerName, SchedulingGates: []v1.PodSchedulingGate{{Name: gate}}},
	}
}

func TestOnlyTheQueueGateOfBerthsOwnPodsIsRemoved(t *testing.T) {
	config, requests := recordingConfig(t, "berth", trialGroups)
	pods := newKinds(config).pods
	remover := newGateRemover(config, pods)
	assert.Nil(t, remover.gated(gatedPod("a", "volcano", queueGate)))
	assert.Nil(t, remover.gated(gatedPod("a", "berth", "example.com/hold")))

	require.NoError(t, pods.sources[0].informer.GetStore().Add(gatedPod("a", "berth", queueGate)))
	remover.submit(gatedPod("gone", "berth", queueGate))
	remover.submitAll()
	go remover.Run(t.Context())
	assert.Regexp(t, `^/api/v1/namespaces/ml/pods/a .*"uid": "u".*`+queueGate, <-requests)
}
