package standin

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// pools holds the slices of some drivers, by driver.
type pools map[string][]resourceapi.ResourceSlice

// read adds the drivers of a claim's devices. It asks the API server, as a cache could lag behind the
// scheduler's.
func (p pools) read(ctx context.Context, client kubernetes.Interface, claim *resourceapi.ResourceClaim) error {
	for _, result := range claim.Status.Allocation.Devices.Results {
		if _, isRead := p[result.Driver]; isRead {
			continue
		}
		list, err := client.ResourceV1().ResourceSlices().List(ctx, metav1.ListOptions{FieldSelector: "spec.driver=" + result.Driver})
		if err != nil {
			return err
		}
		p[result.Driver] = list.Items
	}
	return nil
}

// checkReach returns an error if a claim has a device that is published for other nodes only.
func (p pools) checkReach(claim *resourceapi.ResourceClaim, node *corev1.Node) error {
	for _, result := range claim.Status.Allocation.Devices.Results {
		for _, slice := range p[result.Driver] {
			for _, device := range slice.Spec.Devices {
				if slice.Spec.Pool.Name == result.Pool && device.Name == result.Device &&
					!reaches(node, cmp.Or(device.NodeName, slice.Spec.NodeName), cmp.Or(device.NodeSelector, slice.Spec.NodeSelector)) {
					return fmt.Errorf("device %s of pool %s is not on %s", result.Device, result.Pool, node.Name)
				}
			}
		}
	}
	return nil
}

// A place is a device or a counter set of a pool, or one amount of either.
type place struct{ driver, pool, name, amount string }

type amounts map[place]resource.Quantity

func (a amounts) add(at place, name string, amount resource.Quantity) {
	at.amount = name
	total := a[at].DeepCopy()
	total.Add(amount)
	a[at] = total
}

// checkRoom returns an error if the claims have a device, a capacity or a counter twice over.
func (p pools) checkRoom(claims []*resourceapi.ResourceClaim) error {
	results, isWhole := map[place]int{}, map[place]bool{}
	capacities, counters := amounts{}, amounts{}
	// A claim counts once, however many pods use it, unless it has been allocated anew meanwhile.
	type allocation struct {
		claim   types.UID
		devices string
	}
	counted := map[allocation]bool{}
	for _, claim := range claims {
		key := allocation{claim.UID, claim.Status.Allocation.Devices.String()}
		if counted[key] {
			continue
		}
		counted[key] = true
		for _, result := range claim.Status.Allocation.Devices.Results {
			if ptr.Deref(result.AdminAccess, false) {
				continue
			}
			device := place{driver: result.Driver, pool: result.Pool, name: result.Device}
			results[device]++
			if isWhole[device] = isWhole[device] || result.ShareID == nil; isWhole[device] && results[device] > 1 {
				return fmt.Errorf("device %s of pool %s is given twice", device.name, device.pool)
			}
			for name, amount := range result.ConsumedCapacity {
				capacities.add(device, string(name), amount)
			}
		}
	}

	capacityLimits, counterLimits := amounts{}, amounts{}
	for driver, published := range p {
		for _, slice := range published {
			at := func(name string) place { return place{driver: driver, pool: slice.Spec.Pool.Name, name: name} }
			for _, set := range slice.Spec.SharedCounters {
				for name, counter := range set.Counters {
					counterLimits.add(at(set.Name), name, counter.Value)
				}
			}
			for _, device := range slice.Spec.Devices {
				if results[at(device.Name)] == 0 {
					continue
				}
				for name, capacity := range device.Capacity {
					capacityLimits.add(at(device.Name), string(name), capacity.Value)
				}
				for _, consumed := range device.ConsumesCounters {
					for name, counter := range consumed.Counters {
						counters.add(at(consumed.CounterSet), name, counter.Value)
					}
				}
			}
		}
	}
	if err := capacities.within(capacityLimits); err != nil {
		return err
	}
	return counters.within(counterLimits)
}

func (a amounts) within(limits amounts) error {
	for at, limit := range limits {
		if used := a[at]; used.Cmp(limit) > 0 {
			return fmt.Errorf("%s of pool %s would give %s of its %s %s", at.name, at.pool, &used, &limit, at.amount)
		}
	}
	return nil
}
