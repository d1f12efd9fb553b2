package cluster_test

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreinformers "k8s.io/client-go/informers/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	parallelRequests = 32
	patience         = 5 * time.Minute
	// Pods with this label stay from one run to the next.
	residentLabel = "resident"
)

var window = flag.Duration("window", 30*time.Second, "end a run this long after its first pod, if not all are done")

// An arena is a cluster on which contenders take turns.
type arena struct {
	*cluster.Cluster
	b     *testing.B
	nodes int
}

func newArena(b *testing.B, runsPods bool) *arena {
	return &arena{b: b, Cluster: cluster.ForTest(b, cluster.Options{
		WithoutBerth: true, StandIn: standin.Options{LeavePodsAlone: !runsPods},
		// Otherwise the events and old revisions of many runs would fill etcd.
		APIServerFlags: []string{"--event-ttl=1m", "--etcd-compaction-interval=1m"},
	})}
}

// installBerth leaves Berth stopped until its turn.
func (a *arena) installBerth(options cluster.BerthOptions) {
	require.NoError(a.b, a.InstallBerth(a.b.Context(), options))
	a.stop(a.berthProcesses())
}

func (a *arena) berthProcesses() (processes []*cluster.Process) {
	for _, replica := range a.Replicas {
		processes = append(processes, replica.Shim, replica.Engine)
	}
	return processes
}

func (a *arena) run(name string, body func()) {
	outer := a.b
	defer func() { a.b = outer }()
	outer.Run(name, func(b *testing.B) {
		a.b = b
		b.ReportMetric(0, "ns/op")
		body()
	})
}

func nodeName(number int) string { return fmt.Sprintf("n%04d", number) }

func (a *arena) pods() corev1client.PodInterface {
	return a.Client.CoreV1().Pods(metav1.NamespaceDefault)
}

// podInformer leaves out the residents.
func (a *arena) podInformer(fieldSelector string) cache.SharedIndexInformer {
	return coreinformers.NewFilteredPodInformer(a.Client, metav1.NamespaceDefault, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector, options.LabelSelector = fieldSelector, "!"+residentLabel
	})
}

func (a *arena) growTo(count int, newNode func(number int) *v1.Node) {
	var nodes []*v1.Node
	for ; a.nodes < count; a.nodes++ {
		nodes = append(nodes, newNode(a.nodes))
	}
	require.NoError(a.b, a.AddNodes(a.b.Context(), nodes...))
}

func (a *arena) inParallel(count int, request func(number int) error) {
	var requests errgroup.Group
	requests.SetLimit(parallelRequests)
	for i := range count {
		requests.Go(func() error { return request(i) })
	}
	require.NoError(a.b, requests.Wait())
}

func (a *arena) create(pods []*v1.Pod) {
	a.inParallel(len(pods), func(i int) error {
		_, err := a.pods().Create(a.b.Context(), pods[i], metav1.CreateOptions{})
		return err
	})
}

func (a *arena) delete(pods []*v1.Pod) {
	a.inParallel(len(pods), func(i int) error {
		return a.pods().Delete(a.b.Context(), pods[i].Name, *metav1.NewDeleteOptions(0))
	})
}

// A gentle stop gives up the Lease, so that the next start need not wait for it.
func (a *arena) stop(processes []*cluster.Process) {
	ctx, cancel := context.WithTimeout(a.b.Context(), 10*time.Second)
	defer cancel()
	for _, process := range processes {
		if process.Terminate(ctx) != nil {
			process.Kill()
		}
	}
}

// A moment is how things stood when some number of pods were done.
type moment struct {
	time       time.Time
	pods       int32
	cpuSeconds float64
}

// A result has the moments of one run. If the run ended within half the window, halfway is zero.
type result struct {
	start                time.Time
	first, halfway, last moment
}

// report gives the rates of the whole run, and of what followed the first half of the window. By then
// a scheduler that puts off writes has to make them as fast as it puts off new ones.
func (a *arena) report(r result) {
	rates := func(prefix string, from moment) {
		done := float64(r.last.pods - from.pods)
		a.b.ReportMetric(done/r.last.time.Sub(from.time).Seconds(), prefix+"pods/s")
		a.b.ReportMetric(1000*(r.last.cpuSeconds-from.cpuSeconds)/done, prefix+"cpu-ms/pod")
	}
	rates("", r.first)
	if !r.halfway.time.IsZero() {
		rates("steady-", r.halfway)
	}
	a.b.ReportMetric(r.last.time.Sub(r.first.time).Seconds(), "s/run")
	a.b.ReportMetric(float64(r.last.pods), "pods/run")
}

// race runs the contender until the pods are done or the window ends. A pod is done once it matches
// the field selector.
func (a *arena) race(c contender, pods []*v1.Pod, doneSelector string) (r result) {
	ctx, cancel := context.WithTimeout(a.b.Context(), patience)
	defer cancel()
	var done atomic.Int32
	moments := make(chan moment, 2)
	now := func() moment { return moment{time.Now(), done.Load(), cpuSecondsOf(a.Processes()[controlPlaneSize:])} }
	informer := a.podInformer(doneSelector)
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) {
		if count := int(done.Add(1)); count == 1 || count == len(pods) {
			moments <- now()
		}
	}})
	require.NoError(a.b, err)
	go informer.RunWithContext(ctx)
	require.True(a.b, cache.WaitForCacheSync(ctx.Done(), informer.HasSynced))

	r.start = time.Now()
	processes := c.start(a, pods)
	defer a.stop(processes)
	select {
	case r.first = <-moments:
	case <-ctx.Done():
		a.b.Fatalf("%s finished no pod", c.name)
	}
	if r.last = r.first; len(pods) == 1 {
		return r
	}
	if processes == nil {
		r.last = <-moments // It made all its writes as it started.
		return r
	}
	halfway, end := time.After(time.Until(r.first.time.Add(*window/2))), time.After(time.Until(r.first.time.Add(*window)))
	for {
		select {
		case <-halfway:
			r.halfway = now()
		case <-end:
			r.last = now()
			return r
		case r.last = <-moments:
			// Events may be written after the last bind, and their CPU time counts.
			for busy := true; busy; {
				time.Sleep(250 * time.Millisecond)
				before := r.last.cpuSeconds
				r.last.cpuSeconds = now().cpuSeconds
				busy = r.last.cpuSeconds-before > 0.02 && time.Since(r.last.time) < *window
			}
			return r
		}
	}
}

// The first processes of a cluster are etcd, the API server and the controller manager.
const controlPlaneSize = 3

// cpuSecondsOf sums over those that run.
func cpuSecondsOf(processes []*cluster.Process) (total float64) {
	for _, process := range processes {
		if seconds, err := process.CPUSeconds(); err == nil {
			total += seconds
		}
	}
	return total
}
