package e2e

import (
	"context"
	_ "embed"
	"fmt"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/shim/wire"
)

var (
	//go:embed testdata/definitions.yaml
	definitions string
	// The calm cluster gets them while Berth runs, as a real one may.
	calmDefinitions sync.Once

	volcanoGroups      = schema.GroupVersionResource{Group: "scheduling.volcano.sh", Version: "v1beta1", Resource: "podgroups"}
	coschedulingGroups = schema.GroupVersionResource{Group: "scheduling.x-k8s.io", Version: "v1alpha1", Resource: "podgroups"}
)

func (s *scene) installDefinitions() {
	s.apply(definitions)
	s.kubectl("wait", "--for=condition=Established", "--timeout="+patience.String(), "crd", "--all")
}

// borrowDefinitions installs them until the test ends, or the result is called.
func (s roughScene) borrowDefinitions() (remove func()) {
	s.installDefinitions()
	remove = func() {
		_, err := s.Kubectl(context.WithoutCancel(s.t.Context()), "delete", "crd", "--all")
		require.NoError(s.t, err)
	}
	s.t.Cleanup(remove)
	return remove
}

// applyCustom is apply for custom resources on the calm cluster.
func (s *scene) applyCustom(manifests string) {
	s.t.Helper()
	calmDefinitions.Do(s.installDefinitions)
	s.applyOnceDefined(manifests)
}

// applyOnceDefined tries again, as discovery lags behind a new definition.
func (s *scene) applyOnceDefined(manifests string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) { assert.NoError(c, s.tryApply(manifests)) })
}

// members each take one whole card, and are named after their group.
func (s *scene) members(group string, count int, join func(*v1.Pod)) []*v1.Pod {
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = s.wholeCardPod(fmt.Sprint(group, i), 1)
		join(pods[i])
	}
	return pods
}

func (s *scene) gang(name string, size int) []*v1.Pod {
	return s.members(name, size, func(pod *v1.Pod) {
		pod.Annotations["berth.dev/gang"], pod.Annotations["berth.dev/gang-size"] = name, fmt.Sprint(size)
	})
}

func (s *scene) volcanoMembers(group string, count int) []*v1.Pod {
	return s.members(group, count, func(pod *v1.Pod) { pod.Annotations["scheduling.k8s.io/group-name"] = group })
}

func (s *scene) queuedPods(prefix string, count int, queue string) []*v1.Pod {
	return s.members(prefix, count, func(pod *v1.Pod) { pod.Annotations["berth.dev/queue"] = queue })
}

// urgent gives a pod a priority above the default, and returns once the API server would accept it.
func (s *scene) urgent(pod *v1.Pod) *v1.Pod {
	s.t.Helper()
	class := &schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: s.name + "-" + pod.Name}, Value: 100}
	_, err := s.Client.SchedulingV1().PriorityClasses().Create(s.t.Context(), class, metav1.CreateOptions{})
	require.NoError(s.t, err)
	pod.Spec.PriorityClassName = class.Name
	s.eventually(func(c *assert.CollectT) {
		_, err := s.tryCreate(pod, metav1.DryRunAll)
		assert.NoError(c, err)
	})
	return pod
}

func protected(pod *v1.Pod) *v1.Pod {
	pod.Annotations["volcano.sh/preemptable"] = "false"
	return pod
}

// lingering keeps a pod's object after its deletion, so that a test can read its last status.
func lingering(pod *v1.Pod) *v1.Pod {
	pod.Finalizers = []string{"berth.dev/test"}
	return pod
}

func (s *scene) awaitAllRunning(pods []*v1.Pod) (nodes []string) {
	s.t.Helper()
	for _, pod := range pods {
		nodes = append(nodes, s.awaitRunning(pod.Name).Spec.NodeName)
	}
	return nodes
}

// awaitReason returns once the pod is unbound, with this reason in its PodScheduled condition.
func (s *scene) awaitReason(name, reason string) v1.PodCondition {
	s.t.Helper()
	return whyPending(s.await(name, func(c *assert.CollectT, pod *v1.Pod) {
		assert.Equal(c, reason, whyPending(pod).Reason, "%s: %s", name, whyPending(pod).Message)
	}))
}

// awaitPreempted returns what a victim was told, which its condition and its event must agree on.
func (s *scene) awaitPreempted(name string) (message string) {
	s.t.Helper()
	s.await(name, func(c *assert.CollectT, pod *v1.Pod) {
		_, condition := podutil.GetPodCondition(&pod.Status, v1.DisruptionTarget)
		require.NotNil(c, condition)
		assert.NotNil(c, pod.DeletionTimestamp)
		assert.Equal(c, v1.PodReasonPreemptionByScheduler, condition.Reason)
		message = condition.Message
	})
	assert.Equal(s.t, message, s.awaitEvents(name, "Preempted")[0].Message)
	return message
}

// survivors names the scene's pods that are bound and have not been deleted.
func (s *scene) survivors() (names []string) {
	s.t.Helper()
	list, err := s.pods.List(s.t.Context(), metav1.ListOptions{})
	require.NoError(s.t, err)
	for _, pod := range list.Items {
		if pod.Spec.NodeName != "" && pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	return names
}

func (s *scene) groupStatus(c *assert.CollectT, resource schema.GroupVersionResource, name string) *berthv1.PodGroupStatus {
	object, err := dynamic.NewForConfigOrDie(s.Config).Resource(resource).Namespace(s.name).Get(s.t.Context(), name, metav1.GetOptions{})
	require.NoError(c, err)
	group, err := wire.Custom(object, &berthv1.PodGroup{})
	require.NoError(c, err)
	return group.GetStatus()
}

// awaitGroup returns a PodGroup's status, once it has this phase and so many running and succeeded pods.
func (s *scene) awaitGroup(resource schema.GroupVersionResource, name, phase string, running, succeeded int32) (status *berthv1.PodGroupStatus) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		status = s.groupStatus(c, resource, name)
		assert.Equal(c, []any{phase, running, succeeded}, []any{status.GetPhase(), status.GetRunning(), status.GetSucceeded()})
	})
	return status
}
