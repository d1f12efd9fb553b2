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

var (
	window      = flag.Duration("window", 20*time.Second, "end a run this long after its first pod, if not all are done")
	definitions = flag.String("definitions", "../../tests/e2e/testdata/definitions.yaml", "the file or folder of Volcano's CRDs")
)

// An arena is a cluster on which contenders take turns.
type arena struct {
	*cluster.Cluster
	b     *testing.B
	nodes int
}

func newArena(b *testing.B, runsPods bool) *arena {
	a := &arena{b: b, Cluster: cluster.ForTest(b, cluster.Options{
		Berth: cluster.BerthOptions{Values: berthValues}, StandIn: standin.Options{LeavePodsAlone: !runsPods},
	})}
	a.stop([]*cluster.Process{a.Replicas[0].Shim, a.Replicas[0].Engine})
	_, err := a.Kubectl(b.Context(), "apply", "--server-side", "--filename", *definitions)
	require.NoError(b, err)
	return a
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

// A gentle stop gives up the Lease, so that the next start need not wait for it.
func (a *arena) stop(processes []*cluster.Process) {
	ctx, cancel := context.WithTimeout(a.b.Context(), 2*time.Second)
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

// race creates the pods, starts the contender, and removes both again. A pod is done once it matches
// the field selector.
func (a *arena) race(c contender, pods []*v1.Pod, doneSelector string) (start time.Time, first, last moment) {
	for _, pod := range pods {
		pod.Spec.SchedulerName = c.name
	}
	a.create(pods)
	ctx, cancel := context.WithTimeout(a.b.Context(), patience)
	defer cancel()
	var done atomic.Int32
	moments := make(chan moment, 2)
	now := func() moment { return moment{time.Now(), done.Load(), cpuSecondsOf(a.Processes()[controlPlaneSize:])} }
	informer := coreinformers.NewFilteredPodInformer(a.Client, metav1.NamespaceDefault, 0, nil, func(options *metav1.ListOptions) {
		options.FieldSelector, options.LabelSelector = doneSelector, "!"+residentLabel
	})
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) {
		if count := int(done.Add(1)); count == 1 || count == len(pods) {
			moments <- now()
		}
	}})
	require.NoError(a.b, err)
	go informer.RunWithContext(ctx)
	require.True(a.b, cache.WaitForCacheSync(ctx.Done(), informer.HasSynced))

	start = time.Now()
	processes := c.start(a, pods)
	select {
	case first = <-moments:
	case <-ctx.Done():
		a.b.Fatalf("%s finished no pod", c.name)
	}
	if last = first; len(pods) > 1 {
		select {
		case last = <-moments:
			// Events may be written after the last bind, and their CPU time counts.
			for busy := true; busy; {
				time.Sleep(250 * time.Millisecond)
				before := last.cpuSeconds
				last.cpuSeconds = now().cpuSeconds
				busy = last.cpuSeconds-before > 0.02 && time.Since(last.time) < *window
			}
		case <-time.After(time.Until(first.time.Add(*window))):
			last = now()
		}
	}
	cancel()
	a.stop(processes)
	a.inParallel(len(pods), func(i int) error {
		return a.pods().Delete(a.b.Context(), pods[i].Name, *metav1.NewDeleteOptions(0))
	})
	return start, first, last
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
