package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/shim/claims"
	"berth.dev/berth/tests/cluster/fixture"
)

// addNodeWithDevices also adds the scene's class, the template "nic" and a claim "c".
func (s *scene) addNodeWithDevices(count int) string {
	node := s.addNodes(s.plainNode("n", 0))[0]
	s.applyAll(deviceClass, localPool(sceneDriver, node, numberedDevices(count)...), claimTemplate("nic", oneDevice), fmt.Sprintf(deviceClaim, "c"))
	return node
}

func (s *scene) addFinalizer(claim string) {
	s.kubectl("patch", "resourceclaim", claim, "--type=merge", "--patch", `{"metadata": {"finalizers": ["`+resourceapi.Finalizer+`"]}}`)
}

func TestAClaimTakesTwoWritesBeforeTheBinding(t *testing.T) {
	s := newRoughScene(t)
	s.addNodeWithDevices(2)
	s.run(s.podWithClaim("warm-up", "c"))
	s.awaitEvents("warm-up", "Scheduled")
	assert.Equal(t, map[string]int{"PUT resourceclaims": 1, "PUT status": 1, "POST binding": 1, "POST events": 1},
		s.callsFor(claiming(s.pod("a", nil), "nic")))
}

func TestAPodThatIsNotBoundAfterItsClaimsWereWrittenKeepsNoDevice(t *testing.T) {
	for name, crash := range map[string]func(roughScene){
		"the Binding is refused": func(roughScene) {},
		"the engine restarts":    func(s roughScene) { require.NoError(s.t, s.leader().Engine.Restart(s.t.Context())) },
		"the leader dies": func(s roughScene) {
			s.leader().Kill()
			s.expireLease()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRoughScene(t)
			node, proxy := s.addNodeWithDevices(2), s.leaderProxy()
			var arrived atomic.Bool
			held, refuse := context.WithCancel(t.Context())
			defer refuse()
			proxy.hookBindings(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				arrived.Store(true)
				<-held.Done()
				w.WriteHeader(http.StatusForbidden)
			})
			s.create(claiming(s.pod("a", s.extendedResource(1)), "nic"))
			require.Eventually(t, arrived.Load, patience, pollInterval)
			s.awaitAllocatedDevices("nic-0", "nic-1")

			// So that no later attempt can use what this one has left.
			s.kubectl("cordon", node)
			crash(s)
			refuse()
			s.awaitPending("a", "cordoned|unschedulable")
			s.awaitOnlyBoundPodsHaveDevices(node)
			s.eventually(func(c *assert.CollectT) { assert.Len(c, s.claims(c), 2, "the claim for its limit is left") })

			proxy.hookBindings(nil)
			s.kubectl("uncordon", node)
			s.awaitRunning("a")
		})
	}
}

func TestAPodThatNamesAClaimForItsLimitAvoidsDevicePlugins(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("dra", 0), fixture.Node(s.name+"-plugin", s.extendedResource(1)))
	s.apply(deviceClass)
	pod := s.pod("a", s.extendedResource(1))
	pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "example.com/hold"}}
	s.create(pod)
	// As a failed Binding leaves it.
	s.kubectl("patch", "pod", "a", "--subresource=status", "--patch", `{"status": {"extendedResourceClaimStatus": {"resourceClaimName": "gone",
  "requestMappings": [{"containerName": "main", "resourceName": "`+s.name+`.example.com/nic", "requestName": "r"}]}}}`)
	s.kubectl("patch", "pod", "a", "--patch", `{"spec": {"schedulingGates": null}}`)
	s.awaitReason("a", v1.PodReasonUnschedulable)

	s.addDevices(nodes[0], "{name: nic}")
	assert.Equal(t, nodes[0], s.awaitRunning("a").Spec.NodeName)
}

func TestAnAllocationThatKubeSchedulerLeftDoesNotTieAPodToItsNode(t *testing.T) {
	s := calmScene(t)
	s.addNodeWithDevices(1)
	s.addFinalizer("c")
	s.kubectl("patch", "resourceclaim", "c", "--subresource=status", "--type=merge", "--patch", `{"status": {"allocation": {
  "nodeSelector": {"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["gone"]}]}]},
  "devices": {"results": [{"request": "nic", "driver": "example.com", "pool": "gone", "device": "lost"}]}}}}`)
	s.run(s.podWithClaim("a", "c"))
	assert.Equal(t, []string{"nic-0"}, s.allocatedDevices(t))
}

func TestAWriteToAClaimThatTimedOutCannotLandLater(t *testing.T) {
	s := newRoughScene(t)
	node := s.addNodeWithDevices(1)
	late := s.leaderProxy().timeOutWrites(claimStatusPath)
	s.create(s.podWithClaim("a", "c"))
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, s.claim(c, "c").Annotations, claims.VoidedAnnotation) })
	s.delete("a")
	s.awaitOnlyBoundPodsHaveDevices(node)
	require.Equal(t, http.StatusConflict, (<-late)())

	s.leaderProxy().hookBindings(nil)
	s.run(claiming(s.pod("b", nil), "nic"))
	assert.Nil(t, s.claim(t, "c").Status.Allocation)
}

func TestAWriteThatClearsAClaimCannotLandOnceItsPodIsBound(t *testing.T) {
	s := newRoughScene(t)
	node := s.addNodeWithDevices(1)
	s.addFinalizer("c")
	pod := s.podWithClaim("a", "c")
	pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "example.com/hold"}}
	pod, err := s.tryCreate(pod)
	require.NoError(t, err)
	late := s.leaderProxy().timeOutWrites(claimStatusPath)
	// As a failed bind leaves it.
	s.kubectl("patch", "resourceclaim", "c", "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(`{"status": {
  "reservedFor": [{"resource": "pods", "name": "a", "uid": %q}],
  "allocation": {"devices": {"results": [{"request": "nic", "driver": "%s.example.com", "pool": %q, "device": "nic-0"}]}}}}`, pod.UID, s.name, node))
	s.eventually(func(c *assert.CollectT) { assert.Contains(c, s.claim(c, "c").Annotations, claims.VoidedAnnotation) })

	s.leaderProxy().hookBindings(nil)
	s.kubectl("patch", "pod", "a", "--patch", `{"spec": {"schedulingGates": null}}`)
	s.awaitRunning("a")
	assert.Equal(t, http.StatusConflict, (<-late)())
	assert.Equal(t, []string{"nic-0"}, s.allocatedDevices(t))
}

func TestAWriteToAClaimWhoseAnswerIsLostCounts(t *testing.T) {
	s := newRoughScene(t)
	s.addNodeWithDevices(1)
	var writes atomic.Int32
	s.leaderProxy().hookWrites(claimStatusPath, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if writes.Add(1) > 1 {
			apiServer.ServeHTTP(w, r)
			return
		}
		apiServer.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	s.run(s.podWithClaim("a", "c"))
	assert.Len(t, s.claim(t, "c").Status.ReservedFor, 1)
	assert.False(t, s.leaderProxy().hasSeen("PATCH /api/v1/namespaces/"+s.name+"/pods/a/status"), "the pod went back to the queue")
}

func TestADeviceIsNotGivenAwayWhileTheWriteForADeletedPodIsInFlight(t *testing.T) {
	s := newRoughScene(t)
	s.addNodeWithDevices(1)
	var writes atomic.Int32
	held, release := context.WithCancel(t.Context())
	defer release()
	s.leaderProxy().hookWrites(claimStatusPath, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if writes.Add(1) == 1 {
			<-held.Done()
		}
		apiServer.ServeHTTP(w, r)
	})
	s.create(s.podWithClaim("a", "c"))
	require.Eventually(t, func() bool { return writes.Load() > 0 }, patience, pollInterval)
	s.delete("a")
	s.create(claiming(s.pod("b", nil), "nic"))
	s.awaitPending("b", devicesInUse)
	s.requireStaysUnbound("b", quietTime)

	release()
	s.awaitRunning("b")
	assert.Nil(t, s.claim(t, "c").Status.Allocation)
}

func TestADeposedLeadersWriteToAClaimIsRefused(t *testing.T) {
	s := newRoughScene(t)
	s.addNodeWithDevices(2)
	leader, standby := s.leaderAndStandby()
	s.run(claiming(s.pod("warm-up", nil), "nic"))
	// With the finalizer there, the leader's first write is the allocation.
	s.addFinalizer("c")

	oldTerm := metav1.UpdateOptions{FieldManager: bind.FieldManager(s.usurpLease()), DryRun: []string{metav1.DryRunAll}}
	s.eventually(func(c *assert.CollectT) {
		_, err := s.Client.ResourceV1().ResourceClaims(s.name).Update(t.Context(), s.claim(c, "c"), oldTerm)
		assert.ErrorContains(c, err, "deposed leader")
	})
	s.create(s.podWithClaim("a", "c"))
	s.eventually(func(c *assert.CollectT) { assert.False(c, leader.Shim.Running()) })
	assert.Regexp(t, "ResourceClaim c: .*deposed leader", leader.Shim.LogTail())
	assert.Nil(t, s.claim(t, "c").Status.Allocation)

	s.expireLease()
	s.awaitRunning("a")
	assert.Same(t, standby, s.leader())
}
