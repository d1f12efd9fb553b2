package e2e

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// zonalNode is a plain node in the zone that the first letter of its suffix names.
func (s *scene) zonalNode(suffix string, cards int) *v1.Node {
	node := s.plainNode(suffix, cards)
	node.Labels[v1.LabelTopologyZone] = s.zone(suffix[:1])
	return node
}

func (s *scene) zone(letter string) string { return s.name + "-" + letter }

func (s *scene) zonesOf(nodes []string) map[string]int {
	counts := map[string]int{}
	for _, node := range nodes {
		counts[s.node(node).Labels[v1.LabelTopologyZone]]++
	}
	return counts
}

// addOutsideNode adds a node that is not in the calm cluster's pool.
func (s *scene) addOutsideNode(node *v1.Node) string {
	s.t.Helper()
	node.Labels["elsewhere"], node.Labels[sceneLabel] = "", s.name
	require.NoError(s.t, s.AddNodes(s.t.Context(), node))
	return node.Name
}

// addBoundClaim returns once a new claim is bound to a volume that only the nodes with a label can reach.
func (s *scene) addBoundClaim(name string, mode v1.PersistentVolumeAccessMode, label, value string) {
	s.t.Helper()
	s.apply(fmt.Sprintf(`---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: SCENE-%[1]s}, spec: {capacity: {storage: 1Gi}, accessModes: [%[2]s],
  claimRef: {namespace: SCENE, name: %[1]s}, csi: {driver: SCENE.example.com, volumeHandle: %[1]s},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: %[3]s, operator: In, values: [%[4]s]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %[1]s},
  spec: {volumeName: SCENE-%[1]s, storageClassName: "", accessModes: [%[2]s], resources: {requests: {storage: 1Gi}}}}`, name, mode, label, value))
	s.eventually(func(c *assert.CollectT) {
		claim, err := s.Client.CoreV1().PersistentVolumeClaims(s.name).Get(s.t.Context(), name, metav1.GetOptions{})
		require.NoError(c, err)
		assert.Equal(c, v1.ClaimBound, claim.Status.Phase)
	})
}

func withRole(role string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"role": role}}
}

func termFor(role, topologyKey string) []v1.PodAffinityTerm {
	return []v1.PodAffinityTerm{{TopologyKey: topologyKey, LabelSelector: withRole(role)}}
}

func avoiding(role string) *v1.Affinity { return avoidingWithin(role, v1.LabelHostname) }

func avoidingWithin(role, topologyKey string) *v1.Affinity {
	return &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: termFor(role, topologyKey)}}
}

func inZoneOf(role string) *v1.Affinity {
	return &v1.Affinity{PodAffinity: &v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: termFor(role, v1.LabelTopologyZone)}}
}

func preferringNodes(label, value string) *v1.Affinity {
	return &v1.Affinity{NodeAffinity: &v1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{{
		Weight: 1, Preference: v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{
			{Key: label, Operator: v1.NodeSelectorOpIn, Values: []string{value}},
		}},
	}}}}
}

func overZones(role string, otherwise v1.UnsatisfiableConstraintAction) []v1.TopologySpreadConstraint {
	return []v1.TopologySpreadConstraint{{MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: otherwise, LabelSelector: withRole(role)}}
}

func useHostPort(pod *v1.Pod, port int32) {
	pod.Spec.Containers[0].Ports = []v1.ContainerPort{{ContainerPort: port, HostPort: port}}
}

// deploy creates a Deployment of pods like this one. Their label "role" is its name.
func (s *scene) deploy(pod *v1.Pod, replicas int32) {
	s.t.Helper()
	pod.Labels["role"] = pod.Name
	_, err := s.Client.AppsV1().Deployments(s.name).Create(s.t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name},
		Spec: appsv1.DeploymentSpec{Replicas: &replicas, Selector: withRole(pod.Name), Template: v1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels, Annotations: pod.Annotations}, Spec: pod.Spec,
		}},
	}, metav1.CreateOptions{})
	require.NoError(s.t, err)
}

// awaitRole returns the running pods of a role, once so many run and so many others have been refused.
func (s *scene) awaitRole(role string, running, refused int) (pods []v1.Pod) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		list, err := s.pods.List(s.t.Context(), metav1.ListOptions{LabelSelector: "role=" + role})
		require.NoError(c, err)
		pods = nil
		var reasons []string
		for _, pod := range list.Items {
			if pod.Status.Phase == v1.PodRunning && pod.DeletionTimestamp == nil {
				pods = append(pods, pod)
			} else if why := whyPending(&pod); why.Reason != "" {
				reasons = append(reasons, why.Message)
			}
		}
		assert.Equal(c, []int{running, refused, running + refused}, []int{len(pods), len(reasons), len(list.Items)}, "%q", reasons)
	})
	return pods
}
