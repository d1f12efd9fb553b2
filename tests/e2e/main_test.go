// Package e2e tests Berth as its chart deploys it, on a real control plane.
//
// Starting a cluster takes far longer than most tests, so they share two. Each test keeps to a
// namespace and nodes of its own.
package e2e

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"

	"berth.dev/berth/tests/cluster"
)

// Leases never lapse by themselves, however slow the machine. A test that needs it ends one.
const patientElection = "scheduler: {leaderElection: {leaseDuration: 20m, renewDeadline: 10m, retryPeriod: 500ms}}\n"

var clusters []*cluster.Cluster

// calmCluster has one replica under the chart's RBAC rules. Its tests run in parallel and break nothing.
var calmCluster = sync.OnceValues(func() (*cluster.Cluster, error) {
	return startCluster(cluster.Options{Berth: cluster.BerthOptions{
		Values: patientElection + `
extraSchedulerNames: [hami-scheduler, volcano]
nodePool: "!elsewhere"
engine: {config: {grantLease: 4s, bindGrace: 1s, queues: {two-cards: {capability: {nvidia.com/gpu: 2}}}}}
webhook: {failurePolicy: Fail}`,
		Env: []string{"TZ=Asia/Shanghai"},
	}})
})

type proxiedCluster struct {
	*cluster.Cluster
	proxies map[*cluster.Replica]*apiProxy
}

// roughCluster has two replicas, each behind a proxy. Its tests run one at a time and break things.
var roughCluster = sync.OnceValues(func() (proxiedCluster, error) {
	c, err := startCluster(cluster.Options{WithoutBerth: true})
	if err != nil {
		return proxiedCluster{}, err
	}
	var proxies [2]*apiProxy
	for i := range proxies {
		if proxies[i], err = newAPIProxy(c.Config); err != nil {
			return proxiedCluster{}, err
		}
	}
	err = c.InstallBerth(context.Background(), cluster.BerthOptions{
		Replicas:     len(proxies),
		Values:       patientElection + "extraSchedulerNames: [volcano]\nengine: {config: {gangStartTimeout: 15s}}",
		ShowPods:     true,
		APIServerURL: func(replica int) string { return proxies[replica].url },
	})
	if err != nil {
		return proxiedCluster{}, err
	}
	return proxiedCluster{c, map[*cluster.Replica]*apiProxy{c.Replicas[0]: proxies[0], c.Replicas[1]: proxies[1]}}, nil
})

func startCluster(options cluster.Options) (*cluster.Cluster, error) {
	c, err := cluster.Start(context.Background(), options)
	if err == nil {
		clusters = append(clusters, c)
	}
	return c, err
}

func TestMain(m *testing.M) {
	code := m.Run()
	for _, c := range clusters {
		if err := c.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			code = 1
		}
	}
	os.Exit(code)
}
