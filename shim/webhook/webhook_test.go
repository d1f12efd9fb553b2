package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	certutil "k8s.io/client-go/util/cert"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/workloads"
)

const manifest = `{"metadata": {}, "spec": {
	"initContainers": [{"name": "setup", "resources": {}}],
	"containers": [{"name": "main", "resources": {}, "fromANewerKubernetes": true, "env": [
		{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}, {"name": "B", "value": "$(A)"}]}]}}`

type fakeEngine struct {
	berthv1.SchedulerClient
	verdict *berthv1.AdmitResponse
	err     error
}

func (e fakeEngine) Admit(context.Context, *berthv1.AdmitRequest, ...grpc.CallOption) (*berthv1.AdmitResponse, error) {
	return e.verdict, e.err
}

func post(engine fakeEngine, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	Handler{Admitter: &workloads.Admitter{Scheduler: engine}}.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/mutate", strings.NewReader(body)))
	return answer
}

const podReview = `{"request": {"uid": "r1", "operation": "CREATE", "resource": {"version": "v1", "resource": "pods"}, "object": ` + manifest + `}}`

func review(t *testing.T, verdict *berthv1.AdmitResponse) *admissionv1.AdmissionResponse {
	var answer admissionv1.AdmissionReview
	require.NoError(t, json.Unmarshal(post(fakeEngine{verdict: verdict}, podReview).Body.Bytes(), &answer))
	require.EqualValues(t, "r1", answer.Response.UID)
	return answer.Response
}

func TestEditsBecomeAPatchThatTouchesNothingElse(t *testing.T) {
	response := review(t, &berthv1.AdmitResponse{SchedulerName: "berth", RuntimeClassName: "nvidia", Containers: []*berthv1.ContainerEdit{
		{ContainerIndex: 0, Env: map[string]string{"C": "3"}},
		{ContainerIndex: 1, Env: map[string]string{"A": "1"}, Resources: map[string]string{"nvidia.com/gpu": "1"}},
	}, Annotations: map[string]string{"mthreads.com/request-gpu-num": "2"}})
	require.True(t, response.Allowed)
	patch, err := jsonpatch.DecodePatch(response.Patch)
	require.NoError(t, err)
	patched, err := patch.Apply([]byte(manifest))
	require.NoError(t, err)
	assert.JSONEq(t, `{"metadata": {"annotations": {"mthreads.com/request-gpu-num": "2"}},
		"spec": {"schedulerName": "berth", "runtimeClassName": "nvidia",
		"initContainers": [{"name": "setup", "resources": {}, "env": [{"name": "C", "value": "3"}]}],
		"containers": [{"name": "main", "fromANewerKubernetes": true,
			"resources": {"limits": {"nvidia.com/gpu": "1"}, "requests": {"nvidia.com/gpu": "1"}},
			"env": [{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}]}]}}`, string(patched))
}

func TestNoEditsMeanNoPatch(t *testing.T) {
	assert.Equal(t, &admissionv1.AdmissionResponse{UID: "r1", Allowed: true}, review(t, &berthv1.AdmitResponse{}))
}

func TestADenialCarriesTheEnginesMessage(t *testing.T) {
	response := review(t, &berthv1.AdmitResponse{Denial: "over quota"})
	assert.False(t, response.Allowed)
	assert.Equal(t, "over quota", response.Result.Message)
}

func TestFailuresAreLeftToTheFailurePolicy(t *testing.T) {
	assert.Equal(t, http.StatusInternalServerError, post(fakeEngine{err: errors.New("down")}, podReview).Code)
	outOfRange := &berthv1.AdmitResponse{Containers: []*berthv1.ContainerEdit{{ContainerIndex: 2}}}
	assert.Equal(t, http.StatusInternalServerError, post(fakeEngine{verdict: outOfRange}, podReview).Code)
	for _, body := range []string{"", "{}", "not JSON"} {
		assert.Equal(t, http.StatusBadRequest, post(fakeEngine{}, body).Code)
	}
}

func TestARenewedCertificateIsServedWithoutARestart(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pair.pem")
	issue := func(host string) {
		certificate, key, err := certutil.GenerateSelfSignedCertKey(host, nil, nil)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(file, append(certificate, key...), 0o600))
	}
	issue("old")
	config, err := TLSConfig(t.Context(), file, file)
	require.NoError(t, err)
	issue("new")
	assert.EventuallyWithT(t, func(c *assert.CollectT) {
		served, err := config.GetCertificate(nil)
		require.NoError(c, err)
		assert.Equal(c, []string{"new"}, served.Leaf.DNSNames)
	}, 2*time.Minute, 20*time.Millisecond)
}
