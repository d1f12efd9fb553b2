package workloads

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic/fake"
	clienttesting "k8s.io/client-go/testing"

	"berth.dev/berth/shim/gen/berthv1"
)

// sweepEngine asks for the Sweep that has the pod's name, and answers with that object's kind.
type sweepEngine struct{ berthv1.SchedulerClient }

func (sweepEngine) Admit(_ context.Context, request *berthv1.AdmitRequest, _ ...grpc.CallOption) (*berthv1.AdmitResponse, error) {
	if workload := request.GetWorkload(); workload != nil {
		return &berthv1.AdmitResponse{Annotations: map[string]string{gangAnnotation: workload.GetFields()["kind"].GetStringValue()}}, nil
	}
	wanted := &berthv1.WorkloadRef{ApiVersion: "example.com/v1", Resource: "sweeps", Name: request.GetPod().GetMetadata().GetName()}
	return &berthv1.AdmitResponse{SchedulerName: "berth", Workload: wanted}, nil
}

func TestAPodKeepsItsOtherEditsIfItsWorkloadCannotBeRead(t *testing.T) {
	client := fake.NewSimpleDynamicClient(runtime.NewScheme(), &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Sweep", "metadata": map[string]any{"namespace": "ml", "name": "s"},
	}})
	admitter := &Admitter{Scheduler: sweepEngine{}, Dynamic: client}
	admit := func(name string) *berthv1.AdmitResponse {
		verdict, err := admitter.Admit(t.Context(), &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: name}})
		require.NoError(t, err)
		return verdict
	}
	assert.Equal(t, "Sweep", admit("s").GetAnnotations()[gangAnnotation])

	missing := admit("gone")
	assert.Equal(t, "berth", missing.GetSchedulerName())
	assert.Empty(t, missing.GetWarning())

	client.PrependReactor("get", "sweeps", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New("no right to")
	})
	refused := admit("s")
	assert.Equal(t, "berth", refused.GetSchedulerName())
	assert.Equal(t, "could not get sweeps ml/s: no right to", refused.GetWarning())
}
