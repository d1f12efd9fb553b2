package draoracle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"berth.dev/berth/tests/draoracle/harness"
)

// An outcome is what Kubernetes says of one pod on one node.
type outcome string

const (
	fits           outcome = "fits"
	noFit          outcome = "does not fit"
	unreachable    outcome = "cannot reach its claim's devices"
	classMissing   outcome = "lacks a class"
	poolInvalid    outcome = "meets an invalid pool"
	poolIncomplete outcome = "wants all of an incomplete pool"
	tooMany        outcome = "wants over 32 devices"
	// Either answer may be right, as when Kubernetes gives up without having tried everything.
	undecided outcome = "undecided"
)

// The outcomes that Kubernetes reports as errors, by a part of the message.
var errorOutcomes = map[string]outcome{
	"invalid":                           poolInvalid,
	"currently being updated":           poolIncomplete,
	"exceeds the claim limit":           tooMany,
	"constraint would not be satisfied": undecided,
	context.DeadlineExceeded.Error():    undecided,
}

// idAttribute lets a selector name devices. Only Kubernetes' copies of the slices have it.
const idAttribute = "oracle.test/id"

func idOf(result harness.Result) string {
	return result.Driver + "/" + result.Pool + "/" + result.Device
}

// A reference is Kubernetes' view of the cluster at one moment.
type reference struct {
	harness.Upstream
	// By claim, with those that are granted and not yet written.
	allocations map[string]*resourcev1.AllocationResult
	// By id, from the highest generation.
	devices map[string]publishedDevice
}

type publishedDevice struct {
	*resourcev1.Device
	slice *resourcev1.ResourceSliceSpec
}

func newReference(s *store, granted map[string]*resourcev1.AllocationResult) reference {
	r := reference{Upstream: harness.Upstream{Classes: harness.Classes{}}, allocations: map[string]*resourcev1.AllocationResult{}, devices: map[string]publishedDevice{}}
	for _, class := range all[*resourcev1.DeviceClass](s) {
		r.Classes[class.Name] = class
	}
	stored, rules := all[*resourcev1.ResourceSlice](s), all[*resourcev1.DeviceTaintRule](s)
	for _, slice := range stored {
		// Kubernetes notices a newer generation only if it reaches the node, or the old one looks incomplete.
		if !slices.ContainsFunc(stored, func(other *resourcev1.ResourceSlice) bool {
			return other.Spec.Driver == slice.Spec.Driver && other.Spec.Pool.Name == slice.Spec.Pool.Name && other.Spec.Pool.Generation > slice.Spec.Pool.Generation
		}) {
			r.addSlice(slice.DeepCopy(), rules)
		}
	}
	for _, claim := range all[*resourcev1.ResourceClaim](s) {
		if claim.Status.Allocation != nil {
			r.addAllocation(claim.Name, claim.Status.Allocation)
		} else if granted[claim.Name] != nil {
			r.addAllocation(claim.Name, granted[claim.Name])
		}
	}
	r.coverOverdrafts()
	return r
}

// coverOverdrafts raises each counter to what is drawn on it. One that is short, as when a device in
// use comes back, would make Kubernetes refuse even the devices that draw on other counters.
func (r *reference) coverOverdrafts() {
	for _, slice := range r.Slices {
		for _, set := range slice.Spec.SharedCounters {
			for name, counter := range set.Counters {
				if drawn := r.drawn(&slice.Spec, set.Name, name); drawn.Cmp(counter.Value) > 0 {
					set.Counters[name] = resourcev1.Counter{Value: drawn}
				}
			}
		}
	}
}

func (r *reference) drawn(pool *resourcev1.ResourceSliceSpec, set, counter string) (sum resource.Quantity) {
	inUse := sets.New[string]()
	for _, result := range r.Taken {
		if result.Driver == pool.Driver && result.Pool == pool.Pool.Name && result.AdminAccess == nil && r.devices[idOf(result)].Device != nil {
			inUse.Insert(idOf(result))
		}
	}
	for id := range inUse {
		for _, use := range r.devices[id].ConsumesCounters {
			if use.CounterSet == set {
				sum.Add(use.Counters[counter].Value)
			}
		}
	}
	return sum
}

func (r *reference) addSlice(slice *resourcev1.ResourceSlice, rules []*resourcev1.DeviceTaintRule) {
	r.Slices = append(r.Slices, slice)
	driver, pool := slice.Spec.Driver, slice.Spec.Pool.Name
	for i := range slice.Spec.Devices {
		device := &slice.Spec.Devices[i]
		id := idOf(harness.Result{Driver: driver, Pool: pool, Device: device.Name})
		device.Attributes[idAttribute], r.devices[id] = harness.Text(id), publishedDevice{device, &slice.Spec}
		for _, rule := range rules {
			if s := rule.Spec.DeviceSelector; s != nil &&
				ptr.Deref(s.Driver, driver) == driver && ptr.Deref(s.Pool, pool) == pool && ptr.Deref(s.Device, device.Name) == device.Name {
				device.Taints = append(device.Taints, rule.Spec.Taint)
			}
		}
	}
}

func (r *reference) addAllocation(claim string, allocation *resourcev1.AllocationResult) {
	r.allocations[claim] = allocation
	for _, result := range allocation.Devices.Results {
		// Before 1.38, Kubernetes can give a device whole that has shares from an earlier generation.
		if device, exists := r.devices[idOf(result)]; exists && !isShared(device.Device) {
			result.ShareID = nil
		}
		r.Taken = append(r.Taken, result)
	}
}

// withDevices returns a copy in which every device is edited.
func (r reference) withDevices(edit func(*resourcev1.Device)) reference {
	r.Slices = slices.Clone(r.Slices)
	for i, slice := range r.Slices {
		edited := *slice
		edited.Spec.Devices = slices.Clone(slice.Spec.Devices)
		for j := range edited.Spec.Devices {
			edit(&edited.Spec.Devices[j])
		}
		r.Slices[i] = &edited
	}
	return r
}

// drawNothing keeps the counters' names, since a wrong one makes the pool invalid.
func drawNothing(device *resourcev1.Device) {
	device.ConsumesCounters = device.DeepCopy().ConsumesCounters
	for _, use := range device.ConsumesCounters {
		for name := range use.Counters {
			use.Counters[name] = resourcev1.Counter{}
		}
	}
}

// A stepLimit ends a search at the same point on any machine, as each step asks for its error.
type stepLimit struct {
	context.Context
	left int
}

func (l *stepLimit) Err() error {
	if l.left--; l.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

// judge also returns, if the claims fit, the allocations of those that have none yet.
func (r reference) judge(node *v1.Node, claims []*resourcev1.ResourceClaim) (outcome, []resourcev1.AllocationResult) {
	for _, claim := range claims {
		// A claim that is only granted still needs its classes, for their configuration.
		if claim.Status.Allocation == nil && r.lacksClassOf(claim) {
			return classMissing, nil
		}
		if held := r.allocations[claim.Name]; held != nil && held.NodeSelector != nil {
			if matches, _ := nodeaffinity.NewLazyErrorNodeSelector(held.NodeSelector).Match(node); !matches {
				return unreachable, nil
			}
		}
	}
	if claims = r.unallocated(claims); len(claims) == 0 {
		return fits, nil
	}
	if len(claims) == 1 && isOnlyAdmin(claims[0]) {
		// Kubernetes wants spare capacity and counters for admin access, though it then takes none.
		r = r.withDevices(drawNothing)
		r.Taken = nil
	}
	allocations, err := r.Allocate(&stepLimit{context.Background(), 2000}, node, claims...)
	if err != nil {
		for part, meaning := range errorOutcomes {
			if strings.Contains(err.Error(), part) {
				return meaning, nil
			}
		}
		panic(err) // The generator made a claim that Kubernetes cannot read.
	}
	if allocations == nil {
		return noFit, nil
	}
	return fits, allocations
}

func (r reference) lacksClassOf(claim *resourcev1.ResourceClaim) bool {
	isMissing := func(sub resourcev1.DeviceSubRequest) bool { return r.Classes[sub.DeviceClassName] == nil }
	return slices.ContainsFunc(claim.Spec.Devices.Requests, func(request resourcev1.DeviceRequest) bool {
		return request.Exactly != nil && isMissing(alternative(request)) || slices.ContainsFunc(request.FirstAvailable, isMissing)
	})
}

func (r reference) unallocated(claims []*resourcev1.ResourceClaim) []*resourcev1.ResourceClaim {
	return slices.DeleteFunc(slices.Clone(claims), func(claim *resourcev1.ResourceClaim) bool { return r.allocations[claim.Name] != nil })
}

// pinned returns a claim each of whose requests can have only the devices that the results give it.
func pinned(claim *resourcev1.ResourceClaim, results []harness.Result) *resourcev1.ResourceClaim {
	pin := func(name string, mode resourcev1.DeviceAllocationMode, selectors *[]resourcev1.DeviceSelector) {
		var ids []string
		for _, result := range results {
			if result.Request == name {
				ids = append(ids, "'"+idOf(result)+"'")
			}
		}
		// A selector would change what "all" means, and hide a device that was left out.
		if len(ids) == 0 || mode != resourcev1.DeviceAllocationModeAll {
			*selectors = append(*selectors, harness.Selectors(fmt.Sprintf("device.attributes['oracle.test'].id in [%s]", strings.Join(ids, ",")))...)
		}
	}
	claim = claim.DeepCopy()
	for _, request := range claim.Spec.Devices.Requests {
		if request.Exactly != nil {
			pin(request.Name, request.Exactly.AllocationMode, &request.Exactly.Selectors)
		}
		for i, sub := range request.FirstAvailable {
			pin(request.Name+"/"+sub.Name, sub.AllocationMode, &request.FirstAvailable[i].Selectors)
		}
	}
	return claim
}
