package harness

import (
	"context"
	"fmt"
	"maps"
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/utils/ptr"
)

// What is on by default in Kubernetes 1.37.
var (
	features = structured.Features{
		AdminAccess: true, PrioritizedList: true, PartitionableDevices: true, DeviceTaints: true,
		DeviceBindingAndStatus: true, ConsumableCapacity: true, FractionalCapacityRange: true,
	}
	programs = cel.NewCache(1000, cel.Features{EnableConsumableCapacity: true})
)

// Result is one device of an allocation.
type Result = resourcev1.DeviceRequestAllocationResult

// Upstream is a cluster as Kubernetes' allocator sees it.
type Upstream struct {
	Classes Classes
	Slices  []*resourcev1.ResourceSlice
	Taken   []Result
}

// Allocate returns an allocation for each claim, or nil if they do not fit the node.
func (u Upstream) Allocate(ctx context.Context, node *v1.Node, claims ...*resourcev1.ResourceClaim) ([]resourcev1.AllocationResult, error) {
	state := structured.AllocatedState{
		AllocatedDevices:         sets.New[structured.DeviceID](),
		AllocatedSharedDeviceIDs: sets.New[structured.SharedDeviceID](),
		AggregatedCapacity:       structured.NewConsumedCapacityCollection(),
	}
	for _, result := range u.Taken {
		switch id := structured.MakeDeviceID(result.Driver, result.Pool, result.Device); {
		case ptr.Deref(result.AdminAccess, false):
		case result.ShareID == nil:
			state.AllocatedDevices.Insert(id)
		default:
			state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(id, result.ShareID))
			state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(id, result.ConsumedCapacity))
		}
	}
	allocator, err := structured.NewAllocator(ctx, features, state, u.Classes, u.Slices, programs)
	if err != nil {
		return nil, err
	}
	return allocator.Allocate(ctx, node, claims)
}

// Classes holds device classes by name.
type Classes map[string]*resourcev1.DeviceClass

// List returns the classes in no order.
func (c Classes) List() ([]*resourcev1.DeviceClass, error) {
	return slices.Collect(maps.Values(c)), nil
}

// Get fails if there is no such class.
func (c Classes) Get(name string) (*resourcev1.DeviceClass, error) {
	if c[name] == nil {
		return nil, fmt.Errorf("there is no class %s", name)
	}
	return c[name], nil
}
