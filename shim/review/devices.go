package review

import (
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/dynamic-resource-allocation/structured"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/utils/ptr"
)

// privateDevices shows the scheduler's DRA state, with the devices of a review's earlier members taken.
// What is reserved here never reaches the scheduler's own state.
type privateDevices struct {
	framework.SharedDRAManager
	reserved map[types.UID]*resourcev1.ResourceClaim
}

func (d privateDevices) ResourceClaims() framework.ResourceClaimTracker {
	return privateClaims{d.SharedDRAManager.ResourceClaims(), d.reserved}
}

type privateClaims struct {
	framework.ResourceClaimTracker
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

func (c privateClaims) ListAllAllocatedDevices() (sets.Set[structured.DeviceID], error) {
	devices, err := c.ResourceClaimTracker.ListAllAllocatedDevices()
	if err == nil {
		c.addReserved(devices)
	}
	return devices, err
}

func (c privateClaims) GatherAllocatedState() (*structured.AllocatedState, error) {
	state, err := c.ResourceClaimTracker.GatherAllocatedState()
	if err == nil {
		c.addReserved(state.AllocatedDevices)
	}
	return state, err
}

// addReserved leaves out the devices that others may use at the same time.
func (c privateClaims) addReserved(devices sets.Set[structured.DeviceID]) {
	for _, claim := range c.reserved {
		for _, result := range claim.Status.Allocation.Devices.Results {
			if !ptr.Deref(result.AdminAccess, false) && result.ShareID == nil {
				devices.Insert(structured.MakeDeviceID(result.Driver, result.Pool, result.Device))
			}
		}
	}
}
