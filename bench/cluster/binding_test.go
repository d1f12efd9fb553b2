// Package cluster_test compares Berth with other schedulers on a real control plane.
package cluster_test

import (
	"flag"
	"fmt"
	"slices"
	"testing"

	v1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster/fixture"
)

var (
	fewNodes      = flag.Int("nodes", 1000, "the size of the smaller cluster")
	podCount      = flag.Int("pods", 2400, "how many pods wait in each run; a multiple of 8")
	residentCount = flag.Int("residents", 50000, "how many pods run during a restart")
)

const (
	isBound   = "spec.nodeName!="
	isRunning = "status.phase=Running"
)

// compare gives each contender pods that all wait already. It measures from the first pod to the last,
// so that starting up counts for none.
func compare(b *testing.B, newNode func(int) *v1.Node, doneSelector string, workloads []workload) *arena {
	a := newArena(b, doneSelector == isRunning)
	for _, nodes := range []int{*fewNodes, 5000} {
		for _, w := range workloads {
			for _, c := range slices.Concat([]contender{berth}, w.others, peersFor(w.name)) {
				a.run(fmt.Sprintf("nodes=%d/%s/%s", nodes, w.name, c.name), func() {
					a.growTo(nodes, newNode)
					if w.prepare != nil {
						defer w.prepare(a, *podCount)()
					}
					pods := make([]*v1.Pod, *podCount)
					for i := range pods {
						pods[i] = w.pod(i)
					}
					_, first, last := a.race(c, pods, doneSelector)
					done := float64(last.pods - first.pods)
					a.b.ReportMetric(done/last.time.Sub(first.time).Seconds(), "pods/s")
					a.b.ReportMetric(1000*(last.cpuSeconds-first.cpuSeconds)/done, "cpu-ms/pod")
				})
			}
		}
	}
	return a
}

func BenchmarkPlain(b *testing.B) {
	a := compare(b, plainNode, isBound, plainWorkloads)
	hasResidents := false
	for _, c := range []contender{berth, stock} {
		a.run("nodes=5000/restart/"+c.name, func() {
			if a.growTo(5000, plainNode); !hasResidents {
				a.create(a.residents(*residentCount, fixture.Amounts{"cpu": "1", "memory": "1Gi"}))
				hasResidents = true
			}
			start, first, _ := a.race(c, []*v1.Pod{wholePod(0)}, isBound)
			a.b.ReportMetric(first.time.Sub(start).Seconds(), "s/start")
		})
	}
}

func BenchmarkShared(b *testing.B) { compare(b, sharedNode, isRunning, sharingWorkloads) }

func BenchmarkMIG(b *testing.B) {
	compare(b, migNode, isRunning, []workload{{name: "mig", pod: sharingPod}})
}
