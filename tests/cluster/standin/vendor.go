package standin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// A vendor describes one device plugin.
type vendor struct {
	// What its records call it.
	word string
	// What a container counts its cards in. Empty for a plugin whose grants are taken on trust.
	resource corev1.ResourceName
	// It returns nil for a node without the plugin.
	cards func(*corev1.Node) ([]Card, error)

	// Annotations. The plugin does without those that are empty.
	allocated, toAllocate, bindPhase, lock string
	// The records have entries only for app containers with cards.
	unpadded bool

	// The Pending pods among which the plugin looks for the one that it serves. Nil if that is not known.
	isAwaitedBy func(*corev1.Pod) bool
	// It checks the vendor's own annotations, if there are any, and returns those that the plugin writes.
	prepare func(call) (map[string]string, *rejection)
}

// A call is a plugin's view of the pod that it serves.
type call struct {
	node      *corev1.Node
	cards     []Card
	pod       *corev1.Pod
	grant     Grant
	run       *podRun
	residents []*podRun
	// The pod was served before the stand-in saw it.
	adopted bool
}

func (v vendor) isChecked() bool { return v.resource != "" }

// vendorsFor lists the plugins that the kubelet calls for a pod. Any other vendor's record is consumed
// unchecked, and HAMi's lock released.
func vendorsFor(run *podRun, node *corev1.Node) []vendor {
	vendors := slices.DeleteFunc(checkedVendors(node), func(v vendor) bool {
		if count := run.requests[v.resource]; count.IsZero() {
			return true
		}
		cards, err := v.cards(node)
		return cards == nil && err == nil
	})
	for _, key := range slices.Sorted(maps.Keys(run.pod.Annotations)) {
		if strings.HasSuffix(key, "-devices-to-allocate") && listsDevices(run.pod.Annotations[key]) &&
			!slices.ContainsFunc(vendors, func(v vendor) bool { return v.toAllocate == key }) {
			vendors = append(vendors, vendor{word: key, toAllocate: key, bindPhase: BindPhaseAnnotation, lock: LockAnnotation})
		}
	}
	return vendors
}

// readGrant returns what the plugin is to hand out, if that is what the containers ask for.
func (v vendor) readGrant(pod *corev1.Pod) (Grant, error) {
	key := cmp.Or(v.toAllocate, v.allocated)
	grant, err := v.readRecord(pod, key)
	if err != nil || !v.isChecked() {
		return grant, err
	}
	text, containers := pod.Annotations[key], slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	for i, container := range containers {
		if count := v.countOf(container); count > 0 && (i >= len(grant) || len(grant[i]) != count) {
			return nil, fmt.Errorf("%q does not give container %d (%s) its %d cards", text, i, container.Name, count)
		}
	}
	for i, shares := range grant {
		if len(shares) > 0 && (i >= len(containers) || v.countOf(containers[i]) == 0) {
			return nil, fmt.Errorf("%q has cards that no container asks for", text)
		}
		if slices.ContainsFunc(shares, func(share Share) bool { return !strings.Contains(share.Vendor, v.word) }) {
			return nil, fmt.Errorf("%q has cards that are not called %s", text, v.word)
		}
	}
	if recorded, _ := v.readRecord(pod, v.allocated); recorded.String() != grant.String() {
		return nil, fmt.Errorf("%q differs from %s", text, v.allocated)
	}
	return grant, nil
}

// readRecord puts each entry at its container's position.
func (v vendor) readRecord(pod *corev1.Pod, key string) (Grant, error) {
	grant, err := ParseGrant(pod.Annotations[key])
	if err != nil {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	if v.unpadded {
		for i, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
			if i <= len(grant) && (i < len(pod.Spec.InitContainers) || v.countOf(container) == 0) {
				grant = slices.Insert(grant, i, nil)
			}
		}
	}
	return grant, nil
}

func (v vendor) countOf(container corev1.Container) int {
	count := container.Resources.Limits[v.resource]
	return int(count.Value())
}

func (c call) requireAnnotation(key, want string) *rejection {
	if got := c.pod.Annotations[key]; got != want {
		return allocationFailure(BadGrant, "%s is %q, but the grant means %q", key, got, want)
	}
	return nil
}
