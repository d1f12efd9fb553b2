package kubeoracle

import (
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// withOne calls do for a random one of the choices, if there are any.
func withOne[T any](g *generator, choices []T, do func(T)) {
	if len(choices) > 0 {
		do(pick(g, choices...))
	}
}

func updateOne[T object](g *generator, choices []T, edit func(T)) {
	withOne(g, choices, func(o T) { update(g.store, o, edit) })
}

func removeOne[T object](g *generator, choices []T) {
	withOne(g, choices, func(o T) { g.remove(o) })
}

// mutate makes a few changes. Most pending pods stay, so that the engine answers for them from its indexes.
func (g *generator) mutate() {
	for range pick(g, 1, 1, 2, 4, 8) {
		pick(g, g.mutatePod, g.mutatePod, g.mutateNode, g.mutateStorage)()
	}
	g.fillBacklog()
}

func (g *generator) mutatePod() {
	assigned := where(g.store, isAssigned)
	switch g.IntN(10) {
	case 0, 1, 2:
		g.addRunningPod()
	case 3, 4:
		removeOne(g, all[*v1.Pod](g.store))
	case 5:
		updateOne(g, assigned, func(pod *v1.Pod) { pod.DeletionTimestamp = &deletionTime })
	case 6:
		updateOne(g, assigned, func(pod *v1.Pod) { pod.Status.Phase = v1.PodSucceeded })
	case 7:
		// The selectors keep the values that were merged into them when the pod was created.
		updateOne(g, all[*v1.Pod](g.store), func(pod *v1.Pod) { pod.Labels = g.labels(0.8, "app", "tier", "revision", "tenant") })
	case 8:
		updateOne(g, all[*v1.Namespace](g.store), func(namespace *v1.Namespace) { namespace.Labels = g.labels(0.7, "team") })
	case 9:
		g.apps[g.IntN(len(g.apps))] = g.newApp()
		removeOne(g, where(g.store, isPending))
	}
}

func (g *generator) mutateNode() {
	nodes := all[*v1.Node](g.store)
	switch g.IntN(6) {
	case 0, 1:
		updateOne(g, nodes, g.labelNode)
	case 2:
		updateOne(g, nodes, g.taintNode)
	case 3:
		// Its pods stay until they are collected.
		removeOne(g, nodes)
	case 4:
		g.addNode(pick(g, g.nodeNames...))
	case 5:
		g.nodeNames = append(g.nodeNames, g.newName("node"))
		g.addNode(g.nodeNames[len(g.nodeNames)-1])
	}
}

func (g *generator) mutateStorage() {
	claims := all[*v1.PersistentVolumeClaim](g.store)
	unbound := where(g.store, func(claim *v1.PersistentVolumeClaim) bool { return claim.Spec.VolumeName == "" })
	capacities := all[*storagev1.CSIStorageCapacity](g.store)
	pick(g,
		func() { withOne(g, unbound, g.bindClaim) },
		func() { withOne(g, unbound, g.bindClaim) },
		func() { withOne(g, unbound, g.selectNode) },
		func() { withOne(g, claims, g.breakClaim) },
		func() { removeOne(g, claims) },
		g.addFreeVolume,
		func() { removeOne(g, all[*v1.PersistentVolume](g.store)) },
		func() { g.setCSINode(pick(g, g.nodeNames...)) },
		func() { g.setClass(pick(g, classes...)) },
		func() { removeOne(g, all[*storagev1.StorageClass](g.store)) },
		func() { g.setDriver(pick(g, drivers...)) },
		func() { removeOne(g, all[*storagev1.CSIDriver](g.store)) },
		func() { withOne(g, capacities, func(old *storagev1.CSIStorageCapacity) { g.setCapacity(old.Name) }) },
		func() { removeOne(g, capacities) },
	)()
}
