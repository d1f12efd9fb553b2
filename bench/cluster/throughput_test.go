// Package cluster_test compares Berth with stock kube-scheduler on a real control plane.
package cluster_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	cardsPerNode  = 8
	schedulerName = "berth"
	deadline      = 15 * time.Minute
)

var podCount = flag.Int("pods", 5000, "how many pods to bind in each run")

type contender struct {
	name string
	// The programs whose CPU time counts.
	programs []string
	start    func(*testing.B, *cluster.Cluster) error
}

var contenders = []contender{
	{"stock", []string{"kube-scheduler"}, func(b *testing.B, c *cluster.Cluster) error {
		_, err := c.StartStockScheduler(b.Context(), schedulerName)
		return err
	}},
	{"berth", []string{"berth", "berth-scheduler"}, func(b *testing.B, c *cluster.Cluster) error {
		return c.InstallBerth(b.Context(), cluster.BerthOptions{Values: "scheduler: {clientConnection: {qps: 10000, burst: 10000}}"})
	}},
}

// BenchmarkBinding gives each scheduler a new cluster whose pods all wait already. It measures from the
// first pod bound to the last, so that starting up counts for neither.
func BenchmarkBinding(b *testing.B) {
	for _, nodeCount := range []int{1000, 5000} {
		for _, scheduler := range contenders {
			b.Run(fmt.Sprintf("nodes=%d/%s", nodeCount, scheduler.name), func(b *testing.B) {
				require.LessOrEqual(b, *podCount, nodeCount*cardsPerNode, "the pods would not all fit")
				c := cluster.ForTest(b, cluster.Options{WithoutBerth: true, StandIn: standin.Options{LeavePodsAlone: true}})
				populate(b, c, nodeCount)
				samples := sampleFirstAndLastBind(b, c, scheduler.programs)
				require.NoError(b, scheduler.start(b, c))
				first, last := receive(b, c, samples), receive(b, c, samples)

				pods := float64(*podCount - 1)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(pods/last.time.Sub(first.time).Seconds(), "pods/s")
				b.ReportMetric(1000*(last.cpuSeconds-first.cpuSeconds)/pods, "cpu-ms/pod")
			})
		}
	}
}

func populate(b *testing.B, c *cluster.Cluster, nodeCount int) {
	nodes := make([]*v1.Node, nodeCount)
	for i := range nodes {
		nodes[i] = fixture.Node(fmt.Sprintf("n%04d", i), fixture.Amounts{standin.GPUResource: fmt.Sprint(cardsPerNode)})
	}
	require.NoError(b, c.AddNodes(b.Context(), nodes...))

	var creations errgroup.Group
	creations.SetLimit(16)
	for i := range *podCount {
		pod := fixture.Pod(fmt.Sprint("p", i), fixture.Amounts{standin.GPUResource: "1", "cpu": "4", "memory": "16Gi"})
		pod.Spec.SchedulerName = schedulerName
		creations.Go(func() error {
			_, err := c.Client.CoreV1().Pods(pod.Namespace).Create(b.Context(), pod, metav1.CreateOptions{})
			return err
		})
	}
	require.NoError(b, creations.Wait())
}

type sample struct {
	time       time.Time
	cpuSeconds float64
	err        error
}

func sampleFirstAndLastBind(b *testing.B, c *cluster.Cluster, programs []string) <-chan sample {
	samples, bound := make(chan sample, 2), 0
	informer := coreinformers.NewFilteredPodInformer(c.Client, metav1.NamespaceAll, 0, nil,
		func(options *metav1.ListOptions) { options.FieldSelector = "spec.nodeName!=" })
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) {
		if bound++; bound == 1 || bound == *podCount {
			now := time.Now()
			seconds, err := cpuSecondsOf(programs)
			samples <- sample{now, seconds, err}
		}
	}})
	require.NoError(b, err)
	go informer.RunWithContext(b.Context())
	require.True(b, cache.WaitForCacheSync(b.Context().Done(), informer.HasSynced))
	return samples
}

func receive(b *testing.B, c *cluster.Cluster, samples <-chan sample) sample {
	for start := time.Now(); time.Since(start) < deadline; {
		select {
		case received := <-samples:
			require.NoError(b, received.err)
			return received
		case <-time.After(time.Second):
			for _, process := range c.Processes() {
				require.True(b, process.Running(), "%s has exited", process.Name)
			}
		}
	}
	b.Fatal("not every pod was bound")
	return sample{}
}

// cpuSecondsOf sums over the children of this process that run the given programs.
func cpuSecondsOf(programs []string) (seconds float64, _ error) {
	processes, err := procfs.AllProcs()
	for _, process := range processes {
		// Other processes may end at any time.
		if stat, err := process.Stat(); err == nil && stat.PPID == os.Getpid() && slices.Contains(programs, stat.Comm) {
			seconds += stat.CPUTime()
		}
	}
	return seconds, err
}
