package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster/fixture"
)

const cardsPerNode = 4

// A randomScene is a small cluster whose apps have random rules. The test plays the pods' owners, as
// real controllers would race each other to replace their pods.
type randomScene struct {
	*scene
	random *rand.Rand
	owner  *metav1.OwnerReference
	apps   int
	// By pod name: what was sent to the API server, and for a pod that exists, its node or nothing.
	created  map[string]*v1.Pod
	outcomes map[string]string
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func roleOf(pod *v1.Pod) string { return pod.Labels["role"] }

func (s *randomScene) build() {
	owner, err := s.Client.CoreV1().ConfigMaps(s.name).Create(s.t.Context(), &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "owner"}}, metav1.CreateOptions{})
	require.NoError(s.t, err)
	s.owner, s.created = metav1.NewControllerRef(owner, v1.SchemeGroupVersion.WithKind("ConfigMap")), map[string]*v1.Pod{}

	manifests := []string{"", volumeClass}
	for i := range 5 + s.random.IntN(3) {
		node := s.zonalNode(fmt.Sprintf("%c%d", "abc"[i%3], i), cardsPerNode)
		if s.random.IntN(5) == 0 {
			node.Spec.Taints = []v1.Taint{{Key: "spare", Effect: v1.TaintEffectPreferNoSchedule}}
		}
		// One at a time, as ties go to the node that the engine learnt of first.
		s.addNodes(node)
		manifests = append(manifests, fmt.Sprintf(`{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: %[1]s},
  spec: {drivers: [{name: SCENE.example.com, nodeID: %[1]s, allocatable: {count: %[2]d}}]}}`, node.Name, 1+s.random.IntN(2)))
		if s.random.IntN(3) > 0 {
			manifests = append(manifests, fmt.Sprintf(localVolume, node.Name))
		}
	}
	s.apply(strings.Join(manifests, "\n---\n"))
	s.awaitLocalVolumes()

	outsider := pinned(s.pod("outsider", nil), v1.DefaultSchedulerName, s.addOutsideNode(s.zonalNode(pick(s.random, "a", "b", "c")+"-outside", 0)))
	outsider.Labels["outsider"], outsider.Labels["role"] = "", fmt.Sprint("app", s.random.IntN(4))
	s.run(outsider)
}

// awaitLocalVolumes returns once the scene's volumes are Available, as a claim matches no others.
func (s *randomScene) awaitLocalVolumes() {
	s.eventually(func(c *assert.CollectT) {
		assert.NotContains(c, strings.Join(s.storedFacts(c), "\n"), string(v1.VolumePending))
	})
}

// newApp returns the template of an app's pods.
func (s *randomScene) newApp() *v1.Pod {
	role, earlier := fmt.Sprint("app", s.apps), fmt.Sprint("app", s.random.IntN(s.apps+1))
	s.apps++
	pod := s.wholeCardPod(role, pick(s.random, 1, 1, 2))
	pod.Labels["role"], pod.OwnerReferences = role, []metav1.OwnerReference{*s.owner}
	// The default policy also weighs the pods of other scenes, which come and go.
	pod.Annotations["hami.io/node-scheduler-policy"] = pick(s.random, "binpack", "spread")

	spec, zone := &pod.Spec, s.zone(pick(s.random, "a", "b", "c"))
	boundClaim := func(mode v1.PersistentVolumeAccessMode) {
		s.addBoundClaim(role, mode, v1.LabelTopologyZone, zone)
		claimVolume(pod, role)
	}
	liked := []v1.WeightedPodAffinityTerm{{Weight: 50, PodAffinityTerm: termFor(earlier, pick(s.random, v1.LabelHostname, v1.LabelTopologyZone))[0]}}
	// One rule of each row. An empty name is no rule.
	var described []string
	for _, row := range [][]struct {
		name  string
		apply func()
	}{{
		{}, {},
		{"avoids itself", func() { spec.Affinity = avoiding(role) }},
		{"avoids the zones of " + earlier, func() { spec.Affinity = avoidingWithin(earlier, v1.LabelTopologyZone) }},
		{"needs the zone of " + earlier, func() { spec.Affinity = inZoneOf(earlier) }},
		{"likes " + earlier, func() {
			spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: liked}}
		}},
		{"dislikes " + earlier, func() {
			spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: liked}}
		}},
		{"likes " + zone, func() { spec.Affinity = preferringNodes(v1.LabelTopologyZone, zone) }},
	}, {
		{}, {},
		{"has a host port", func() { useHostPort(pod, pick[int32](s.random, 80, 443)) }},
		{"must spread", func() { spec.TopologySpreadConstraints = overZones(role, v1.DoNotSchedule) }},
		{"may spread", func() { spec.TopologySpreadConstraints = overZones(role, v1.ScheduleAnyway) }},
	}, {
		{}, {}, {},
		{"shares a volume in " + zone, func() { boundClaim(v1.ReadWriteMany) }},
		{"has a volume for one pod in " + zone, func() { boundClaim(v1.ReadWriteOncePod) }},
		{"needs a local volume", func() { s.claimScratchVolume(pod) }},
	}} {
		if rule := pick(s.random, row...); rule.name != "" {
			rule.apply()
			described = append(described, rule.name)
		}
	}
	s.t.Logf("%s (%s): %s", role, pod.Annotations["hami.io/node-scheduler-policy"], strings.Join(described, ", "))
	return pod
}

func (s *scene) claimScratchVolume(pod *v1.Pod) {
	pod.Spec.Volumes = []v1.Volume{{Name: "scratch", VolumeSource: v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{
		VolumeClaimTemplate: &v1.PersistentVolumeClaimTemplate{Spec: v1.PersistentVolumeClaimSpec{
			StorageClassName: &s.name, AccessModes: []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce},
			Resources: v1.VolumeResourceRequirements{Requests: fixture.Amounts{"storage": "1Gi"}.List()},
		}},
	}}}}
}

// copies returns pods like this one, under new names.
func (s *randomScene) copies(template *v1.Pod, count int) (pods []*v1.Pod) {
	for range count {
		pod := template.DeepCopy()
		pod.Name = fmt.Sprintf("%s-%02d", roleOf(pod), len(s.created))
		s.created[pod.Name], pods = pod, append(pods, pod)
	}
	return pods
}
