// Command berth-scheduler is kube-scheduler with the Berth plugin, its webhook and its metrics.
package main

import (
	"errors"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/server"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	"k8s.io/component-base/cli"
	cliflag "k8s.io/component-base/cli/flag"
	"k8s.io/component-base/cli/globalflag"
	"k8s.io/component-base/logs"
	logsapi "k8s.io/component-base/logs/api/v1"
	_ "k8s.io/component-base/logs/json/register"
	_ "k8s.io/component-base/metrics/prometheus/clientgo"
	"k8s.io/component-base/term"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
)

// flags are the settings that kube-scheduler lacks.
type flags struct {
	engineAddress        string
	podName              string
	readerRole           string
	usageHistory         string
	nodeSelector         string
	podGroupSelector     string
	metricsAddress       string
	webhookAddress       string
	webhookCertFile      string
	webhookKeyFile       string
	keepDefaultScheduler bool
	deviceBindingTimeout time.Duration
}

func (f *flags) addTo(set *pflag.FlagSet) {
	set.StringVar(&f.engineAddress, "engine-address", "unix:/run/berth/engine.sock", "Where this replica's engine listens.")
	set.StringVar(&f.podName, "pod-name", "", "This replica's pod, which the Lease names while it leads. Empty means the host name.")
	set.StringVar(&f.readerRole, "reader-role", "", "A Role beside the Lease, whose rules the leader points at its own pod. Empty means none.")
	set.StringVar(&f.usageHistory, "usage-history", "", "How the names begin of the ConfigMaps, beside the Lease, that store the history of usage. Empty means none.")
	set.StringVar(&f.nodeSelector, "node-selector", "", "A label selector for the node pool. Empty means all nodes.")
	set.StringVar(&f.podGroupSelector, "pod-group-selector", "", "A label selector for the PodGroups to read and write. Empty means all.")
	set.DurationVar(&f.deviceBindingTimeout, "device-binding-timeout", 10*time.Minute, "How long a DRA device may take to meet its binding conditions.")
	set.StringVar(&f.metricsAddress, "metrics-bind-address", ":9395", "Where to serve /metrics and /readyz over HTTP.")
	set.StringVar(&f.webhookAddress, "webhook-bind-address", ":9443", "Where to serve /mutate over HTTPS.")
	set.StringVar(&f.webhookCertFile, "webhook-cert-file", "", "The webhook's certificate. Without one there is no webhook.")
	set.StringVar(&f.webhookKeyFile, "webhook-key-file", "", "The key of --webhook-cert-file.")
	set.BoolVar(&f.keepDefaultScheduler, "webhook-keep-default-scheduler", false, "Leave alone the pods that name default-scheduler.")
}

// newCommand replaces kube-scheduler's own command, which gives no access to the Scheduler that it
// makes.
func newCommand() *cobra.Command {
	var own flags
	upstream := options.NewOptions()
	command := &cobra.Command{
		Use:  "berth-scheduler",
		Long: "kube-scheduler with the Berth plugin, which places pods on shares of GPUs.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// Kubernetes' global flags bring --version, which must not start a scheduler.
			if command.Flags().Changed("version") {
				return errors.New("this program has the version of the berth beside it; run berth --version")
			}
			ctx := server.SetupSignalContext()
			if err := emulateAPIServer(ctx, upstream, command.Flags()); err != nil {
				return err
			}
			if err := logsapi.ValidateAndApply(upstream.Logs, utilfeature.DefaultFeatureGate); err != nil {
				return err
			}
			klog.FromContext(ctx).Info("Behaving as a version of Kubernetes", "version", utilfeature.DefaultMutableFeatureGate.EmulationVersion().String())
			return run(ctx, upstream, own)
		},
	}
	own.addTo(upstream.Flags.FlagSet("berth"))
	globalflag.AddGlobalFlags(upstream.Flags.FlagSet("global"), command.Name(), logs.SkipLoggingConfigurationFlags())
	for _, set := range upstream.Flags.FlagSets {
		command.Flags().AddFlagSet(set)
	}
	command.MarkFlagsRequiredTogether("webhook-cert-file", "webhook-key-file")
	columns, _, _ := term.TerminalSize(command.OutOrStdout())
	cliflag.SetUsageAndHelpFunc(command, *upstream.Flags, columns)
	return command
}

func main() {
	os.Exit(cli.Run(newCommand()))
}
