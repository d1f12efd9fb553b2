package dra

import (
	"cmp"
	"flag"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/draoracle/harness"
)

var seeds = flag.Uint64("seeds", 3, "average the packing figures over this many seeds")

var hamiClass = harness.Class(harness.HAMi, harness.HAMi)

// BenchmarkShares gives the percent of GPU that is allocated once the openb trace's pods have asked
// for all of it. None leaves, and none is retried.
func BenchmarkShares(b *testing.B) {
	for _, trace := range []string{"default", "cpu200", "gpushare60", "gpushare100", "gpuspec33", "multigpu30"} {
		for _, contender := range []struct {
			name string
			// It returns a function that places a pod if it can.
			start func(b *testing.B, nodes []row) func(row) bool
		}{
			{"berth_claims", berthWithClaims},
			{"berth_annotations", berthWithAnnotations},
			{"upstream_first_node", upstreamWithClaims(false)},
			{"upstream_emptiest_node", upstreamWithClaims(true)},
		} {
			b.Run(trace+"/"+contender.name, func(b *testing.B) {
				nodes, pods := readTrace(b, "node_list_gpu_node"), readTrace(b, "pod_list_"+trace)
				capacity, allocated := 0, 0
				for _, node := range nodes {
					capacity += node.gpuMilli()
				}
				for seed := range *seeds {
					place := contender.start(b, nodes)
					for _, pod := range drawArrivals(pods, capacity, seed) {
						if place(pod) {
							allocated += pod.gpuMilli()
						}
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(100*float64(allocated)/float64(capacity)/float64(*seeds), "allocated-%")
			})
		}
	}
}

func berthWithClaims(b *testing.B, nodes []row) func(row) bool {
	engine, objects := harness.NewEngine(b), []harness.Object{hamiClass}
	for _, node := range nodes {
		objects = append(objects, node.node(), node.slices()[0])
	}
	require.Empty(b, engine.Put(objects...))
	return func(pod row) bool {
		asked := pod.claims()
		require.Empty(b, engine.Put(harness.Objects(asked...)...))
		return engine.Allocate(pod.pod(asked...), "").GetGrant() != nil
	}
}

func berthWithAnnotations(b *testing.B, nodes []row) func(row) bool {
	engine := harness.NewEngine(b)
	for _, node := range nodes {
		require.Empty(b, engine.Put(node.annotatedNode()))
	}
	return func(pod row) bool { return engine.Allocate(pod.podWithLimits(), "").GetGrant() != nil }
}

// A host is a node with what is left of it.
type host struct {
	row
	harness.Upstream
	freeCPU, freeMemory int
	// A node only fills, so a need that it has refused is not put to the allocator again.
	refused map[row]bool
}

// emptiness is kube-scheduler's LeastAllocated score, which knows nothing of devices.
func (h *host) emptiness(pod row) int {
	return 100*(h.freeCPU-pod.cpuMilli)/h.cpuMilli + 100*(h.freeMemory-pod.memoryMiB)/h.memoryMiB
}

func (h *host) take(b *testing.B, pod row) bool {
	if pod.cards > 0 {
		allocations, err := h.Allocate(b.Context(), h.node(), pod.claims()...)
		require.NoError(b, err)
		if allocations == nil {
			h.refused[pod.need()] = true
			return false
		}
		h.Taken = append(h.Taken, allocations[0].Devices.Results...)
	}
	h.freeCPU, h.freeMemory = h.freeCPU-pod.cpuMilli, h.freeMemory-pod.memoryMiB
	return true
}

func (r row) need() row { return row{cards: r.cards, milli: r.milli, models: r.models} }

// upstreamWithClaims models the choice of a node, and leaves that of devices to Kubernetes' allocator.
func upstreamWithClaims(spreads bool) func(*testing.B, []row) func(row) bool {
	return func(b *testing.B, nodes []row) func(row) bool {
		var hosts []*host
		for _, node := range nodes {
			upstream := harness.Upstream{Classes: harness.Classes{harness.HAMi: hamiClass}, Slices: node.slices()}
			hosts = append(hosts, &host{node, upstream, node.cpuMilli, node.memoryMiB, map[row]bool{}})
		}
		return func(pod row) bool {
			candidates := slices.DeleteFunc(slices.Clone(hosts), func(h *host) bool {
				return h.freeCPU < pod.cpuMilli || h.freeMemory < pod.memoryMiB || h.refused[pod.need()]
			})
			if spreads {
				slices.SortStableFunc(candidates, func(x, y *host) int { return cmp.Compare(y.emptiness(pod), x.emptiness(pod)) })
			}
			return slices.ContainsFunc(candidates, func(h *host) bool { return h.take(b, pod) })
		}
	}
}
