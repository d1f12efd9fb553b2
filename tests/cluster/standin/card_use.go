package standin

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Use is what is taken of one card.
type Use struct{ MemoryMiB, Cores, Slots int64 }

// Plus adds two uses.
func (u Use) Plus(other Use) Use {
	return Use{u.MemoryMiB + other.MemoryMiB, u.Cores + other.Cores, u.Slots + other.Slots}
}

// Use gives, by card, the most that the pod's containers take at once from now on. Init containers
// run one at a time, beside the sidecars before them, and take nothing once the pod is initialized.
func (g Grant) Use(pod *corev1.Pod, initialized bool) map[string]Use {
	lasting, peak := map[string]Use{}, map[string]Use{}
	for i, shares := range g {
		running := lasting
		if runsAlone(pod, i) {
			if initialized {
				continue
			}
			running = maps.Clone(lasting)
		}
		for _, share := range shares {
			now := running[share.Card].Plus(Use{share.MemoryMiB, share.Cores, 1})
			most := peak[share.Card]
			running[share.Card] = now
			peak[share.Card] = Use{
				max(most.MemoryMiB, now.MemoryMiB), max(most.Cores, now.Cores), max(most.Slots, now.Slots),
			}
		}
	}
	return peak
}

// runsAlone says whether a container finishes before the next one starts.
func runsAlone(pod *corev1.Pod, container int) bool {
	return container < len(pod.Spec.InitContainers) && !isSidecar(&pod.Spec.InitContainers[container])
}

func isSidecar(container *corev1.Container) bool {
	policy := container.RestartPolicy
	return policy != nil && *policy == corev1.ContainerRestartPolicyAlways
}

// checkCards tests a newcomer's grant against one vendor's cards and the pods that already run on them.
func checkCards(vendor string, cards []Card, newcomer *podRun, residents []*podRun) *rejection {
	wanted := newcomer.cardUse(vendor)
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		card, found := findCard(cards, id)
		if !found {
			return allocationFailure(BadGrant, "the node has no card %s", id)
		}
		if card.isMIG() {
			continue // Its placements say what fits.
		}
		total := wanted[id]
		var neighbours []string
		for _, resident := range residents {
			if use, shares := resident.cardUse(vendor)[id]; shares {
				total = total.Plus(use)
				neighbours = append(neighbours, NameOf(resident.pod))
			}
		}
		if excess := card.excess(total); excess != "" {
			return allocationFailure(Overbooked, "%s would hold %s, with %v", id, excess, neighbours)
		}
	}
	return nil
}

func (c Card) excess(use Use) string {
	switch {
	case use.MemoryMiB > c.MemoryMiB:
		return fmt.Sprintf("%d of %d MiB", use.MemoryMiB, c.MemoryMiB)
	case use.Cores > c.Cores:
		return fmt.Sprintf("%d of %d cores", use.Cores, c.Cores)
	case use.Slots > c.Slots:
		return fmt.Sprintf("%d of %d containers", use.Slots, c.Slots)
	}
	return ""
}
