package standin

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/utils/ptr"
)

// MIGProfile is a size to which a card in MIG mode can be cut.
type MIGProfile struct {
	Name       string      `json:"name"`
	MemoryMiB  int64       `json:"memoryMB"`
	Cores      int64       `json:"core"`
	Slices     int         `json:"sliceCount"`
	Placements []Placement `json:"placements"`
}

// Placement is a run of a card's slices.
type Placement struct {
	Start int `json:"start"`
	Size  int `json:"size"`
}

// A migInstance is an entry of MIGAnnotation. The plugin fills in the ids.
type migInstance struct {
	Container int       `json:"containerIndex"`
	Device    int       `json:"deviceIndex"`
	Card      string    `json:"gpuUUID"`
	Profile   string    `json:"profile"`
	Placement Placement `json:"placement"`

	UUID              string `json:"migUUID,omitempty"`
	GPUInstanceID     *int   `json:"gpuInstanceID,omitempty"`
	ComputeInstanceID *int   `json:"computeInstanceID,omitempty"`
}

func (c Card) isMIG() bool { return c.Mode == "mig" }

func (m migInstance) String() string {
	return fmt.Sprintf("%s at slice %d of %s", m.Profile, m.Placement.Start, m.Card)
}

// cutMIGInstances creates a pod's instances. They all last until the pod ends, an init container's too.
func cutMIGInstances(c call) (map[string]string, *rejection) {
	instances, err := readMIGInstances(c)
	if err != nil {
		return nil, allocationFailure(BadGrant, "%s: %v", MIGAnnotation, err)
	}
	if len(instances) == 0 {
		return nil, nil
	}
	for _, instance := range instances {
		for _, resident := range append(slices.Clone(c.residents), c.run) {
			for _, existing := range resident.instances {
				idle := runsAlone(resident.pod, existing.Container) &&
					(resident.stage >= running || resident == c.run && existing.Container < instance.Container)
				if instance.collidesWith(existing, idle) {
					return nil, allocationFailure(Overbooked, "%v overlaps %v, which %s holds", instance, existing, NameOf(resident.pod))
				}
			}
		}
		instance.UUID = fmt.Sprintf("MIG-%s-%s-%d", instance.Card, instance.Profile, instance.Placement.Start)
		instance.GPUInstanceID, instance.ComputeInstanceID = ptr.To(instance.Placement.Start+1), ptr.To(0)
		c.run.instances = append(c.run.instances, instance)
	}
	text, _ := json.Marshal(c.run.instances) // They hold only strings and numbers.
	return map[string]string{MIGAnnotation: string(text)}, nil
}

// The plugin hands out an existing instance again, which is harmless if its container has finished.
func (m migInstance) collidesWith(existing migInstance, existingIsIdle bool) bool {
	a, b := m.Placement, existing.Placement
	overlaps := m.Card == existing.Card && a.Start < b.Start+b.Size && b.Start < a.Start+a.Size
	reuses := existingIsIdle && a == b && m.Profile == existing.Profile
	return overlaps && !reuses
}

// readMIGInstances returns one legal instance for each share of a MIG card, in the grant's order.
func readMIGInstances(c call) (instances []migInstance, _ error) {
	var listed []migInstance
	if text := c.pod.Annotations[MIGAnnotation]; text != "" {
		if err := json.Unmarshal([]byte(text), &listed); err != nil {
			return nil, err
		}
	}
	for container, shares := range c.grant {
		for device, share := range shares {
			card, _ := findCard(c.cards, share.Card)
			if !card.isMIG() {
				continue
			}
			i := slices.IndexFunc(listed, func(m migInstance) bool { return m.Container == container && m.Device == device })
			if i < 0 {
				return nil, fmt.Errorf("device %d of container %d has no entry", device, container)
			}
			if err := listed[i].check(card, share); err != nil {
				return nil, err
			}
			instances = append(instances, listed[i])
		}
	}
	if len(listed) != len(instances) {
		return nil, fmt.Errorf("it has %d entries for %d shares of MIG cards", len(listed), len(instances))
	}
	return instances, nil
}

func (m migInstance) check(card Card, share Share) error {
	i := slices.IndexFunc(card.MIGProfiles, func(profile MIGProfile) bool { return profile.Name == m.Profile })
	switch created := m.UUID != ""; {
	case m.Card != card.ID:
		return fmt.Errorf("%v is not on the granted card %s", m, card.ID)
	case created != (m.GPUInstanceID != nil) || created != (m.ComputeInstanceID != nil):
		return fmt.Errorf("%v has only some of its ids", m)
	case i < 0 || !slices.Contains(card.MIGProfiles[i].Placements, m.Placement):
		return fmt.Errorf("%v, of %d slices, is not a placement that the card offers", m, m.Placement.Size)
	case share.MemoryMiB != card.MIGProfiles[i].MemoryMiB:
		return fmt.Errorf("%v has %d MiB, but %d are recorded", m, card.MIGProfiles[i].MemoryMiB, share.MemoryMiB)
	}
	return nil
}
