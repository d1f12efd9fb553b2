// Package draoracle checks the engine against Kubernetes' own device allocator, on random clusters.
//
//	./dev test ./tests/draoracle -v -clusters=5000
//	./dev test ./tests/draoracle -seed=7 -artifacts
package draoracle

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/types"

	"berth.dev/berth/shim/claims"
	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/draoracle/harness"
)

var (
	clusters  = flag.Uint64("clusters", 60, "check this many clusters")
	firstSeed = flag.Uint64("first", 1, "begin with the cluster that has this seed")
	onlySeed  = flag.Uint64("seed", 0, "check only the cluster with this seed")
)

const (
	stepsPerCluster = 8
	pendingPods     = 6
	mostFailures    = 10
	everyNode       = 1000
)

func TestTheEngineAgreesWithKubernetes(t *testing.T) {
	counts := tally{}
	check := func(seed uint64) bool {
		return t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { checkCluster(t, seed, counts) })
	}
	if *onlySeed != 0 {
		check(*onlySeed)
		return
	}
	for seed, failures := *firstSeed, 0; seed < *firstSeed+*clusters && failures < mostFailures; seed++ {
		if !check(seed) {
			failures++
		}
	}
	t.Log(counts)
	if !t.Failed() {
		counts.checkCoverage(t)
	}
}

// A comparison gives one cluster to both allocators.
type comparison struct {
	*generator
	step     int
	engine   *harness.Engine
	upstream reference
	counts   tally
	// Those whose pods are not bound yet.
	grants []grant
}

type grant struct {
	pod  *v1.Pod
	node string
	// By claim.
	allocations map[string]*resourcev1.AllocationResult
}

func checkCluster(t *testing.T, seed uint64, counts tally) {
	c := &comparison{generator: newGenerator(t, seed), engine: harness.NewEngine(t), counts: counts}
	for c.step = range stepsPerCluster {
		for len(c.backlog()) < pendingPods {
			c.addPod()
		}
		c.send()
		for _, pod := range c.backlog() {
			if nodes := c.compare(pod); len(nodes) > 0 && c.chance(0.7) {
				c.allocate(pod, nodes)
			}
		}
		c.advanceGrants()
		c.allocateElsewhere()
		c.endPods()
		c.clearClaims()
		c.mutate()
	}
	c.comparePlan()
}

// send brings both allocators up to date.
func (c *comparison) send() {
	// A grant outlives a snapshot that lacks its pod, since the bind may still be under way.
	if c.chance(0.1) && !slices.ContainsFunc(c.deleted, func(o object) bool { _, isPod := o.(*v1.Pod); return isPod }) {
		c.engine.Snapshot(c.objects...)
		c.counts["event: a new snapshot"]++
	} else {
		for _, problem := range c.engine.Apply(c.updated, c.deleted) {
			require.Equal(c.t, "ResourceSlice", problem.GetKind(), "only pools are faulty here: %v", problem)
		}
	}
	c.updated, c.deleted = nil, nil
	c.upstream = newReference(c.store, c.granted())
}

// granted returns the allocations of all grants, by claim.
func (c *comparison) granted() map[string]*resourcev1.AllocationResult {
	granted := map[string]*resourcev1.AllocationResult{}
	for _, g := range c.grants {
		maps.Copy(granted, g.allocations)
	}
	return granted
}

// joinsOutdatedGrant tells whether the pod shares a claim that is not written yet, and whose devices
// could no longer be given. Kubernetes waits for any such write, so Berth may.
func (c *comparison) joinsOutdatedGrant(pod *v1.Pod, node *v1.Node) bool {
	return slices.ContainsFunc(c.claimsOf(pod), func(claim *resourcev1.ResourceClaim) bool {
		others := c.granted()
		held := others[claim.Name]
		if held == nil || claim.Status.Allocation != nil {
			return false
		}
		delete(others, claim.Name)
		verdict, _ := newReference(c.store, others).judge(node, []*resourcev1.ResourceClaim{pinned(claim, held.Devices.Results)})
		return verdict != fits
	})
}

func (c *comparison) backlog() []*v1.Pod {
	return where(c.store, func(pod *v1.Pod) bool {
		return pod.Spec.NodeName == "" && !slices.ContainsFunc(c.grants, func(g grant) bool { return g.pod.Name == pod.Name })
	})
}

func (c *comparison) claimsOf(pod *v1.Pod) (found []*resourcev1.ResourceClaim) {
	for _, entry := range pod.Spec.ResourceClaims {
		found = append(found, named[*resourcev1.ResourceClaim](c.store, *entry.ResourceClaimName))
	}
	return found
}

// compare returns the nodes that fit, the engine's best first.
func (c *comparison) compare(pod *v1.Pod) (order []string) {
	// The short list is asked for first, as a longer one could refresh the index for it.
	best := c.engine.Filter(pod, 1).GetNodes()
	for _, node := range c.engine.Filter(pod, everyNode).GetNodes() {
		order = append(order, node.GetNode())
	}
	for _, node := range all[*v1.Node](c.store) {
		want, _ := c.upstream.judge(node, c.claimsOf(pod))
		if want == fits && c.joinsOutdatedGrant(pod, node) {
			want = undecided
		}
		c.counts.addOutcome(want, c.upstream, node, c.claimsOf(pod))
		if want != undecided && (want == fits) != slices.Contains(order, node.Name) {
			c.fail(pod, node.Name, "Kubernetes says that the pod %s, but Filter gives %v", want, c.engine.Filter(pod, 1, node.Name))
		}
	}
	if len(best) != min(1, len(order)) || len(best) == 1 && best[0].GetNode() != order[0] {
		c.fail(pod, "", "Filter gives %v with a limit of 1, but its whole order is %v", best, order)
	}
	return order
}

func (c *comparison) allocate(pod *v1.Pod, nodes []string) {
	asked := pick(c.generator, "", pick(c.generator, nodes...))
	g := grant{pod: pod, node: cmp.Or(asked, nodes[0]), allocations: map[string]*resourcev1.AllocationResult{}}
	response := c.engine.Allocate(pod, asked)
	granted := response.GetGrant().GetClaims()
	if response.GetGrant().GetNode() != g.node || !slices.EqualFunc(granted, c.claimsOf(pod), func(a *berthv1.ClaimGrant, b *resourcev1.ResourceClaim) bool { return a.GetName() == b.Name }) {
		c.fail(pod, g.node, "Allocate with the node %q should grant each claim there, but gives %v", asked, response)
	}
	for i, claim := range c.claimsOf(pod) {
		if held := c.upstream.allocations[claim.Name]; held != nil {
			c.checkSameDevices(g, held, granted[i])
			g.allocations[claim.Name] = held
			continue
		}
		allocation, err := claims.Allocation(claim, granted[i].GetAllocation(), c.upstream.Classes.Get)
		require.NoError(c.t, err)
		g.allocations[claim.Name] = allocation
	}
	c.checkChoice(g)
	c.counts.addGrant(c.upstream, c.claimsOf(pod), g.allocations)
	c.grants = append(c.grants, g)
	for _, claim := range c.upstream.unallocated(c.claimsOf(pod)) {
		c.upstream.addAllocation(claim.Name, g.allocations[claim.Name])
	}
}

func (c *comparison) checkSameDevices(g grant, held *resourcev1.AllocationResult, granted *berthv1.ClaimGrant) {
	if !slices.EqualFunc(held.Devices.Results, granted.GetAllocation().GetDevices().GetResults(), func(a harness.Result, b *berthv1.DeviceRequestAllocationResult) bool {
		return a.Request == b.GetRequest() && idOf(a) == b.GetDriver()+"/"+b.GetPool()+"/"+b.GetDevice()
	}) {
		c.fail(g.pod, g.node, "the claim has %v, but the grant gives it %v", held, granted)
	}
}

// Share ids are random, and the order of devices and of requirements means nothing.
var sameAllocation = gocmp.Options{
	cmpopts.EquateEmpty(),
	gocmp.Comparer(func(_, _ types.UID) bool { return true }),
	cmpopts.SortSlices(func(a, b harness.Result) bool { return a.Request+" "+idOf(a) < b.Request+" "+idOf(b) }),
	cmpopts.SortSlices(func(a, b v1.NodeSelectorRequirement) bool { return a.String() < b.String() }),
}

// checkChoice has Kubernetes allocate the engine's devices.
func (c *comparison) checkChoice(g grant) {
	node, fresh := named[*v1.Node](c.store, g.node), c.upstream.unallocated(c.claimsOf(g.pod))
	var got []resourcev1.AllocationResult
	var pinnedClaims []*resourcev1.ResourceClaim
	for _, claim := range fresh {
		got = append(got, *g.allocations[claim.Name])
		pinnedClaims = append(pinnedClaims, pinned(claim, g.allocations[claim.Name].Devices.Results))
	}
	verdict, want := c.upstream.judge(node, pinnedClaims)
	if verdict != fits {
		c.fail(g.pod, g.node, "with the engine's devices, Kubernetes says that the pod %s:\n%s", verdict, c.yaml(got))
	}
	if difference := gocmp.Diff(want, got, sameAllocation); difference != "" {
		c.fail(g.pod, g.node, "the allocation is not Kubernetes' (-) for the same devices:\n%s", difference)
	}
	for i, claim := range fresh {
		for j := range claim.Spec.Devices.Requests {
			if better := preferring(claim, j, got[i].Devices.Results); better != nil {
				if verdict, own := c.upstream.judge(node, slices.Concat(pinnedClaims[:i], []*resourcev1.ResourceClaim{better}, fresh[i+1:])); verdict == fits {
					c.fail(g.pod, g.node, "the engine chose\n%sbut Kubernetes could give an earlier alternative:\n%s", c.yaml(got), c.yaml(own))
				}
			}
		}
	}
}

// preferring returns a claim whose request at the position has only the alternatives that the results
// pass over, or nil if there are none. The requests before it keep their devices, as neither allocator
// moves those for the sake of a preference.
func preferring(claim *resourcev1.ResourceClaim, position int, results []harness.Result) *resourcev1.ResourceClaim {
	request := claim.Spec.Devices.Requests[position]
	chosen := slices.IndexFunc(request.FirstAvailable, func(sub resourcev1.DeviceSubRequest) bool {
		return slices.ContainsFunc(results, func(result harness.Result) bool { return result.Request == request.Name+"/"+sub.Name })
	})
	if chosen <= 0 {
		return nil
	}
	better := claim.DeepCopy()
	copy(better.Spec.Devices.Requests, pinned(claim, results).Spec.Devices.Requests[:position])
	better.Spec.Devices.Requests[position].FirstAvailable = request.FirstAvailable[:chosen]
	return better
}
