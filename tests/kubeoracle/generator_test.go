package kubeoracle

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	gpuResource = "nvidia.com/gpu"
	// Nodes with this label are outside Berth's node pool.
	outsideLabel = "outside-pool"
	pendingPods  = 10
)

var (
	namespaces = []string{"default", "research", "serving"}
	// The values that each label may have.
	labelValues = map[string][]string{
		v1.LabelTopologyZone:   {"a", "b", "c"},
		v1.LabelTopologyRegion: {"east", "east", "west"},
		"rack":                 {"1", "2", "3", "4", "5"},
		"disk":                 {"ssd", "hdd", ""},
		"team":                 {"red", "blue"},
		"app":                  {"web", "db", "train", "cache"},
		"tier":                 {"front", "back"},
		"revision":             {"r1", "r2"},
		"tenant":               {"t1", "t2"},
	}
	deletionTime = metav1.NewTime(time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC))
)

// A generator makes one random cluster in its store, and then changes it.
type generator struct {
	*store
	*rand.Rand
	emphasis  map[string]float64
	nodeNames []string
	apps      []*app
	// The sizes in GiB that no volume has yet.
	volumeSizes []int
	names       int
}

func newGenerator(t *testing.T, seed uint64) *generator {
	g := &generator{store: &store{t: t}, Rand: rand.New(rand.NewPCG(seed, 0)), emphasis: map[string]float64{}}
	for _, name := range namespaces {
		g.put(&v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: g.labels(0.7, "team")}})
	}
	// The engine's index keeps only the best nodes for some pods, which shows only in a larger cluster.
	for i := range pick(g, 2, 4, 6, 8, 8, 12, 12, 16, 16, 24, 80) {
		g.nodeNames = append(g.nodeNames, fmt.Sprint("n", i))
		g.addNode(g.nodeNames[i])
	}
	g.addStorage()
	for range 4 + g.IntN(8) {
		g.apps = append(g.apps, g.newApp())
	}
	for range g.IntN(3 * len(g.nodeNames)) {
		g.addRunningPod()
	}
	g.fillBacklog()
	return g
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns from one to most of the choices, in a random order.
func some[T any](g *generator, most int, choices ...T) (chosen []T) {
	for _, i := range g.Perm(len(choices))[:1+g.IntN(min(most, len(choices)))] {
		chosen = append(chosen, choices[i])
	}
	return chosen
}

// several returns one or two new things.
func several[T any](g *generator, newThing func() T) []T {
	things := []T{newThing()}
	if g.chance(0.3) {
		things = append(things, newThing())
	}
	return things
}

func (g *generator) chance(probability float64) bool { return g.Float64() < probability }

// uses is like chance, but each cluster has none of some features and plenty of others. If every
// cluster had all the rules, they would hide each other's mistakes.
func (g *generator) uses(feature string, probability float64) bool {
	if _, ok := g.emphasis[feature]; !ok {
		g.emphasis[feature] = pick(g, 0, 0.5, 1, 2.5)
	}
	return g.chance(probability * g.emphasis[feature])
}

func (g *generator) newName(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, "-", g.names)
}

func (g *generator) valuesOf(key string) []string {
	switch key {
	case v1.LabelHostname:
		return g.nodeNames
	case v1.LabelMetadataName:
		return namespaces
	default:
		return labelValues[key]
	}
}

func (g *generator) value(key string) string { return pick(g, g.valuesOf(key)...) }

// labels has each of the keys with the probability.
func (g *generator) labels(probability float64, keys ...string) map[string]string {
	labels := map[string]string{}
	for _, key := range keys {
		if g.chance(probability) {
			labels[key] = g.value(key)
		}
	}
	return labels
}

func (g *generator) expression(key string) metav1.LabelSelectorRequirement {
	e := metav1.LabelSelectorRequirement{Key: key, Operator: pick[metav1.LabelSelectorOperator](g, "In", "In", "NotIn", "Exists", "DoesNotExist")}
	if e.Operator == "In" || e.Operator == "NotIn" {
		e.Values = some(g, 3, g.valuesOf(key)...)
	}
	return e
}

// selector tests some of the keys, or is empty.
func (g *generator) selector(keys ...string) *metav1.LabelSelector {
	selector := &metav1.LabelSelector{MatchLabels: map[string]string{}}
	if g.chance(0.1) {
		return selector
	}
	for _, key := range several(g, func() string { return pick(g, keys...) }) {
		if g.chance(0.5) {
			selector.MatchLabels[key] = g.value(key)
		} else {
			selector.MatchExpressions = append(selector.MatchExpressions, g.expression(key))
		}
	}
	return selector
}

func (g *generator) taint() v1.Taint {
	return v1.Taint{
		Key: pick(g, "dedicated", "spot", "draining"), Value: pick(g, "", "yes"),
		Effect: pick(g, v1.TaintEffectNoSchedule, v1.TaintEffectNoExecute, v1.TaintEffectPreferNoSchedule, v1.TaintEffectPreferNoSchedule),
	}
}

// addNode creates the node and its CSINode, or replaces them.
func (g *generator) addNode(name string) {
	node := &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	g.labelNode(node)
	g.taintNode(node)
	node.Status.Capacity = v1.ResourceList{
		v1.ResourceCPU:    resource.MustParse(pick(g, "4", "16", "16", "64")),
		v1.ResourceMemory: resource.MustParse("64Gi"),
		v1.ResourcePods:   resource.MustParse(pick(g, "4", "110", "110", "110", "110", "110")),
	}
	if g.chance(0.8) {
		node.Status.Capacity[gpuResource] = resource.MustParse(pick(g, "4", "8"))
	}
	g.put(node)
	g.setCSINode(name)
}

func (g *generator) labelNode(node *v1.Node) {
	node.Labels = g.labels(1, v1.LabelTopologyZone, v1.LabelTopologyRegion, "rack", "disk")
	node.Labels[v1.LabelHostname] = node.Name
	if g.uses("shared hostnames", 0.03) {
		node.Labels[v1.LabelHostname] = g.value(v1.LabelHostname)
	}
	if g.uses("beta labels", 0.1) {
		node.Labels[v1.LabelFailureDomainBetaZone] = g.value(v1.LabelTopologyZone)
	}
	for _, key := range []string{v1.LabelHostname, v1.LabelTopologyZone, v1.LabelTopologyRegion, "rack", "disk"} {
		if g.uses("missing labels", 0.12) {
			delete(node.Labels, key)
		}
	}
	if g.uses("other pools", 0.1) {
		node.Labels[outsideLabel] = "true"
	}
}

func inPool(node *v1.Node) bool { return node.Labels[outsideLabel] == "" }

func (g *generator) taintNode(node *v1.Node) {
	node.Spec = v1.NodeSpec{Unschedulable: g.uses("cordons", 0.06)}
	// A controller adds this taint a little after the cordon.
	if node.Spec.Unschedulable && g.chance(0.7) {
		node.Spec.Taints = []v1.Taint{{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}}
	}
	if g.uses("taints", 0.25) {
		first, second := g.taint(), g.taint()
		node.Spec.Taints = append(node.Spec.Taints, first)
		if g.chance(0.4) && !first.MatchTaint(&second) {
			node.Spec.Taints = append(node.Spec.Taints, second)
		}
	}
}
