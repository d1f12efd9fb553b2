package standin

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// The locks that hold a bare time.
const (
	CambriconLockAnnotation = "cambricon.com/dsmlu.lock"
	VolcanoLockAnnotation   = "hamivgpu"
)

const (
	volcanoRegister   = "volcano.sh/node-vgpu-register"
	volcanoResource   = "volcano.sh/vgpu-number"
	volcanoToAllocate = "volcano.sh/devices-to-allocate"
)

func checkedVendors(node *corev1.Node) []vendor {
	vendors := []vendor{
		hamiVendor("NVIDIA", "vgpu", GPUResource, RegisterAnnotation, cutMIGInstances),
		{
			word: "MLU", resource: "cambricon.com/vmlu", cards: cambriconPool.cards,
			allocated: "hami.io/cambricon-mlu-devices-allocated", toAllocate: "hami.io/cambricon-mlu-devices-to-allocate",
			lock: CambriconLockAnnotation, isAwaitedBy: awaitsCambricon, prepare: checkCambriconProfile,
		},
		{
			word: "Mthreads", resource: "mthreads.com/vgpu", cards: mthreadsPool.cards,
			allocated: "hami.io/mthreads-vgpu-devices-allocated", prepare: checkMthreadsIndexes,
		},
		{
			word: "NVIDIA", resource: volcanoResource, cards: cardsIn(volcanoRegister),
			allocated: "volcano.sh/vgpu-ids-new", toAllocate: volcanoToAllocate, unpadded: true,
			bindPhase: "volcano.sh/bind-phase", lock: VolcanoLockAnnotation, isAwaitedBy: awaitsVolcano,
		},
	}
	chips := ascendChips(node)
	for _, register := range slices.Sorted(maps.Keys(chips)) {
		chip := strings.TrimPrefix(register, ascendRegisterPrefix)
		vendors = append(vendors, hamiVendor(chip, chip, chips[register], register, checkAscendTemplates(string(chips[register]))))
	}
	return vendors
}

// hamiVendor describes a plugin that follows HAMi's protocol to the letter.
func hamiVendor(word, keyWord string, resource corev1.ResourceName, register string, prepare func(call) (map[string]string, *rejection)) vendor {
	return vendor{
		word: word, resource: resource, cards: cardsIn(register),
		allocated: "hami.io/" + keyWord + "-devices-allocated", toAllocate: "hami.io/" + keyWord + "-devices-to-allocate",
		bindPhase: BindPhaseAnnotation, lock: LockAnnotation, isAwaitedBy: awaitsHAMi, prepare: prepare,
	}
}

func cardsIn(register string) func(*corev1.Node) ([]Card, error) {
	return func(node *corev1.Node) ([]Card, error) { return registeredCards(node, register) }
}

// It holds also for a pod that has been served, until that pod runs.
func awaitsHAMi(pod *corev1.Pod) bool {
	phase := pod.Annotations[BindPhaseAnnotation]
	return (phase == "allocating" || phase == "success") &&
		pod.Annotations[BindTimeAnnotation] != "" && pod.Annotations[NodeAnnotation] == pod.Spec.NodeName
}

// Of several, Volcano's plugin takes the one granted first, to the second, which need not be right.
func awaitsVolcano(pod *corev1.Pod) bool {
	return pod.Annotations["volcano.sh/vgpu-node"] == pod.Spec.NodeName && listsDevices(pod.Annotations[volcanoToAllocate])
}

// registersOf gives, for each annotation in which a node may list cards, the resource that counts them.
func registersOf(node *corev1.Node) map[string]corev1.ResourceName {
	registers := map[string]corev1.ResourceName{
		RegisterAnnotation:            GPUResource,
		volcanoRegister:               volcanoResource,
		"hami.io/node-amd-register":   "amd.com/gpu",
		"hami.io/node-biren-register": "birentech.com/gpu",
		"hami.io/node-dcu-register":   "hygon.com/dcunum",
		"hami.io/node-register-xpu":   "kunlunxin.com/vxpu",
		"hami.io/node-va-register":    "vastaitech.com/va",
	}
	for _, chip := range []string{"BI-V100", "BI-V150", "MR-V50", "MR-V100"} {
		registers["hami.io/node-"+chip+"-register"] = corev1.ResourceName("iluvatar.ai/" + chip + "-vgpu")
	}
	maps.Copy(registers, ascendChips(node))
	return registers
}
