package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Replica is one pod of Berth. Unlike in a pod, a program that exits stays down until started.
type Replica struct {
	// Name is that of its Pod, if it has one.
	Name         string
	Engine, Shim *Process
	// EngineAddress is the engine's socket, as gRPC and `berth --server` take it.
	EngineAddress string
	// These serve the berth_* series, the hami_* series, and kube-scheduler's own.
	EngineMetricsURL, MetricsURL, SchedulerMetricsURL string

	webhookAddress string
	// From the ports that the chart gives the engine to those that it really has.
	enginePorts map[int32]int
}

// Start runs whichever of the two programs is down, and waits until it is ready.
func (r *Replica) Start(ctx context.Context) error {
	return startInOrder(ctx, slices.DeleteFunc([]*Process{r.Engine, r.Shim}, (*Process).Running)...)
}

// ProbeEngine runs the chart's liveness probe of the engine.
func (r *Replica) ProbeEngine(ctx context.Context) error { return r.Engine.ready(ctx) }

// Kill ends both programs, as losing their machine would.
func (r *Replica) Kill() {
	r.Shim.Kill()
	r.Engine.Kill()
}

var leadingMetric = regexp.MustCompile(`(?m)^leader_election_master_status\{.*\} 1$`)

func (r *Replica) leads(ctx context.Context) bool {
	metrics, err := Get(ctx, r.SchedulerMetricsURL)
	return err == nil && leadingMetric.MatchString(metrics)
}

// newReplica turns the chart's pod into processes: volumes become folders, and ports free ones.
func (c *Cluster) newReplica(ctx context.Context, name string, pod corev1.PodSpec, runtime Runtime, kubeconfig string, env []string) (*Replica, error) {
	dir := c.path(name)
	for _, volume := range pod.Volumes {
		if err := c.writeVolume(ctx, filepath.Join(dir, volume.Name), volume); err != nil {
			return nil, fmt.Errorf("volume %s: %w", volume.Name, err)
		}
	}
	metricsPort, metricsErr := c.reservePort()
	webhookPort, webhookErr := c.reservePort()
	securePort, secureErr := c.reservePort()
	var configErr error
	if runtime == nil {
		runtime, configErr = inLocalFolders, setKubeconfig(filepath.Join(dir, "config", "scheduler.yaml"), kubeconfig)
	}
	engine := pod.InitContainers[0]
	engineCommand := runtime(pod, engine, dir, commandOf(engine, name))
	enginePorts, engineErr := c.moveToFreePorts(engineCommand)
	if err := errors.Join(metricsErr, webhookErr, secureErr, configErr, engineErr); err != nil {
		return nil, err
	}

	socket := filepath.Join(dir, "socket", "engine.sock")
	metricsHost := "http://" + address(metricsPort)
	livenessCommand := runtime(pod, engine, dir, engine.LivenessProbe.Exec.Command)
	shimCommand := append(runtime(pod, pod.Containers[0], dir, commandOf(pod.Containers[0], name)),
		"--metrics-bind-address="+address(metricsPort),
		"--webhook-bind-address="+address(webhookPort),
		"--bind-address="+loopback,
		fmt.Sprint("--secure-port=", securePort),
		"--authorization-always-allow-paths=/healthz,/metrics")
	replica := &Replica{
		Name:   name,
		Engine: c.newProcess(name+"-engine", succeeds(livenessCommand), engineCommand...),
		Shim: c.newProcess(name+"-shim",
			answersOK(metricsHost+pod.Containers[0].ReadinessProbe.HTTPGet.Path), shimCommand...),
		EngineAddress:       "unix:" + socket,
		EngineMetricsURL:    "http://" + address(enginePorts[engine.Ports[0].ContainerPort]) + "/metrics",
		MetricsURL:          metricsHost + "/metrics",
		SchedulerMetricsURL: "https://" + address(securePort) + "/metrics",
		webhookAddress:      address(webhookPort),
		enginePorts:         enginePorts,
	}
	for _, process := range []*Process{replica.Engine, replica.Shim} {
		process.env = append(process.env, env...)
	}
	return replica, nil
}

var listenFlag = regexp.MustCompile(`^(--[a-z-]+=)[0-9.]*:([0-9]+)$`)

// moveToFreePorts rewrites each --flag=HOST:PORT, and returns where each port went.
func (c *Cluster) moveToFreePorts(command []string) (map[int32]int, error) {
	moves := map[int32]int{}
	for i, arg := range command {
		if parts := listenFlag.FindStringSubmatch(arg); parts != nil {
			from, parseErr := strconv.ParseInt(parts[2], 10, 32)
			to, reserveErr := c.reservePort()
			if err := errors.Join(parseErr, reserveErr); err != nil {
				return nil, err
			}
			moves[int32(from)], command[i] = to, parts[1]+address(to)
		}
	}
	return moves, nil
}

func commandOf(container corev1.Container, podName string) []string {
	command := slices.Concat(container.Command, container.Args)
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil && from.FieldRef.FieldPath == "metadata.name" {
			for i := range command {
				command[i] = strings.ReplaceAll(command[i], "$("+variable.Name+")", podName)
			}
		}
	}
	return command
}

func inLocalFolders(_ corev1.PodSpec, container corev1.Container, dir string, command []string) []string {
	command = slices.Clone(command)
	for _, mount := range container.VolumeMounts {
		for i := range command {
			command[i] = strings.Replace(command[i], mount.MountPath+"/", filepath.Join(dir, mount.Name)+"/", 1)
		}
	}
	return command
}

func (c *Cluster) writeVolume(ctx context.Context, dir string, volume corev1.Volume) error {
	errs := []error{os.MkdirAll(dir, 0o700)}
	switch {
	case volume.ConfigMap != nil:
		configMap, err := c.Client.CoreV1().ConfigMaps(Namespace).Get(ctx, volume.ConfigMap.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for name, content := range configMap.Data {
			errs = append(errs, writeFile(filepath.Join(dir, name), []byte(content)))
		}
	case volume.Secret != nil:
		secret, err := c.Client.CoreV1().Secrets(Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for name, content := range secret.Data {
			errs = append(errs, writeFile(filepath.Join(dir, name), content))
		}
	}
	return errors.Join(errs...)
}

// kube-scheduler ignores --kubeconfig when it has a configuration file.
func setKubeconfig(configPath, kubeconfig string) error {
	text, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	var config map[string]any
	if err := yaml.Unmarshal(text, &config); err != nil {
		return err
	}
	if err := unstructured.SetNestedField(config, kubeconfig, "clientConnection", "kubeconfig"); err != nil {
		return err
	}
	if text, err = yaml.Marshal(config); err != nil {
		return err
	}
	return writeFile(configPath, text)
}
