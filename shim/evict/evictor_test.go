package evict

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/gen/berthv1"
)

type fence struct{ deposed error }

func (fence) TermLabels() map[string]string     { return map[string]string{"term": "7"} }
func (f fence) CheckTerm(context.Context) error { return f.deposed }

// A bench has one victim, and an API server that answers evictions with the given codes, and then the last.
type bench struct {
	*Evictor
	posted chan policyv1.Eviction
	events chan string
}

var victims = []*berthv1.Eviction{{Namespace: "ml", Name: "a", Uid: ptr.To("u"), Reason: "100% for b"}}

func newBench(t *testing.T, codes ...int) bench {
	b := bench{posted: make(chan policyv1.Eviction, retries.Steps), events: make(chan string, 1)}
	var calls atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/v1/namespaces/ml/pods/a/eviction", func(w http.ResponseWriter, r *http.Request) {
		var eviction policyv1.Eviction
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&eviction))
		b.posted <- eviction
		w.WriteHeader(codes[min(int(calls.Add(1)), len(codes))-1])
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	client := kubernetes.NewForConfigOrDie(&rest.Config{Host: server.URL, ContentConfig: rest.ContentConfig{ContentType: "application/json"}})
	factory := informers.NewSharedInformerFactory(client, 0)
	require.NoError(t, factory.Core().V1().Pods().Informer().GetStore().Add(&v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "a", UID: "u"}}))
	b.Evictor = New(Config{Client: client, Informers: factory, Recorder: &events.FakeRecorder{Events: b.events}, Fence: fence{}})
	return b
}

func TestAnEvictionNamesItsPodAndTermAndOutlastsABriefRefusal(t *testing.T) {
	b := newBench(t, http.StatusTooManyRequests, http.StatusCreated)
	require.Nil(t, b.Evict(t.Context(), victims))
	require.Len(t, b.posted, 2)
	eviction := <-b.posted
	assert.EqualValues(t, "u", *eviction.DeleteOptions.Preconditions.UID)
	assert.Equal(t, "7", eviction.Labels["term"])
	assert.Equal(t, "Warning Preempted 100% for b", <-b.events)
}

func TestAPodThatIsGoneOrReplacedIsToldNothing(t *testing.T) {
	b := newBench(t, http.StatusNotFound)
	assert.Nil(t, b.Evict(t.Context(), []*berthv1.Eviction{{Namespace: "ml", Name: "a", Uid: ptr.To("earlier")}}))
	assert.Empty(t, b.posted)
	assert.Nil(t, b.Evict(t.Context(), victims))
	assert.Empty(t, b.events)
}

func TestADeposedLeaderIsToldSoAndEvictsNobody(t *testing.T) {
	b := newBench(t, http.StatusForbidden)
	deposed := errors.New("deposed")
	ctx, stop := context.WithCancelCause(t.Context())
	b.config.Fence, b.config.OnDeposed = fence{deposed}, stop
	assert.ErrorContains(t, b.Evict(ctx, victims), "ml/a cannot be evicted")
	assert.ErrorIs(t, context.Cause(ctx), deposed)
	assert.Empty(t, b.events)
}

func TestARehearsalIsADryRunAndOnlyWhereThereIsABudget(t *testing.T) {
	b := newBench(t, http.StatusTooManyRequests)
	assert.Nil(t, b.Rehearse(t.Context(), victims))

	budget := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: "budget"}}
	require.NoError(t, b.config.Informers.Policy().V1().PodDisruptionBudgets().Informer().GetStore().Add(budget))
	assert.NotNil(t, b.Rehearse(t.Context(), victims))
	assert.Equal(t, []string{metav1.DryRunAll}, (<-b.posted).DeleteOptions.DryRun)
}
