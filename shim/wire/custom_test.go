package wire

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/testing/protocmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/gen/berthv1"
)

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(t, object.UnmarshalJSON([]byte(manifest)))
	return object
}

func TestQuantitiesArriveWhetherOrNotTheyAreQuoted(t *testing.T) {
	object := parse(t, `{"kind": "Queue", "spec": {"weight": 2, "dequeueStrategy": "fifo",
		"capability": {"cpu": 0.5, "memory": "4Gi"}, "guarantee": {"resource": {"memory": 68719476736}}}}`)
	original := object.DeepCopy()
	queue, err := Custom(object, &berthv1.Queue{})
	require.NoError(t, err)

	assert.EqualValues(t, 2, queue.GetSpec().GetWeight())
	assert.Equal(t, "0.5", queue.GetSpec().GetCapability()["cpu"].GetValue())
	assert.Equal(t, "4Gi", queue.GetSpec().GetCapability()["memory"].GetValue())
	assert.Equal(t, "68719476736", queue.GetSpec().GetGuarantee().GetResource()["memory"].GetValue())
	assert.Equal(t, original, object, "the cache's copy changed")
}

func TestAQueuesUseArrives(t *testing.T) {
	queue, err := Custom(parse(t, `{"kind": "Queue", "status": {"running": 1, "allocated": {"pods": 2, "cpu": "500m"}}}`), &berthv1.Queue{})
	require.NoError(t, err)
	assert.Equal(t, "2", queue.GetStatus().GetAllocated()["pods"].GetValue())
	assert.Equal(t, "500m", queue.GetStatus().GetAllocated()["cpu"].GetValue())
}

func TestSubGroupsArriveAndAGroupNeedsNoMinimum(t *testing.T) {
	group, err := Custom(parse(t, `{"kind": "PodGroup", "spec": {"subGroupPolicy": [{"name": "worker", "subGroupSize": 4, "minSubGroups": 2,
		"labelSelector": {"matchLabels": {"role": "worker"}, "matchExpressions": [{"key": "spare", "operator": "DoesNotExist"}]},
		"matchLabelKeys": ["part"], "networkTopology": {"mode": "hard", "highestTierAllowed": 1}}]}}`), &berthv1.PodGroup{})
	require.NoError(t, err)
	assert.Empty(t, cmp.Diff(&berthv1.PodGroupSpec{SubGroupPolicy: []*berthv1.SubGroupPolicy{{
		Name: "worker", SubGroupSize: 4, MinSubGroups: 2, MatchLabelKeys: []string{"part"},
		LabelSelector: &berthv1.LabelSelector{
			MatchLabels:      map[string]string{"role": "worker"},
			MatchExpressions: []*berthv1.NodeSelectorRequirement{{Key: "spare", Operator: "DoesNotExist"}},
		},
		NetworkTopology: &berthv1.NetworkTopology{Mode: "hard", HighestTierAllowed: ptr.To[int32](1)},
	}}}, group.GetSpec(), protocmp.Transform()))
}

func TestAFieldOfTheWrongTypeIsNamed(t *testing.T) {
	_, err := Custom(parse(t, `{"kind": "PodGroup", "spec": {"minMember": "many"}}`), &berthv1.PodGroup{})
	assert.ErrorContains(t, err, "minMember")
}
