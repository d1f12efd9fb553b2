package standin_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const initRunning = "{.status.initContainerStatuses[0].started}"

func overbooks(first, second, detail string) func(harness) {
	return func(h harness) {
		h.addHAMiNode()
		h.place(granted("a", first), corev1.PodRunning)
		h.place(granted("b", second), corev1.PodFailed)
		h.requireViolation(standin.Overbooked, "b", detail)
	}
}

func isUnusable(pod *corev1.Pod, detail string) func(harness) {
	return func(h harness) {
		h.addHAMiNode()
		failed := h.place(pod, corev1.PodFailed)
		h.requireViolation(standin.BadGrant, pod.Name, detail)
		assert.Equal(h, "failed", failed.Annotations[standin.BindPhaseAnnotation])
		assert.Empty(h, h.lock())
	}
}

func TestDevicePlugin(t *testing.T) {
	misrecorded := granted("a", share(1000, 0))
	misrecorded.Annotations[standin.AllocatedAnnotation] = share(10, 0)

	runCases(t, standin.Options{}, map[string]func(harness){
		"consumes each container's entry and releases the lock": func(h harness) {
			h.addHAMiNode()
			pod := withInit(granted("a", ";", share(1000, 10), share(2000, 20)), nil, "0s")
			pod.Spec.Containers = append(pod.Spec.Containers, fixture.Container("second", oneCard))
			pod = h.place(pod, corev1.PodRunning)
			assert.Equal(h, ";;;;;", pod.Annotations[standin.ToAllocateAnnotation])
			assert.Equal(h, "success", pod.Annotations[standin.BindPhaseAnnotation])
			assert.Empty(h, h.lock())
			h.requireNoViolation()
		},
		"a card may be filled exactly, and again once a pod has ended": func(h harness) {
			h.addHAMiNode()
			h.place(granted("a", share(12000, 60)), corev1.PodRunning)
			h.place(granted("b", share(4000, 40)), corev1.PodRunning)
			h.kubectl("annotate", "pod", "a", standin.RunForAnnotation+"=0s")
			h.awaitPhase("a", corev1.PodSucceeded)
			h.place(granted("c", share(12000, 60)), corev1.PodRunning)
			h.requireNoViolation()
		},
		"too much memory":  overbooks(share(12000, 0), share(4001, 0), "16001 of 16000 MiB, with [default/a]"),
		"too much compute": overbooks(share(1, 60), share(1, 41), "101 of 100 cores"),
		"too many containers": func(h harness) {
			node := fixture.Node(nodeName, nil)
			fixture.SetCards(node, []standin.Card{
				{ID: firstCard, Slots: 1, MemoryMiB: cardMiB, Healthy: true},
				{ID: "spare", Slots: 1, MemoryMiB: cardMiB, Healthy: true},
			})
			h.addNode(node)
			h.place(granted("a", share(1, 0)), corev1.PodRunning)
			h.place(granted("b", share(1, 0)), corev1.PodFailed)
			h.requireViolation(standin.Overbooked, "b", "2 of 1 containers")
		},
		"too many whole cards on a plain node": func(h harness) {
			h.addNode(fixture.Node(nodeName, fixture.Amounts{standin.GPUResource: "1"}))
			h.createAndBind(fixture.Pod("a", oneCard))
			h.awaitPhase("a", corev1.PodRunning)
			h.createAndBind(fixture.Pod("b", oneCard))
			assert.Equal(h, "OutOfnvidia.com/gpu", h.awaitPhase("b", corev1.PodFailed).Status.Reason)
			h.requireViolation(standin.Overbooked, "b", "2 of its 1")
		},
		"an init container counts only while it runs": func(h harness) {
			h.addHAMiNode()
			h.place(withInit(granted("a", share(12000, 0), share(5000, 0)), oneCard, "1h"), corev1.PodPending)
			h.awaitField("pod/a", initRunning, "true")
			h.place(granted("early", share(11000, 0)), corev1.PodFailed)
			h.kubectl("annotate", "--overwrite", "pod", "a", standin.InitForAnnotation+"=0s")
			h.awaitPhase("a", corev1.PodRunning)
			h.place(granted("late", share(11000, 0)), corev1.PodRunning)
			h.requireViolation(standin.Overbooked, "early", "23000 of 16000")
		},
		"a sidecar counts for good": func(h harness) {
			h.addHAMiNode()
			h.place(withSidecar(granted("a", share(8000, 0), share(8000, 0)), oneCard), corev1.PodRunning)
			h.place(granted("b", share(1, 0)), corev1.PodFailed)
			h.requireViolation(standin.Overbooked, "b", "16001 of 16000")
		},
		"a pod created on its node with a spent grant is adopted": func(h harness) {
			h.addHAMiNode()
			old := granted("old", share(16000, 0))
			old.Spec.NodeName = nodeName
			delete(old.Annotations, standin.ToAllocateAnnotation)
			h.create(old)
			h.awaitPhase("old", corev1.PodRunning)
			h.place(granted("b", share(1, 0)), corev1.PodFailed)
			h.requireViolation(standin.Overbooked, "b", "default/old")
		},
		"a node that registers again keeps its pods": func(h harness) {
			h.addHAMiNode()
			h.place(granted("a", share(16000, 0)), corev1.PodRunning)
			h.kubectl("delete", "node", nodeName)
			h.addHAMiNode()
			h.place(granted("b", share(1, 0)), corev1.PodFailed)
			h.requireViolation(standin.Overbooked, "b", "default/a")
		},
		"a lock that names another pod": func(h harness) {
			h.addHAMiNode()
			h.create(granted("owner", share(1000, 0)))
			h.lockFor("owner")
			h.createAndBind(granted("thief", share(1000, 0)))
			h.awaitPhase("thief", corev1.PodFailed)
			h.requireViolation(standin.WrongPod, "thief", "default/owner")
		},
		"no lock while an earlier pod is still Pending": func(h harness) {
			h.addHAMiNode()
			h.createAndBind(withInit(granted("a", ";", share(1000, 0)), nil, "1h"))
			h.awaitField("pod/a", initRunning, "true")
			h.createAndBind(granted("b", share(1000, 0)))
			h.awaitPhase("b", corev1.PodFailed)
			h.requireViolation(standin.WrongPod, "b", "default/a")
		},
		"a pod that bypassed the scheduler fails, and nobody is blamed": func(h harness) {
			h.addHAMiNode()
			pod := fixture.Pod("a", oneCard)
			pod.Spec.NodeName = nodeName
			h.create(pod)
			assert.Equal(h, "UnexpectedAdmissionError", h.awaitPhase("a", corev1.PodFailed).Status.Reason)
			h.requireNoViolation()
		},
		"a bind without the protocol": func(h harness) {
			h.addHAMiNode()
			h.createAndBind(fixture.Pod("a", oneCard))
			h.awaitPhase("a", corev1.PodFailed)
			h.requireViolation(standin.BadGrant, "a", "no pod on the node awaits")
		},
		"an unknown card":         isUnusable(granted("a", "GPU-x,NVIDIA,1,0:;"), "no card GPU-x"),
		"a malformed grant":       isUnusable(granted("a", firstCard+",NVIDIA,lots,0:;"), "is not id,"),
		"too many cards":          isUnusable(granted("a", "GPU-n-1,NVIDIA,1,0:", share(1, 0)), "its 1 cards"),
		"a grant without padding": isUnusable(withInit(granted("a", share(1, 0)), nil, "0s"), "container 1 (main)"),
		"a spare entry":           isUnusable(granted("a", share(1, 0), share(1, 0)), "no container asks for"),
		"a record that differs":   isUnusable(misrecorded, "differs from"),
		"a paused node keeps the lock": func(h harness) {
			h.addHAMiNode()
			h.StandIn.Pause(nodeName)
			h.place(granted("a", share(1000, 0)), corev1.PodPending)
			time.Sleep(25 * tick) // Nothing is to happen, so there is nothing to wait for.
			require.NotEmpty(h, h.lock())
			h.StandIn.Resume(nodeName)
			h.awaitPhase("a", corev1.PodRunning)
			assert.Empty(h, h.lock())
		},
	})
}
