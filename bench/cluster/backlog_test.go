package cluster_test

import (
	"context"
	"flag"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster"
)

var (
	backlogSize    = flag.Int("backlog", 24000, "how many pods wait in each run of Backlog and Defaults, if they fit")
	defaultsValues = flag.String("values", "", "chart values in YAML, for Defaults to try in place of the chart's own")
)

// A fleet is an arena that is set up through etcd. As in kube-scheduler's own benchmarks, no controller
// runs, since the controllers would share the schedulers' cores.
type fleet struct {
	*arena
	etcd             tables
	residentsPerNode int
}

func newFleet(b *testing.B) *fleet {
	a := newArena(b, false)
	a.ControllerManager.Kill()
	return &fleet{arena: a, etcd: openTables(a)}
}

// realNodes is the size of the cluster for the real pods: 2,000 by default.
func realNodes() int { return *manyNodes * 2 / 5 }

// growTo only adds nodes and residents, so the workloads run in the order of their clusters' sizes.
func (f *fleet) growTo(nodeCount, residentsPerNode int) {
	var nodes []*v1.Node
	var csiNodes []*storagev1.CSINode
	for ; f.nodes < nodeCount; f.nodes++ {
		nodes, csiNodes = append(nodes, readyNode(f.nodes)), append(csiNodes, csiNode(f.nodes))
	}
	f.etcd.nodes.insert(nodes)
	f.etcd.csiNodes.insert(csiNodes)
	var residents []*v1.Pod
	for ; f.residentsPerNode < residentsPerNode; f.residentsPerNode++ {
		for node := range f.nodes {
			residents = append(residents, resident(node, f.residentsPerNode))
		}
	}
	f.etcd.pods.insert(residents)
}

func (f *fleet) sizeOf(w backlog) int { return min(*backlogSize, w.podsPerNode*f.nodes) }

func (f *fleet) addVolumes(w backlog) (remove func()) {
	var volumes []*v1.PersistentVolume
	var claims []*v1.PersistentVolumeClaim
	if w.volume != nil {
		for i := range f.sizeOf(w) {
			pv := w.volume(i)
			volumes, claims = append(volumes, pv), append(claims, claimFor(pv))
		}
	}
	f.etcd.volumes.insert(volumes)
	f.etcd.claims.insert(claims)
	return func() {
		f.etcd.claims.remove(claims)
		f.etcd.volumes.remove(volumes)
	}
}

// drain starts the contender once all the pods wait.
func (f *fleet) drain(c contender, count int, newPod func(int) *v1.Pod) result {
	pods := c.podsOf(count, newPod)
	f.etcd.pods.insert(pods)
	defer f.etcd.pods.remove(pods)
	return f.race(c, pods, isBound)
}

// compare runs the body for Berth and kube-scheduler, which share what the workload sets up.
func (f *fleet) compare(body func(c contender)) {
	for _, c := range []contender{berth, stock} {
		f.run(c.name, func() { body(c) })
	}
}

func (f *fleet) compareOn(nodes, residentsPerNode int, w backlog) {
	f.run(w.name, func() {
		f.growTo(nodes, residentsPerNode)
		defer f.addVolumes(w)()
		f.compare(func(c contender) { f.report(f.drain(c, f.sizeOf(w), w.pod)) })
	})
}

// BenchmarkBacklog measures long backlogs: real pods, bare pods, and each rule alone on nodes that are 70% full.
func BenchmarkBacklog(b *testing.B) {
	f := newFleet(b)
	f.installBerth(cluster.BerthOptions{Values: berthValues})
	f.compareOn(realNodes(), 0, realBacklog)
	f.compareOn(*manyNodes, 0, bareBacklog)
	for _, w := range ruleBacklogs {
		f.compareOn(*manyNodes, 2, w)
	}
	f.run(lateBindingBacklog.name, func() {
		f.growTo(*manyNodes, 2)
		require.NoError(f.b, f.Apply(f.b.Context(), lateClass))
		f.compare(func(c contender) {
			// A run uses up the free volumes, and needs the controller that binds them.
			defer f.addVolumes(lateBindingBacklog)()
			require.NoError(f.b, f.ControllerManager.Start(f.b.Context()))
			defer f.ControllerManager.Kill()
			f.report(f.drain(c, f.sizeOf(lateBindingBacklog), lateBindingBacklog.pod))
		})
	})
	f.run("restart", func() {
		f.growTo(*manyNodes, 10)
		f.compare(func(c contender) {
			r := f.drain(c, 1, bareBacklog.pod)
			f.b.ReportMetric(r.first.time.Sub(r.start).Seconds(), "s/start")
		})
	})
}

// BenchmarkDefaults gives the real pods to each scheduler as it is shipped, with its limit on requests.
// Berth has two replicas, and the pods that arrive go through its webhook.
func BenchmarkDefaults(b *testing.B) {
	f := newFleet(b)
	f.growTo(realNodes(), 0)
	f.addVolumes(realBacklog)
	// Berth comes last, so that its webhook is not registered during kube-scheduler's runs.
	for _, c := range []contender{stockWithDefaults, berth} {
		f.run(c.name, func() {
			if c.name == berth.name {
				f.installBerth(cluster.BerthOptions{Values: *defaultsValues, Replicas: 2})
			}
			f.run("waiting", func() { f.report(f.drain(c, f.sizeOf(realBacklog), realBacklog.pod)) })
			f.run("arriving", func() { f.report(f.feed(c, realBacklog)) })
		})
	}
}

// feed starts the contender, and then creates the pods as fast as the API server takes them.
func (f *fleet) feed(c contender, w backlog) result {
	pods := c.podsOf(f.sizeOf(w), w.pod)
	defer f.etcd.pods.remove(pods)
	race, endRace := context.WithCancel(f.b.Context())
	defer endRace()
	var creators errgroup.Group
	r := f.race(contender{c.name, func(a *arena, pods []*v1.Pod) []*cluster.Process {
		processes := c.start(a, pods)
		for first := range parallelRequests {
			creators.Go(func() (err error) {
				for i := first; i < len(pods) && err == nil && race.Err() == nil; i += parallelRequests {
					_, err = a.pods().Create(a.b.Context(), pods[i], metav1.CreateOptions{})
				}
				return err
			})
		}
		return processes
	}}, pods, isBound)
	endRace()
	require.NoError(f.b, creators.Wait())
	return r
}
