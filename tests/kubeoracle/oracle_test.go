// Package kubeoracle checks the engine against kube-scheduler's own plugins, on random clusters.
//
//	./dev test ./tests/kubeoracle -v -pairs=1000000
//	./dev test ./tests/kubeoracle -seed=7 -artifacts
package kubeoracle

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"berth.dev/berth/shim/gen/berthv1"
)

var (
	pairs    = flag.Int("pairs", 150_000, "compare at least this many pairs of a pod and a node")
	onlySeed = flag.Uint64("seed", 0, "check only the cluster with this seed")
)

const (
	stepsPerCluster = 6
	mostFailures    = 10
	everyNode       = 1000
)

func TestTheEngineAgreesWithKubeScheduler(t *testing.T) {
	counts := newTally()
	check := func(seed uint64) bool {
		return t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { checkCluster(t, seed, counts) })
	}
	if *onlySeed != 0 {
		check(*onlySeed)
		return
	}
	for seed, failures := uint64(1), 0; counts.pairs < *pairs && failures < mostFailures; seed++ {
		before := counts.clusters
		if !check(seed) {
			failures++
		} else if counts.clusters == before {
			t.Fatal("-run left out a cluster; choose one with -seed")
		}
	}
	t.Log(counts)
	if !t.Failed() {
		counts.checkCoverage(t)
	}
}

// A comparison gives one cluster to both schedulers.
type comparison struct {
	t        *testing.T
	seed     uint64
	step     int
	cluster  *generator
	upstream *upstream
	engine   *engine
	counts   *tally
	granted  sets.Set[types.UID]
}

func checkCluster(t *testing.T, seed uint64, counts *tally) {
	counts.clusters++
	g := newGenerator(t, seed)
	c := &comparison{t: t, seed: seed, cluster: g, upstream: newUpstream(t, g.store), engine: newEngine(t), counts: counts, granted: sets.New[types.UID]()}
	for c.step = range stepsPerCluster {
		changes := g.takeChanges()
		c.upstream.apply(changes)
		// A grant outlives a snapshot that lacks its pod, since the bind may still be under way.
		if c.step == 0 || g.chance(0.1) && !slices.ContainsFunc(changes, c.deletesGrantedPod) {
			c.engine.snapshot(g.objects)
		} else {
			pick(g, c.engine.sync, c.engine.apply)(changes)
		}
		c.compareBacklog()
		if g.chance(0.4) {
			c.grantSome()
			c.compareBacklog()
			c.bindOrRelease()
		}
		g.mutate()
	}
}

func (c *comparison) deletesGrantedPod(change change) bool {
	return change.deleted && c.granted.Has(change.object.GetUID())
}

func (c *comparison) backlog() []*v1.Pod {
	return slices.DeleteFunc(where(c.cluster.store, isPending), c.upstream.isAssumed)
}

func (c *comparison) compareBacklog() {
	for _, pod := range c.backlog() {
		c.compare(pod)
	}
}

// compare returns kube-scheduler's verdict, and the engine's nodes with the best first.
func (c *comparison) compare(pod *v1.Pod) (verdict, []*berthv1.NodeScore) {
	want := c.upstream.judge(pod)
	c.counts.add(want, c.upstream.askEachFilter(pod))
	// The short list is asked for first, as a longer one could refresh the index for it.
	best := c.engine.filter(pod, 1).GetNodes()
	order := c.engine.filter(pod, everyNode).GetNodes()
	c.compareNodes(pod, "Score", want, c.engine.score(pod))
	c.compareNodes(pod, "Filter", want, order)
	if !slices.IsSortedFunc(order, func(a, b *berthv1.NodeScore) int { return cmp.Compare(b.GetPreference(), a.GetPreference()) }) {
		c.fail(pod, "", "Filter's nodes are not in the order of preference: %v", order)
	}
	if !slices.EqualFunc(best, order[:min(1, len(order))], func(a, b *berthv1.NodeScore) bool {
		return a.GetNode() == b.GetNode() && a.GetPreference() == b.GetPreference()
	}) {
		c.fail(pod, "", "Filter gives %v with a limit of 1, but its whole order is %v", best, order)
	}
	return want, order
}

func (c *comparison) compareNodes(pod *v1.Pod, call string, want verdict, nodes []*berthv1.NodeScore) {
	got := map[string]int32{}
	for _, node := range nodes {
		if !node.GetFits() {
			continue
		}
		got[node.GetNode()] = node.GetPreference()
		if _, fits := want.preferences[node.GetNode()]; !fits {
			c.fail(pod, node.GetNode(), "%s allows %s, but kube-scheduler says: %s", call, node.GetNode(), want.whyNot(node.GetNode()))
		}
	}
	for _, node := range slices.Sorted(maps.Keys(want.preferences)) {
		if _, fits := got[node]; !fits {
			c.fail(pod, node, "kube-scheduler allows %s, but %s does not: %v", node, call, c.engine.filter(pod, 1, node))
		}
	}
	if !maps.Equal(got, want.preferences) {
		c.fail(pod, "", "the preferences differ\n%s: %v\nkube-scheduler: %v\nits weighted scores: %v", call, got, want.preferences, want.scores)
	}
}

// grantSome allocates a few pods in the engine, and assumes them in kube-scheduler.
func (c *comparison) grantSome() {
	for _, pod := range some(c.cluster, 4, c.backlog()...) {
		want, order := c.compare(pod)
		// kube-scheduler reserves two volumes for a claim that is mounted twice, and then reads either at random.
		if claims := claimNames(pod); len(order) == 0 || sets.New(claims...).Len() < len(claims) {
			continue
		}
		asked := pick(c.cluster, "", pick(c.cluster, order...).GetNode())
		node := cmp.Or(asked, order[0].GetNode())
		if response := c.engine.allocate(pod, asked); response.GetGrant().GetNode() != node {
			c.fail(pod, node, "Allocate with the node %q should grant %s, but gives %v", asked, node, response)
		}
		c.upstream.assume(pod, node, want)
		c.granted.Insert(pod.UID)
		c.counts.grants++
	}
}

func (c *comparison) bindOrRelease() {
	for _, pod := range c.upstream.forgetAll() {
		if c.cluster.chance(0.5) {
			c.engine.release(pod)
			continue
		}
		// A pod is bound only after all its claims are.
		for _, claim := range claimsOf(c.cluster.store, pod) {
			if claim.Spec.VolumeName == "" {
				c.cluster.bindClaim(claim)
			}
		}
		c.cluster.put(pod)
	}
}
