package kubeoracle

import (
	"fmt"
	"maps"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An app is a workload. Its pods are alike, as the engine's caches expect of real ones.
type app struct {
	template *v1.Pod
	// Each pod gets a new claim for each of these, as in a StatefulSet.
	claimTemplates []v1.PersistentVolumeClaimSpec
}

func (g *generator) newApp() *app {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: pick(g, "default", pick(g, namespaces...)), Labels: g.labels(0.9, "app", "tier")}}
	pod.Spec = v1.PodSpec{SchedulerName: "berth", Containers: []v1.Container{g.container("main")}, Affinity: g.affinity(pod)}
	if g.uses("ports", 0.25) {
		g.addPorts(&pod.Spec)
	}
	if g.uses("node selectors", 0.1) {
		pod.Spec.NodeSelector = g.labels(1, pick(g, "disk", v1.LabelTopologyRegion))
	}
	if g.uses("tolerations", 0.35) {
		pod.Spec.Tolerations = several(g, g.toleration)
	}
	for _, mode := range []v1.UnsatisfiableConstraintAction{v1.DoNotSchedule, v1.ScheduleAnyway} {
		if g.uses(string(mode), 0.25) {
			for _, key := range some(g, 2, v1.LabelHostname, v1.LabelTopologyZone, "rack", "disk") {
				pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, g.spread(pod, key, mode))
			}
		}
	}
	a := &app{template: pod}
	if g.uses("volumes", 0.4) {
		for range pick(g, 1, 1, 1, 2, 2, 3) {
			g.addVolumeTo(a)
		}
	}
	return a
}

// addPod creates a pod of some app, with its claims. An empty node leaves it pending.
func (g *generator) addPod(node string) *v1.Pod {
	a := pick(g, g.apps...)
	manifest := a.template.DeepCopy()
	manifest.Name, manifest.Spec.NodeName = g.newName("pod"), node
	maps.Copy(manifest.Labels, g.labels(0.8, "revision", "tenant"))
	if node != "" && g.chance(0.2) {
		manifest.Spec.SchedulerName = v1.DefaultSchedulerName
	}
	for _, spec := range a.claimTemplates {
		claim := g.addClaim(metav1.ObjectMeta{Namespace: manifest.Namespace, Name: g.newName("claim")}, spec, node)
		mount(manifest, claimSource(claim))
	}
	pod := g.createPod(manifest)
	g.addEphemeralClaims(pod)
	return pod
}

// A running pod may break its own rules, as it can once labels have changed.
func (g *generator) addRunningPod() {
	pod := g.addPod(pick(g, g.nodeNames...))
	update(g.store, pod, func(pod *v1.Pod) {
		pod.Status.Phase = v1.PodRunning
		if g.uses("terminating pods", 0.12) {
			pod.DeletionTimestamp = &deletionTime
		}
	})
}

func (g *generator) fillBacklog() {
	for range pendingPods - len(where(g.store, isPending)) {
		g.addPod("")
	}
}

func (g *generator) container(name string) v1.Container {
	limits := v1.ResourceList{}
	if g.chance(0.9) {
		limits[v1.ResourceCPU] = resource.MustParse(pick(g, "100m", "500m", "1", "1", "2", "4"))
	}
	if name == "main" && g.uses("cards", 0.3) {
		limits[gpuResource] = resource.MustParse(pick(g, "1", "1", "2"))
	}
	return v1.Container{Name: name, Image: "workload", Resources: v1.ResourceRequirements{Limits: limits}}
}

func (g *generator) addPorts(spec *v1.PodSpec) {
	spec.HostNetwork = g.chance(0.25)
	for i, number := range some[int32](g, 2, 80, 443, 9000) {
		port := v1.ContainerPort{
			ContainerPort: number,
			Protocol:      pick(g, "", "", v1.ProtocolTCP, v1.ProtocolUDP, v1.ProtocolSCTP),
			HostIP:        pick(g, "", "", "0.0.0.0", "192.0.2.1", "192.0.2.2", "::"),
		}
		if !spec.HostNetwork && g.chance(0.85) {
			port.ContainerPort, port.HostPort = 8080, number
		}
		if g.chance(0.6) {
			spec.Containers[0].Ports = append(spec.Containers[0].Ports, port)
			continue
		}
		container := g.container(fmt.Sprint("init-", i))
		container.Ports = []v1.ContainerPort{port}
		if g.chance(0.6) {
			container.RestartPolicy = new(v1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, container)
	}
}

func (g *generator) toleration() v1.Toleration {
	taint := g.taint()
	effect := pick(g, "", taint.Effect)
	if g.chance(0.4) {
		return v1.Toleration{Key: taint.Key, Operator: pick(g, "", v1.TolerationOpEqual), Value: taint.Value, Effect: effect}
	}
	return v1.Toleration{Key: pick(g, taint.Key, taint.Key, v1.TaintNodeUnschedulable, ""), Operator: v1.TolerationOpExists, Effect: effect}
}

func (g *generator) weight() int32 { return pick(g, 1, 50, 100, 1+g.Int32N(100)) }

func (g *generator) affinity(pod *v1.Pod) *v1.Affinity {
	var nodes v1.NodeAffinity
	if g.uses("required node affinity", 0.15) {
		nodes.RequiredDuringSchedulingIgnoredDuringExecution = &v1.NodeSelector{NodeSelectorTerms: several(g, g.nodeTerm)}
	}
	if g.uses("preferred node affinity", 0.25) {
		nodes.PreferredDuringSchedulingIgnoredDuringExecution = several(g, func() v1.PreferredSchedulingTerm {
			return v1.PreferredSchedulingTerm{Weight: g.weight(), Preference: g.nodeTerm()}
		})
	}
	near, away := g.podAffinity(pod, "affinity"), v1.PodAntiAffinity(g.podAffinity(pod, "anti-affinity"))
	if nodes.Size()+near.Size()+away.Size() == 0 {
		return nil
	}
	return &v1.Affinity{NodeAffinity: &nodes, PodAffinity: &near, PodAntiAffinity: &away}
}

func (g *generator) nodeTerm() (term v1.NodeSelectorTerm) {
	if g.chance(0.05) {
		return term
	}
	if g.chance(0.15) {
		term.MatchFields = []v1.NodeSelectorRequirement{
			{Key: metav1.ObjectNameField, Operator: pick(g, v1.NodeSelectorOpIn, v1.NodeSelectorOpNotIn), Values: some(g, 1, g.nodeNames...)},
		}
		if g.chance(0.7) {
			return term
		}
	}
	term.MatchExpressions = several(g, func() v1.NodeSelectorRequirement {
		if g.chance(0.15) {
			return v1.NodeSelectorRequirement{Key: "rack", Operator: pick(g, v1.NodeSelectorOpGt, v1.NodeSelectorOpLt), Values: []string{g.value("rack")}}
		}
		e := g.expression(pick(g, v1.LabelTopologyZone, v1.LabelHostname, "rack", "disk"))
		return v1.NodeSelectorRequirement{Key: e.Key, Operator: v1.NodeSelectorOperator(e.Operator), Values: e.Values}
	})
	return term
}

func (g *generator) podAffinity(pod *v1.Pod, kind string) (affinity v1.PodAffinity) {
	if g.uses("required "+kind, 0.15) {
		affinity.RequiredDuringSchedulingIgnoredDuringExecution = several(g, func() v1.PodAffinityTerm { return g.podTerm(pod) })
	}
	if g.uses("preferred "+kind, 0.2) {
		affinity.PreferredDuringSchedulingIgnoredDuringExecution = several(g, func() v1.WeightedPodAffinityTerm {
			return v1.WeightedPodAffinityTerm{Weight: g.weight(), PodAffinityTerm: g.podTerm(pod)}
		})
	}
	return affinity
}

// podSelector most often selects the pod's own app.
func (g *generator) podSelector(pod *v1.Pod) *metav1.LabelSelector {
	switch name, hasApp := pod.Labels["app"]; {
	case g.chance(0.05):
		return nil
	case hasApp && g.chance(0.5):
		return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
	default:
		return g.selector("app", "tier")
	}
}

func (g *generator) podTerm(pod *v1.Pod) v1.PodAffinityTerm {
	term := v1.PodAffinityTerm{
		LabelSelector: g.podSelector(pod),
		TopologyKey:   pick(g, v1.LabelHostname, v1.LabelHostname, v1.LabelTopologyZone, "rack", "disk"),
	}
	if g.chance(0.25) {
		term.Namespaces = some(g, 2, namespaces...)
	}
	if g.chance(0.3) {
		term.NamespaceSelector = g.selector("team", "team", v1.LabelMetadataName)
	}
	if term.LabelSelector != nil && g.uses("label keys", 0.2) {
		term.MatchLabelKeys = []string{"revision"}
	}
	if term.LabelSelector != nil && g.uses("label keys", 0.15) {
		term.MismatchLabelKeys = []string{"tenant"}
	}
	return term
}

func (g *generator) spread(pod *v1.Pod, key string, mode v1.UnsatisfiableConstraintAction) v1.TopologySpreadConstraint {
	policies := []*v1.NodeInclusionPolicy{nil, new(v1.NodeInclusionPolicyHonor), new(v1.NodeInclusionPolicyIgnore)}
	spread := v1.TopologySpreadConstraint{
		MaxSkew: pick[int32](g, 1, 1, 1, 2, 3), TopologyKey: key, WhenUnsatisfiable: mode, LabelSelector: g.podSelector(pod),
		NodeAffinityPolicy: pick(g, policies...), NodeTaintsPolicy: pick(g, policies...),
	}
	if mode == v1.DoNotSchedule && g.chance(0.3) {
		spread.MinDomains = new(1 + g.Int32N(6))
	}
	if spread.LabelSelector != nil && g.uses("label keys", 0.2) {
		spread.MatchLabelKeys = some(g, 2, "revision", "tenant")
	}
	return spread
}
