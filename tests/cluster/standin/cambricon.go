package standin

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

const (
	// So spelt in Cambricon's plugin.
	cambriconAssigned = "CAMBRICON_DSMLU_ASSIGHED"
	cambriconProfile  = "CAMBRICON_DSMLU_PROFILE"
)

var cambriconPool = pool{
	idWord: "cambricon-mlu", cores: "cambricon.com/mlu.smlu.vcore", memory: "cambricon.com/mlu.smlu.vmemory",
	coresPerCard: 100, mibPerUnit: 256,
}

// The plugin fails if this holds for two pods of a node, hence its lock.
func awaitsCambricon(pod *corev1.Pod) bool { return pod.Annotations[cambriconAssigned] == "false" }

// checkCambriconProfile reads the one annotation from which the plugin cuts a card.
func checkCambriconProfile(c call) (map[string]string, *rejection) {
	if c.adopted {
		return nil, nil
	}
	first := slices.Concat(c.grant...)[0]
	card, _ := findCard(c.cards, first.Card)
	want := fmt.Sprintf("%d_%d_%d", card.Index, first.Cores, first.MemoryMiB/cambriconPool.mibPerUnit)
	return map[string]string{cambriconAssigned: "true"}, c.requireAnnotation(cambriconProfile, want)
}
