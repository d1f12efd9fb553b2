package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"berth.dev/berth/shim/plugin"
	"berth.dev/berth/tests/cluster/standin"
)

// tenantPods may do anything to the pods of the scene's namespace, and nothing else.
func (s *scene) tenantPods() corev1client.PodInterface {
	s.kubectl("create", "role", "pods", "--verb=*", "--resource=pods")
	s.kubectl("create", "rolebinding", "pods", "--role=pods", "--user=tenant")
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = "tenant"
	pods := kubernetes.NewForConfigOrDie(config).CoreV1().Pods(s.name)
	s.eventually(func(c *assert.CollectT) {
		_, err := pods.Create(s.t.Context(), placedByHAMi(s.sharingPod("forged", 1), "n"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		assert.ErrorContains(c, err, "written by the scheduler alone")
	})
	return pods
}

func TestATenantCannotRewriteAGrantOrLeaveAQueue(t *testing.T) {
	s := calmScene(t)
	node, pods := s.addHAMiNode(2), s.tenantPods()
	_, err := pods.Create(t.Context(), s.sharingPod("own", 12000), metav1.CreateOptions{})
	require.NoError(t, err)
	s.awaitRunning("own")
	edit := func(pod, field, key, jsonValue string) error {
		patch := `{"metadata": {"` + field + `": {"` + key + `": ` + jsonValue + `}}}`
		_, err := pods.Patch(t.Context(), pod, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return err
	}
	annotate := func(key, jsonValue string) error { return edit("own", "annotations", key, jsonValue) }

	smaller := `"GPU-` + node + `-1,NVIDIA,1,0:;"`
	assert.ErrorContains(t, annotate(standin.AllocatedAnnotation, smaller), "written by the scheduler alone")
	assert.ErrorContains(t, annotate(standin.AllocatedAnnotation, "null"), "written by the scheduler alone")
	assert.ErrorContains(t, annotate(standin.ToAllocateAnnotation, smaller), "written by the scheduler alone")
	assert.ErrorContains(t, annotate("berth.dev/admitted-queue", `"other"`), "written by the scheduler alone")
	assert.ErrorContains(t, annotate("berth.dev/queue", `"unknown"`), "cannot change once the pod exists")
	assert.ErrorContains(t, annotate("berth.dev/max-runtime", `"9h"`), "cannot change once the pod exists")
	assert.ErrorContains(t, edit("own", "labels", "scheduling.x-k8s.io/pod-group", `"other"`), "cannot change once the pod exists")
	assert.ErrorContains(t, annotate("berth.dev/gang-size", `"9"`), "cannot change once the pod exists")
	assert.ErrorContains(t, annotate("berth.dev/avoid-sharing-with", `""`), "cannot gain mutex or a sharing selector")
	assert.ErrorContains(t, annotate("hami.io/gpu-scheduler-policy", `"spread"`), "change its card policy")
	s.createIdlePod("unbound")
	assert.ErrorContains(t, edit("unbound", "annotations", "hami.io/gpu-scheduler-policy", `"spread,mutex"`), "cannot gain mutex")
	assert.NoError(t, edit("unbound", "annotations", "hami.io/gpu-scheduler-policy", `"spread"`))
	assert.ErrorContains(t, edit("unbound", "annotations", "berth.dev/queue", `"other"`), "cannot change once the pod exists")
	assert.NoError(t, edit("own", "labels", "app", `"anything"`))
	assert.NoError(t, annotate("example.com/note", `"anything"`))
	s.awaitAllocated(allocatedMiB{bound: 12000}, node)
}

func TestARunningPodStaysInItsQueueWhenItsGroupMoves(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 3))
	const group = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 1, queue: `
	s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: SCENE}, spec: {capability: {nvidia.com/gpu: 1}}}`)
	s.applyCustom(group + "SCENE}}")
	members := s.volcanoMembers("g", 2)
	assert.Equal(t, s.name, s.run(members[0]).Annotations["berth.dev/admitted-queue"])

	s.applyCustom(group + "default}}")
	// That this one starts shows that the engine has seen the move.
	assert.Equal(t, "default", s.run(members[1]).Annotations["berth.dev/admitted-queue"])
	s.create(s.queuedPods("late", 1, s.name)...)
	assert.Contains(t, s.awaitReason("late0", plugin.ReasonHeld).Message, "2; its limit is 1")
}
