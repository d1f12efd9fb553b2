package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	baseversion "k8s.io/component-base/version"

	"berth.dev/berth/tests/cluster/standin"
)

const (
	controlPlaneProgram = "berth-control-plane"
	// High enough that no client of a benchmark is throttled.
	unthrottledQPS = 10000
)

// The versions of Kubernetes that a cluster can run.
const (
	// NewestKubernetes is built from the module in go.mod.
	NewestKubernetes = baseversion.DefaultKubeBinaryVersion
	// OldestKubernetes comes from environment-cluster.yml.
	OldestKubernetes = "1.34"
)

// newComponent prepares one of Kubernetes' own programs, at the cluster's version.
func (c *Cluster) newComponent(name string, ready probe, command ...string) *Process {
	if c.kubernetes != OldestKubernetes {
		command = slices.Insert(command, 0, controlPlaneProgram)
	}
	return c.newProcess(name, ready, command...)
}

func (c *Cluster) startControlPlane(ctx context.Context, apiServerFlags []string) error {
	etcdPort, etcdErr := c.reservePort()
	peerPort, peerErr := c.reservePort()
	apiPort, apiErr := c.reservePort()
	if err := errors.Join(etcdErr, peerErr, apiErr); err != nil {
		return err
	}
	if err := c.createCredentials(apiPort); err != nil {
		return fmt.Errorf("create credentials: %w", err)
	}
	etcdURL := "http://" + address(etcdPort)
	c.Etcd = c.newEtcd(etcdURL, "http://"+address(peerPort))
	c.APIServer = c.newAPIServer(etcdURL, apiPort)
	c.APIServer.command = append(c.APIServer.command, apiServerFlags...)
	c.ControllerManager = c.newControllerManager()
	return startInOrder(ctx, c.Etcd, c.APIServer, c.ControllerManager)
}

func startInOrder(ctx context.Context, processes ...*Process) error {
	for _, process := range processes {
		if err := process.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) newEtcd(clientURL, peerURL string) *Process {
	return c.newProcess("etcd", answersOK(clientURL+"/health"), controlPlaneProgram, "etcd",
		"--data-dir="+c.path("etcd"),
		"--listen-client-urls="+clientURL,
		"--advertise-client-urls="+clientURL,
		"--listen-peer-urls="+peerURL,
		"--initial-advertise-peer-urls="+peerURL,
		"--initial-cluster=default="+peerURL,
		"--logger=zap",
		"--log-level=warn",
		// The data need to survive a killed process, but not a lost machine.
		"--unsafe-no-fsync")
}

func (c *Cluster) newAPIServer(etcdURL string, port int) *Process {
	ready := func(ctx context.Context) error {
		return c.Client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
	}
	return c.newComponent("kube-apiserver", ready, "kube-apiserver",
		"--etcd-servers="+etcdURL,
		"--bind-address="+loopback,
		"--advertise-address="+loopback,
		fmt.Sprint("--secure-port=", port),
		"--tls-cert-file="+c.path(servingCertFile),
		"--tls-private-key-file="+c.path(servingKeyFile),
		"--token-auth-file="+c.path(tokenFile),
		"--authorization-mode=RBAC",
		"--service-account-issuer="+c.Config.Host,
		"--service-account-key-file="+c.path(signingKeyFile),
		"--service-account-signing-key-file="+c.path(signingKeyFile),
		"--service-cluster-ip-range=10.0.0.0/24",
		// HAMi's own pods and tests of its webhook are privileged.
		"--allow-privileged",
		// An endpoint may not be on loopback.
		"--endpoint-reconciler-type=none",
		// It would refuse a new namespace's pods until a controller has made its service account.
		"--disable-admission-plugins=ServiceAccount")
}

func (c *Cluster) newControllerManager() *Process {
	ready := func(ctx context.Context) error {
		accounts := c.Client.CoreV1().ServiceAccounts(metav1.NamespaceDefault)
		_, err := accounts.Get(ctx, "default", metav1.GetOptions{})
		return err
	}
	return c.newComponent("kube-controller-manager", ready, "kube-controller-manager",
		"--kubeconfig="+c.Kubeconfig,
		"--secure-port=0",
		// With an election it would exit whenever a test stops the API server.
		"--leader-elect=false",
		// This one rewrites every node as the cluster grows, for the sake of real kubelets.
		"--controllers=*,-ttl-controller",
		"--flex-volume-plugin-dir="+c.path("volume-plugins"),
		fmt.Sprint("--node-monitor-grace-period=", 3*standin.DefaultLeasePeriod),
		fmt.Sprint("--kube-api-qps=", unthrottledQPS),
		fmt.Sprint("--kube-api-burst=", unthrottledQPS))
}
