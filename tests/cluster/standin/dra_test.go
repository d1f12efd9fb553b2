package standin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const draPool = `---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: counters}, spec: {driver: g.io, nodeName: "n",
  pool: {name: p, generation: 1, resourceSliceCount: 2}, sharedCounters: [{name: card, counters: {slices: {value: 2}}}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: devices}, spec: {driver: g.io, nodeName: "n",
  pool: {name: p, generation: 1, resourceSliceCount: 2}, devices: [
    {name: plain}, {name: shared, allowMultipleAllocations: true, capacity: {memory: {value: 10}}},
    {name: half, consumesCounters: [{counterSet: card, counters: {slices: {value: 1}}}]},
    {name: full, consumesCounters: [{counterSet: card, counters: {slices: {value: 2}}}]}]}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: remote}, spec: {driver: g.io, nodeName: other,
  pool: {name: remote, generation: 1, resourceSliceCount: 1}, devices: [{name: plain}]}}`

var claimCount int

// placeWithClaim binds a pod whose claim has one result, given as JSON fields. edit, if set, spoils its status.
func (h harness) placeWithClaim(name, result string, edit func(status string) string, outcome corev1.PodPhase) {
	h.Helper()
	claimCount++
	claim := fmt.Sprint("c", claimCount)
	require.NoError(h, h.Apply(h.Context(), draPool+fmt.Sprintf(`
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s},
  spec: {devices: {requests: [{name: r, exactly: {deviceClassName: any}}]}}}`, claim), "--validate=false"))
	pod := fixture.Pod(name, nil)
	pod.Spec.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu", ResourceClaimName: &claim}}
	h.create(pod)
	status := fmt.Sprintf(`{"status": {"reservedFor": [{"resource": "pods", "name": %q, "uid": %q}], "allocation": {
  "nodeSelector": {"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n"]}]}]},
  "devices": {"results": [{"request": "r", "driver": "g.io", "pool": "p", %s}]}}}}`,
		name, h.kubectl("get", "pod", name, "-o=jsonpath={.metadata.uid}"), result)
	if edit != nil {
		status = edit(status)
	}
	h.kubectl("patch", "resourceclaim", claim, "--subresource=status", "--type=merge", "--patch", status)
	h.bind(name)
	h.awaitPhase(name, outcome)
}

func shareOf(memory int) string {
	return fmt.Sprintf(`"device": "shared", "shareID": "00000000-0000-4000-8000-%012d", "consumedCapacity": {"memory": "%d"}`, memory, memory)
}

// otherConsumers fills a claim. Kubernetes' controller would otherwise reserve it for a pod that is bound.
func otherConsumers() string {
	consumers := make([]string, resourceapi.ResourceClaimReservedForMaxSize)
	for i := range consumers {
		consumers[i] = fmt.Sprintf(`{"apiGroup": "example.com", "resource": "others", "name": "o%d", "uid": "o%d"}`, i, i)
	}
	return strings.Join(consumers, ",")
}

func TestClaims(t *testing.T) {
	overbooks := func(detail string, results ...string) func(harness) {
		return func(h harness) {
			h.addNode(fixture.Node(nodeName, nil))
			for i, result := range results[:len(results)-1] {
				h.placeWithClaim(fmt.Sprint("p", i), result, nil, corev1.PodRunning)
			}
			h.placeWithClaim("last", results[len(results)-1], nil, corev1.PodFailed)
			h.requireViolation(standin.Overbooked, "last", detail)
		}
	}
	isUnusable := func(detail, from, to string) func(harness) {
		return func(h harness) {
			h.addNode(fixture.Node(nodeName, nil))
			h.placeWithClaim("a", `"device": "plain"`, func(status string) string { return strings.Replace(status, from, to, 1) }, corev1.PodFailed)
			h.requireViolation(standin.BadGrant, "a", detail)
		}
	}
	runCases(t, standin.Options{}, map[string]func(harness){
		"a device twice":    overbooks("plain of pool p is given twice", `"device": "plain"`, `"device": "plain"`),
		"too much capacity": overbooks("11 of its 10 memory", shareOf(4), shareOf(6), shareOf(1)),
		"a counter twice":   overbooks("3 of its 2 slices", `"device": "half"`, `"device": "full"`),
		"not reserved":      isUnusable("not reserved", `"reservedFor": [`, `"reservedFor": [`+otherConsumers()+`], "ignored": [`),
		"another node":      isUnusable("do not reach", `["n"]`, `["other"]`),
		"a remote device":   isUnusable("is not on n", `"pool": "p"`, `"pool": "remote"`),
		"a device is free once its pod has gone": func(h harness) {
			h.addNode(fixture.Node(nodeName, nil))
			h.placeWithClaim("a", `"device": "plain"`, nil, corev1.PodRunning)
			h.kubectl("delete", "pod", "a")
			h.placeWithClaim("b", `"device": "plain"`, nil, corev1.PodRunning)
			h.requireNoViolation()
		},
	})
}
