package draoracle

import (
	"fmt"
	"math/rand/v2"
	"testing"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"berth.dev/berth/tests/draoracle/harness"
)

const (
	example = "gpu.example.com"
	// Its devices serve several nodes.
	fabric = "fabric.example.com"
)

// A kind is a class of devices, with what requests for them may say.
type kind struct {
	class, driver, deviceType string
	// None can fail on a device of the class.
	selectors  []string
	amounts    map[resourcev1.QualifiedName][]string
	attributes []string
}

var kinds = []kind{
	{
		class: "card", driver: harness.NVIDIA, deviceType: "gpu",
		selectors: []string{
			"device.attributes['gpu.nvidia.com'].productName.matches('[AH]100')",
			"device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('30Gi'))",
			"device.attributes['gpu.nvidia.com'].driverVersion.compareTo(semver('570.9.0')) > 0",
			"!device.attributes['gpu.nvidia.com'].uuid.endsWith('-0')",
		},
		amounts:    map[resourcev1.QualifiedName][]string{"memory": {"16Gi", "24Gi", "40Gi", "41G"}},
		attributes: []string{"gpu.nvidia.com/productName", "gpu.nvidia.com/driverVersion"},
	},
	{
		class: "mig", driver: harness.NVIDIA, deviceType: "mig",
		selectors: []string{
			"device.attributes['gpu.nvidia.com'].profile == '1g.10gb'",
			"device.attributes['gpu.nvidia.com'].profile.startsWith('2g')",
			"device.attributes['gpu.nvidia.com'].profile in ['3g.20gb', '3g.40gb', '4g.20gb']",
		},
		amounts:    map[resourcev1.QualifiedName][]string{"memory": {"9Gi", "19Gi"}, "multiprocessors": {"28", "42"}},
		attributes: []string{"gpu.nvidia.com/parentUUID", "gpu.nvidia.com/profile"},
	},
	{
		class: "hami", driver: harness.HAMi,
		selectors:  []string{"device.attributes['" + harness.HAMi + "'].productName != 'Tesla T4'", "device.allowMultipleAllocations"},
		amounts:    map[resourcev1.QualifiedName][]string{"memory": {"1", "4Gi", "8Gi", "10G", "12Gi", "30Gi"}, "cores": {"0", "10", "25", "50", "33500m"}},
		attributes: []string{harness.HAMi + "/uuid"},
	},
	{
		class: "example", driver: example,
		selectors:  []string{"cel.bind(a, device.attributes['gpu.example.com'], a.index % 2 == 0)", "!device.allowMultipleAllocations"},
		amounts:    map[resourcev1.QualifiedName][]string{"memory": {"0", "1Gi", "3Gi", "4Gi", "5Gi", "9Gi", "13Gi"}, "compute": {"100m", "450m", "0.9", "1", "1300m", "3300m"}},
		attributes: []string{"gpu.example.com/index"},
	},
	{
		class: "nic", driver: harness.DRANET,
		selectors:  []string{"device.attributes['dra.net'].rdma", "device.attributes['resource.kubernetes.io'].?pcieRoot.orValue('') == 'pci0'"},
		amounts:    map[resourcev1.QualifiedName][]string{"dra.net/bandwidth": {"10G", "45G", "100G"}},
		attributes: []string{"dra.net/rdma"},
	},
	{
		class: "fabric", driver: fabric,
		selectors:  []string{"has(device.attributes['resource.kubernetes.io'].numaNode)"},
		amounts:    map[resourcev1.QualifiedName][]string{"lanes": {"1", "3", "5"}},
		attributes: []string{"fabric.example.com/index"},
	},
}

// A generator makes one random cluster in its store, and then changes it.
type generator struct {
	*store
	*rand.Rand
	// Those that this cluster has.
	kinds []kind
	// Many requests compete for one node's devices, so the first choice is often wrong.
	isCrowded bool
	nodeNames []string
	pools     []*pool
	names     int
}

func newGenerator(t *testing.T, seed uint64) *generator {
	g := &generator{store: &store{t: t}, Rand: rand.New(rand.NewPCG(seed, 0)), isCrowded: seed%3 == 0}
	g.kinds = some(g, g.size([]int{1, 3, 3, 6}, 1, 2), kinds...)
	for i := range g.size([]int{1, 2, 3, 4, 6, 8}, 1, 2) {
		g.nodeNames = append(g.nodeNames, fmt.Sprint("n", i))
		g.putNode(g.nodeNames[i])
	}
	for _, k := range g.kinds {
		g.putClass(k)
	}
	g.addPools()
	return g
}

func (g *generator) putNode(name string) {
	node := harness.Node(name)
	node.Labels = map[string]string{"rack": pick(g, "a", "b"), "zone": pick(g, "east", "east", "west")}
	g.put(node)
}

func (g *generator) putClass(k kind) {
	class := harness.Class(k.class, k.driver)
	if k.deviceType != "" {
		class = harness.Class(k.class, k.driver, fmt.Sprintf("device.attributes['%s'].type == '%s'", k.driver, k.deviceType))
	}
	if g.chance(0.1) {
		class.Spec.Selectors = append(class.Spec.Selectors, harness.Selectors(pick(g, k.selectors...))...)
	}
	for range pick(g, 0, 0, 1, 2) {
		class.Spec.Config = append(class.Spec.Config, resourcev1.DeviceClassConfiguration{DeviceConfiguration: g.configuration(k)})
	}
	g.put(class)
}

func (g *generator) configuration(k kind) resourcev1.DeviceConfiguration {
	parameters := runtime.RawExtension{Raw: fmt.Appendf(nil, `{"name":%q}`, g.newName("setting"))}
	return resourcev1.DeviceConfiguration{Opaque: &resourcev1.OpaqueDeviceConfiguration{Driver: k.driver, Parameters: parameters}}
}

func (g *generator) nodeSelector() *v1.NodeSelector {
	requirements := some(g, 2,
		v1.NodeSelectorRequirement{Key: "rack", Operator: v1.NodeSelectorOpIn, Values: []string{pick(g, "a", "b")}},
		v1.NodeSelectorRequirement{Key: "zone", Operator: v1.NodeSelectorOpNotIn, Values: []string{"west"}},
		v1.NodeSelectorRequirement{Key: "rack", Operator: v1.NodeSelectorOpExists})
	term := v1.NodeSelectorTerm{MatchExpressions: requirements}
	if g.chance(0.15) {
		term.MatchFields = []v1.NodeSelectorRequirement{{Key: "metadata.name", Operator: v1.NodeSelectorOpNotIn, Values: []string{pick(g, g.nodeNames...)}}}
	}
	return &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{term}}
}

func (g *generator) newName(stem string) string {
	g.names++
	return fmt.Sprint(stem, "-", g.names)
}

func (g *generator) size(usual []int, crowded ...int) int {
	if g.isCrowded {
		return pick(g, crowded...)
	}
	return pick(g, usual...)
}

func (g *generator) chance(probability float64) bool { return g.Float64() < probability }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// some returns from one to most of the choices, if there are any, in a random order.
func some[T any](g *generator, most int, choices ...T) (chosen []T) {
	if len(choices) == 0 {
		return nil
	}
	for _, i := range g.Perm(len(choices))[:1+g.IntN(min(most, len(choices)))] {
		chosen = append(chosen, choices[i])
	}
	return chosen
}
