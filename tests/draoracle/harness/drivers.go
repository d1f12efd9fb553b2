package harness

import (
	"fmt"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
)

// Real drivers, whose devices the functions below describe as they do.
const (
	NVIDIA = "gpu.nvidia.com"
	HAMi   = "hami-core-gpu.project-hami.io"
	DRANET = "dra.net"
)

// PCIeRoot is the standard attribute that tells which devices are near each other.
const PCIeRoot = "resource.kubernetes.io/pcieRoot"

// Card returns a whole card of NVIDIA's driver.
func Card(node string, index int, model, memory string) resourcev1.Device {
	return resourcev1.Device{
		Name: fmt.Sprint("gpu-", index),
		Attributes: Attributes{
			"type": Text("gpu"), "uuid": Text(fmt.Sprintf("GPU-%s-%d", node, index)), "productName": Text(model),
			"driverVersion": {VersionValue: new("570.86.15")},
		},
		Capacity: Capacities{"memory": {Value: Amount(memory)}},
	}
}

// SharedCard returns a card of HAMi's driver.
func SharedCard(node string, index int, model, memory string) resourcev1.Device {
	// Berth disables a card whose id two drivers list.
	card := Card(node+"-hami", index, model, memory)
	card.Name, card.Attributes["type"], card.AllowMultipleAllocations = "hami-"+card.Name, Text("hami-gpu"), new(true)
	card.Capacity = Capacities{"cores": InSteps("0", "100", "1"), "memory": InSteps("1Mi", memory, "1Mi")}
	return card
}

// InSteps returns a capacity of which a share takes all, unless it names an amount.
func InSteps(least, all, step string) resourcev1.DeviceCapacity {
	return resourcev1.DeviceCapacity{Value: Amount(all), RequestPolicy: &resourcev1.CapacityRequestPolicy{
		Default:    new(Amount(all)),
		ValidRange: &resourcev1.CapacityRequestPolicyRange{Min: new(Amount(least)), Max: new(Amount(all)), Step: new(Amount(step))},
	}}
}

// NIC returns a network interface of DRANET.
func NIC(index int) resourcev1.Device {
	return resourcev1.Device{Name: fmt.Sprint("nic-", index), Attributes: Attributes{"dra.net/rdma": {BoolValue: new(true)}}}
}

// A Profile is one size of MIG instance.
type Profile struct {
	Name string
	ID   int
	// Sevenths of the card's compute, and eighths of its memory.
	Compute, Slices     int
	MemoryMiB, Decoders int
	Starts              []int
}

// A MIGModel is a card that can be cut. Its last profile is all of it.
type MIGModel struct {
	Name                      string
	MemoryMiB                 int
	MultiprocessorsPerCompute int
	Profiles                  []Profile
}

// The two commonest models, without their profiles for media.
var (
	A100 = MIGModel{"NVIDIA A100-SXM4-40GB", 40960, 14, []Profile{
		{"1g.5gb", 19, 1, 1, 4864, 0, []int{0, 1, 2, 3, 4, 5, 6}},
		{"1g.10gb", 15, 1, 2, 9856, 1, []int{0, 2, 4, 6}},
		{"2g.10gb", 14, 2, 2, 9856, 1, []int{0, 2, 4}},
		{"3g.20gb", 9, 3, 4, 19968, 2, []int{0, 4}},
		{"4g.20gb", 5, 4, 4, 19968, 2, []int{0}},
		{"7g.40gb", 0, 7, 8, 40192, 5, []int{0}},
	}}
	H100 = MIGModel{"NVIDIA H100 80GB HBM3", 81559, 16, []Profile{
		{"1g.10gb", 19, 1, 1, 9984, 1, []int{0, 1, 2, 3, 4, 5, 6}},
		{"1g.20gb", 15, 1, 2, 20096, 1, []int{0, 2, 4, 6}},
		{"2g.20gb", 14, 2, 2, 20096, 2, []int{0, 2, 4}},
		{"3g.40gb", 9, 3, 4, 40448, 3, []int{0, 4}},
		{"4g.40gb", 5, 4, 4, 40448, 4, []int{0}},
		{"7g.80gb", 0, 7, 8, 80896, 7, []int{0}},
	}}
)

// Partitions returns what NVIDIA's driver publishes of one card under dynamic MIG: its counters,
// the whole card, and a device for each placement of each profile.
func (m MIGModel) Partitions(node string, index int) (resourcev1.CounterSet, []resourcev1.Device) {
	all := m.Profiles[len(m.Profiles)-1]
	all.MemoryMiB = m.MemoryMiB
	_, counters := m.amounts(all, 0)
	set := resourcev1.CounterSet{Name: fmt.Sprintf("gpu-%d-counter-set", index), Counters: counters}
	card := Card(node, index, m.Name, fmt.Sprint(m.MemoryMiB, "Mi"))
	card.ConsumesCounters = []resourcev1.DeviceCounterConsumption{{CounterSet: set.Name, Counters: counters}}
	devices := []resourcev1.Device{card}
	for _, profile := range m.Profiles {
		for _, start := range profile.Starts {
			part := card.DeepCopy()
			part.Name = fmt.Sprintf("%s-mig-%s-%d-%d", card.Name, strings.ReplaceAll(profile.Name, ".", ""), profile.ID, start)
			part.Attributes["type"], part.Attributes["profile"], part.Attributes["parentUUID"] = Text("mig"), Text(profile.Name), card.Attributes["uuid"]
			delete(part.Attributes, "uuid")
			part.Capacity, part.ConsumesCounters[0].Counters = m.amounts(profile, start)
			devices = append(devices, *part)
		}
	}
	return set, devices
}

func (m MIGModel) amounts(profile Profile, start int) (Capacities, Counters) {
	memory, multiprocessors := Amount(fmt.Sprint(profile.MemoryMiB, "Mi")), Amount(profile.Compute*m.MultiprocessorsPerCompute)
	copyEngines, decoders := Amount(profile.Compute), Amount(profile.Decoders)
	counters := Counters{"memory": {Value: memory}, "multiprocessors": {Value: multiprocessors}, "copy-engines": {Value: copyEngines}, "decoders": {Value: decoders}}
	for slice := range profile.Slices {
		counters[fmt.Sprint("memory-slice-", start+slice)] = resourcev1.Counter{Value: Amount(1)}
	}
	return Capacities{"memory": {Value: memory}, "multiprocessors": {Value: multiprocessors}, "copyEngines": {Value: copyEngines}, "decoders": {Value: decoders}}, counters
}
