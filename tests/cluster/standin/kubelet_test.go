package standin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	nodeObject      = "node/" + nodeName
	cardCounts      = `{.status.allocatable.nvidia\.com/gpu} of {.status.capacity.nvidia\.com/gpu}`
	nodeManifest    = "{apiVersion: v1, kind: Node, metadata: {name: %q}, status: {allocatable: {cpu: %d}}}"
	readyAndAmounts = `{.status.conditions[?(@.type=="Ready")].status} {.status.allocatable.cpu} {.status.allocatable.pods}`
)

func (h harness) applyYAML(manifest string, flags ...string) {
	h.Helper()
	require.NoError(h, h.Apply(h.Context(), "---\n"+manifest, flags...))
}

func cpus(count string) fixture.Amounts { return fixture.Amounts{corev1.ResourceCPU: count} }

func TestKubelet(t *testing.T) {
	runCases(t, standin.Options{LeasePeriod: time.Second}, map[string]func(harness){
		"a manifest's amounts hold, also when it is applied again": func(h harness) {
			h.applyYAML(fmt.Sprintf(nodeManifest, nodeName, 4))
			h.awaitField(nodeObject, readyAndAmounts, "True 4 110")
			h.applyYAML(fmt.Sprintf(nodeManifest, nodeName, 8))
			h.awaitField(nodeObject, readyAndAmounts, "True 8 110")
		},
		"a node can be applied on the server's side": func(h harness) {
			h.applyYAML(fmt.Sprintf(nodeManifest, nodeName, 4), "--server-side")
			h.awaitField(nodeObject, readyAndAmounts, "True 4 110")
		},
		"leases are renewed": func(h harness) {
			h.addHAMiNode()
			const leases, renewTime = "--namespace=" + corev1.NamespaceNodeLease, "-o=jsonpath={.spec.renewTime}"
			h.awaitField("lease/"+nodeName, "{.metadata.ownerReferences[0].uid}",
				h.kubectl("get", nodeObject, "-o=jsonpath={.metadata.uid}"), leases)
			first := h.kubectl("get", "lease", nodeName, leases, renewTime)
			require.Eventually(h, func() bool {
				latest, err := h.Kubectl(h.Context(), "get", "lease", nodeName, leases, renewTime)
				return err == nil && latest > first
			}, patience, tick)
		},
		"replicas follow the inventory, except while the plugin is down": func(h harness) {
			h.addHAMiNode()
			h.awaitField(nodeObject, cardCounts, "20 of 20")
			h.kubectl("patch", nodeObject, "--subresource=status",
				`--patch={"status": {"allocatable": {"nvidia.com/gpu": "0", "pods": null}}}`)
			h.awaitField(nodeObject, cardCounts+", {.status.allocatable.pods}", "0 of 20, 110")
			h.kubectl("annotate", "--overwrite", nodeObject,
				standin.RegisterAnnotation+`=[{"id":"a","count":4,"health":true},{"id":"b","count":4}]`)
			h.awaitField(nodeObject, cardCounts, "4 of 8")
		},
		"admission counts a finished init container": func(h harness) {
			h.addNode(fixture.Node(nodeName, cpus("8")))
			h.createAndBind(withInit(fixture.Pod("a", cpus("1")), cpus("6"), "0s"))
			init := h.awaitPhase("a", corev1.PodRunning).Status.InitContainerStatuses[0]
			assert.Equal(h, "Completed", init.State.Terminated.Reason)
			h.createAndBind(fixture.Pod("b", cpus("3")))
			assert.Equal(h, "OutOfcpu", h.awaitPhase("b", corev1.PodFailed).Status.Reason)
			h.createAndBind(fixture.Pod("c", cpus("2")))
			h.awaitPhase("c", corev1.PodRunning)
			h.requireNoViolation()
		},
		"admission checks the node selector": func(h harness) {
			h.addHAMiNode()
			pod := fixture.Pod("a", nil)
			pod.Spec.NodeSelector = map[string]string{"zone": "west"}
			h.createAndBind(pod)
			assert.Equal(h, "NodeAffinity", h.awaitPhase("a", corev1.PodFailed).Status.Reason)
		},
		"a deletion is finished, and frees the room": func(h harness) {
			h.addNode(fixture.Node(nodeName, fixture.Amounts{corev1.ResourcePods: "1"}))
			h.createAndBind(fixture.Pod("a", nil))
			h.awaitPhase("a", corev1.PodRunning)
			h.createAndBind(fixture.Pod("b", nil))
			assert.Equal(h, "OutOfpods", h.awaitPhase("b", corev1.PodFailed).Status.Reason)
			h.kubectl("delete", "pod", "a", "--timeout="+patience.String())
			h.createAndBind(fixture.Pod("c", nil))
			h.awaitPhase("c", corev1.PodRunning)
		},
		"a pod that is slow to stop keeps its room, but not past its grace period": func(h harness) {
			h.addNode(fixture.Node(nodeName, fixture.Amounts{corev1.ResourcePods: "1"}))
			pod := fixture.Pod("a", nil)
			pod.Annotations = map[string]string{standin.StopForAnnotation: "1h"}
			h.createAndBind(pod)
			h.awaitPhase("a", corev1.PodRunning)
			h.kubectl("delete", "pod", "a", "--grace-period=600", "--wait=false")
			h.createAndBind(fixture.Pod("b", nil))
			assert.Equal(h, "OutOfpods", h.awaitPhase("b", corev1.PodFailed).Status.Reason)
			h.kubectl("delete", "pod", "a", "--grace-period=1", "--timeout="+patience.String())
		},
		"a pod exits with its scripted code": func(h harness) {
			h.addHAMiNode()
			pod := fixture.Pod("a", nil)
			pod.Annotations = map[string]string{standin.RunForAnnotation: "10ms", standin.ExitCodeAnnotation: "3"}
			h.createAndBind(pod)
			assert.EqualValues(h, 3, h.awaitPhase("a", corev1.PodFailed).Status.ContainerStatuses[0].State.Terminated.ExitCode)
		},
		"a Job completes": func(h harness) {
			h.addHAMiNode()
			h.applyYAML(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {template: {spec:
  {nodeName: %q, restartPolicy: Never, containers: [{name: main, image: workload}]}}}}`, nodeName))
			h.awaitField("job/j", `{.status.conditions[?(@.type=="Complete")].status}`, "True")
		},
	})
}
