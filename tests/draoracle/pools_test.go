package draoracle

import (
	"fmt"
	"reflect"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"

	"berth.dev/berth/tests/draoracle/harness"
)

// A pool is what a driver knows, and publishes in slices.
type pool struct {
	driver, name string
	// Only the fields that select nodes.
	reach      resourcev1.ResourceSliceSpec
	sets       []resourcev1.CounterSet
	devices    []resourcev1.Device
	generation int64
}

// publish writes a new generation. At times it is faulty, or the old one is left behind.
func (g *generator) publish(p *pool) {
	p.generation++
	published := harness.Pool(p.driver, p.name, p.generation, g.sliceSpecs(p)...)
	if keepsOld := g.chance(0.3); !keepsOld {
		g.withdraw(p)
	}
	renames := g.chance(0.5)
	if len(published) > 1 && g.chance(0.08) {
		published = published[1:]
	}
	for _, slice := range published {
		if renames {
			slice.Name += fmt.Sprint("-", p.generation)
		}
		g.put(slice.DeepCopy())
	}
}

func (g *generator) withdraw(p *pool) {
	for _, slice := range all[*resourcev1.ResourceSlice](g.store) {
		if slice.Spec.Driver == p.driver && slice.Spec.Pool.Name == p.name {
			g.remove(slice)
		}
	}
}

func (g *generator) sliceSpecs(p *pool) (specs []resourcev1.ResourceSliceSpec) {
	add := func(sets []resourcev1.CounterSet, devices []resourcev1.Device) {
		spec := p.reach
		if reflect.ValueOf(spec).IsZero() {
			spec.NodeName = new(pick(g, g.nodeNames...))
		}
		spec.SharedCounters, spec.Devices = sets, devices
		specs = append(specs, spec)
	}
	// A device may vanish, and come back in a later generation.
	devices := slices.DeleteFunc(slices.Clone(p.devices), func(resourcev1.Device) bool { return g.chance(0.05) })
	for part := range slices.Chunk(devices, max(1, len(devices)/pick(g, 1, 1, 2, 3))) {
		add(nil, part)
	}
	if len(specs) == 0 {
		add(nil, nil)
	}
	// The same names twice make the pool invalid, though in Kubernetes only for the nodes that reach both.
	if hasOneReach := p.reach.NodeName != nil || p.reach.AllNodes != nil || p.reach.NodeSelector != nil; hasOneReach && g.chance(0.03) {
		specs = append(specs, specs[0])
	}
	if len(p.sets) > 0 {
		// So do counters that are missing, or given twice.
		for range pick(g, slices.Concat([]int{0, 2}, slices.Repeat([]int{1}, 30))...) {
			add(p.sets, nil)
		}
	}
	return specs
}

// changeDevice edits a device, which claims may have.
func (g *generator) changeDevice(p *pool) {
	i := g.IntN(len(p.devices))
	device := p.devices[i].DeepCopy()
	switch g.IntN(4) {
	case 0:
		device.Taints = pick(g, nil, []resourcev1.DeviceTaint{g.taint()})
	case 1:
		device.Attributes[harness.PCIeRoot] = harness.Text(pick(g, "pci0", "pci1", "pci2"))
	case 2:
		if p.driver == harness.NVIDIA {
			return
		}
		device.AllowMultipleAllocations = new(!isShared(device))
		for name, capacity := range device.Capacity {
			device.Capacity[name] = resourcev1.DeviceCapacity{Value: capacity.Value}
		}
	case 3:
		if _, has := device.Capacity["memory"]; has {
			device.Capacity["memory"] = resourcev1.DeviceCapacity{Value: harness.Amount(pick(g, "6Gi", "32Gi"))}
		}
	}
	p.devices[i] = *device
}

func isShared(device *resourcev1.Device) bool {
	return device.AllowMultipleAllocations != nil && *device.AllowMultipleAllocations
}

// mutate does what drivers and administrators do.
func (g *generator) mutate() {
	for _, p := range some(g, 2, g.pools...) {
		if g.chance(0.05) {
			g.withdraw(p)
		} else if g.chance(0.6) {
			g.changeDevice(p)
			g.publish(p)
		}
	}
	for _, p := range some(g, 1, g.pools...) {
		if g.chance(0.25) {
			g.addTaintRule(p)
		}
	}
	for _, rule := range all[*resourcev1.DeviceTaintRule](g.store) {
		if g.chance(0.4) {
			g.remove(rule)
		}
	}
	if name := pick(g, g.nodeNames...); g.chance(0.04) {
		g.remove(harness.Node(name))
	} else if g.chance(0.3) {
		g.putNode(name)
	}
	if k := pick(g, g.kinds...); g.chance(0.04) {
		g.remove(harness.Class(k.class, k.driver))
	} else if g.chance(0.4) {
		g.putClass(k)
	}
}

func (g *generator) addTaintRule(p *pool) {
	rule := &resourcev1.DeviceTaintRule{Spec: resourcev1.DeviceTaintRuleSpec{Taint: g.taint()}}
	rule.Name = g.newName("rule")
	if g.chance(0.9) {
		rule.Spec.DeviceSelector = &resourcev1.DeviceTaintSelector{
			Driver: pick(g, nil, &p.driver), Pool: pick(g, nil, &p.name, &p.name), Device: pick(g, nil, new(pick(g, p.devices...).Name)),
		}
	}
	g.put(rule)
}
