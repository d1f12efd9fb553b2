package wire

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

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

func TestAFieldOfTheWrongTypeIsNamed(t *testing.T) {
	_, err := Custom(parse(t, `{"kind": "PodGroup", "spec": {"minMember": "many"}}`), &berthv1.PodGroup{})
	assert.ErrorContains(t, err, "minMember")
}
