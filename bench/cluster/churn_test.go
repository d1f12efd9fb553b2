package cluster_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/standin"
)

var (
	churnNodes    = flag.Int("churn-nodes", 2000, "the size of Churn's cluster; a multiple of 50, and at least twice the rounds")
	churnBacklog  = flag.Int("churn-backlog", 20000, "how many pods wait in Churn")
	churnRounds   = flag.Int("churn-rounds", 200, "how many departures and urgent pods Churn times")
	churnPeriod   = flag.Duration("churn-period", time.Second, "the length of one round of Churn")
	churnPreempts = flag.Bool("churn-preempts", false, "let the waiting gangs of Churn look for victims, of which they have none")
)

const (
	queueCount = 50
	// Waiting gangs have the priorities below this one.
	runningPriority = 3
	urgentPriority  = 4
)

// A gang needs as many cards as one node has.
type gang struct {
	name                  string
	queue, priority, size int
}

// nthGang goes through every mix of queue, waiting priority and size.
func nthGang(prefix string, number int) gang {
	return gang{fmt.Sprint(prefix, number), number % queueCount, number / queueCount % runningPriority, 2 << (number / queueCount / runningPriority % 3)}
}

// runningGang fills a node. Those that will depart are out of the urgent pods' reach.
func runningGang(node int) gang {
	g := gang{fmt.Sprint("r", node), node % queueCount, runningPriority, 2 << (node % 3)}
	if node < *churnRounds {
		g.priority = urgentPriority
	}
	return g
}

// urgentGang is one pod. Its queue is far from the one that has just had a departure, so it has to preempt.
func urgentGang(round int) gang {
	return gang{fmt.Sprint("u", round), (round + queueCount/2) % queueCount, urgentPriority, 1}
}

func queueName(number int) string { return fmt.Sprint("q", number) }

func priorityClass(priority int) *schedulingv1.PriorityClass {
	policy := v1.PreemptLowerPriority
	if priority < runningPriority && !*churnPreempts {
		policy = v1.PreemptNever
	}
	return &schedulingv1.PriorityClass{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("priority-", priority)}, Value: int32(priority), PreemptionPolicy: &policy,
	}
}

func (g gang) podGroup() podGroup {
	return podGroup{MinMember: g.size, Queue: queueName(g.queue), PriorityClassName: priorityClass(g.priority).Name}
}

// pods leave as soon as they are deleted or evicted.
func (g gang) pods(c contender) []*v1.Pod {
	class := priorityClass(g.priority)
	return c.podsOf(g.size, func(member int) *v1.Pod {
		pod := sizedPod(fmt.Sprint(g.name, "-", member), g.name, cardsPerNode/g.size, 4000, 16384)
		pod.Annotations[groupAnnotation], pod.Spec.TerminationGracePeriodSeconds = g.name, new(int64)
		pod.Spec.PriorityClassName, pod.Spec.Priority, pod.Spec.PreemptionPolicy = class.Name, &class.Value, class.PreemptionPolicy
		return pod
	})
}

// fill gives each queue an equal part of the nodes, all in use, and of the backlog.
func (f *fleet) fill(c contender) (waitingPods int) {
	f.growTo(*churnNodes, 0)
	f.inParallel(queueCount, func(i int) error { return f.openQueue(queueName(i)) })
	f.inParallel(urgentPriority+1, func(i int) error {
		_, err := f.Client.SchedulingV1().PriorityClasses().Create(f.b.Context(), priorityClass(i), metav1.CreateOptions{})
		return err
	})
	var gangs []gang
	var pods []*v1.Pod
	for node := range f.nodes {
		gangs = append(gangs, runningGang(node))
		for _, pod := range runningGang(node).pods(c) {
			pod.Labels[residentLabel], pod.Spec.NodeName, pod.Status.Phase = "", nodeName(node), v1.PodRunning
			pods = append(pods, pod)
		}
	}
	for i := 0; waitingPods < *churnBacklog; i++ {
		g := nthGang("w", i)
		gangs, pods, waitingPods = append(gangs, g), append(pods, g.pods(c)...), waitingPods+g.size
	}
	f.inParallel(len(gangs), func(i int) error { return f.createPodGroup(gangs[i].name, gangs[i].podGroup()) })
	f.etcd.pods.insert(pods)
	return waitingPods
}

// watchPods calls see for each new or changed pod that matches the field selector, until it returns true.
// Then the result is closed.
func (a *arena) watchPods(selector string, see func(*v1.Pod) (done bool)) <-chan struct{} {
	ctx, cancel := context.WithCancel(a.b.Context())
	informer := a.podInformer(selector)
	handle := func(pod any) {
		if ctx.Err() == nil && see(pod.(*v1.Pod)) {
			cancel()
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: handle, UpdateFunc: func(_, pod any) { handle(pod) }})
	require.NoError(a.b, err)
	go informer.RunWithContext(ctx)
	cache.WaitForCacheSync(ctx.Done(), informer.HasSynced)
	return ctx.Done()
}

func (a *arena) await(what string, done <-chan struct{}) {
	select {
	case <-done:
	case <-time.After(patience):
		a.b.Fatalf("gave up waiting for %s", what)
	}
}

// settle waits until the scheduler has said why each pod waits, so that starting up counts for none.
func (a *arena) settle(waitingPods int) {
	start, explained := time.Now(), map[string]bool{}
	a.await("the backlog's conditions", a.watchPods("spec.nodeName=", func(pod *v1.Pod) bool {
		if len(pod.Status.Conditions) > 0 {
			explained[pod.Name] = true
		}
		return len(explained) >= waitingPods
	}))
	require.Eventually(a.b, a.podGroupsHavePhases, patience, 2*time.Second)
	a.b.ReportMetric(time.Since(start).Seconds(), "s/settle")
}

// churn keeps its pace however far the contender falls behind, so that its rounds do not fall into step
// with a scheduler's cycles. Each round has a departure, an urgent pod, and a new gang for the backlog.
func (a *arena) churn(c contender) {
	var departures, starts, arrivals []time.Time
	urgentStarts, bound := map[string]time.Time{}, map[string]bool{}
	boundCards := map[string]int64{}
	allStarted := a.watchPods(isBound, func(pod *v1.Pod) bool {
		if bound[pod.Name] {
			return false
		}
		name := pod.Annotations[groupAnnotation]
		bound[pod.Name] = true
		boundCards[name] += pod.Spec.Containers[0].Resources.Limits.Name(standin.GPUResource, "").Value()
		if *pod.Spec.Priority == urgentPriority {
			urgentStarts[name] = time.Now()
		} else if boundCards[name] == cardsPerNode {
			starts = append(starts, time.Now())
		}
		return len(starts) >= *churnRounds && len(urgentStarts) == *churnRounds
	})

	start, cpuSeconds := time.Now(), cpuSecondsOf(a.Processes()[controlPlaneSize:])
	steps := time.NewTicker(*churnPeriod / 3)
	defer steps.Stop()
	for round := range *churnRounds {
		leaving, urgent, next := runningGang(round), urgentGang(round), nthGang("n", round)
		<-steps.C
		departures = append(departures, time.Now())
		a.delete(leaving.pods(c))
		<-steps.C
		require.NoError(a.b, a.createPodGroup(urgent.name, urgent.podGroup()))
		arrivals = append(arrivals, time.Now())
		a.create(urgent.pods(c))
		<-steps.C
		require.NoError(a.b, a.createPodGroup(next.name, next.podGroup()))
		a.create(next.pods(c))
	}
	a.await("the last start", allStarted)
	a.b.ReportMetric((cpuSecondsOf(a.Processes()[controlPlaneSize:])-cpuSeconds)/time.Since(start).Seconds(), "cores")
	// A gang may spread over the nodes of several departures, so starts answer departures in order.
	a.reportWaits("departure", func(round int) time.Duration { return starts[round].Sub(departures[round]) })
	a.reportWaits("urgent", func(round int) time.Duration { return urgentStarts[urgentGang(round).name].Sub(arrivals[round]) })
}

func (a *arena) reportWaits(name string, waitOf func(round int) time.Duration) {
	waits := make([]time.Duration, *churnRounds)
	for round := range waits {
		waits[round] = waitOf(round)
	}
	slices.Sort(waits)
	require.Positive(a.b, waits[0], "a gang started in room that no departure had freed")
	for _, percent := range []int{50, 95} {
		a.b.ReportMetric(1000*waits[(len(waits)-1)*percent/100].Seconds(), fmt.Sprintf("%s-p%d-ms", name, percent))
	}
}

// BenchmarkChurn measures how soon a job starts in a full cluster with a long backlog of gangs. Each
// contender gets a new control plane, as that is quicker than clearing up.
func BenchmarkChurn(b *testing.B) {
	require.Zero(b, *churnNodes%queueCount, "the queues must have equal shares")
	require.GreaterOrEqual(b, *churnNodes, 2**churnRounds, "each round uses up two nodes")
	for _, c := range append([]contender{berth}, peersFor("churn")...) {
		b.Run(c.name, func(b *testing.B) {
			b.ReportMetric(0, "ns/op")
			f := newFleet(b)
			f.installBerth(cluster.BerthOptions{Values: berthValues})
			f.installDefinitions()
			waitingPods := f.fill(c)
			c.start(f.arena, nil)
			f.settle(waitingPods)
			f.churn(c)
		})
	}
}
