package draoracle

import (
	"fmt"
	"maps"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"

	"berth.dev/berth/tests/draoracle/harness"
)

func (g *generator) addPod() {
	var claims []*resourcev1.ResourceClaim
	if g.chance(0.07) {
		// It is alone, so that the reference can leave out what admin access takes only in Kubernetes.
		claim := harness.Claim(g.newName("admin"), g.request("r0", pick(g, g.kinds...)))
		claim.Spec.Devices.Requests[0].Exactly.AdminAccess = new(true)
		g.put(claim)
		g.put(harness.Pod(g.newName("pod"), claim))
		return
	}
	if g.chance(0.15) {
		claims = some(g, 1, where(g.store, func(claim *resourcev1.ResourceClaim) bool { return !isOnlyAdmin(claim) })...)
	}
	for len(claims) == 0 || len(claims) < 3 && g.chance(0.2) {
		claims = append(claims, g.addClaim())
	}
	g.put(harness.Pod(g.newName("pod"), claims...))
}

func isOnlyAdmin(claim *resourcev1.ResourceClaim) bool {
	requests := claim.Spec.Devices.Requests
	return len(requests) == 1 && requests[0].Exactly != nil && requests[0].Exactly.AdminAccess != nil
}

func (g *generator) addClaim() *resourcev1.ResourceClaim {
	claim := harness.Claim(g.newName("claim"))
	spec, mainKind := &claim.Spec.Devices, pick(g, g.kinds...)
	nextKind := func() kind { return pick(g, mainKind, pick(g, g.kinds...)) }
	// What constraints and configuration can refer to.
	var names []string
	for i := range g.size([]int{1, 1, 1, 2, 2, 3}, 2, 3, 4, 5, 6) {
		request := g.request(fmt.Sprint("r", i), nextKind())
		names = append(names, request.Name)
		if g.chance(0.2) {
			request.Exactly = nil
			for j := range pick(g, 1, 2, 2, 3) {
				name := fmt.Sprint("a", j)
				request.FirstAvailable = append(request.FirstAvailable, alternative(g.request(name, nextKind())))
				names = append(names, request.Name+"/"+name)
			}
		}
		spec.Requests = append(spec.Requests, request)
	}
	for range g.size([]int{0, 0, 0, 1, 1, 2}, 0, 1, 2, 3) {
		attribute := resourcev1.FullyQualifiedName(pick(g, harness.PCIeRoot, numaNode, pick(g, mainKind.attributes...)))
		constraint := pick(g, resourcev1.DeviceConstraint{MatchAttribute: &attribute}, resourcev1.DeviceConstraint{DistinctAttribute: &attribute})
		if g.isCrowded || g.chance(0.5) {
			constraint.Requests = some(g, 3, names...)
		}
		spec.Constraints = append(spec.Constraints, constraint)
	}
	for range pick(g, 0, 0, 1, 2) {
		spec.Config = append(spec.Config, resourcev1.DeviceClaimConfiguration{Requests: pick(g, nil, some(g, 2, names...)), DeviceConfiguration: g.configuration(mainKind)})
	}
	g.put(claim)
	return claim
}

func (g *generator) request(name string, k kind) resourcev1.DeviceRequest {
	request := harness.Request(name, k.class, g.size([]int{1, 1, 1, 1, 2, 2, 3}, 1, 1, 1, 1, 1, 2))
	exact := request.Exactly
	if !g.isCrowded && g.chance(0.08) {
		exact.AllocationMode, exact.Count = resourcev1.DeviceAllocationModeAll, 0
	}
	// These cards have neither shares nor counters, so admin access means the same to both allocators.
	if k.class == "card" && !g.has("mig") && g.chance(0.2) {
		exact.AdminAccess = new(true)
	}
	// Kubernetes takes too long over all the placements of all the profiles.
	if k.class == "mig" && exact.Count != 1 || g.chance(0.3) {
		exact.Selectors = harness.Selectors(some(g, pick(g, 1, 1, 1, 2), k.selectors...)...)
	}
	chance := 0.25
	if k.class == "hami" || k.class == "example" {
		chance = 0.85
	}
	for _, capacity := range slices.Sorted(maps.Keys(k.amounts)) {
		if !g.chance(chance) {
			continue
		}
		if exact.Capacity == nil {
			exact.Capacity = &resourcev1.CapacityRequirements{Requests: harness.Amounts{}}
		}
		exact.Capacity.Requests[capacity] = harness.Amount(pick(g, k.amounts[capacity]...))
	}
	for range pick(g, 0, 0, 0, 1, 2) {
		taint := g.taint()
		toleration := pick(g,
			resourcev1.DeviceToleration{Operator: resourcev1.DeviceTolerationOpExists, Key: pick(g, "", taint.Key)},
			resourcev1.DeviceToleration{Operator: resourcev1.DeviceTolerationOpEqual, Key: taint.Key, Value: taint.Value})
		toleration.Effect = pick(g, "", "", resourcev1.DeviceTaintEffectNoSchedule, resourcev1.DeviceTaintEffectNoExecute)
		exact.Tolerations = append(exact.Tolerations, toleration)
	}
	return request
}

func alternative(request resourcev1.DeviceRequest) resourcev1.DeviceSubRequest {
	e := request.Exactly
	return resourcev1.DeviceSubRequest{
		Name: request.Name, DeviceClassName: e.DeviceClassName, Selectors: e.Selectors,
		AllocationMode: e.AllocationMode, Count: e.Count, Tolerations: e.Tolerations, Capacity: e.Capacity,
	}
}
