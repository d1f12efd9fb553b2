package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

// callsFor counts the leader's API calls while it binds the pods, by method and resource.
func (s roughScene) callsFor(pods ...*v1.Pod) map[string]int {
	proxy := s.leaderProxy()
	proxy.takeRequests()
	s.create(pods...)
	for _, pod := range pods {
		s.awaitRunning(pod.Name)
		s.awaitEvents(pod.Name, "Scheduled")
	}
	calls := map[string]int{}
	for _, request := range proxy.takeRequests() {
		method, target, _ := strings.Cut(request, " ")
		switch {
		case !strings.Contains(target, "/"+s.name):
		case strings.HasSuffix(target, "/binding"), strings.HasSuffix(target, "/events"), strings.HasSuffix(target, "/status"):
			calls[method+" "+path.Base(target)]++
		default:
			calls[method+" "+path.Base(path.Dir(target))]++
		}
	}
	return calls
}

func TestASharedCardTakesThreeWritesAndAnEvent(t *testing.T) {
	s := newRoughScene(t)
	node := s.addHAMiNode(2)
	s.awaitHandshake(node)
	s.run(s.sharingPod("warm-up", 1000))
	s.awaitEvents("warm-up", "Scheduled")
	assert.Equal(t, map[string]int{"PATCH pods": 10, "PATCH nodes": 10, "POST binding": 10, "POST events": 10},
		s.callsFor(s.sharingPods(10, 1000)...))
}

func TestAPlainCardOrNoCardTakesOnlyTheBindingAndAnEvent(t *testing.T) {
	s := newRoughScene(t)
	s.addNodes(s.plainNode("n", 1))
	assert.Equal(t, map[string]int{"POST binding": 2, "POST events": 2},
		s.callsFor(s.wholeCardPod("plain", 1), s.pod("cpu", fixture.Amounts{"cpu": "1"})))
	assert.Empty(t, s.awaitRunning("plain").Annotations)
}

func TestRefusedBindsLeaveNothingAllocated(t *testing.T) {
	s := newRoughScene(t)
	node := s.addHAMiNode(1)
	s.setMemoryQuota(cardMiB)
	arrived, refuse := make(chan struct{}, 10), make(chan struct{})
	s.leaderProxy().hookBindings(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		arrived <- struct{}{}
		<-refuse
		w.WriteHeader(http.StatusForbidden)
	})
	defer close(refuse)

	s.create(s.sharingPod("a", 12000))
	for range 3 {
		s.eventually(func(c *assert.CollectT) { assert.Len(c, arrived, 1) })
		<-arrived
		s.awaitAllocated(allocatedMiB{granted: 12000}, node)
		s.awaitQuota(cardMiB, 12000)
		refuse <- struct{}{}
	}
	s.awaitUnlocked(node)
	s.delete("a")
	s.awaitAllocated(allocatedMiB{}, node)
	s.awaitQuota(cardMiB, 0)
}

func TestABindWhoseAnswerIsLostCountsAsBound(t *testing.T) {
	s := newRoughScene(t)
	node := s.addHAMiNode(1)
	s.StandIn.Pause(node)
	var bindings atomic.Int32
	s.leaderProxy().hookBindings(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		bindings.Add(1)
		apiServer.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	s.create(s.sharingPod("a", 12000))
	s.awaitEvents("a", "Scheduled")
	assert.Contains(t, s.node(node).Annotations[standin.LockAnnotation], ",a")
	assert.EqualValues(t, 1, bindings.Load())
	s.StandIn.Resume(node)
	s.awaitRunning("a")
}

func TestABindThatTimedOutCannotLandAfterItsRoomIsGivenAway(t *testing.T) {
	s := newRoughScene(t)
	node := s.addHAMiNode(1)
	late := s.leaderProxy().timeOutWrites(bindingPath)
	s.create(s.sharingPod("a", 12000))
	pod := s.await("a", func(c *assert.CollectT, pod *v1.Pod) {
		assert.Equal(c, v1.PodReasonSchedulerError, whyPending(pod).Reason)
	})
	assert.Contains(t, pod.Annotations, bind.VoidedAnnotation)
	require.Equal(t, http.StatusConflict, (<-late)())

	s.leaderProxy().hookBindings(nil)
	s.awaitRunning("a")
	s.awaitAllocated(allocatedMiB{bound: 12000}, node)
}

func TestABindSurvivesThrottlingAndAnEditToThePod(t *testing.T) {
	s := newRoughScene(t)
	s.addHAMiNode(1)
	var bindings atomic.Int32
	s.leaderProxy().hookBindings(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		switch bindings.Add(1) {
		case 1:
			w.WriteHeader(http.StatusTooManyRequests)
			return
		case 2:
			_, err := s.Kubectl(r.Context(), "--namespace", s.name, "label", "pod", "a", "edited=yes")
			assert.NoError(t, err)
		}
		apiServer.ServeHTTP(w, r)
	})
	s.run(s.sharingPod("a", 1000))
	assert.EqualValues(t, 3, bindings.Load())
	assert.False(t, s.leaderProxy().hasSeen("PATCH /api/v1/namespaces/"+s.name+"/pods/a/status"), "the pod went back to the queue")
}

func TestASlowAPIServerIsNotFloodedWithBindings(t *testing.T) {
	const podCount, inFlightLimit = 50, 32
	s := newRoughScene(t)
	node := s.addNodes(s.plainNode("n", podCount))[0]
	var bindings atomic.Int32
	slow, speedUp := context.WithCancel(t.Context())
	defer speedUp()
	s.leaderProxy().hookBindings(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		bindings.Add(1)
		<-slow.Done()
		apiServer.ServeHTTP(w, r)
	})
	for i := range podCount {
		s.create(s.wholeCardPod(fmt.Sprint("p", i), 1))
	}
	s.awaitInventory([]string{node}, func(c *assert.CollectT, inventory *berthv1.InventoryResponse) {
		for _, card := range inventory.GetNodes()[0].GetDevices() {
			require.NotEmpty(c, card.GetResidents())
		}
	})
	assert.LessOrEqual(t, int(bindings.Load()), inFlightLimit)
	speedUp()
	s.awaitCount(v1.PodRunning, podCount)
}
