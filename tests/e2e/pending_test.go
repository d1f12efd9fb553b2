package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

func TestAPendingPodSaysWhyWithNumbers(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.run(s.pod("resident", fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": "12000", "nvidia.com/gpucores": "80"}))

	s.create(s.sharingPod("memory", 8000))
	condition := s.awaitPending("memory", `^needs 8000 MiB on one card; the most free is 4000 \(`+node+`, GPU-`+node+`-0\)`)
	assert.Equal(t, v1.PodReasonUnschedulable, condition.Reason)

	s.create(s.pod("cores", fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": "1", "nvidia.com/gpucores": "50"}))
	assert.Regexp(t, `^needs 50% of one card's cores; the most free is 20% `, s.awaitEvents("cores", "FailedScheduling")[0].Message)
}

func TestRepeatedRefusalsUpdateTheConditionButRecordOneEvent(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	s.create(s.sharingPod("huge", 99000))
	s.awaitEvents("huge", "FailedScheduling")
	for i := 1; i <= 3; i++ {
		s.run(s.sharingPod(fmt.Sprint("filler", i), 1000))
		s.kubectl("label", "--overwrite", "pod", "huge", fmt.Sprint("edit=", i))
		s.awaitPending("huge", fmt.Sprint("the most free is ", cardMiB-1000*i))
	}
	events := s.awaitEvents("huge", "FailedScheduling")
	require.LessOrEqual(t, len(events), 1+int(time.Since(events[0].CreationTimestamp.Time).Minutes()))
}

func TestAMalformedPodNamesTheFieldAndRunsOnceMended(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	pod := skipWebhook(s.sharingPod("typo", 1000))
	pod.Annotations["hami.io/gpu-scheduler-policy"] = "pack"
	s.create(pod)
	s.awaitPending("typo", `^pod `+s.name+`/typo: .*hami.io/gpu-scheduler-policy.*binpack`)

	s.kubectl("annotate", "--overwrite", "pod", "typo", "hami.io/gpu-scheduler-policy=binpack")
	s.awaitRunning("typo")
}

func TestAMalformedNodeGetsAnEvent(t *testing.T) {
	s := calmScene(t)
	node := s.addHAMiNode(1)
	s.kubectl("annotate", "--overwrite", "node", node, standin.RegisterAnnotation+`=[{"id": "GPU-0", "devmem": "abc"}]`)
	assert.Contains(t, s.awaitEvents(node, "InvalidNode")[0].Message, standin.RegisterAnnotation)
}

func TestAPodThatArrivesAsTheCardFreesUpIsNotForgotten(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	s.run(s.sharingPod("p0", cardMiB))
	for i := range 20 {
		next := fmt.Sprint("p", i+1)
		s.create(s.sharingPod(next, cardMiB))
		s.delete(fmt.Sprint("p", i))
		s.awaitRunning(next)
	}
}

func TestWaitingPodsStartAsOthersFinish(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	pods := s.sharingPods(6, cardMiB/2)
	for _, pod := range pods {
		pod.Annotations[standin.RunForAnnotation] = "300ms"
		pod.Spec.RestartPolicy = v1.RestartPolicyNever
	}
	s.create(pods...)
	s.awaitCount(v1.PodSucceeded, len(pods))
}

func TestANodeTakesPodsOnlyOnceItJoinsThePool(t *testing.T) {
	s := calmScene(t)
	node := s.hamiNode("n", 1)
	node.Labels[sceneLabel], node.Labels["elsewhere"] = s.name, "yes"
	require.NoError(t, s.AddNodes(t.Context(), node))
	s.create(s.sharingPod("a", 1000))
	s.awaitPending("a", ".")
	s.requireStaysUnbound("a", quietTime)

	s.kubectl("label", "node", node.Name, "elsewhere-")
	s.awaitRunning("a")
}

func TestAnUnreadAnnotationGetsOneEvent(t *testing.T) {
	s := calmScene(t)
	s.addHAMiNode(1)
	pod := s.pod("half", nil)
	pod.Annotations["gpu-fraction"], pod.Annotations["berth.dev/qeue"] = "0.5", "research"
	s.create(pod)
	s.awaitPending("half", "gpu-fraction.*write the limit nvidia.com/gpumem-percentage")
	s.kubectl("label", "pod", "half", "edited=yes")
	s.requireStaysUnbound("half", quietTime)

	events := s.awaitEvents("half", "Unread")
	require.Len(t, events, 1)
	assert.Contains(t, events[0].Message, `"berth.dev/qeue" has no effect`)
	assert.Nil(t, events[0].Series)
}
