package review

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/utils/ptr"
)

// privateDevices shows the scheduler's DRA state, with the devices of a review's earlier members taken.
// What is reserved here never reaches the scheduler's own state.
type privateDevices struct {
	fwk.SharedDRAManager
	reserved map[types.UID]*resourcev1.ResourceClaim
}

func (d privateDevices) ResourceClaims() fwk.ResourceClaimTracker {
	return privateClaims{d.SharedDRAManager.ResourceClaims(), d.reserved}
}

type privateClaims struct {
	fwk.ResourceClaimTracker
	reserved map[types.UID]*resourcev1.ResourceClaim
}

func (c privateClaims) SignalClaimPendingAllocation(uid types.UID, allocated *resourcev1.ResourceClaim) error {
	c.reserved[uid] = allocated
	return nil
}

// Get shows a reserved claim as allocated, as later members that share it will find it.
func (c privateClaims) Get(namespace, name string) (*resourcev1.ResourceClaim, error) {
	claim, err := c.ResourceClaimTracker.Get(namespace, name)
	if err == nil && c.reserved[claim.UID] != nil {
		claim = c.reserved[claim.UID]
	}
	return claim, err
}

// ListAllAllocatedDevices is called only when DRA's device sharing is off, so a share counts as its
// whole device.
func (c privateClaims) ListAllAllocatedDevices() (sets.Set[structured.DeviceID], error) {
	devices, err := c.ResourceClaimTracker.ListAllAllocatedDevices()
	if err != nil {
		return nil, err
	}
	for device := range c.reservedDevices {
		devices.Insert(device)
	}
	return devices, nil
}

func (c privateClaims) GatherAllocatedState() (*structured.AllocatedState, error) {
	state, err := c.ResourceClaimTracker.GatherAllocatedState()
	if err != nil {
		return nil, err
	}
	for device, result := range c.reservedDevices {
		if result.ShareID == nil {
			state.AllocatedDevices.Insert(device)
			continue
		}
		state.AllocatedSharedDeviceIDs.Insert(structured.MakeSharedDeviceID(device, result.ShareID))
		state.AggregatedCapacity.Insert(structured.NewDeviceConsumedCapacity(device, result.ConsumedCapacity))
	}
	return state, nil
}

// reservedDevices yields the devices of the reserved claims. It skips admin access, which does not use
// up a device.
func (c privateClaims) reservedDevices(yield func(structured.DeviceID, resourcev1.DeviceRequestAllocationResult) bool) {
	for _, claim := range c.reserved {
		for _, result := range claim.Status.Allocation.Devices.Results {
			if !ptr.Deref(result.AdminAccess, false) && !yield(structured.MakeDeviceID(result.Driver, result.Pool, result.Device), result) {
				return
			}
		}
	}
}
