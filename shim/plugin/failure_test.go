package plugin

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"berth.dev/berth/shim/engine"
)

func TestAPodsNominatedNodeIsThatOfItsLastRefusal(t *testing.T) {
	pod := &v1.Pod{Status: v1.PodStatus{NominatedNodeName: "stale"}}
	for i, step := range []struct {
		refusal engine.Refusal
		changes bool
	}{
		{engine.Refusal{Reason: "full"}, true},
		{engine.Refusal{Reason: "full"}, false},
		{engine.Refusal{Reason: "full", NominatedNode: "n1"}, true},
		{engine.Refusal{Reason: "full", NominatedNode: "n1"}, false},
		{engine.Refusal{Reason: "full", NominatedNode: "n2"}, true},
		{engine.Refusal{Reason: "not its turn", Brief: true}, true},
		{engine.Refusal{Reason: "not its turn", Brief: true}, false},
	} {
		status, changed := statusAfter(&step.refusal, pod)
		assert.Equal(t, step.changes, changed, "step %d", i)
		assert.Equal(t, step.refusal.NominatedNode, status.NominatedNodeName, "step %d", i)
		assert.Equal(t, "full", status.Conditions[0].Message, "step %d", i)
		pod.Status = *status
	}
}

func TestAPodIsRetriedWhenItsNominationChangesButNotItsCondition(t *testing.T) {
	hintFor := func(status v1.PodStatus) fwk.QueueingHint {
		hint, err := retryIfEdited(klog.Background(), nil, &v1.Pod{}, &v1.Pod{Status: status})
		require.NoError(t, err)
		return hint
	}
	assert.Equal(t, fwk.Queue, hintFor(v1.PodStatus{NominatedNodeName: "n"}))
	assert.Equal(t, fwk.QueueSkip, hintFor(v1.PodStatus{Conditions: []v1.PodCondition{{Type: v1.PodScheduled}}}))
}
