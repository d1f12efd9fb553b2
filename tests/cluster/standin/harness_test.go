package standin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	patience  = time.Minute
	tick      = 20 * time.Millisecond
	cardMiB   = 16000
	nodeName  = "n"
	firstCard = "GPU-n-0"
)

// harness plays the scheduler by hand for one node, mistakes included.
type harness struct {
	*testing.T
	*cluster.Cluster
	// Violations of earlier cases, which are not this case's business.
	earlierViolations int
}

// runCases shares one control plane among the cases, and removes each one's objects afterwards.
func runCases(t *testing.T, options standin.Options, cases map[string]func(harness)) {
	c, err := cluster.Start(t.Context(), cluster.Options{WithoutBerth: true, StandIn: options})
	require.NoError(t, err)
	defer func() {
		err := c.Stop()
		for _, violation := range c.StandIn.Violations() {
			assert.ErrorIs(t, err, violation)
		}
	}()
	for name, run := range cases {
		t.Run(name, func(t *testing.T) {
			defer func() {
				core, everything := c.Client.CoreV1(), metav1.ListOptions{}
				now := *metav1.NewDeleteOptions(0)
				assert.NoError(t, core.Pods("default").DeleteCollection(t.Context(), now, everything))
				assert.NoError(t, core.Nodes().DeleteCollection(t.Context(), now, everything))
				c.StandIn.Resume(nodeName)
			}()
			run(harness{t, c, len(c.StandIn.Violations())})
		})
	}
}

func (h harness) kubectl(args ...string) string {
	h.Helper()
	out, err := h.Kubectl(h.Context(), args...)
	require.NoError(h, err)
	return out
}

// awaitField waits until a JSONPath template of an object, such as pod/a, gives the wanted text.
func (h harness) awaitField(object, template, want string, flags ...string) {
	h.Helper()
	require.EventuallyWithT(h, func(t *assert.CollectT) {
		got, err := h.Kubectl(h.Context(), append([]string{"get", object, "-o=jsonpath=" + template}, flags...)...)
		assert.NoError(t, err)
		assert.Equal(t, want, got)
	}, patience, tick)
}

func (h harness) awaitPhase(name string, phase corev1.PodPhase) (pod *corev1.Pod) {
	h.Helper()
	require.EventuallyWithT(h, func(t *assert.CollectT) {
		var err error
		pod, err = h.Client.CoreV1().Pods("default").Get(h.Context(), name, metav1.GetOptions{})
		require.NoError(t, err)
		assert.Equal(t, phase, pod.Status.Phase, pod.Status.Message)
	}, patience, tick)
	return pod
}

func (h harness) addNode(node *corev1.Node) { require.NoError(h, h.AddNodes(h.Context(), node)) }

func (h harness) addHAMiNode() { h.addNode(fixture.HAMiNode(nodeName, 2, cardMiB)) }

func (h harness) create(pod *corev1.Pod) {
	h.Helper()
	_, err := h.Client.CoreV1().Pods(pod.Namespace).Create(h.Context(), pod, metav1.CreateOptions{})
	require.NoError(h, err)
}

func (h harness) bind(name string) {
	h.Helper()
	require.NoError(h, h.Client.CoreV1().Pods("default").Bind(h.Context(), &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Target:     corev1.ObjectReference{Name: nodeName},
	}, metav1.CreateOptions{}))
}

func (h harness) createAndBind(pod *corev1.Pod) {
	h.Helper()
	h.create(pod)
	h.bind(pod.Name)
}

func (h harness) lockFor(name string) {
	h.kubectl("annotate", "--overwrite", "node", nodeName, standin.LockAnnotation+"=2026-03-01T08:00:00Z,default,"+name)
}

func (h harness) lock() string {
	node, err := h.Client.CoreV1().Nodes().Get(h.Context(), nodeName, metav1.GetOptions{})
	require.NoError(h, err)
	return node.Annotations[standin.LockAnnotation]
}

// place follows the protocol, and waits for the outcome.
func (h harness) place(pod *corev1.Pod, outcome corev1.PodPhase) *corev1.Pod {
	h.Helper()
	h.lockFor(pod.Name)
	h.createAndBind(pod)
	return h.awaitPhase(pod.Name, outcome)
}

func (h harness) requireNoViolation() {
	h.Helper()
	require.Empty(h, h.StandIn.Violations()[h.earlierViolations:])
}

func (h harness) requireViolation(kind standin.Kind, pod, detail string) {
	h.Helper()
	violations := h.StandIn.Violations()[h.earlierViolations:]
	require.Len(h, violations, 1)
	assert.Equal(h, kind, violations[0].Kind)
	assert.Equal(h, "default/"+pod, violations[0].Pod)
	assert.Contains(h, violations[0].Detail, detail)
}

var oneCard = fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": "1000"}

// share is one container's entry of a grant, on the first card.
func share(memoryMiB, cores int) string {
	return fmt.Sprintf("%s,NVIDIA,%d,%d:;", firstCard, memoryMiB, cores)
}

// granted asks for one card, and carries what a scheduler writes before it binds.
func granted(name string, entries ...string) *corev1.Pod {
	pod := fixture.Pod(name, oneCard)
	pod.Annotations = map[string]string{
		standin.NodeAnnotation:       nodeName,
		standin.AllocatedAnnotation:  strings.Join(entries, ""),
		standin.ToAllocateAnnotation: strings.Join(entries, ""),
		standin.BindPhaseAnnotation:  "allocating",
		standin.BindTimeAnnotation:   "1772352000",
	}
	return pod
}

func withInit(pod *corev1.Pod, limits fixture.Amounts, duration string) *corev1.Pod {
	pod.Spec.InitContainers = []corev1.Container{fixture.Container("init", limits)}
	pod.Annotations[standin.InitForAnnotation] = duration
	return pod
}

func withSidecar(pod *corev1.Pod, limits fixture.Amounts) *corev1.Pod {
	always := corev1.ContainerRestartPolicyAlways
	withInit(pod, limits, "0s").Spec.InitContainers[0].RestartPolicy = &always
	return pod
}
