package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	v1 "k8s.io/api/core/v1"
)

const (
	localVolume = `{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s}, spec: {storageClassName: SCENE,
  capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], local: {path: /data}, nodeAffinity: {required: {
    nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[1]s]}]}]}}}}`
	volumeClass = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: SCENE},
  provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}`
	volumeClaim = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
  spec: {storageClassName: SCENE, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`
)

func claimVolume(pod *v1.Pod, claim string) {
	pod.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{
		PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: claim},
	}}}
}

var claimKinds = map[string]struct {
	class, supply, claim, reason string
	use                          func(*v1.Pod, string)
}{
	"volume": {volumeClass, localVolume, volumeClaim, "volume", claimVolume},
	"device": {deviceClass, localDevice, deviceClaim, devicesInUse, claimDevice},
}

func TestTwoMembersDoNotCountOnOneVolumeOrDevice(t *testing.T) {
	for name, kind := range claimKinds {
		t.Run(name, func(t *testing.T) {
			s := calmScene(t)
			nodes := s.addNodes(s.plainNode("first", 2))
			s.apply(kind.class)
			s.apply(fmt.Sprintf(kind.supply, nodes[0]))
			gang := s.gang("g", 2)
			for _, member := range gang {
				s.apply(fmt.Sprintf(kind.claim, member.Name))
				kind.use(member, member.Name)
			}
			s.create(gang...)
			s.awaitPending("g1", "gang.*"+kind.reason)
			assert.Empty(t, s.survivors())

			second := s.plainNode("second", 2)
			s.apply(fmt.Sprintf(kind.supply, second.Name))
			nodes = append(nodes, s.addNodes(second)...)
			assert.ElementsMatch(t, nodes, s.awaitAllRunning(gang))
		})
	}
}

func TestMembersMayShareOneDeviceClaim(t *testing.T) {
	s := calmScene(t)
	nodes := s.addNodes(s.plainNode("n", 2))
	s.apply(deviceClass)
	s.apply(fmt.Sprintf(localDevice, nodes[0]))
	s.apply(fmt.Sprintf(deviceClaim, "shared"))
	gang := s.gang("g", 2)
	for _, member := range gang {
		claimDevice(member, "shared")
	}
	s.create(gang...)
	assert.Equal(t, []string{nodes[0], nodes[0]}, s.awaitAllRunning(gang))
}
