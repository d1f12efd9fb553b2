package standin

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const ascendRegisterPrefix = "hami.io/node-register-"

// ascendChips gives the resource of each chip that a node registers, by its annotation.
func ascendChips(node *corev1.Node) map[string]corev1.ResourceName {
	chips := map[string]corev1.ResourceName{}
	for key := range node.Annotations {
		if chip, found := strings.CutPrefix(key, ascendRegisterPrefix); found && strings.HasPrefix(chip, "Ascend") {
			chips[key] = corev1.ResourceName("huawei.com/" + chip)
		}
	}
	return chips
}

// checkAscendTemplates reads the list from which the runtime cuts each card. Without a template, or a
// soft split, the container would get all of it.
func checkAscendTemplates(annotation string) func(call) (map[string]string, *rejection) {
	return func(c call) (map[string]string, *rejection) {
		if c.adopted {
			return nil, nil
		}
		var entries []struct {
			UUID, Temp   string
			Memory, Core int64
		}
		text, shares := c.pod.Annotations[annotation], slices.Concat(c.grant...)
		if json.Unmarshal([]byte(text), &entries) != nil || len(entries) != len(shares) {
			return nil, allocationFailure(BadGrant, "%s: %q does not list %d cards", annotation, text, len(shares))
		}
		softSplit := c.pod.Annotations["huawei.com/vnpu-mode"] == "hami-core"
		for i, entry := range entries {
			card, _ := findCard(c.cards, shares[i].Card)
			if entry.UUID != card.ID || entry.Memory != shares[i].MemoryMiB || entry.Core != shares[i].Cores {
				return nil, allocationFailure(BadGrant, "%s: entry %d differs from the grant", annotation, i)
			}
			if needsTemplate := !softSplit && entry.Memory < card.MemoryMiB; needsTemplate != (entry.Temp != "") {
				return nil, allocationFailure(BadGrant, "%s: the template %q does not suit %d of %d MiB", annotation, entry.Temp, entry.Memory, card.MemoryMiB)
			}
		}
		return nil, nil
	}
}
