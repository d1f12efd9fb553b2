// Command berth-cluster runs a command against a throwaway control plane. `./dev cluster` calls it.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
)

const (
	exitFailure  = 1
	exitUsage    = 2
	exitNotFound = 127
	exitSignaled = 128

	// How long the command has to end after it is asked to.
	shutdownGrace = 10 * time.Second
)

type settings struct {
	cluster        cluster.Options
	gpuNodes       int
	stockScheduler string
	showLogs       bool
	command        []string
}

func main() {
	s, err := parseFlags()
	if err != nil {
		say("%v", err)
		os.Exit(exitUsage)
	}
	os.Exit(run(s))
}

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "cluster: "+format+"\n", args...) }

func parseFlags() (settings, error) {
	var s settings
	berth := &s.cluster.Berth
	berth.ShowPods = true
	flag.StringVar(&s.cluster.Kubernetes, "kubernetes", cluster.NewestKubernetes, "the control plane's `version`; the only other is "+cluster.OldestKubernetes)
	flag.StringVar(&berth.Chart, "chart", "", "the `folder` of the Helm chart")
	flag.Func("values", "a `file` of values for the chart", readInto(&berth.Values))
	flag.Func("hami-device-config", "HAMi's device-config.yaml `file`", readInto(&berth.HAMiDeviceConfig))
	flag.IntVar(&berth.Replicas, "replicas", 1, "how many replicas of Berth to run")
	flag.IntVar(&s.gpuNodes, "gpu-nodes", 0, "start with this `many` nodes of 8 cards, named gpu-0 and so on")
	flag.BoolVar(&s.cluster.WithoutBerth, "without-berth", false, "do not run Berth")
	flag.StringVar(&s.stockScheduler, "stock-scheduler", "", "also run kube-scheduler under this `name`")
	flag.BoolVar(&s.cluster.StandIn.LeavePodsAlone, "leave-pods-alone", false, "keep nodes Ready, but run no pods")
	flag.BoolVar(&s.showLogs, "logs", false, "print every program's log at the end")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: ./dev cluster [FLAGS] -- COMMAND [ARGS]")
		flag.PrintDefaults()
	}
	flag.Parse()
	switch s.command = flag.Args(); {
	case len(s.command) == 0:
		return s, errors.New("give a command to run, as in: ./dev cluster -- kubectl get nodes")
	case s.cluster.Kubernetes != cluster.NewestKubernetes && s.cluster.Kubernetes != cluster.OldestKubernetes:
		return s, fmt.Errorf("--kubernetes must be %s or %s", cluster.NewestKubernetes, cluster.OldestKubernetes)
	case berth.Replicas < 1:
		return s, errors.New("--replicas must be at least 1; --without-berth runs none")
	case s.gpuNodes < 0:
		return s, errors.New("--gpu-nodes must be 0 or more")
	}
	return s, nil
}

func readInto(text *string) func(string) error {
	return func(path string) error {
		content, err := os.ReadFile(path)
		*text = string(content)
		return err
	}
}

func run(s settings) int {
	if _, err := exec.LookPath(s.command[0]); err != nil {
		say("%v", err)
		return exitNotFound
	}
	// Asking for SIGPIPE turns it into a write error, which leaves us alive to clean up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	go func() { interrupt(interruption{(<-signals).(syscall.Signal)}) }()

	say("starting a control plane")
	c, err := cluster.Start(ctx, s.cluster)
	if err != nil {
		return failure(ctx, err)
	}
	code, err := runCommand(ctx, c, s)
	for _, process := range c.Processes() {
		if s.showLogs {
			say("the log of %s:\n%s", process.Name, process.Log())
		}
		if !process.Running() {
			err = errors.Join(err, fmt.Errorf("%s exited:\n%s", process.Name, process.LogTail()))
		}
	}
	if err = errors.Join(err, c.Stop()); err != nil {
		return max(code, failure(ctx, err))
	}
	return code
}

type interruption struct{ signal syscall.Signal }

func (i interruption) Error() string { return i.signal.String() }

func signalOf(ctx context.Context) (syscall.Signal, bool) {
	var cause interruption
	interrupted := errors.As(context.Cause(ctx), &cause)
	return cause.signal, interrupted
}

func failure(ctx context.Context, err error) int {
	if received, interrupted := signalOf(ctx); interrupted && errors.Is(err, context.Canceled) {
		return exitSignaled + int(received)
	}
	say("%v", err)
	return exitFailure
}

func gpuNodes(count int) []*corev1.Node {
	const cards, cardMiB = 8, 81920
	nodes := make([]*corev1.Node, count)
	for i := range nodes {
		nodes[i] = fixture.HAMiNode(fmt.Sprint("gpu-", i), cards, cardMiB)
	}
	return nodes
}

// runCommand returns the command's exit code, as a shell would give it.
func runCommand(ctx context.Context, c *cluster.Cluster, s settings) (int, error) {
	if s.stockScheduler != "" {
		if _, err := c.StartStockScheduler(ctx, s.stockScheduler); err != nil {
			return 0, err
		}
	}
	if err := c.AddNodes(ctx, gpuNodes(s.gpuNodes)...); err != nil {
		return 0, err
	}
	cmd := c.Command(ctx, s.command[0], s.command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if len(c.Replicas) > 0 {
		first := c.Replicas[0]
		cmd.Env = append(cmd.Env, "BERTH_ENGINE="+first.EngineAddress, "BERTH_METRICS="+first.MetricsURL,
			"BERTH_ENGINE_METRICS="+first.EngineMetricsURL)
	}
	cmd.WaitDelay = shutdownGrace
	cmd.Cancel = func() error {
		received, _ := signalOf(ctx)
		return cmd.Process.Signal(received)
	}
	if err := cmd.Run(); cmd.ProcessState == nil {
		return 0, err
	}
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return exitSignaled + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
