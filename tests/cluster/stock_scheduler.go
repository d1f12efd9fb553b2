package cluster

import (
	"context"
	"fmt"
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
	process := c.newProcess(name, answersOK("https://"+address(port)+"/readyz"), "kube-scheduler",
		"--config="+configPath, "--bind-address="+loopback, fmt.Sprint("--secure-port=", port))
	return process, process.Start(ctx)
}
