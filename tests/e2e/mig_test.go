package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

// The memory of the profiles of fixture.WithMIGCard.
const fiveGB, tenGB, twentyGB = 4864, 9856, 19968

func (s *scene) placementOf(pod *v1.Pod) standin.Placement {
	var instances []struct{ Placement standin.Placement }
	require.NoError(s.t, json.Unmarshal([]byte(pod.Annotations[standin.MIGAnnotation]), &instances))
	require.Len(s.t, instances, 1)
	return instances[0].Placement
}

// tenGBInstance stands for a pod that HAMi gave an instance at this slice.
func (s *scene) tenGBInstance(name, node string, start int) *v1.Pod {
	pod := placedByHAMi(s.sharingPod(name, tenGB), node)
	pod.Annotations[standin.MIGAnnotation] = fmt.Sprintf(
		`[{"containerIndex":0,"deviceIndex":0,"gpuUUID":"GPU-%s-0","profile":"2g.10gb","placement":{"start":%d,"size":2}}]`, node, start)
	return pod
}

func TestMIGInstancesAreCutOnDemandAndSurviveARestart(t *testing.T) {
	s := newRoughScene(t)
	node := s.addNodeWith(fixture.WithMIGCard)
	large := s.run(s.sharingPod("large", 18000))
	assert.Equal(t, fmt.Sprintf("GPU-%s-0,NVIDIA,%d,43:;", node, twentyGB), large.Annotations[standin.AllocatedAnnotation])
	s.run(s.sharingPod("medium", 8000))
	s.awaitMetric(fmt.Sprintf(`mig_instance_info\{.*mig_uuid="MIG-[^"]+",node="%s",placement_size="4",placement_start="%d",profile="3g.20gb"`,
		node, s.placementOf(large).Start))

	s.leader().Kill()
	s.expireLease()
	s.awaitAllocated(allocatedMiB{bound: twentyGB + tenGB}, node)
	// The stand-in fails the test if this overlaps an instance from before.
	s.run(s.sharingPod("small", 4000))
	s.awaitAllocated(allocatedMiB{bound: twentyGB + tenGB + fiveGB}, node)
}

func TestPreemptionFreesALegalMIGPlacement(t *testing.T) {
	s := calmScene(t)
	node := s.addNodeWith(fixture.WithMIGCard)
	s.run(protected(s.tenGBInstance("left", node, 0)))
	s.run(s.tenGBInstance("right", node, 4))
	s.awaitAllocated(allocatedMiB{bound: 2 * tenGB}, node)

	// Half the memory is free, but neither half of the card.
	s.create(s.sharingPod("patient", 18000))
	s.awaitPending("patient", "3g.20gb")

	urgent := s.run(s.urgent(s.sharingPod("urgent", 18000)))
	assert.Equal(t, standin.Placement{Start: 4, Size: 4}, s.placementOf(urgent))
	assert.ElementsMatch(t, []string{"left", "urgent"}, s.survivors())
}
