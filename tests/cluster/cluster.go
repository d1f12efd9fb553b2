// Package cluster runs a throwaway Kubernetes control plane on loopback, with Berth as its chart
// deploys it and a stand-in for every node.
//
// It finds Berth's programs, the control plane's, kubectl and helm on the PATH, where `./dev test` puts them.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"berth.dev/berth/tests/cluster/standin"
)

// Options shape a cluster. The zero value gives one replica of Berth with the chart's defaults.
type Options struct {
	// Kubernetes is NewestKubernetes, which is the default, or OldestKubernetes.
	Kubernetes string
	// APIServerFlags are added to the API server's own.
	APIServerFlags []string
	// WithoutBerth leaves Berth out until InstallBerth is called.
	WithoutBerth bool
	Berth        BerthOptions
	StandIn      standin.Options
}

// Cluster is a running control plane. Its methods may be called concurrently, except for
// InstallBerth and Stop.
type Cluster struct {
	// Client and Config have every permission and no rate limit.
	Client kubernetes.Interface
	Config *rest.Config
	// Kubeconfig is the path of a file with the same credentials.
	Kubeconfig string

	Etcd              *Process
	APIServer         *Process
	ControllerManager *Process
	StandIn           *standin.StandIn
	// Replicas is empty until Berth is installed.
	Replicas []*Replica

	dir        string
	kubernetes string

	mu        sync.Mutex
	processes []*Process
	cleanUps  []func()
}

// Start returns once every part is ready. The context bounds only the start; Stop ends the cluster.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	// Not under TMPDIR, which may be too long for a socket's path.
	dir, err := os.MkdirTemp("/tmp", "berth-cluster-")
	if err != nil {
		return nil, err
	}
	c := &Cluster{dir: dir, kubernetes: cmp.Or(options.Kubernetes, NewestKubernetes)}
	if err := c.start(ctx, options); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

func (c *Cluster) start(ctx context.Context, options Options) (err error) {
	if err := c.startControlPlane(ctx, options.APIServerFlags); err != nil {
		return err
	}
	if c.StandIn, err = standin.Start(ctx, c.Client, options.StandIn); err != nil {
		return fmt.Errorf("start the node stand-in: %w", err)
	}
	if options.WithoutBerth {
		return nil
	}
	return c.InstallBerth(ctx, options.Berth)
}

// Stop ends every part and removes the cluster's files. Its error includes the stand-in's
// violations.
func (c *Cluster) Stop() error {
	var errs []error
	if c.StandIn != nil {
		c.StandIn.Stop()
		for _, violation := range c.StandIn.Violations() {
			errs = append(errs, violation)
		}
	}
	for _, process := range slices.Backward(c.Processes()) {
		process.Kill()
	}
	for _, cleanUp := range c.cleanUps {
		cleanUp()
	}
	return errors.Join(append(errs, os.RemoveAll(c.dir))...)
}

// Processes lists every program of the cluster, running or not, in the order of their creation.
func (c *Cluster) Processes() []*Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.processes)
}

func (c *Cluster) onStop(cleanUp func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cleanUps = append(c.cleanUps, cleanUp)
}

func (c *Cluster) path(elements ...string) string {
	return filepath.Join(c.dir, filepath.Join(elements...))
}
