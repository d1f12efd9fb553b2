package draoracle

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"
)

// advanceGrants does what the shim does, with each way in which a bind can stop.
func (c *comparison) advanceGrants() {
	var kept []grant
	for _, g := range c.grants {
		var event string
		switch c.IntN(10) {
		case 0:
			event, kept = "a grant is kept", append(kept, g)
		case 1:
			event, kept = "claims are written ahead of the bind", append(kept, g)
			c.writeClaims(g, len(g.allocations))
		case 2:
			event = "a grant is released"
			c.release(g)
		case 3:
			event = "a bind fails after one claim is written"
			c.writeClaims(g, 1)
			c.release(g)
		case 4:
			event = "a granted pod is deleted"
			c.remove(g.pod)
		default:
			event = "a pod is bound"
			c.writeClaims(g, len(g.allocations))
			update(c.store, g.pod, func(pod *v1.Pod) { pod.Spec.NodeName = g.node })
		}
		c.counts["event: "+event]++
	}
	c.grants = kept
}

func (c *comparison) release(g grant) {
	c.engine.Release(g.pod)
	for _, claim := range c.claimsOf(g.pod) {
		c.unreserve(claim, func(uid types.UID) bool { return uid == g.pod.UID })
	}
}

func (c *comparison) writeClaims(g grant, count int) {
	user := resourcev1.ResourceClaimConsumerReference{Resource: "pods", Name: g.pod.Name, UID: g.pod.UID}
	for _, claim := range c.claimsOf(g.pod)[:count] {
		if !slices.Contains(claim.Status.ReservedFor, user) {
			update(c.store, claim, func(claim *resourcev1.ResourceClaim) {
				claim.Status.Allocation, claim.Status.ReservedFor = g.allocations[claim.Name], append(claim.Status.ReservedFor, user)
			})
		}
	}
}

func (c *comparison) unreserve(claim *resourcev1.ResourceClaim, leaves func(types.UID) bool) {
	left := slices.DeleteFunc(slices.Clone(claim.Status.ReservedFor), func(user resourcev1.ResourceClaimConsumerReference) bool { return leaves(user.UID) })
	if len(left) < len(claim.Status.ReservedFor) {
		update(c.store, claim, func(claim *resourcev1.ResourceClaim) { claim.Status.ReservedFor = left })
	}
}

// allocateElsewhere gives devices to a claim that has no pod, as another scheduler might have.
func (c *comparison) allocateElsewhere() {
	c.send()
	for _, node := range some(c.generator, 1, all[*v1.Node](c.store)...) {
		claim := c.addClaim()
		if verdict, allocations := c.upstream.judge(node, []*resourcev1.ResourceClaim{claim}); verdict == fits {
			update(c.store, claim, func(claim *resourcev1.ResourceClaim) { claim.Status.Allocation = &allocations[0] })
			c.counts["event: a claim is allocated with no pod"]++
		}
	}
}

func (c *comparison) endPods() {
	for _, pod := range c.backlog() {
		if c.chance(0.6) {
			c.remove(pod)
		}
	}
	for _, pod := range where(c.store, func(pod *v1.Pod) bool { return pod.Spec.NodeName != "" }) {
		if c.chance(0.15) {
			c.remove(pod)
			c.counts["event: a bound pod is deleted"]++
		} else if c.chance(0.1) {
			update(c.store, pod, func(pod *v1.Pod) { pod.Status.Phase = v1.PodSucceeded })
			c.counts["event: a pod succeeds"]++
		}
	}
}

// clearClaims is the claim controller, which may be some steps late.
func (c *comparison) clearClaims() {
	live, inUse, granted := map[types.UID]bool{}, map[string]bool{}, c.granted()
	for _, pod := range where(c.store, func(pod *v1.Pod) bool { return pod.Status.Phase != v1.PodSucceeded }) {
		live[pod.UID] = true
		for _, entry := range pod.Spec.ResourceClaims {
			inUse[*entry.ResourceClaimName] = true
		}
	}
	for _, claim := range all[*resourcev1.ResourceClaim](c.store) {
		switch {
		case granted[claim.Name] != nil || c.chance(0.4):
		case len(claim.Status.ReservedFor) > 0:
			c.unreserve(claim, func(uid types.UID) bool { return !live[uid] })
		case !inUse[claim.Name] && c.chance(0.6):
			c.remove(claim)
		case claim.Status.Allocation != nil:
			update(c.store, claim, func(claim *resourcev1.ResourceClaim) { claim.Status.Allocation = nil })
			c.counts["event: an allocation is cleared"]++
		}
	}
}
