package draoracle

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/utils/ptr"

	"berth.dev/berth/tests/draoracle/harness"
)

// A tally counts what the cases held, to show that agreeing with Kubernetes meant something. A case
// that was looked for and never found counts zero.
type tally map[string]int

// Finding the cause of a refusal takes longer than all else, so each is counted only up to this.
const enoughRefusals = 30

func (c tally) note(name string, happened bool) {
	c[name] += 0
	if happened {
		c[name]++
	}
}

func (c tally) addOutcome(got outcome, r reference, node *v1.Node, claims []*resourcev1.ResourceClaim) {
	c["pairs"]++
	for _, o := range []outcome{fits, noFit, unreachable, classMissing, poolInvalid, poolIncomplete, undecided} {
		c.note("pair: "+string(o), got == o)
	}
	if got != noFit {
		return
	}
	// A refusal that one rule causes alone is one on which no other rule can hide a mistake.
	without := func(rule string, r reference, claims []*resourcev1.ResourceClaim) {
		if name := "refused only for: " + rule; c[name] < enoughRefusals {
			verdict, _ := r.judge(node, claims)
			c.note(name, verdict == fits)
		}
	}
	without("counters", r.withDevices(drawNothing), claims)
	without("taints", r.withDevices(func(device *resourcev1.Device) { device.Taints = nil }), claims)
	without("shares in use", r.withoutTaken(func(result harness.Result) bool { return result.ShareID != nil }), claims)
	without("whole devices in use", r.withoutTaken(func(result harness.Result) bool { return result.ShareID == nil }), claims)
	without("matchAttribute", r, withoutConstraints(claims, func(c resourcev1.DeviceConstraint) bool { return c.MatchAttribute != nil }))
	without("distinctAttribute", r, withoutConstraints(claims, func(c resourcev1.DeviceConstraint) bool { return c.DistinctAttribute != nil }))
	without("the pod's later claims", r, claims[:1])
}

func (r reference) withoutTaken(isFreed func(harness.Result) bool) reference {
	r.Taken = slices.DeleteFunc(slices.Clone(r.Taken), isFreed)
	return r
}

func withoutConstraints(claims []*resourcev1.ResourceClaim, isDropped func(resourcev1.DeviceConstraint) bool) (relaxed []*resourcev1.ResourceClaim) {
	for _, claim := range claims {
		claim = claim.DeepCopy()
		claim.Spec.Devices.Constraints = slices.DeleteFunc(claim.Spec.Devices.Constraints, isDropped)
		relaxed = append(relaxed, claim)
	}
	return relaxed
}

func (c tally) addGrant(r reference, claims []*resourcev1.ResourceClaim, allocations map[string]*resourcev1.AllocationResult) {
	c["grants"]++
	fresh := r.unallocated(claims)
	c.note("grant: several new claims", len(fresh) > 1)
	c.note("grant: a claim that had devices", len(fresh) < len(claims))
	for _, claim := range fresh {
		spec, allocation := claim.Spec.Devices, allocations[claim.Name].Devices
		c.note("claim: four requests or more", len(spec.Requests) >= 4)
		for _, constraint := range spec.Constraints {
			c.note("claim: matchAttribute", constraint.MatchAttribute != nil && len(allocation.Results) > 1)
			c.note("claim: distinctAttribute", constraint.DistinctAttribute != nil && len(allocation.Results) > 1)
		}
		for _, config := range allocation.Config {
			c.note("configuration: of a class", config.Source == resourcev1.AllocationConfigSourceClass)
			c.note("configuration: of a claim", config.Source == resourcev1.AllocationConfigSourceClaim)
			c.note("configuration: for some requests", len(config.Requests) > 0)
		}
		for _, result := range allocation.Results {
			c.addResult(r, result, requestOf(claim, result))
		}
	}
}

func requestOf(claim *resourcev1.ResourceClaim, result harness.Result) resourcev1.DeviceSubRequest {
	parent, name, isAlternative := strings.Cut(result.Request, "/")
	requests := claim.Spec.Devices.Requests
	request := requests[slices.IndexFunc(requests, func(r resourcev1.DeviceRequest) bool { return r.Name == parent })]
	if !isAlternative {
		return alternative(request)
	}
	return request.FirstAvailable[slices.IndexFunc(request.FirstAvailable, func(r resourcev1.DeviceSubRequest) bool { return r.Name == name })]
}

func (c tally) addResult(r reference, result harness.Result, request resourcev1.DeviceSubRequest) {
	device := r.devices[idOf(result)]
	isInUse := slices.ContainsFunc(r.Taken, func(other harness.Result) bool { return idOf(other) == idOf(result) })
	for _, k := range kinds {
		c.note("class: "+k.class, request.DeviceClassName == k.class)
	}
	for name, happened := range map[string]bool{
		"request: a count":             request.Count > 1,
		"request: All":                 request.AllocationMode == resourcev1.DeviceAllocationModeAll,
		"request: a selector":          len(request.Selectors) > 0,
		"request: a first alternative": request.Name == "a0",
		"request: a later alternative": request.Name == "a1",
		"request: admin access in use": ptr.Deref(result.AdminAccess, false) && isInUse,
		"device: shared again":         result.ShareID != nil && isInUse,
		"device: whole, by capacity":   result.ShareID == nil && request.Capacity != nil,
		"device: counters":             len(device.ConsumesCounters) > 0,
		"device: shared with counters": len(device.ConsumesCounters) > 0 && result.ShareID != nil,
		"device: a tolerated taint":    slices.ContainsFunc(device.Taints, func(t resourcev1.DeviceTaint) bool { return t.Effect != resourcev1.DeviceTaintEffectNone }),
		"device: binding conditions":   len(result.BindingConditions) > 0,
		"device: binds to its node":    ptr.Deref(device.BindsToNode, false),
		"pool: a later generation":     device.slice.Pool.Generation > 1,
		"pool: all nodes":              device.slice.AllNodes != nil,
		"pool: a node selector":        device.slice.NodeSelector != nil,
		"pool: nodes for each device":  device.slice.PerDeviceNodeSelection != nil,
		"pool: nodes for each slice":   device.slice.NodeName != nil && *device.slice.NodeName != result.Pool,
	} {
		c.note(name, happened)
	}
	for name, consumed := range result.ConsumedCapacity {
		asked, isAsked := ptr.Deref(request.Capacity, resourcev1.CapacityRequirements{}).Requests[name]
		policy := ptr.Deref(device.Capacity[name].RequestPolicy, resourcev1.CapacityRequestPolicy{})
		isRounded, inRange := isAsked && !asked.Equal(consumed), ptr.Deref(policy.ValidRange, resourcev1.CapacityRequestPolicyRange{})
		c.note("share: all of a capacity", !isAsked && policy.Default == nil)
		c.note("share: the default", !isAsked && policy.Default != nil)
		c.note("share: as asked", isAsked && !isRounded)
		c.note("share: rounded to a value", isRounded && len(policy.ValidValues) > 0)
		c.note("share: rounded to the least", isRounded && inRange.Min != nil && consumed.Equal(*inRange.Min))
		c.note("share: rounded to a step", isRounded && inRange.Step != nil && !consumed.Equal(*inRange.Min))
		c.note("share: rounded to a fraction", isRounded && consumed.MilliValue()%1000 != 0)
	}
}

func (c tally) checkCoverage(t *testing.T) {
	assert.Greater(t, c["pair: "+string(fits)], c["pairs"]/8, "pairs that fit")
	assert.Greater(t, c["pair: "+string(noFit)], c["pairs"]/8, "pairs that do not")
	assert.Less(t, c["pair: "+string(undecided)], c["pairs"]/25, "pairs that are undecided")
	for name, count := range c {
		assert.Positive(t, count, name)
	}
}

func (c tally) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(c)) {
		fmt.Fprintf(&text, "\n%8d %s", c[name], name)
	}
	return text.String()
}
