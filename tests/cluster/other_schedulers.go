package cluster

import (
	"context"
	"fmt"
	"os"
)

const stockSchedulerConfig = `apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection: {kubeconfig: %q, qps: %[2]d, burst: %[2]d}
leaderElection: {leaderElect: false}
profiles: [{schedulerName: %q}]
`

// StartStockScheduler runs an unmodified, unthrottled kube-scheduler under the given name.
func (c *Cluster) StartStockScheduler(ctx context.Context, schedulerName string) (*Process, error) {
	port, err := c.reservePort()
	if err != nil {
		return nil, err
	}
	name := "kube-scheduler-" + schedulerName
	configPath := c.path(name + ".yaml")
	config := fmt.Appendf(nil, stockSchedulerConfig, c.Kubeconfig, unthrottledQPS, schedulerName)
	if err := writeFile(configPath, config); err != nil {
		return nil, err
	}
	process := c.newComponent(name, answersOK("https://"+address(port)+"/readyz"), "kube-scheduler",
		"--config="+configPath, "--bind-address="+loopback, fmt.Sprint("--secure-port=", port))
	return process, process.Start(ctx)
}

// StartCommand runs a line of shell, such as another project's scheduler, with KUBECONFIG, PATH and
// the given NAME=VALUE pairs. The line must be one command, since only that is stopped.
func (c *Cluster) StartCommand(ctx context.Context, name, line string, env ...string) (*Process, error) {
	process := c.newProcess(name, func(context.Context) error { return nil }, "sh", "-c", "exec "+line)
	process.env = append(append(process.env, env...), "KUBECONFIG="+c.Kubeconfig, "PATH="+os.Getenv("PATH"))
	return process, process.Start(ctx)
}
