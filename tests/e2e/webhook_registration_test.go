package e2e

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
)

// addLaterWebhook applies a JSON patch to the scene's pods. Webhooks run in the order of their names.
func (s *scene) addLaterWebhook(patch string) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if assert.NoError(s.t, json.NewDecoder(r.Body).Decode(&review)) {
			review.Response = &admissionv1.AdmissionResponse{
				UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: ptr.To(admissionv1.PatchTypeJSONPatch),
			}
			assert.NoError(s.t, json.NewEncoder(w).Encode(review))
		}
	}))
	s.t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	s.apply(fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: later-SCENE},
  webhooks: [{name: later.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %q},
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: SCENE}},
    rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}]}`,
		server.URL, base64.StdEncoding.EncodeToString(authority)))
}

func TestTheWebhookSeesWhatALaterWebhookAdds(t *testing.T) {
	s := calmScene(t)
	s.addLaterWebhook(`[{"op": "add", "path": "/spec/containers/-", "value": {"name": "added", "image": "workload",
  "resources": {"limits": {"nvidia.com/gpumem": "1000", "nvidia.com/priority": "1"}}}}]`)
	priority := []v1.EnvVar{{Name: "CUDA_TASK_PRIORITY", Value: "1"}}
	admit := func(limits fixture.Amounts) (admitted *v1.Pod) {
		pod := s.pod("a", limits)
		pod.Spec.SchedulerName = ""
		s.eventually(func(c *assert.CollectT) {
			var err error
			admitted, err = s.tryCreate(pod, metav1.DryRunAll)
			require.NoError(c, err)
			require.Len(c, admitted.Spec.Containers, 2)
		})
		assert.Equal(t, "berth", admitted.Spec.SchedulerName)
		assert.Equal(t, priority, admitted.Spec.Containers[1].Env)
		return admitted
	}
	admit(nil)
	seenTwice := admit(fixture.Amounts{"nvidia.com/gpumem": "1000", "nvidia.com/priority": "1"})
	assert.Equal(t, priority, seenTwice.Spec.Containers[0].Env)
}

func TestTheWebhookSkipsSystemPodsUnlessTheyAskForDevices(t *testing.T) {
	chart, err := cluster.FindChart()
	require.NoError(t, err)
	s := calmScene(t)
	// The webhook of another release, without its Service, refuses every pod of this scene that it is asked about.
	manifests, err := cluster.RenderChart(t.Context(), chart,
		fmt.Sprintf("webhook: {failurePolicy: Fail, podExpressions: [{key: %s, operator: Exists}]}", s.name),
		"--namespace="+s.name)
	require.NoError(t, err)
	objects, err := cluster.Decode(manifests)
	require.NoError(t, err)
	for _, object := range objects {
		if webhook, ok := object.(*registrationv1.MutatingWebhookConfiguration); ok {
			_, err = s.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(t.Context(), webhook, metav1.CreateOptions{})
			require.NoError(t, err)
		}
	}
	create := func(namespace, class string, limits fixture.Amounts, templates ...string) error {
		pod := claiming(s.pod("a", limits), templates...)
		pod.Namespace, pod.Labels[s.name], pod.Spec.PriorityClassName = namespace, "", class
		_, err := s.Client.CoreV1().Pods(namespace).Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	}
	const asked = "failed calling webhook"
	s.eventually(func(c *assert.CollectT) { assert.ErrorContains(c, create(s.name, "", nil), asked) })

	require.NoError(t, create(metav1.NamespaceSystem, "", nil))
	require.NoError(t, create(s.name, "system-node-critical", fixture.Amounts{"cpu": "1"}))
	require.ErrorContains(t, create(metav1.NamespaceSystem, "", fixture.Amounts{"nvidia.com/gpu": "1"}), asked)
	require.ErrorContains(t, create(s.name, "system-node-critical", fixture.Amounts{"nvidia.com/gpumem": "1000"}), asked)
	require.ErrorContains(t, create(metav1.NamespaceSystem, "", nil, "nic"), asked)
}
