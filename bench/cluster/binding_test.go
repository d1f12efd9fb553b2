// Package cluster_test compares Berth with other schedulers on a real control plane.
package cluster_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster"
)

var (
	fewNodes  = flag.Int("nodes", 1000, "the size of the smaller cluster")
	manyNodes = flag.Int("many-nodes", 5000, "the size of the larger cluster")
	podCount  = flag.Int("pods", 2400, "how many pods wait in each run of Plain, Shared and MIG; a multiple of 8")
)

const (
	isBound   = "spec.nodeName!="
	isRunning = "status.phase=Running"
)

// compare gives each contender pods that all wait already. It measures from the first pod to the last,
// so that starting up counts for none.
func compare(b *testing.B, newNode func(int) *v1.Node, doneSelector string, workloads []workload) {
	a := newArena(b, doneSelector == isRunning)
	a.installBerth(cluster.BerthOptions{Values: berthValues})
	a.installDefinitions()
	for _, nodes := range []int{*fewNodes, *manyNodes} {
		for _, w := range workloads {
			for _, c := range slices.Concat([]contender{berth}, w.others, peersFor(w.name)) {
				a.run(fmt.Sprintf("nodes=%d/%s/%s", nodes, w.name, c.name), func() {
					a.growTo(nodes, newNode)
					if w.prepare != nil {
						defer w.prepare(a, *podCount)()
					}
					pods := c.podsOf(*podCount, w.pod)
					a.create(pods)
					a.report(a.race(c, pods, doneSelector))
					a.delete(pods)
				})
			}
		}
	}
}

func BenchmarkPlain(b *testing.B) { compare(b, plainNode, isBound, plainWorkloads) }

func BenchmarkShared(b *testing.B) { compare(b, sharedNode, isRunning, sharingWorkloads) }

func BenchmarkMIG(b *testing.B) {
	compare(b, migNode, isRunning, []workload{{name: "mig", pod: sharingPod}})
}
