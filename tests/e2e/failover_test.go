package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/shim/bind"
	"berth.dev/berth/tests/cluster"
)

func pause() { time.Sleep(3 * quietTime) }

func whileFrozen(meanwhile func(), processes ...*cluster.Process) {
	for _, process := range processes {
		process.Signal(syscall.SIGSTOP)
		defer process.Signal(syscall.SIGCONT)
	}
	meanwhile()
}

func (s roughScene) probeReadiness(replica *cluster.Replica) error {
	_, err := cluster.Get(s.t.Context(), strings.Replace(replica.MetricsURL, "/metrics", "/readyz", 1))
	return err
}

func TestAFaultInABurstOfPodsAllocatesNothingTwiceAndLeaksNothing(t *testing.T) {
	const (
		podCount, podMiB        = 180, 2000
		nodeCount, cardsPerNode = 5, 4
		fitting                 = nodeCount * cardsPerNode * (cardMiB / podMiB)
		bindingsBeforeCrash     = 50
		podsPerClaim            = 3
	)
	for _, crash := range []struct {
		part string
		do   func(roughScene, *cluster.Replica)
	}{
		{"engine", func(s roughScene, leader *cluster.Replica) {
			require.NoError(s.t, leader.Engine.Restart(s.t.Context()))
		}},
		{"leader", func(s roughScene, leader *cluster.Replica) {
			leader.Kill()
			s.expireLease()
		}},
		{"API server", func(s roughScene, _ *cluster.Replica) { require.NoError(s.t, s.APIServer.Restart(s.t.Context())) }},
		{"etcd", func(s roughScene, _ *cluster.Replica) { require.NoError(s.t, s.Etcd.Restart(s.t.Context())) }},
		{"frozen engine", func(_ roughScene, leader *cluster.Replica) { whileFrozen(pause, leader.Engine) }},
		{"frozen API server", func(s roughScene, _ *cluster.Replica) { whileFrozen(pause, s.APIServer) }},
		{"frozen etcd", func(s roughScene, _ *cluster.Replica) { whileFrozen(pause, s.Etcd) }},
		{"frozen leader", func(s roughScene, leader *cluster.Replica) {
			// It wakes with grants in hand, whose room its successor has given to others.
			whileFrozen(func() {
				s.expireLease()
				s.awaitCount(v1.PodRunning, fitting)
			}, leader.Shim, leader.Engine)
			time.Sleep(2 * quietTime)
			leader.Kill()
		}},
	} {
		t.Run(crash.part, func(t *testing.T) {
			s := newRoughScene(t)
			nodes, leader := s.addHAMiNodes(nodeCount, cardsPerNode), s.leader()
			var bindings atomic.Int32
			s.proxies[leader].hookBindings(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				bindings.Add(1)
				apiServer.ServeHTTP(w, r)
			})
			s.addClassAndTemplate()
			for _, node := range nodes {
				s.addDevices(node, numberedDevices(fitting/nodeCount)...)
			}
			pods := s.sharingPods(podCount, podMiB)
			for i := 0; i < podCount; i += podsPerClaim {
				claiming(pods[i], "nic")
			}
			release := s.holdWatches(leader)
			s.create(pods...)
			release()
			require.Eventually(t, func() bool { return bindings.Load() >= bindingsBeforeCrash }, patience, time.Millisecond)
			crash.do(s, leader)

			// The stand-in fails the test if a card or a device is overbooked, or a pod gets another's grant.
			s.awaitCount(v1.PodRunning, fitting)
			s.awaitCount(v1.PodPending, podCount-fitting)
			s.awaitAllocated(allocatedMiB{bound: fitting * podMiB}, nodes...)
			s.awaitOnlyBoundPodsHaveDevices(nodes...)
			// A thawed leader may die with a lock in hand, which stays until the next bind there takes it over.
			if crash.part != "frozen leader" {
				s.awaitUnlocked(nodes...)
			}

			for _, pod := range s.awaitCount(v1.PodRunning, fitting)[:podCount-fitting] {
				s.delete(pod.Name)
			}
			s.awaitCount(v1.PodPending, 0)
			require.NoError(t, s.pods.DeleteCollection(t.Context(), *metav1.NewDeleteOptions(0), metav1.ListOptions{}))
			s.awaitAllocated(allocatedMiB{}, nodes...)
			s.awaitOnlyBoundPodsHaveDevices(nodes...)
		})
	}
}

func TestAGrantInFlightSurvivesAnEngineRestart(t *testing.T) {
	s := newRoughScene(t)
	s.createIdlePod("holder")
	node := s.addLockedNode(s.lockValue("holder", 0))
	s.create(s.sharingPod("first", 12000))
	s.awaitAllocated(allocatedMiB{granted: 12000}, node)

	require.NoError(t, s.leader().Engine.Restart(t.Context()))
	s.create(s.sharingPod("second", 8000))
	s.awaitPending("second", "the most free is 4000")
	s.delete("holder")
	s.awaitRunning("first")
}

func TestCardsOfAPodDeletedWhileTheWatchWasDownAreFreed(t *testing.T) {
	s := newRoughScene(t)
	node, leader := s.addHAMiNode(8), s.leader()
	s.run(s.wholeCardPod("old", 8))
	s.awaitAllocated(allocatedMiB{bound: 8 * cardMiB}, node)

	release := s.holdWatches(leader)
	s.delete("old")
	s.proxies[leader].losePodEvents()
	release()
	s.run(s.wholeCardPod("new", 8))
	assert.Same(t, leader, s.leader())
}

func TestANewLeaderCatchesUpBeforeItDecides(t *testing.T) {
	s := newRoughScene(t)
	leader, standby := s.leaderAndStandby()
	node := s.addHAMiNode(1)
	leader.Kill()
	s.create(s.sharingPod("waiter", 8000))
	time.Sleep(quietTime)

	// The standby has seen the waiting pod and an idle card, but not the dead leader's last bind.
	release := s.holdWatches(standby)
	s.run(placedByHAMi(s.sharingPod("last", 12000), node))
	s.expireLease()
	require.Same(t, standby, s.leader())
	s.requireStaysUnbound("waiter", 3*quietTime)
	assert.False(t, s.proxies[standby].hasSeen("PATCH /api/v1/namespaces/"+s.name+"/pods/waiter"), "a bind began")
	require.NoError(t, s.probeReadiness(standby), "its webhook would get no calls while it takes the lead")

	release()
	s.awaitPending("waiter", "the most free is 4000")
}

func TestARestartedEngineIsNotGivenAStaleCache(t *testing.T) {
	s := newRoughScene(t)
	node, leader := s.addHAMiNode(1), s.leader()
	release := s.holdWatches(leader)
	s.run(placedByHAMi(s.sharingPod("unseen", 12000), node))
	require.NoError(t, leader.Engine.Restart(t.Context()))
	time.Sleep(3 * quietTime)
	require.ErrorContains(t, s.probeReadiness(leader), "500")

	release()
	s.awaitAllocated(allocatedMiB{bound: 12000}, node)
}

func TestADeposedLeadersBindingIsRefused(t *testing.T) {
	s := newRoughScene(t)
	node := s.addNodes(s.plainNode("n", 1))[0]
	leader, standby := s.leaderAndStandby()
	assert.Empty(t, s.run(s.pod("warm-up", nil)).Labels, "the fence marks the pods that pass it")

	lease, term := s.usurpLease()
	oldTerm := map[string]string{bind.LeaseLabel: string(lease), bind.TermLabel: fmt.Sprint(term)}
	// Berth 0.1.0 labels its Bindings, and may still lead during a rolling upgrade.
	s.eventually(func(c *assert.CollectT) {
		probe := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "probe", Labels: oldTerm}, Target: v1.ObjectReference{Name: "n"}}
		assert.ErrorContains(c, s.pods.Bind(t.Context(), probe, metav1.CreateOptions{}), "deposed leader")
	})
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: "warm-up", Labels: oldTerm}}
	require.ErrorContains(t, s.pods.EvictV1(t.Context(), eviction), "deposed leader")
	other := skipWebhook(s.pod("other", nil))
	other.Spec.SchedulerName = "other"
	s.create(other)
	binding := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: other.Name}, Target: v1.ObjectReference{Name: node}}
	require.NoError(t, s.pods.Bind(t.Context(), binding, metav1.CreateOptions{}), "the fence stops another scheduler")

	s.create(s.wholeCardPod("a", 1))
	s.eventually(func(c *assert.CollectT) { assert.False(c, leader.Shim.Running()) })
	assert.Contains(t, leader.Shim.LogTail(), "the request comes from a deposed leader")
	s.requireStaysUnbound("a", 0)

	s.expireLease()
	s.awaitRunning("a")
	assert.Same(t, standby, s.leader())
}

func TestAStandbyServesTheWebhookButNoMetrics(t *testing.T) {
	s := newRoughScene(t)
	leader, standby := s.leaderAndStandby()
	s.addHAMiNode(1)
	s.setMemoryQuota(1000)
	s.eventually(func(c *assert.CollectT) {
		page, _ := cluster.Get(t.Context(), leader.MetricsURL)
		assert.Contains(c, page, "hami_gpu_memory_limit_bytes")
	})
	page, err := cluster.Get(t.Context(), standby.MetricsURL)
	require.NoError(t, err)
	assert.Empty(t, page)

	leader.Kill()
	defer s.expireLease()
	s.eventually(func(c *assert.CollectT) {
		_, err := s.tryCreate(s.sharingPod("a", 2000), metav1.DryRunAll)
		assert.ErrorContains(c, err, "quota")
	})
}
