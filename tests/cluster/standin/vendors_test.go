package standin_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

type annotations = map[string]string

func edited(pod *corev1.Pod, edits annotations) *corev1.Pod {
	maps.Copy(pod.Annotations, edits)
	return pod
}

// vendorPod is like granted, for one card of a vendor whose keys start with hami.io/<keyWord>.
func vendorPod(name string, resource corev1.ResourceName, keyWord, record string) *corev1.Pod {
	pod := granted(name)
	pod.Spec.Containers[0] = fixture.Container("main", fixture.Amounts{resource: "1"})
	return edited(pod, annotations{"hami.io/" + keyWord + "-devices-allocated": record, "hami.io/" + keyWord + "-devices-to-allocate": record})
}

func instance(container int, profile string, start, size int) string {
	return fmt.Sprintf(`{"containerIndex":%d,"deviceIndex":0,"gpuUUID":%q,"profile":%q,"placement":{"start":%d,"size":%d}}`,
		container, firstCard, profile, start, size)
}

func tenGB(name string, start int) *corev1.Pod {
	return edited(granted(name, share(9856, 29)), annotations{standin.MIGAnnotation: "[" + instance(0, "2g.10gb", start, 2) + "]"})
}

func twentyGB(name string, start int) *corev1.Pod {
	return edited(granted(name, share(19968, 43)), annotations{standin.MIGAnnotation: "[" + instance(0, "3g.20gb", start, 4) + "]"})
}

func ascendPod(name, template string) *corev1.Pod {
	return edited(vendorPod(name, "huawei.com/Ascend910B3", "Ascend910B3", "NPU-n,Ascend910B3,16384,0:;"),
		annotations{"huawei.com/Ascend910B3": fmt.Sprintf(`[{"UUID":"NPU-n","temp":%q,"memory":16384}]`, template)})
}

func cambriconPod(name, profile string) *corev1.Pod {
	return edited(vendorPod(name, "cambricon.com/vmlu", "cambricon-mlu", "n-cambricon-mlu-0,MLU,1024,60:;"),
		annotations{"CAMBRICON_DSMLU_ASSIGHED": "false", "CAMBRICON_DSMLU_PROFILE": profile})
}

func mthreadsPod(name, index string) *corev1.Pod {
	return edited(fixture.Pod(name, fixture.Amounts{"mthreads.com/vgpu": "1"}), annotations{
		"hami.io/mthreads-vgpu-devices-allocated": "n-mthreads-1,Mthreads,1024,4:;",
		"mthreads.com/gpu-index":                  index, "mthreads.com/predicate-node": nodeName,
	})
}

func volcanoPod(name string) *corev1.Pod {
	const record = firstCard + ",NVIDIA,9000,0:"
	return withInit(edited(fixture.Pod(name, fixture.Amounts{"volcano.sh/vgpu-number": "1"}), annotations{
		"volcano.sh/vgpu-node": nodeName, "volcano.sh/vgpu-ids-new": record, "volcano.sh/devices-to-allocate": record,
	}), nil, "0s")
}

// lastFails places the pods in turn on a node of one vendor.
func lastFails(withCards func(*corev1.Node) *corev1.Node, kind standin.Kind, detail string, pods ...*corev1.Pod) func(harness) {
	return func(h harness) {
		h.addNode(withCards(fixture.Node(nodeName, nil)))
		last := pods[len(pods)-1]
		for _, pod := range pods[:len(pods)-1] {
			h.place(pod, corev1.PodRunning)
		}
		h.place(last, corev1.PodFailed)
		h.requireViolation(kind, last.Name, detail)
	}
}

func isConfusedByTwo(withCards func(*corev1.Node) *corev1.Node, a, b *corev1.Pod) func(harness) {
	return func(h harness) {
		h.StandIn.Pause(nodeName)
		h.addNode(withCards(fixture.Node(nodeName, nil)))
		h.createAndBind(a)
		h.createAndBind(b)
		h.StandIn.Resume(nodeName)
		h.awaitPhase("b", corev1.PodRunning)
		h.requireViolation(standin.WrongPod, "a", "default/b")
	}
}

func TestOtherVendorsPlugins(t *testing.T) {
	mig, unusable, overbooked := fixture.WithMIGCard, standin.BadGrant, standin.Overbooked
	afterInit := func(start int) *corev1.Pod {
		return edited(withInit(granted("a", share(9856, 29), share(9856, 29)), oneCard, "0s"),
			annotations{standin.MIGAnnotation: "[" + instance(0, "2g.10gb", 0, 2) + "," + instance(1, "2g.10gb", start, 2) + "]"})
	}
	runCases(t, standin.Options{}, map[string]func(harness){
		"MIG instances that overlap": lastFails(mig, overbooked, "overlaps 2g.10gb at slice 2", tenGB("a", 2), twentyGB("b", 4), twentyGB("c", 0)),
		"one MIG instance twice":     lastFails(mig, overbooked, "default/a holds", afterInit(0), tenGB("b", 0)),
		"a finished init container's MIG instance stays": lastFails(mig, overbooked, "overlaps 2g.10gb at slice 0",
			afterInit(4), twentyGB("b", 0)),
		"an illegal MIG placement":      lastFails(mig, unusable, "not a placement", tenGB("a", 1)),
		"a MIG card without an entry":   lastFails(mig, unusable, "has no entry", granted("a", share(9856, 29))),
		"a MIG profile is undercharged": lastFails(mig, unusable, "but 1 are recorded", edited(tenGB("a", 0), granted("a", share(1, 0)).Annotations)),
		"a MIG entry for another card":  isUnusable(tenGB("a", 0), "1 entries for 0 shares"),

		"part of an Ascend card without a template": lastFails(fixture.WithAscendCard, unusable, "does not suit",
			ascendPod("a", "vir05_1c_16g"), ascendPod("b", "")),
		"a wrong Moore Threads index": lastFails(fixture.WithMthreadsCards, unusable, `means "1"`, mthreadsPod("a", "1"), mthreadsPod("b", "0")),
		"a wrong Cambricon profile":   lastFails(fixture.WithCambriconCard, unusable, `means "0_60_4"`, cambriconPod("a", "0_60_1024")),
		"too much of a Cambricon card": lastFails(fixture.WithCambriconCard, overbooked, "120 of 100 cores",
			cambriconPod("a", "0_60_4"), cambriconPod("b", "0_60_4")),
		"too much of a Volcano card": lastFails(fixture.WithVolcanoCard, overbooked, "18000 of 16000", volcanoPod("a"), volcanoPod("b")),
		"two Cambricon pods at once": isConfusedByTwo(fixture.WithCambriconCard, cambriconPod("a", "0_60_4"), cambriconPod("b", "0_60_4")),
		"two Volcano pods at once":   isConfusedByTwo(fixture.WithVolcanoCard, volcanoPod("a"), volcanoPod("b")),

		"the second plugin follows a lock that was taken after the first": func(h harness) {
			h.addNode(fixture.WithAscendCard(fixture.HAMiNode(nodeName, 1, cardMiB)))
			pod := edited(ascendPod("a", "vir05_1c_16g"), granted("a", share(1000, 0)).Annotations)
			maps.Copy(pod.Spec.Containers[0].Resources.Limits, oneCard.List())
			h.place(edited(pod, annotations{standin.PluginGapAnnotation: "1h"}), corev1.PodPending)
			h.awaitField(nodeObject, `{.metadata.annotations.hami\.io/mutex\.lock}`, "")
			h.lockFor("next")
			h.kubectl("annotate", "pod", "a", standin.PluginGapAnnotation+"-")
			h.awaitPhase("a", corev1.PodFailed)
			h.requireViolation(standin.WrongPod, "a", "default/next")
		},
		"any other vendor is advertised, its record consumed and the lock released": func(h harness) {
			node := fixture.Node(nodeName, nil)
			node.Annotations["hami.io/node-dcu-register"] = "DCU-a,4,32768,100,DCU-K100,0,true,0,hami-core:"
			h.addNode(node)
			h.awaitField(nodeObject, `{.status.allocatable.hygon\.com/dcunum}`, "4")
			pod := h.place(vendorPod("a", "hygon.com/dcunum", "dcu", "DCU-a,DCU,1000,10:;"), corev1.PodRunning)
			assert.Equal(h, ";;", pod.Annotations["hami.io/dcu-devices-to-allocate"])
			assert.Empty(h, h.lock())
			h.requireNoViolation()
		},
	})
}
