package e2e

import (
	"fmt"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

func (s *scene) pod(name string, limits fixture.Amounts) *v1.Pod {
	pod := fixture.Pod(name, limits)
	pod.Namespace, pod.Labels = s.name, map[string]string{}
	pod.Spec.SchedulerName, pod.Spec.NodeSelector = "berth", map[string]string{sceneLabel: s.name}
	return pod
}

// sharingPod asks for part of one card.
func (s *scene) sharingPod(name string, memoryMiB int) *v1.Pod {
	return s.pod(name, fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": fmt.Sprint(memoryMiB)})
}

func (s *scene) sharingPods(count, memoryMiB int) []*v1.Pod {
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = s.sharingPod(fmt.Sprint("p", i), memoryMiB)
	}
	return pods
}

func (s *scene) wholeCardPod(name string, cards int) *v1.Pod {
	return s.pod(name, fixture.Amounts{standin.GPUResource: fmt.Sprint(cards)})
}

func skipWebhook(pod *v1.Pod) *v1.Pod {
	pod.Labels["hami.io/webhook"] = "ignore"
	return pod
}

// placedByHAMi makes a sharing pod look as it would once HAMi had started it on a node's first card.
func placedByHAMi(pod *v1.Pod, node string) *v1.Pod {
	memory := pod.Spec.Containers[0].Resources.Limits["nvidia.com/gpumem"]
	record := fmt.Sprintf("GPU-%s-0,NVIDIA,%d,0:;", node, memory.Value())
	pod.Spec.SchedulerName, pod.Spec.NodeName = "hami-scheduler", node
	pod.Annotations = map[string]string{
		standin.NodeAnnotation: node, standin.AllocatedAnnotation: record, standin.ToAllocateAnnotation: record,
		standin.BindPhaseAnnotation: "allocating", standin.BindTimeAnnotation: "1700000000",
	}
	return skipWebhook(pod)
}

func (s *scene) tryCreate(pod *v1.Pod, dryRun ...string) (*v1.Pod, error) {
	return s.pods.Create(s.t.Context(), pod, metav1.CreateOptions{DryRun: dryRun})
}

func (s *scene) create(pods ...*v1.Pod) {
	s.t.Helper()
	var creations errgroup.Group
	creations.SetLimit(8)
	for _, pod := range pods {
		creations.Go(func() error {
			_, err := s.tryCreate(pod)
			return err
		})
	}
	require.NoError(s.t, creations.Wait())
}

// run creates a pod and returns it once it runs.
func (s *scene) run(pod *v1.Pod) *v1.Pod {
	s.t.Helper()
	s.create(pod)
	return s.awaitRunning(pod.Name)
}

func (s *scene) delete(name string) {
	s.t.Helper()
	require.NoError(s.t, s.pods.Delete(s.t.Context(), name, *metav1.NewDeleteOptions(0)))
}

func (s *scene) await(name string, condition func(*assert.CollectT, *v1.Pod)) (pod *v1.Pod) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		var err error
		pod, err = s.pods.Get(s.t.Context(), name, metav1.GetOptions{})
		require.NoError(c, err)
		condition(c, pod)
	})
	return pod
}

func (s *scene) awaitRunning(name string) *v1.Pod {
	s.t.Helper()
	return s.await(name, func(c *assert.CollectT, pod *v1.Pod) {
		assert.Equal(c, v1.PodRunning, pod.Status.Phase, "%s: %s", name, whyPending(pod).Message)
	})
}

// awaitPending returns the pod's PodScheduled condition, once its message matches the pattern.
func (s *scene) awaitPending(name, pattern string) v1.PodCondition {
	s.t.Helper()
	return whyPending(s.await(name, func(c *assert.CollectT, pod *v1.Pod) {
		assert.Empty(c, pod.Spec.NodeName)
		assert.Regexp(c, pattern, whyPending(pod).Message)
	}))
}

func whyPending(pod *v1.Pod) v1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == v1.PodScheduled && condition.Status == v1.ConditionFalse {
			return condition
		}
	}
	return v1.PodCondition{}
}

func (s *scene) requireStaysUnbound(name string, duration time.Duration) {
	s.t.Helper()
	time.Sleep(duration)
	pod, err := s.pods.Get(s.t.Context(), name, metav1.GetOptions{})
	require.NoError(s.t, err)
	require.Empty(s.t, pod.Spec.NodeName)
}

// awaitCount returns the scene's pods in a phase, once there are exactly so many.
func (s *scene) awaitCount(phase v1.PodPhase, count int) (pods []v1.Pod) {
	s.t.Helper()
	interval := pollInterval + time.Duration(count)*2*time.Millisecond // Long lists are costly.
	require.EventuallyWithT(s.t, func(c *assert.CollectT) {
		list, err := s.pods.List(s.t.Context(), metav1.ListOptions{FieldSelector: "status.phase=" + string(phase)})
		require.NoError(c, err)
		pods = list.Items
		assert.Equal(c, count, len(pods))
	}, patience, interval)
	return pods
}

// awaitEvents returns the events about an object, once there is one with this reason.
func (s *scene) awaitEvents(object, reason string) (events []v1.Event) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		list, err := s.Client.CoreV1().Events("").List(s.t.Context(), metav1.ListOptions{
			FieldSelector: "involvedObject.name=" + object + ",reason=" + reason,
		})
		require.NoError(c, err)
		events = slices.DeleteFunc(list.Items, func(event v1.Event) bool {
			return event.InvolvedObject.Namespace != "" && event.InvolvedObject.Namespace != s.name
		})
		assert.NotEmpty(c, events)
	})
	return events
}
