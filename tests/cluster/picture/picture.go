// Package picture draws who sits on which card, from Kubernetes' objects alone.
package picture

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/component-helpers/resource"

	"berth.dev/berth/tests/cluster/standin"
)

const (
	barWidth  = 24
	textWidth = 96

	freeCell = "·"
	// A card that an operator has taken out of service.
	disabledAnnotation = "nvidia.com/nouse-gpuuuid"
)

// Neighbours on a card get different fills, so the picture needs no colour.
var fills = []string{"█", "▒", "▓", "░"}

type resident struct {
	name string
	use  standin.Use
}

// Objects are what a picture shows.
type Objects struct {
	Nodes  []corev1.Node
	Pods   []corev1.Pod
	Slices []resourceapi.ResourceSlice
	Claims []resourceapi.ResourceClaim
}

// Draw writes a bar of memory for each card, and then why each pending pod waits.
func Draw(out io.Writer, objects Objects) error {
	podsByNode := map[string][]*corev1.Pod{}
	for _, pod := range objects.Pods {
		if !standin.HasEnded(&pod) {
			podsByNode[pod.Spec.NodeName] = append(podsByNode[pod.Spec.NodeName], &pod)
		}
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, node := range objects.Nodes {
		fmt.Fprintln(table, node.Name)
		drawDRADevices(table, node.Name, objects)
		if err := drawNode(table, &node, podsByNode[node.Name]); err != nil {
			return fmt.Errorf("node %s: %w", node.Name, err)
		}
	}
	drawPending(table, podsByNode[""])
	return table.Flush()
}

func drawNode(out io.Writer, node *corev1.Node, pods []*corev1.Pod) error {
	cards, err := standin.Cards(node)
	if err != nil {
		return err
	}
	residents := map[string][]resident{}
	var wholeCardPods, cardless []string
	for _, pod := range pods {
		grant, err := standin.ParseGrant(pod.Annotations[standin.AllocatedAnnotation])
		if err != nil {
			return fmt.Errorf("pod %s: %w", standin.NameOf(pod), err)
		}
		count := resource.PodRequests(pod, resource.PodResourcesOptions{})[standin.GPUResource]
		switch {
		case count.IsZero() && len(pod.Spec.ResourceClaims) == 0:
			cardless = append(cardless, standin.NameOf(pod))
		case cards == nil:
			wholeCardPods = append(wholeCardPods, slices.Repeat([]string{standin.NameOf(pod)}, int(count.Value()))...)
		}
		for card, use := range grant.Use(pod, pod.Status.Phase == corev1.PodRunning) {
			residents[card] = append(residents[card], resident{standin.NameOf(pod), use})
		}
	}

	for _, card := range cards {
		drawCard(out, card, residents[card.ID], remark(node, card))
	}
	if cards == nil {
		count := node.Status.Capacity[standin.GPUResource]
		// Without HAMi's plugin the kubelet picks the cards, so only their number is known.
		for i := range int(count.Value()) {
			drawWhole(out, "whole card", wholeCardPods[min(i, len(wholeCardPods)):min(i+1, len(wholeCardPods))])
		}
	}
	if len(cardless) > 0 {
		fmt.Fprintf(out, "  without a card: %s\n", strings.Join(cardless, ", "))
	}
	fmt.Fprintln(out)
	return nil
}

func drawCard(out io.Writer, card standin.Card, residents []resident, remark string) {
	var bar, legend []string
	var total standin.Use
	for i, resident := range residents {
		fill := fills[i%len(fills)]
		total = total.Plus(resident.use)
		// Even the smallest share gets a cell.
		end := max(len(bar)+1, int(total.MemoryMiB*barWidth/max(card.MemoryMiB, 1)))
		bar = append(bar, slices.Repeat([]string{fill}, end-len(bar))...)
		legend = append(legend, fill+" "+resident.name)
	}
	bar = append(bar, slices.Repeat([]string{freeCell}, barWidth)...)[:barWidth]
	fmt.Fprintf(out, "  %s\t%s\t%5d/%d MiB\t%3d%% cores\t%s%s\n", card.ID, strings.Join(bar, ""),
		total.MemoryMiB, card.MemoryMiB, total.Cores, cmp.Or(strings.Join(legend, "  "), "idle"), remark)
}

func drawWhole(out io.Writer, name string, podNames []string) {
	fill, legend := freeCell, "idle"
	if len(podNames) > 0 {
		fill, legend = fills[0], fills[0]+" "+strings.Join(podNames, ", ")
	}
	fmt.Fprintf(out, "  %s\t%s\t%s\n", name, strings.Repeat(fill, barWidth), legend)
}

func remark(node *corev1.Node, card standin.Card) string {
	if !card.Healthy {
		return "  (unhealthy)"
	}
	for id := range strings.SplitSeq(node.Annotations[disabledAnnotation], ",") {
		if strings.TrimSpace(id) == card.ID {
			return "  (disabled)"
		}
	}
	return ""
}

func drawPending(out io.Writer, pods []*corev1.Pod) {
	for _, pod := range pods {
		var reason string
		for _, condition := range pod.Status.Conditions {
			if condition.Type == corev1.PodScheduled {
				reason = condition.Message
			}
		}
		fmt.Fprintf(out, "%s is pending\n", standin.NameOf(pod))
		drawWrapped(out, cmp.Or(reason, pod.Spec.SchedulerName+" has not looked at it"))
	}
}

func drawWrapped(out io.Writer, text string) {
	line := " "
	for _, word := range strings.Fields(text) {
		if len(line)+len(word) >= textWidth {
			fmt.Fprintln(out, line)
			line = " "
		}
		line += " " + word
	}
	fmt.Fprintln(out, line)
}
