package cluster_test

import (
	"errors"
	"flag"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster"
)

// It answers to Volcano's name, and so writes the status of PodGroups as Volcano's scheduler does. The
// pods come as the webhook would leave them.
const berthValues = `
extraSchedulerNames: [volcano]
webhook: {enabled: false}
scheduler: {clientConnection: {qps: 10000, burst: 10000}}`

// A contender binds the pods that name it.
type contender struct {
	name string
	// start returns the processes whose CPU time counts, which are stopped after the run.
	start func(a *arena, pods []*v1.Pod) []*cluster.Process
}

func (c contender) podsOf(count int, newPod func(number int) *v1.Pod) []*v1.Pod {
	pods := make([]*v1.Pod, count)
	for i := range pods {
		pods[i] = newPod(i)
		pods[i].Spec.SchedulerName = c.name
	}
	return pods
}

var berth = contender{"berth", func(a *arena, _ []*v1.Pod) []*cluster.Process {
	for _, replica := range a.Replicas {
		require.NoError(a.b, replica.Start(a.b.Context()))
	}
	return a.berthProcesses()
}}

var stock = contender{"stock", func(a *arena, _ []*v1.Pod) []*cluster.Process {
	process, err := a.StartStockScheduler(a.b.Context(), "stock")
	require.NoError(a.b, err)
	return []*cluster.Process{process}
}}

// stockWithDefaults has kube-scheduler's own limit on requests.
var stockWithDefaults = contender{v1.DefaultSchedulerName, func(a *arena, _ []*v1.Pod) []*cluster.Process {
	process, err := a.StartCommand(a.b.Context(), v1.DefaultSchedulerName,
		`berth-control-plane kube-scheduler --kubeconfig="$KUBECONFIG" --leader-elect=false --secure-port=0`)
	require.NoError(a.b, err)
	return []*cluster.Process{process}
}}

// limit only posts Bindings.
var limit = contender{"limit", func(a *arena, pods []*v1.Pod) []*cluster.Process {
	a.inParallel(len(pods), func(i int) error { return a.bind(pods[i], nodeName(i%a.nodes)) })
	return nil
}}

func (a *arena) bind(pod *v1.Pod, node string) error {
	binding := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Name: pod.Name}, Target: v1.ObjectReference{Name: node}}
	return a.pods().Bind(a.b.Context(), binding, metav1.CreateOptions{})
}

type peerCommand struct{ workload, name, line string }

var peerCommands []peerCommand

func init() {
	flag.Func("peer", "`WORKLOAD/NAME=COMMAND` runs COMMAND for pods that name the scheduler NAME, which it finds in $SCHEDULER_NAME. "+
		"Repeat it for each of a scheduler's programs", func(text string) error {
		key, line, _ := strings.Cut(text, "=")
		workload, name, _ := strings.Cut(key, "/")
		if name == "" || line == "" {
			return errors.New("write WORKLOAD/NAME=COMMAND")
		}
		peerCommands = append(peerCommands, peerCommand{workload, name, line})
		return nil
	})
}

func peersFor(workload string) (peers []contender) {
	for _, first := range peerCommands {
		if first.workload != workload || slices.ContainsFunc(peers, func(c contender) bool { return c.name == first.name }) {
			continue
		}
		peers = append(peers, contender{first.name, func(a *arena, _ []*v1.Pod) (processes []*cluster.Process) {
			for _, command := range peerCommands {
				if command.workload == workload && command.name == first.name {
					process, err := a.StartCommand(a.b.Context(), first.name, command.line, "SCHEDULER_NAME="+first.name)
					require.NoError(a.b, err)
					processes = append(processes, process)
				}
			}
			return processes
		}})
	}
	return peers
}
