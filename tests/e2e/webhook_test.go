package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster/fixture"
)

func TestTheWebhookCompletesARequestAndRoutesItToBerth(t *testing.T) {
	s := calmScene(t)
	pod := s.pod("", fixture.Amounts{"nvidia.com/gpumem": "3000", "nvidia.com/priority": "1"})
	pod.GenerateName, pod.Spec.SchedulerName = "unnamed-", ""
	pod.Spec.InitContainers = []v1.Container{fixture.Container("setup", nil)}

	pod, err := s.tryCreate(pod, metav1.DryRunAll)
	require.NoError(t, err)
	assert.Equal(t, "berth", pod.Spec.SchedulerName)
	assert.Empty(t, pod.Spec.InitContainers[0].Resources.Limits)
	main := pod.Spec.Containers[0]
	assert.Equal(t, "1", main.Resources.Limits.Name("nvidia.com/gpu", "").String())
	assert.Equal(t, []v1.EnvVar{{Name: "CUDA_TASK_PRIORITY", Value: "1"}}, main.Env)
}

func TestTheWebhookLeavesOtherPodsAlone(t *testing.T) {
	s := calmScene(t)
	for scheduler, pod := range map[string]*v1.Pod{
		v1.DefaultSchedulerName: s.pod("no-cards", fixture.Amounts{"cpu": "1"}),
		"other":                 s.wholeCardPod("foreign", 1),
	} {
		pod.Spec.SchedulerName = scheduler
		admitted, err := s.tryCreate(pod, metav1.DryRunAll)
		require.NoError(t, err)
		assert.Equal(t, scheduler, admitted.Spec.SchedulerName)
		assert.Len(t, admitted.Spec.Containers[0].Resources.Limits, 1)
	}
}

func TestAPodThatNamesItsOwnNodeIsDeniedACard(t *testing.T) {
	s := calmScene(t)
	pod := s.sharingPod("pinned", 4000)
	pod.Spec.NodeName = s.addHAMiNode(1)
	_, err := s.tryCreate(pod)
	require.ErrorContains(t, err, "denied the request")
	assert.Regexp(t, "nodeName|node assigned", err.Error())
}

func TestAPrivilegedPodGetsWholeCardsOnAPlainNodeAndGainsNoLimit(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(2)
	pod := s.wholeCardPod("rdma", 2)
	pod.Spec.SchedulerName = ""
	pod.Spec.Containers[0].SecurityContext = &v1.SecurityContext{Privileged: new(true)}
	s.create(pod)
	s.awaitPending("rdma", "privileged")

	plain := s.addNodes(s.plainNode("plain", 2))[0]
	pod = s.awaitRunning("rdma")
	assert.Equal(t, plain, pod.Spec.NodeName)
	assert.Len(t, pod.Spec.Containers[0].Resources.Limits, 1)
}

func TestAPodWithWholeCardsMayNameOnlyAPlainNode(t *testing.T) {
	s := calmScene(t)
	pod := s.wholeCardPod("burn-in", 1)
	pod.Spec.NodeName = s.addHAMiNode(1)
	_, err := s.tryCreate(pod)
	require.ErrorContains(t, err, "node assigned")

	pod.Spec.NodeName = s.addNodes(s.plainNode("plain", 1))[0]
	s.run(pod)
}

func TestTheWebhookRoutesAPodThatOnlyDRACouldServe(t *testing.T) {
	s := calmScene(t)
	s.addDevices(s.addNodes(s.plainNode("n", 0))[0], numberedDevices(2)...)
	s.addClassAndTemplate()
	for _, pod := range []*v1.Pod{claiming(s.pod("claim", nil), "nic"), s.pod("limit", s.extendedResource(1))} {
		pod.Spec.SchedulerName = v1.DefaultSchedulerName
		// The class may not have reached the engine yet.
		s.eventually(func(c *assert.CollectT) {
			admitted, err := s.tryCreate(pod, metav1.DryRunAll)
			require.NoError(c, err)
			assert.Equal(c, "berth", admitted.Spec.SchedulerName)
		})
		s.run(pod)
	}
}
