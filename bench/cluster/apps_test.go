package cluster_test

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	apps = 200
	// It divides the number of apps, so the residents of one service are all in one zone.
	zones     = 4
	csiDriver = "disk.example.com"
	lateClass = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local},
  provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}`
)

// A backlog is the pods of many apps. Each app has one size and one set of rules.
type backlog struct {
	name string
	// The cluster has room for this many pods on each node.
	podsPerNode int
	pod         func(number int) *v1.Pod
	// volume, if set, makes a volume for the pod of the same number. One with a claimRef is bound already.
	volume func(number int) *v1.PersistentVolume
}

func zoneName(number int) string { return fmt.Sprint("z", number%zones) }

func appOf(pod int) string { return fmt.Sprint("app-", pod%apps) }

func serviceOf(number int) string { return fmt.Sprint("service-", number%apps) }

func claimName(pod int) string { return fmt.Sprint("data-", pod) }

func readyNode(number int) *v1.Node {
	node := plainNode(number)
	node.Labels[v1.LabelTopologyZone] = zoneName(number)
	node.Status = v1.NodeStatus{
		Capacity: fixture.Amounts{
			standin.GPUResource: fmt.Sprint(cardsPerNode), "cpu": "64", "memory": "512Gi", "ephemeral-storage": "1Ti", "pods": "110",
		}.List(),
		Conditions: []v1.NodeCondition{{Type: v1.NodeReady, Status: v1.ConditionTrue, LastHeartbeatTime: metav1.Now()}},
	}
	return node
}

func csiNode(number int) *storagev1.CSINode {
	name := nodeName(number)
	return &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{
		{Name: csiDriver, NodeID: name, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(25))}},
	}}}
}

func sizedPod(name, app string, cards, milliCPUs, memoryMiB int) *v1.Pod {
	limits := fixture.Amounts{"cpu": fmt.Sprint(milliCPUs, "m"), "memory": fmt.Sprint(memoryMiB, "Mi")}
	if cards > 0 {
		limits[standin.GPUResource] = fmt.Sprint(cards)
	}
	pod := fixture.Pod(name, limits)
	pod.Labels, pod.Status.Phase = map[string]string{"app": app}, v1.PodPending
	return pod
}

// resident is the pod in one of a node's slots. The first two take from 50 to 88% of the node, and 70%
// on average. Later ones are tiny.
func resident(node, slot int) *v1.Pod {
	cards := 0
	switch slot {
	case 0:
		cards = 4
	case 1:
		cards = []int{0, 1, 2, 2, 3}[node%5]
	}
	pod := sizedPod(fmt.Sprint("r", node, "-", slot), serviceOf(node), cards, max(10, 8000*cards), max(10, 65536*cards))
	pod.Labels[residentLabel] = ""
	pod.Spec.SchedulerName, pod.Spec.NodeName, pod.Status.Phase = berth.name, nodeName(node), v1.PodRunning
	return pod
}

// smallPod has a card in every third app, so that a long backlog fits a cluster that is 70% full.
func smallPod(number int) *v1.Pod {
	app, cards := number%apps, 0
	if app%3 == 0 {
		cards = 1
	}
	return sizedPod(fmt.Sprint("p", number), appOf(number), cards, 1000, 4096)
}

// realPod has one of 200 sizes, and a volume. A quarter of the apps prefer to keep their pods on
// different nodes, and another quarter must spread over the zones.
func realPod(number int) *v1.Pod {
	app := number % apps
	pod := sizedPod(fmt.Sprint("p", number), appOf(number), []int{0, 1, 1, 0, 1, 2, 1}[app%7], 1000+20*app, 4096+64*app)
	mountClaim(pod, number)
	switch app % 4 {
	case 0:
		preferOtherNodes(pod, number)
	case 1:
		spread(v1.DoNotSchedule)(pod, number)
	}
	return pod
}

// realVolume is in one zone, unless its pod spreads over them.
func realVolume(number int) *v1.PersistentVolume {
	pv := zonalVolume(number)
	if realPod(number).Spec.TopologySpreadConstraints != nil {
		pv.Spec.NodeAffinity = nil
	}
	return pv
}

func selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}
}

func nodesWith(key, value string) v1.NodeSelectorTerm {
	return v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{{Key: key, Operator: v1.NodeSelectorOpIn, Values: []string{value}}}}
}

func required(app, key string) v1.PodAffinity {
	return v1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{LabelSelector: selecting(app), TopologyKey: key}}}
}

func preferred(app, key string) v1.PodAffinity {
	return v1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.WeightedPodAffinityTerm{
		{Weight: 100, PodAffinityTerm: v1.PodAffinityTerm{LabelSelector: selecting(app), TopologyKey: key}},
	}}
}

func preferOtherNodes(pod *v1.Pod, number int) {
	pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: new(v1.PodAntiAffinity(preferred(appOf(number), v1.LabelHostname)))}
}

func spread(mode v1.UnsatisfiableConstraintAction) func(*v1.Pod, int) {
	return func(pod *v1.Pod, number int) {
		pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{
			{MaxSkew: 1, TopologyKey: v1.LabelTopologyZone, WhenUnsatisfiable: mode, LabelSelector: selecting(appOf(number))},
		}
	}
}

func mountClaim(pod *v1.Pod, number int) {
	claim := &v1.PersistentVolumeClaimVolumeSource{ClaimName: claimName(number)}
	pod.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: claim}}}
}

func newVolume(number int, nodes v1.NodeSelectorTerm) *v1.PersistentVolume {
	return &v1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: claimName(number), Finalizers: []string{"kubernetes.io/pv-protection"}},
		Spec: v1.PersistentVolumeSpec{
			Capacity: fixture.Amounts{"storage": "100Gi"}.List(), AccessModes: []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce},
			NodeAffinity: &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{nodes}}},
		},
	}
}

// zonalVolume is bound. The volumes of each app take the zones in turn.
func zonalVolume(number int) *v1.PersistentVolume {
	pv := newVolume(number, nodesWith(v1.LabelTopologyZone, zoneName(number+number/apps)))
	pv.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: pv.Name}
	pv.Spec.ClaimRef, pv.Status.Phase = &v1.ObjectReference{Namespace: metav1.NamespaceDefault, Name: pv.Name}, v1.VolumeBound
	return pv
}

// localVolume is free, and on the node of the same number.
func localVolume(number int) *v1.PersistentVolume {
	pv := newVolume(number, nodesWith(v1.LabelHostname, nodeName(number)))
	pv.Spec.Local, pv.Spec.StorageClassName, pv.Status.Phase = &v1.LocalVolumeSource{Path: "/mnt/disk"}, "local", v1.VolumeAvailable
	return pv
}

// claimFor makes a claim that the volume suits.
func claimFor(pv *v1.PersistentVolume) *v1.PersistentVolumeClaim {
	claim := &v1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: pv.Name, Finalizers: []string{"kubernetes.io/pvc-protection"}},
		Spec: v1.PersistentVolumeClaimSpec{
			AccessModes: pv.Spec.AccessModes, StorageClassName: &pv.Spec.StorageClassName, Resources: v1.VolumeResourceRequirements{Requests: pv.Spec.Capacity.DeepCopy()},
		},
	}
	if pv.Spec.ClaimRef != nil {
		claim.Annotations = map[string]string{volume.AnnBindCompleted: "yes"}
		claim.Spec.VolumeName, claim.Status.Phase = pv.Name, v1.ClaimBound
	}
	return claim
}

var realBacklog = backlog{name: "real", podsPerNode: 8, pod: realPod, volume: realVolume}

func rule(name string, edit func(pod *v1.Pod, number int)) backlog {
	return backlog{name: name, podsPerNode: 6, pod: edited(smallPod, edit)}
}

var ruleBacklogs = []backlog{
	rule("no-rule", func(*v1.Pod, int) {}),
	rule("ports", func(pod *v1.Pod, number int) {
		pod.Spec.Containers[0].Ports = []v1.ContainerPort{{ContainerPort: 80, HostPort: int32(8000 + number%apps)}}
	}),
	rule("required-affinity", func(pod *v1.Pod, number int) {
		pod.Spec.Affinity = &v1.Affinity{PodAffinity: new(required(serviceOf(number), v1.LabelTopologyZone))}
	}),
	rule("preferred-affinity", func(pod *v1.Pod, number int) {
		pod.Spec.Affinity = &v1.Affinity{PodAffinity: new(preferred(appOf(number), v1.LabelHostname))}
	}),
	rule("required-anti-affinity", func(pod *v1.Pod, number int) {
		pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: new(v1.PodAntiAffinity(required(appOf(number), v1.LabelHostname)))}
	}),
	rule("preferred-anti-affinity", preferOtherNodes),
	rule("required-spread", spread(v1.DoNotSchedule)),
	rule("preferred-spread", spread(v1.ScheduleAnyway)),
	rule("preferred-nodes", func(pod *v1.Pod, number int) {
		pod.Spec.Affinity = &v1.Affinity{NodeAffinity: &v1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []v1.PreferredSchedulingTerm{
			{Weight: 1, Preference: nodesWith("rack", fmt.Sprint(number%apps))},
		}}}
	}),
	{name: "bound-volumes", podsPerNode: 6, pod: edited(smallPod, mountClaim), volume: zonalVolume},
}

var lateBindingBacklog = backlog{name: "late-binding", podsPerNode: 1, pod: edited(smallPod, mountClaim), volume: localVolume}

var bareBacklog = backlog{name: "bare", podsPerNode: cardsPerNode, pod: edited(wholePod, func(pod *v1.Pod, _ int) { pod.Status.Phase = v1.PodPending })}
