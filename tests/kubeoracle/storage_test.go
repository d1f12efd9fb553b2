package kubeoracle

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/ephemeral"
	"k8s.io/component-helpers/storage/volume"
)

const (
	diskDriver = "disk.example.com"
	lvmDriver  = "lvm.example.com"
	// In GiB.
	largestClaim = 40
)

var (
	drivers = []string{diskDriver, lvmDriver}
	// Only "immediate" binds a claim before its pod has a node.
	classes      = []string{"zonal", "lvm", "local", "immediate"}
	provisioners = map[string]string{"zonal": diskDriver, "lvm": lvmDriver, "local": volume.NotSupportedProvisioner, "immediate": diskDriver}
)

func gibibytes(count int) resource.Quantity { return resource.MustParse(fmt.Sprint(count, "Gi")) }

func (g *generator) addStorage() {
	g.volumeSizes = g.Perm(2 * largestClaim)
	for _, name := range classes {
		g.setClass(name)
	}
	for _, name := range drivers {
		g.setDriver(name)
	}
	for range g.IntN(2 * len(g.nodeNames)) {
		g.setCapacity(g.newName("capacity"))
	}
	for range g.IntN(2 * len(g.nodeNames)) {
		g.addFreeVolume()
	}
}

func (g *generator) setClass(name string) {
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: provisioners[name]}
	if name != "immediate" {
		class.VolumeBindingMode = new(storagev1.VolumeBindingWaitForFirstConsumer)
	}
	if g.chance(0.4) {
		class.AllowedTopologies = several(g, func() (term v1.TopologySelectorTerm) {
			for _, key := range some(g, 2, v1.LabelTopologyZone, "rack") {
				term.MatchLabelExpressions = append(term.MatchLabelExpressions,
					v1.TopologySelectorLabelRequirement{Key: key, Values: some(g, 4, g.valuesOf(key)...)})
			}
			return term
		})
	}
	g.put(class)
}

func (g *generator) setDriver(name string) {
	g.put(&storagev1.CSIDriver{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: storagev1.CSIDriverSpec{
		StorageCapacity:               new(name == lvmDriver && g.chance(0.8) || g.chance(0.1)),
		PreventPodSchedulingIfMissing: new(g.chance(0.25)),
	}})
}

func (g *generator) setCSINode(name string) {
	node := &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for _, driver := range drivers {
		limit := &storagev1.VolumeNodeResources{Count: new(pick[int32](g, 0, 1, 2, 2, 3, 4, 25))}
		if g.chance(0.85) {
			node.Spec.Drivers = append(node.Spec.Drivers, storagev1.CSINodeDriver{
				Name: driver, NodeID: name, Allocatable: pick(g, limit, limit, limit, nil, &storagev1.VolumeNodeResources{}),
			})
		}
	}
	if g.chance(0.9) {
		g.put(node)
	} else {
		g.remove(node)
	}
}

func (g *generator) setCapacity(name string) {
	size := func() *resource.Quantity { return new(gibibytes(g.IntN(2 * largestClaim))) }
	local := &metav1.LabelSelector{MatchLabels: g.labels(1, v1.LabelHostname)}
	g.put(&storagev1.CSIStorageCapacity{
		ObjectMeta:       metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name},
		StorageClassName: pick(g, "lvm", "lvm", "lvm", "zonal"),
		NodeTopology:     pick(g, local, local, local, g.selector(v1.LabelTopologyZone, "rack"), nil),
		Capacity:         pick(g, size(), size(), size(), nil), MaximumVolumeSize: pick(g, size(), nil, nil),
	})
}

// kube-scheduler picks at random among free volumes of one size, so no two have the same.
func (g *generator) newVolumeSize() resource.Quantity {
	if len(g.volumeSizes) == 0 {
		return gibibytes(2*largestClaim + g.names)
	}
	size := 1 + g.volumeSizes[0]
	g.volumeSizes = g.volumeSizes[1:]
	return gibibytes(size)
}

func (g *generator) newVolume(class string) *v1.PersistentVolume {
	pv := &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: g.newName("volume"), Labels: g.labels(0.6, "disk")}}
	pv.Spec = v1.PersistentVolumeSpec{
		StorageClassName: class, Capacity: v1.ResourceList{v1.ResourceStorage: g.newVolumeSize()},
		AccessModes: some(g, 3, v1.ReadWriteOnce, v1.ReadWriteMany, v1.ReadOnlyMany),
	}
	switch class {
	case "local":
		pv.Spec.Local = &v1.LocalVolumeSource{Path: "/mnt/disk"}
	case "zonal", "lvm", "immediate":
		// Two volumes with one handle are attached once.
		pv.Spec.CSI = &v1.CSIPersistentVolumeSource{Driver: provisioners[class], VolumeHandle: pick(g, pv.Name, pv.Name, pv.Name, "shared")}
	default:
		pv.Spec.NFS = &v1.NFSVolumeSource{Server: "files.example.com", Path: "/"}
	}
	require := func(terms ...v1.NodeSelectorTerm) {
		pv.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: &v1.NodeSelector{NodeSelectorTerms: terms}}
	}
	within := func(key string, most int) v1.NodeSelectorTerm {
		return v1.NodeSelectorTerm{MatchExpressions: []v1.NodeSelectorRequirement{
			{Key: key, Operator: v1.NodeSelectorOpIn, Values: some(g, most, g.valuesOf(key)...)},
		}}
	}
	switch {
	case g.chance(0.1):
		require(several(g, g.nodeTerm)...)
	case class == "local" || class == "lvm":
		require(within(v1.LabelHostname, 1))
	case g.chance(0.5):
		require(within(v1.LabelTopologyZone, 2))
	}
	if g.uses("zone labels", 0.3) {
		pv.Labels[pick(g, v1.LabelTopologyZone, v1.LabelFailureDomainBetaZone)] = strings.Join(some(g, 2, g.valuesOf(v1.LabelTopologyZone)...), "__")
	}
	if g.uses("zone labels", 0.1) {
		pv.Labels[pick(g, v1.LabelTopologyRegion, v1.LabelFailureDomainBetaRegion)] = g.value(v1.LabelTopologyRegion)
	}
	return pv
}

// addFreeVolume adds a volume that no claim has, though not every such volume can be taken.
func (g *generator) addFreeVolume() {
	pv := g.newVolume(pick(g, "local", "local", "local", "zonal", "lvm"))
	pv.Status.Phase = v1.VolumeAvailable
	if g.chance(0.7) {
		pv.Spec.AccessModes = []v1.PersistentVolumeAccessMode{pick(g, v1.ReadWriteOnce, v1.ReadWriteOnce, v1.ReadWriteOncePod)}
	}
	switch g.IntN(25) {
	case 0:
		pv.Status.Phase = v1.VolumePending
	case 1:
		pv.Status.Phase, pv.Spec.ClaimRef = v1.VolumeReleased, &v1.ObjectReference{Namespace: "default", Name: "deleted", UID: "deleted"}
	case 2:
		pv.DeletionTimestamp = &deletionTime
	case 3:
		pv.Spec.VolumeMode = new(v1.PersistentVolumeBlock)
	case 4:
		pv.Spec.VolumeAttributesClassName = new("gold")
	}
	g.put(pv)
}

func (g *generator) claimSpec() v1.PersistentVolumeClaimSpec {
	spec := v1.PersistentVolumeClaimSpec{
		StorageClassName: new(pick(g, classes...)),
		AccessModes:      []v1.PersistentVolumeAccessMode{pick(g, v1.ReadWriteOnce, v1.ReadWriteOnce, v1.ReadWriteOnce, v1.ReadWriteMany, v1.ReadWriteOncePod)},
		Resources:        v1.VolumeResourceRequirements{Requests: v1.ResourceList{v1.ResourceStorage: gibibytes(1 + g.IntN(largestClaim))}},
	}
	switch g.IntN(25) {
	case 0:
		spec.StorageClassName = pick(g, nil, new(""), new("missing"))
	case 1:
		spec.VolumeMode = new(v1.PersistentVolumeBlock)
	case 2:
		spec.VolumeAttributesClassName = new("gold")
	case 3, 4, 5:
		spec.Selector = g.selector("disk")
	}
	return spec
}

func claimSource(name string) v1.VolumeSource {
	return v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
}

func mount(pod *v1.Pod, source v1.VolumeSource) {
	pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: fmt.Sprint("v", len(pod.Spec.Volumes)), VolumeSource: source})
}

func (g *generator) addVolumeTo(a *app) {
	pod := a.template
	shared := where(g.store, func(claim *v1.PersistentVolumeClaim) bool { return claim.Namespace == pod.Namespace })
	switch kind := g.IntN(10); {
	case kind == 0:
		mount(pod, v1.VolumeSource{EmptyDir: &v1.EmptyDirVolumeSource{}})
	case kind <= 2:
		mount(pod, v1.VolumeSource{Ephemeral: &v1.EphemeralVolumeSource{VolumeClaimTemplate: &v1.PersistentVolumeClaimTemplate{Spec: g.claimSpec()}}})
	case kind <= 5:
		a.claimTemplates = append(a.claimTemplates, g.claimSpec())
	case kind == 6 && len(shared) > 0:
		mount(pod, claimSource(pick(g, shared...).Name))
	default:
		mount(pod, claimSource(g.addClaim(metav1.ObjectMeta{Namespace: pod.Namespace, Name: g.newName("claim")}, g.claimSpec(), "")))
	}
}

func (g *generator) addEphemeralClaims(pod *v1.Pod) {
	for _, source := range pod.Spec.Volumes {
		if source.Ephemeral == nil {
			continue
		}
		owner := metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))
		// An earlier pod of the same name may have left its claim behind. Such a pod is never bound.
		if isPending(pod) && g.chance(0.05) {
			owner.UID = "earlier"
		}
		meta := metav1.ObjectMeta{Namespace: pod.Namespace, Name: ephemeral.VolumeClaimName(pod, &source), OwnerReferences: []metav1.OwnerReference{*owner}}
		g.addClaim(meta, source.Ephemeral.VolumeClaimTemplate.Spec, pod.Spec.NodeName)
	}
}

// addClaim leaves a claim in any state, even missing, and returns its name. The node is that of its pod, if any.
func (g *generator) addClaim(meta metav1.ObjectMeta, spec v1.PersistentVolumeClaimSpec, node string) string {
	if g.chance(0.02) {
		return meta.Name
	}
	claim := &v1.PersistentVolumeClaim{ObjectMeta: meta, Spec: *spec.DeepCopy()}
	class := volume.GetPersistentVolumeClaimClass(claim)
	if g.chance(0.03) {
		claim.Spec.StorageClassName, claim.Annotations = nil, map[string]string{v1.BetaStorageClassAnnotation: class}
	}
	g.put(claim)
	switch waitsForPod := node == "" && class != "immediate"; {
	case g.chance(0.35) || !waitsForPod && g.chance(0.85):
		g.bindClaim(claim)
	case g.chance(0.1):
		g.selectNode(claim)
	case g.chance(0.12):
		// An administrator has set this volume aside for the claim.
		pv := g.newVolume(class)
		pv.Spec.AccessModes, pv.Status.Phase = spec.AccessModes, v1.VolumeAvailable
		pv.Spec.ClaimRef = &v1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: pick(g, "", "", claim.UID, "earlier")}
		g.put(pv)
	case g.chance(0.04):
		// The claim asks for a volume by name, and the controller has not bound it yet.
		pv := g.newVolume(class)
		g.put(pv)
		update(g.store, claim, func(claim *v1.PersistentVolumeClaim) { claim.Spec.VolumeName = pv.Name })
	}
	return meta.Name
}

func (g *generator) selectNode(claim *v1.PersistentVolumeClaim) {
	update(g.store, claim, func(claim *v1.PersistentVolumeClaim) {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnSelectedNode, pick(g, g.nodeNames...))
	})
}

// bindClaim binds the claim to a free volume of its class, or to a new one.
func (g *generator) bindClaim(claim *v1.PersistentVolumeClaim) {
	class := volume.GetPersistentVolumeClaimClass(claim)
	free := where(g.store, func(pv *v1.PersistentVolume) bool {
		return pv.Spec.ClaimRef == nil && pv.Spec.StorageClassName == class
	})
	pv := g.newVolume(class)
	if len(free) > 0 && g.chance(0.2) {
		pv = pick(g, free...)
	}
	update(g.store, pv, func(pv *v1.PersistentVolume) {
		pv.Spec.ClaimRef, pv.Status.Phase = &v1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}, v1.VolumeBound
	})
	update(g.store, claim, func(claim *v1.PersistentVolumeClaim) {
		metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
		claim.Spec.VolumeName, claim.Status.Phase = pv.Name, v1.ClaimBound
	})
	if g.chance(0.05) {
		g.breakClaim(named[*v1.PersistentVolumeClaim](g.store, claim.Namespace, claim.Name)[0])
	}
}

// breakClaim makes the claim terminate, or lose its volume, which its phase may not show yet.
func (g *generator) breakClaim(claim *v1.PersistentVolumeClaim) {
	update(g.store, claim, func(claim *v1.PersistentVolumeClaim) {
		if claim.Status.Phase != v1.ClaimBound || g.chance(0.3) {
			claim.DeletionTimestamp = &deletionTime
			return
		}
		g.remove(&v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName}})
		claim.Status.Phase = pick(g, v1.ClaimBound, v1.ClaimLost)
	})
}

// claimNames lists the claims that the pod mounts, with any repeats.
func claimNames(pod *v1.Pod) (names []string) {
	for _, source := range pod.Spec.Volumes {
		if source.PersistentVolumeClaim != nil {
			names = append(names, source.PersistentVolumeClaim.ClaimName)
		} else if source.Ephemeral != nil {
			names = append(names, ephemeral.VolumeClaimName(pod, &source))
		}
	}
	return names
}

// claimsOf lists those of the pod's claims that exist.
func claimsOf(s *store, pod *v1.Pod) []*v1.PersistentVolumeClaim {
	names := claimNames(pod)
	return where(s, func(claim *v1.PersistentVolumeClaim) bool {
		return claim.Namespace == pod.Namespace && slices.Contains(names, claim.Name)
	})
}
