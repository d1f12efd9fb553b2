package nodelock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

func TestBothFormsOfALockAreRead(t *testing.T) {
	parsed, ok := parseLock("2026-03-01T16:00:00+08:00,ml,train-0")
	require.True(t, ok)
	assert.Equal(t, "ml/train-0", parsed.holder.String())

	bare, ok := parseLock("2026-03-01T08:00:00Z")
	require.True(t, ok)
	assert.Empty(t, bare.holder)
	assert.True(t, bare.taken.Equal(parsed.taken))
}

func TestMalformedLocksAreRecognised(t *testing.T) {
	const at = "2026-03-01T08:00:00Z"
	for _, value := range []string{"", "soon", "soon,ml,a", at + ",ml", at + ",ml,a,b", at + ",,", at + ",ml,a/b"} {
		_, ok := parseLock(value)
		assert.False(t, ok, value)
	}
}

func TestALockIsAbandonedOnlyIfItsPodCannotReachThePlugin(t *testing.T) {
	held := lock{taken: time.Now().Add(-releaseGrace)}
	later := metav1.NewTime(held.taken.Add(time.Minute))
	labelled := metav1.ObjectMeta{Labels: map[string]string{assignedNodeLabel: "n"}}
	started := &v1.Pod{Spec: v1.PodSpec{NodeName: "n"}, Status: v1.PodStatus{StartTime: &later}}
	assert.False(t, lock{taken: time.Now()}.abandonedBy(started, "n", nil), "the release may be on its way")
	ours, theirs := v1.PodSpec{SchedulerName: "berth"}, v1.PodSpec{SchedulerName: "other"}
	for name, test := range map[string]struct {
		pod       *v1.Pod
		abandoned bool
	}{
		"gone":                     {nil, true},
		"finished":                 {&v1.Pod{Spec: v1.PodSpec{NodeName: "n"}, Status: v1.PodStatus{Phase: v1.PodSucceeded}}, true},
		"bound here":               {&v1.Pod{Spec: v1.PodSpec{NodeName: "n"}}, false},
		"bound here, terminating":  {&v1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &later}, Spec: v1.PodSpec{NodeName: "n"}}, false},
		"started here":             {started, true},
		"bound elsewhere":          {&v1.Pod{Spec: v1.PodSpec{NodeName: "m"}}, true},
		"unbound, terminating":     {&v1.Pod{ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: &later}}, true},
		"another scheduler's bind": {&v1.Pod{ObjectMeta: labelled, Spec: theirs}, false},
		"our unfinished bind":      {&v1.Pod{ObjectMeta: labelled, Spec: ours}, true},
		"our pod, never tried":     {&v1.Pod{Spec: ours}, false},
		"our pod, a namesake":      {&v1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: later}, Spec: ours}, true},
	} {
		assert.Equal(t, test.abandoned, held.abandonedBy(test.pod, "n", sets.New("berth")), name)
	}
}
