package draoracle

import (
	"fmt"
	"slices"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"berth.dev/berth/tests/draoracle/harness"
)

const numaNode = "resource.kubernetes.io/numaNode"

func (g *generator) has(class string) bool {
	return slices.ContainsFunc(g.kinds, func(k kind) bool { return k.class == class })
}

func (g *generator) addPools() {
	for _, node := range g.nodeNames {
		for _, local := range []struct {
			driver string
			wanted bool
			add    func(p *pool, index int)
		}{
			{harness.NVIDIA, g.has("card") || g.has("mig"), g.addNVIDIACard},
			{harness.HAMi, g.has("hami"), g.addHAMiCard},
			{example, g.has("example"), g.addExampleCard},
			{harness.DRANET, g.has("nic"), g.addNIC},
		} {
			if local.wanted && g.chance(0.85) {
				g.addPool(&pool{driver: local.driver, name: node, reach: resourcev1.ResourceSliceSpec{NodeName: &node}}, local.add)
			}
		}
	}
	for _, driver := range []string{fabric, fabric, example} {
		if driver == fabric && g.has("fabric") || driver == example && g.has("example") && g.chance(0.3) {
			g.addRemotePool(driver)
		}
	}
}

func (g *generator) addRemotePool(driver string) {
	p := &pool{driver: driver, name: g.newName("remote"), reach: pick(g,
		resourcev1.ResourceSliceSpec{AllNodes: new(true)},
		resourcev1.ResourceSliceSpec{NodeSelector: g.nodeSelector()},
		resourcev1.ResourceSliceSpec{PerDeviceNodeSelection: new(true)},
		resourcev1.ResourceSliceSpec{}, // Each slice is on a node of its own.
	)}
	if driver == example {
		g.addPool(p, g.addExampleCard)
		return
	}
	if g.chance(0.5) {
		p.sets = []resourcev1.CounterSet{{Name: "switch", Counters: harness.Counters{"ports": {Value: harness.Amount(pick(g, 2, 3, 5))}}}}
	}
	g.addPool(p, g.addFabricDevice)
}

func (g *generator) addPool(p *pool, add func(p *pool, index int)) {
	for index := range g.size([]int{1, 2, 2, 3, 4, 6}, 5, 6, 8) {
		add(p, index)
	}
	for i := range p.devices {
		g.vary(p, &p.devices[i])
	}
	g.pools = append(g.pools, p)
	g.publish(p)
}

// vary adds what any driver's device may have.
func (g *generator) vary(p *pool, device *resourcev1.Device) {
	if g.chance(0.9) {
		device.Attributes[harness.PCIeRoot] = harness.Text(pick(g, "pci0", "pci1"))
	}
	if g.chance(0.8) {
		// A number and a string that read alike are different values.
		device.Attributes[numaNode] = pick(g, resourcev1.DeviceAttribute{IntValue: new(int64(g.IntN(3)))}, resourcev1.DeviceAttribute{IntValue: new(int64(0))}, harness.Text("0"))
	}
	if g.chance(0.1) {
		device.Taints = []resourcev1.DeviceTaint{g.taint()}
	}
	if p.reach.NodeName == nil && g.chance(0.25) {
		device.BindsToNode = new(g.chance(0.6))
		device.BindingConditions, device.BindingFailureConditions = []string{"attached"}, []string{"failed"}
	}
	if p.reach.PerDeviceNodeSelection != nil {
		reach := pick(g, resourcev1.Device{NodeName: new(pick(g, g.nodeNames...))}, resourcev1.Device{NodeSelector: g.nodeSelector()}, resourcev1.Device{AllNodes: new(true)})
		device.NodeName, device.NodeSelector, device.AllNodes = reach.NodeName, reach.NodeSelector, reach.AllNodes
	}
}

func (g *generator) taint() resourcev1.DeviceTaint {
	return resourcev1.DeviceTaint{Key: pick(g, "example.com/hot", "example.com/xid"), Value: pick(g, "", "79"),
		Effect: pick(g, resourcev1.DeviceTaintEffectNoSchedule, resourcev1.DeviceTaintEffectNoExecute, resourcev1.DeviceTaintEffectNone)}
}

func (g *generator) model() (name, memory string) {
	model := pick(g, [2]string{"Tesla T4", "16Gi"}, [2]string{"NVIDIA A10", "24Gi"}, [2]string{"NVIDIA H100", "81559Mi"})
	return model[0], model[1]
}

func (g *generator) addNVIDIACard(p *pool, index int) {
	// With more cards to cut, Kubernetes takes too long to say no.
	if g.has("mig") && len(p.sets) < 2 && g.chance(0.8) {
		set, devices := pick(g, harness.A100, harness.H100).Partitions(p.name, index)
		p.sets, p.devices = append(p.sets, set), append(p.devices, devices...)
		return
	}
	model, memory := g.model()
	card := harness.Card(p.name, index, model, memory)
	card.Attributes["driverVersion"] = resourcev1.DeviceAttribute{VersionValue: new(pick(g, "570.86.15", "570.86.15", "570.8.1"))}
	p.devices = append(p.devices, card)
}

func (g *generator) addHAMiCard(p *pool, index int) {
	model, memory := g.model()
	p.devices = append(p.devices, harness.SharedCard(p.name, index, model, memory))
}

// addExampleCard adds a card that may be shared under any policy, and may also be cut in halves.
func (g *generator) addExampleCard(p *pool, index int) {
	card := resourcev1.Device{
		Name: fmt.Sprint("gpu-", index), Attributes: harness.Attributes{"index": {IntValue: new(int64(index))}},
		Capacity: harness.Capacities{"memory": {Value: harness.Amount("16Gi")}, "compute": {Value: harness.Amount(4)}},
	}
	if g.chance(0.8) {
		card.AllowMultipleAllocations = new(true)
		card.Capacity["memory"], card.Capacity["compute"] = g.capacity("16Gi", "2Gi", "4Gi", "6Gi", "12Gi"), g.capacity("4", "400m", "1200m", "2400m", "3200m")
	}
	if len(p.sets) >= 2 || g.chance(0.7) {
		p.devices = append(p.devices, card)
		return
	}
	set := resourcev1.CounterSet{Name: card.Name + "-counters", Counters: harness.Counters{"power": {Value: harness.Amount("1500m")}}}
	p.sets = append(p.sets, set)
	for i, power := range []string{"1500m", "750m", "750m"} {
		part := card.DeepCopy()
		part.Name += []string{"-full", "-partition-0", "-partition-1"}[i]
		part.ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: set.Name, Counters: harness.Counters{"power": {Value: harness.Amount(power)}}}}
		p.devices = append(p.devices, *part)
	}
}

// capacity picks a policy over ascending amounts, each of which is a multiple of the first.
func (g *generator) capacity(all string, ascending ...string) resourcev1.DeviceCapacity {
	var amounts []resource.Quantity
	for _, amount := range ascending {
		amounts = append(amounts, harness.Amount(amount))
	}
	least, most, byDefault := &amounts[0], &amounts[len(amounts)-1], &amounts[g.IntN(2)]
	return resourcev1.DeviceCapacity{Value: harness.Amount(all), RequestPolicy: pick(g,
		nil,
		&resourcev1.CapacityRequestPolicy{Default: byDefault},
		&resourcev1.CapacityRequestPolicy{Default: byDefault, ValidValues: amounts},
		&resourcev1.CapacityRequestPolicy{Default: byDefault, ValidRange: &resourcev1.CapacityRequestPolicyRange{Min: least, Max: pick(g, nil, most)}},
		&resourcev1.CapacityRequestPolicy{Default: byDefault, ValidRange: &resourcev1.CapacityRequestPolicyRange{Min: least, Step: least, Max: pick(g, nil, most)}},
		&resourcev1.CapacityRequestPolicy{Default: least, ValidRange: &resourcev1.CapacityRequestPolicyRange{Min: least, Step: &amounts[1]}},
	)}
}

func (g *generator) addNIC(p *pool, index int) {
	nic := harness.NIC(index)
	nic.Attributes["dra.net/rdma"] = resourcev1.DeviceAttribute{BoolValue: new(g.chance(0.8))}
	nic.AllowMultipleAllocations = pick(g, nil, new(false), new(true))
	if g.chance(0.7) {
		nic.Capacity = harness.Capacities{"dra.net/bandwidth": {Value: harness.Amount("100G")}}
	}
	p.devices = append(p.devices, nic)
}

func (g *generator) addFabricDevice(p *pool, index int) {
	device := resourcev1.Device{
		Name: fmt.Sprint("link-", index), Attributes: harness.Attributes{"index": {IntValue: new(int64(index))}},
		Capacity: harness.Capacities{"lanes": {Value: harness.Amount(pick(g, 4, 8))}}, AllowMultipleAllocations: new(g.chance(0.4)),
	}
	if len(p.sets) > 0 && g.chance(0.8) {
		device.ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: "switch", Counters: harness.Counters{"ports": {Value: harness.Amount(pick(g, 1, 2))}}}}
	}
	p.devices = append(p.devices, device)
}
