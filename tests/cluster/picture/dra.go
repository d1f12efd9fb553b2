package picture

import (
	"io"
	"strings"

	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/tests/cluster/standin"
)

// drawDRADevices draws the devices that are local to a node. A device with memory is drawn as a card.
func drawDRADevices(out io.Writer, node string, objects Objects) {
	for _, slice := range objects.Slices {
		if ptr.Deref(slice.Spec.NodeName, "") != node {
			continue
		}
		for _, device := range slice.Spec.Devices {
			memory := device.Capacity["memory"].Value
			card := standin.Card{ID: device.Name + " (DRA)", MemoryMiB: memory.Value() >> 20}
			residents := residentsOf(&slice.Spec, device.Name, card, objects.Claims)
			if card.MemoryMiB > 0 {
				drawCard(out, card, residents, "")
				continue
			}
			var names []string
			for _, resident := range residents {
				names = append(names, resident.name)
			}
			drawWhole(out, card.ID, names)
		}
	}
}

// residentsOf has one entry for each allocation of a device, named after the pods of its claim.
func residentsOf(slice *resourceapi.ResourceSliceSpec, device string, card standin.Card, claims []resourceapi.ResourceClaim) (residents []resident) {
	for _, claim := range claims {
		var users []string
		for _, user := range claim.Status.ReservedFor {
			users = append(users, claim.Namespace+"/"+user.Name)
		}
		for _, result := range ptr.Deref(claim.Status.Allocation, resourceapi.AllocationResult{}).Devices.Results {
			if result.Driver != slice.Driver || result.Pool != slice.Pool.Name || result.Device != device {
				continue
			}
			use := standin.Use{MemoryMiB: card.MemoryMiB, Cores: 100}
			if result.ShareID != nil {
				memory, cores := result.ConsumedCapacity["memory"], result.ConsumedCapacity["cores"]
				use = standin.Use{MemoryMiB: memory.Value() >> 20, Cores: cores.Value()}
			}
			residents = append(residents, resident{strings.Join(users, ", "), use})
		}
	}
	return residents
}
