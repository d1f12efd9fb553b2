package e2e

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
)

// giveEachADevice adds just enough devices to a node, so that one that leaks is missed.
func (s *scene) giveEachADevice(node string, gang []*v1.Pod) {
	s.addDevices(node, numberedDevices(len(gang))...)
	s.addClassAndTemplate()
	for _, member := range gang {
		claiming(member, "nic")
	}
}

func TestAGangWhoseBindsPartlyFailIsReleased(t *testing.T) {
	s := newRoughScene(t)
	node := s.addNodes(s.plainNode("n", 4))[0]
	s.leaderProxy().hookBindings(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if strings.HasSuffix(r.URL.Path, "/g3/binding") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		apiServer.ServeHTTP(w, r)
	})
	s.borrowDefinitions()
	s.applyOnceDefined(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 4}}`)
	gang := s.volcanoMembers("g", 4)
	s.giveEachADevice(node, gang)
	s.create(gang...)
	s.awaitReason("g3", v1.PodReasonSchedulerError)
	s.eventually(func(c *assert.CollectT) {
		status := s.groupStatus(c, volcanoGroups, "g")
		assert.Equal(c, "Inqueue", status.GetPhase())
		require.NotEmpty(c, status.GetConditions())
		assert.Contains(c, status.GetConditions()[0].GetMessage(), "g3 could not be bound")
	})
	for _, member := range gang[:3] {
		assert.Contains(t, s.awaitEvents(member.Name, "Preempted")[0].Message, "g3 could not be bound")
	}
	next := s.wholeCardPod("next", 4)
	maps.Copy(next.Spec.Containers[0].Resources.Limits, s.extendedResource(4).List())
	s.run(next)
}

func TestAGangSurvivesACrashBetweenItsBinds(t *testing.T) {
	const size, bindingsBeforeCrash = 6, 2
	for _, part := range []string{"engine", "leader"} {
		t.Run(part, func(t *testing.T) {
			s := newRoughScene(t)
			nodes, leader := s.addNodes(s.hamiNode("n", size)), s.leader()
			var bindings atomic.Int32
			beforeCrash, crash := context.WithCancel(t.Context())
			defer crash()
			s.proxies[leader].hookBindings(func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
				if bindings.Add(1) > bindingsBeforeCrash && beforeCrash.Err() == nil {
					<-beforeCrash.Done()
					w.WriteHeader(http.StatusForbidden)
					return
				}
				apiServer.ServeHTTP(w, r)
			})
			gang := s.gang("g", size)
			s.giveEachADevice(nodes[0], gang)
			s.create(gang...)
			s.awaitCount(v1.PodRunning, bindingsBeforeCrash)
			s.awaitAllocated(allocatedMiB{bound: bindingsBeforeCrash * cardMiB, granted: (size - bindingsBeforeCrash) * cardMiB}, nodes...)
			s.create(s.wholeCardPod("a-rival", 1))
			s.awaitPending("a-rival", ".")

			if part == "engine" {
				assert.NoError(t, leader.Engine.Restart(t.Context()))
			} else {
				// A replica that has just started queues pods by name, so it tries the rival first.
				_, standby := s.leaderAndStandby()
				assert.NoError(t, standby.Shim.Restart(t.Context()))
				leader.Kill()
				s.expireLease()
			}
			crash()
			s.awaitAllRunning(gang)
			s.awaitAllocated(allocatedMiB{bound: size * cardMiB}, nodes...)
			s.awaitOnlyBoundPodsHaveDevices(nodes...)
			assert.Len(t, s.survivors(), size)
		})
	}
}
