// Package e2e tests Berth as its chart deploys it, on a real control plane.
//
// Starting a cluster takes far longer than most tests, so they share two. Each test keeps to a
// namespace and nodes of its own.
package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"berth.dev/berth/tests/cluster"
)

// Leases never lapse by themselves, however slow the machine. A test that needs it ends one.
const patientElection = "scheduler: {leaderElection: {leaseDuration: 20m, renewDeadline: 10m, retryPeriod: 500ms}}\n"

var (
	clusters   []*cluster.Cluster
	clustersMu sync.Mutex
)

// calmCluster has one replica under the chart's RBAC rules. Its tests run in parallel and break nothing.
var calmCluster = oncePerKubernetes(func(kubernetes string) (*cluster.Cluster, error) {
	return startCluster(cluster.Options{Kubernetes: kubernetes, Berth: cluster.BerthOptions{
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
var roughCluster = oncePerKubernetes(func(kubernetes string) (proxiedCluster, error) {
	c, err := startCluster(cluster.Options{Kubernetes: kubernetes, WithoutBerth: true})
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

// oncePerKubernetes shares a cluster among the tests of one version: the oldest for the subtests of
// TestOnTheOldestKubernetes, and the newest for all others.
func oncePerKubernetes[C any](start func(kubernetes string) (C, error)) func(*testing.T) (C, error) {
	oldest := sync.OnceValues(func() (C, error) { return start(cluster.OldestKubernetes) })
	newest := sync.OnceValues(func() (C, error) { return start(cluster.NewestKubernetes) })
	return func(t *testing.T) (C, error) {
		if strings.HasPrefix(t.Name(), "TestOnTheOldestKubernetes/") {
			return oldest()
		}
		return newest()
	}
}

func startCluster(options cluster.Options) (*cluster.Cluster, error) {
	c, err := cluster.Start(context.Background(), options)
	if err == nil {
		clustersMu.Lock()
		defer clustersMu.Unlock()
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
