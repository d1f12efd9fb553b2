// Package dra measures a real `berth serve` beside Kubernetes' device allocator, used as a library.
//
//	./dev bench ./bench/dra -count=1
//	BERTH_TRACES=~/openb ./dev bench ./bench/dra -count=1 -bench=Shares -seeds=10
package dra

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	resourcev1 "k8s.io/api/resource/v1"

	"berth.dev/berth/tests/draoracle/harness"
)

const (
	node = "n0"
	// kube-scheduler gives up on a node after this long.
	filterTimeout = 10 * time.Second
)

type claims = []*resourcev1.ResourceClaim

// BenchmarkRefusal times the refusal of a pod that nearly fits a node, and the placement of one that
// just does. Berth's times are those of a whole call, so a pod with no claim is timed too. For
// Kubernetes, 10 s means that it ran out of time.
func BenchmarkRefusal(b *testing.B) {
	oneCount := func(name string, count int) claims {
		return claims{harness.Claim(name, harness.Request("gpus", "gpu", count))}
	}
	// One NIC is under a root that has no card, so counting the devices shows nothing.
	askew := slices.Concat(cards(8), nics(0, 0, 1, 1, 2, 2, 3, 4))
	for _, test := range []struct {
		name  string
		pools []*resourcev1.ResourceSlice
		ask   func(name string, size int) claims
		// The largest size that fits, and the next.
		placed, refused int
	}{
		{"32_of_31", cards(31), oneCount, 31, 32},
		{"11_requests_on_10", cards(10), likeRequests, 10, 11},
		{"11_unlike_requests_on_10", cards(10), unlikeRequests, 10, 11},
		{"8_pairs", slices.Concat(cards(8), nics(3, 3, 2, 2, 1, 1, 0, 0)), pairsInOneClaim, 8, 9},
		{"8_pairs_askew", askew, pairsInOneClaim, 7, 8},
		{"8_claims_of_a_pair_askew", askew, pairsInOwnClaims, 7, 8},
	} {
		b.Run(test.name, func(b *testing.B) {
			upstream := harness.Upstream{Slices: test.pools, Classes: harness.Classes{
				"gpu": harness.Class("gpu", harness.NVIDIA), "nic": harness.Class("nic", harness.DRANET),
			}}
			placed, refused := test.ask("placed", test.placed), test.ask("refused", test.refused)
			engine := harness.NewEngine(b)
			require.Empty(b, engine.Put(slices.Concat(
				[]harness.Object{harness.Node(node), upstream.Classes["gpu"], upstream.Classes["nic"]},
				harness.Objects(test.pools...), harness.Objects(placed...), harness.Objects(refused...))...))
			placement, refusal := timeBerth(b, engine, placed, true), timeBerth(b, engine, refused, false)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(timeBerth(b, engine, nil, true), "no-claim-µs")
			b.ReportMetric(placement, "placement-µs")
			b.ReportMetric(refusal, "refusal-µs")
			b.ReportMetric(refusal/placement, "refusal/placement")
			b.ReportMetric(timeUpstream(b, upstream, placed, true), "upstream-placement-µs")
			b.ReportMetric(timeUpstream(b, upstream, refused, false), "upstream-refusal-µs")
		})
	}
}

// timeBerth names the node, so that no answer comes from the index.
func timeBerth(b *testing.B, engine *harness.Engine, asked claims, fits bool) float64 {
	return medianMicroseconds(func(run int) time.Duration {
		pod, start := harness.Pod(fmt.Sprint("pod-", run), asked...), time.Now()
		response := engine.Allocate(pod, node)
		took := time.Since(start)
		require.Equal(b, fits, response.GetGrant() != nil, response)
		require.NotContains(b, response.GetRefusal().GetReason(), "gave up")
		if fits {
			engine.Release(pod)
		}
		return took
	})
}

func timeUpstream(b *testing.B, upstream harness.Upstream, asked claims, fits bool) float64 {
	return medianMicroseconds(func(int) time.Duration {
		ctx, cancel := context.WithTimeout(b.Context(), filterTimeout)
		defer cancel()
		start := time.Now()
		allocations, err := upstream.Allocate(ctx, harness.Node(node), asked...)
		if ctx.Err() == nil {
			require.NoError(b, err)
			require.Equal(b, fits, allocations != nil)
		}
		return time.Since(start)
	})
}

func medianMicroseconds(timeOne func(run int) time.Duration) float64 {
	var times []time.Duration
	for start := time.Now(); len(times) < 500 && time.Since(start) < time.Second; {
		times = append(times, timeOne(len(times)))
	}
	slices.Sort(times)
	return float64(times[len(times)/2].Microseconds())
}

// cards puts two under each PCIe root.
func cards(count int) []*resourcev1.ResourceSlice {
	var devices []resourcev1.Device
	for i := range count {
		devices = append(devices, underRoot(harness.Card(node, i, "NVIDIA H100", "80Gi"), i/2))
	}
	return harness.Pool(harness.NVIDIA, node, 1, resourcev1.ResourceSliceSpec{NodeName: new(node), Devices: devices})
}

func nics(roots ...int) []*resourcev1.ResourceSlice {
	var devices []resourcev1.Device
	for i, root := range roots {
		devices = append(devices, underRoot(harness.NIC(i), root))
	}
	return harness.Pool(harness.DRANET, node, 1, resourcev1.ResourceSliceSpec{NodeName: new(node), Devices: devices})
}

func underRoot(device resourcev1.Device, root int) resourcev1.Device {
	device.Attributes[harness.PCIeRoot] = harness.Text(fmt.Sprint("pci", root))
	return device
}

func likeRequests(name string, count int) claims {
	claim := harness.Claim(name)
	for i := range count {
		claim.Spec.Devices.Requests = append(claim.Spec.Devices.Requests, harness.Request(fmt.Sprint("gpu-", i), "gpu", 1))
	}
	return claims{claim}
}

// unlikeRequests each avoid another card, so that no two requests or cards can be swapped.
func unlikeRequests(name string, count int) claims {
	asked := likeRequests(name, count)
	for i, request := range asked[0].Spec.Devices.Requests {
		request.Exactly.Selectors = harness.Selectors(fmt.Sprintf("device.attributes['%s'].uuid != 'GPU-%s-%d'", harness.NVIDIA, node, i))
	}
	return asked
}

func pairsInOwnClaims(name string, count int) (pairs claims) {
	for i := range count {
		gpu, nic := fmt.Sprint("gpu-", i), fmt.Sprint("nic-", i)
		pair := harness.Claim(fmt.Sprint(name, "-", i), harness.Request(gpu, "gpu", 1), harness.Request(nic, "nic", 1))
		pair.Spec.Devices.Constraints = []resourcev1.DeviceConstraint{{Requests: []string{gpu, nic}, MatchAttribute: new(resourcev1.FullyQualifiedName(harness.PCIeRoot))}}
		pairs = append(pairs, pair)
	}
	return pairs
}

func pairsInOneClaim(name string, count int) claims {
	claim := harness.Claim(name)
	for _, pair := range pairsInOwnClaims(name, count) {
		claim.Spec.Devices.Requests = append(claim.Spec.Devices.Requests, pair.Spec.Devices.Requests...)
		claim.Spec.Devices.Constraints = append(claim.Spec.Devices.Constraints, pair.Spec.Devices.Constraints...)
	}
	return claims{claim}
}
