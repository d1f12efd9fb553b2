package draoracle

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/tests/draoracle/harness"
)

// The random clusters avoid these cases, or the reference is adjusted for them. Both answers are
// checked here, so that an adjustment does not outlive its cause.
func TestIntendedDifferences(t *testing.T) {
	on := func(node string, list ...resourcev1.Device) resourcev1.ResourceSliceSpec {
		return resourcev1.ResourceSliceSpec{NodeName: &node, Devices: list}
	}
	drawing := func(name, counter string) resourcev1.Device {
		use := resourcev1.DeviceCounterConsumption{CounterSet: "set", Counters: harness.Counters{counter: {Value: harness.Amount(1)}}}
		return resourcev1.Device{Name: name, ConsumesCounters: []resourcev1.DeviceCounterConsumption{use}}
	}
	pool := func(generation int64, list ...resourcev1.ResourceSliceSpec) []*resourcev1.ResourceSlice {
		return harness.Pool(example, "pool", generation, list...)
	}
	counters := resourcev1.ResourceSliceSpec{NodeName: new("n0"), SharedCounters: []resourcev1.CounterSet{
		{Name: "set", Counters: harness.Counters{"a": {Value: harness.Amount(1)}, "b": {Value: harness.Amount(1)}}},
	}}
	whole := resourcev1.Device{Name: "g0", Capacity: harness.Capacities{"memory": {Value: harness.Amount("16Gi")}}}
	shared := resourcev1.Device{Name: "g0", Capacity: whole.Capacity, AllowMultipleAllocations: new(true)}
	share := func(memory string) []harness.Result {
		return []harness.Result{{Device: "g0", ShareID: new(types.UID("share")), ConsumedCapacity: harness.Amounts{"memory": harness.Amount(memory)}}}
	}
	asking := func(name resourcev1.QualifiedName) resourcev1.ExactDeviceRequest {
		return resourcev1.ExactDeviceRequest{Capacity: &resourcev1.CapacityRequirements{Requests: harness.Amounts{name: harness.Amount("4Gi")}}}
	}
	newer := pool(2, on("n1", whole))
	newer[0].Name = "newer"

	for name, test := range map[string]struct {
		slices  []*resourcev1.ResourceSlice
		taken   []harness.Result
		request resourcev1.ExactDeviceRequest
		// Whether Kubernetes gives a device on n0.
		upstreamFits bool
		// A pattern for "node/device", or for the reason to wait.
		want string
	}{
		"admin access needs no spare capacity": {
			slices: pool(1, on("n0", shared)), taken: share("16Gi"),
			request: resourcev1.ExactDeviceRequest{AdminAccess: new(true)}, want: "^n0/g0$",
		},
		"admin access needs no spare counter": {
			slices: pool(1, counters, on("n0", drawing("g0", "a"))), taken: []harness.Result{{Device: "g0"}},
			request: resourcev1.ExactDeviceRequest{AdminAccess: new(true)}, want: "^n0/g0$",
		},
		"a capacity may be named with its driver's domain": {
			slices: pool(1, on("n0", shared)), request: asking(example + "/memory"), want: "^n0/g0$",
		},
		"an overdrawn counter stops only the devices that draw on it": {
			slices: pool(1, counters, on("n0", drawing("g0", "a"), drawing("g1", "a"), drawing("g2", "a"), drawing("g3", "b"))),
			taken:  []harness.Result{{Device: "g0"}, {Device: "g1"}}, want: "^n0/g3$",
		},
		"a device that still has shares is not given whole": {
			slices: pool(1, on("n0", whole)), taken: share("4Gi"), request: asking("memory"), upstreamFits: true, want: "the most free is 0",
		},
		"a newer generation counts though it is for another node": {
			slices: slices.Concat(pool(1, on("n0", whole)), newer), upstreamFits: true, want: "class gpu",
		},
		"a name that repeats on another node makes the pool invalid": {
			slices: pool(1, on("n0", whole), on("n1", whole)), upstreamFits: true, want: "in the pool twice",
		},
		"a field that is off by default makes the pool unusable": {
			slices:       pool(1, on("n0", resourcev1.Device{Name: "g0", NodeAllocatableResources: map[v1.ResourceName]resourcev1.NodeAllocatableResource{"cpu": {}}})),
			upstreamFits: true, want: "nodeAllocatableResources.*not supported",
		},
	} {
		t.Run(name, func(t *testing.T) {
			node, class := harness.Node("n0"), harness.Class("gpu", example)
			test.request.DeviceClassName, test.request.AllocationMode, test.request.Count = class.Name, resourcev1.DeviceAllocationModeExactCount, 1
			claim := harness.Claim("claim", resourcev1.DeviceRequest{Name: "gpu", Exactly: &test.request})
			objects := append(harness.Objects(test.slices...), node, class, claim)
			for i := range test.taken {
				result := &test.taken[i]
				result.Request, result.Driver, result.Pool = "gpu", example, "pool"
				holder := harness.Claim(result.Device, harness.Request("gpu", class.Name, 1))
				holder.Status.Allocation = &resourcev1.AllocationResult{Devices: resourcev1.DeviceAllocationResult{Results: []harness.Result{*result}}}
				objects = append(objects, holder)
			}

			upstream := harness.Upstream{Classes: harness.Classes{class.Name: class}, Slices: test.slices, Taken: test.taken}
			allocations, err := upstream.Allocate(t.Context(), node, claim)
			require.NoError(t, err)
			assert.Equal(t, test.upstreamFits, allocations != nil)

			engine := harness.NewEngine(t)
			engine.Put(objects...)
			response := engine.Allocate(harness.Pod("pod", claim), "")
			assert.Equal(t, !test.upstreamFits, response.GetGrant() != nil)
			assert.Regexp(t, test.want, answer(response.GetGrant().GetNode(), response.GetGrant().GetClaims(), response.GetRefusal().GetReason()))
		})
	}
}
