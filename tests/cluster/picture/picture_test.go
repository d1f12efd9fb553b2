package picture_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/picture"
	"berth.dev/berth/tests/cluster/standin"
)

func podOn(node, name, grant string, phase corev1.PodPhase) corev1.Pod {
	pod := fixture.Pod(name, nil)
	pod.Spec.Containers[0].Resources.Requests = fixture.Amounts{standin.GPUResource: "1"}.List()
	pod.Spec.NodeName, pod.Status.Phase = node, phase
	pod.Annotations[standin.AllocatedAnnotation] = grant
	return *pod
}

func TestDrawsSharesWholeCardsAndReasons(t *testing.T) {
	shared := fixture.HAMiNode("a", 2, 24000)
	shared.Annotations["nvidia.com/nouse-gpuuuid"] = "other, GPU-a-1"
	plain := fixture.Node("b", fixture.Amounts{standin.GPUResource: "2"})
	cardless := fixture.Pod("etl", nil)
	cardless.Spec.NodeName = "b"
	waiting := podOn("", "late", "", corev1.PodPending)
	waiting.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Message: "needs 4 cards"}}

	var out strings.Builder
	require.NoError(t, picture.Draw(&out, picture.Objects{Nodes: []corev1.Node{*shared, *plain}, Pods: []corev1.Pod{
		podOn("a", "half", "GPU-a-0,NVIDIA,12000,50:;", corev1.PodRunning),
		podOn("a", "tiny", "GPU-a-0,NVIDIA,10,0:;", corev1.PodRunning),
		podOn("a", "done", "GPU-a-1,NVIDIA,24000,100:;", corev1.PodSucceeded),
		podOn("b", "whole", "", corev1.PodRunning),
		*cardless, waiting,
	}}))

	require.Equal(t, `a
  GPU-a-0  ████████████▒···········  12010/24000 MiB   50% cores  █ default/half  ▒ default/tiny
  GPU-a-1  ························      0/24000 MiB    0% cores  idle  (disabled)

b
  whole card  ████████████████████████  █ default/whole
  whole card  ························  idle
  without a card: default/etl

default/late is pending
  needs 4 cards
`, out.String())
}
