package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apimachinery/pkg/util/wait"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/clientcmd"
	baseversion "k8s.io/component-base/version"
	"k8s.io/klog/v2"
	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
	"sigs.k8s.io/yaml"
)

const emulatedVersionFlag = "emulated-version"

var (
	builtOn = version.MustParse(baseversion.DefaultKubeBinaryVersion)
	// kube-scheduler can emulate the three versions before its own.
	oldestServer = builtOn.SubtractMinor(3)
)

// emulateAPIServer sets the feature gates to those of the API server's version, where that is older than
// this program's. With newer ones, kube-scheduler would wait for ever on kinds that the server lacks.
func emulateAPIServer(ctx context.Context, upstream *options.Options, flags *pflag.FlagSet) error {
	server, err := awaitServerVersion(ctx, upstream)
	if err != nil {
		return err
	}
	emulated, err := versionToEmulate(server)
	if err != nil {
		return err
	}
	if !flags.Changed(emulatedVersionFlag) {
		if err := flags.Set(emulatedVersionFlag, emulated); err != nil {
			return err
		}
	}
	return upstream.ComponentGlobalsRegistry.Set()
}

func versionToEmulate(server *apiversion.Info) (string, error) {
	// Cloud providers add suffixes to the version strings, as in v1.34.2-gke.100 and 34+.
	text := server.GitVersion
	if server.EmulationMinor != "" {
		text = server.EmulationMajor + "." + server.EmulationMinor
	}
	served, err := version.ParseMajorMinor(text)
	switch {
	case err != nil:
		return "", fmt.Errorf("reading the API server's version: %w", err)
	case served.LessThan(oldestServer):
		return "", fmt.Errorf("the API server runs Kubernetes %s, and Berth needs %s or later; upgrade the cluster", served, oldestServer)
	case served.LessThan(builtOn):
		return served.String(), nil
	default:
		return builtOn.String(), nil
	}
}

func awaitServerVersion(ctx context.Context, upstream *options.Options) (server *apiversion.Info, _ error) {
	kubeconfig, err := kubeconfigPath(upstream)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags(upstream.Master, kubeconfig)
	if err != nil {
		return nil, err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		var err error
		if server, err = client.ServerVersionWithContext(ctx); err != nil {
			klog.FromContext(ctx).Error(err, "Could not read the API server's version; retrying")
		}
		return err == nil, nil
	})
	return server, err
}

// kubeconfigPath finds the kubeconfig without kube-scheduler's own loader, whose defaults depend on the
// feature gates.
func kubeconfigPath(upstream *options.Options) (string, error) {
	if upstream.ConfigFile == "" {
		return upstream.Deprecated.Kubeconfig, nil
	}
	text, err := os.ReadFile(upstream.ConfigFile)
	if err != nil {
		return "", err
	}
	var config configv1.KubeSchedulerConfiguration
	if err := yaml.Unmarshal(text, &config); err != nil {
		return "", fmt.Errorf("%s: %w", upstream.ConfigFile, err)
	}
	return config.ClientConnection.Kubeconfig, nil
}
