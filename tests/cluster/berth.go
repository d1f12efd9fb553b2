package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"
)

// BerthOptions say how Berth is installed.
type BerthOptions struct {
	// Replicas is 1 if zero.
	Replicas int
	// Values overrides the chart's values, in YAML.
	Values string
	// HAMiDeviceConfig, if set, is the device-config.yaml of a ConfigMap that the chart mounts.
	HAMiDeviceConfig string
	// Env holds NAME=VALUE pairs for the engine and the shim, which inherit only GORACE.
	Env []string
	// APIServerURL, if set, is where the shim finds the API server: a test's own TCP relay, say.
	APIServerURL func(replica int) string
	// ShowPods gives each replica a Pod, on a tainted node outside Berth's pool. `kubectl berth` needs it.
	ShowPods bool
	// Chart is the chart's folder. Empty means FindChart.
	Chart string
	// Runtime, if set, runs the containers' commands in place of the programs on the PATH.
	Runtime Runtime
}

// A Runtime returns the command line that runs a command in a container of the pod, with the service
// account's credentials. Each of the pod's volumes is a folder in volumes.
type Runtime func(pod corev1.PodSpec, container corev1.Container, volumes string, command []string) []string

// InstallBerth applies the chart, and runs the containers of its Deployment as local processes
// under its service account. It returns once a replica leads and the webhook can be reached.
func (c *Cluster) InstallBerth(ctx context.Context, options BerthOptions) error {
	webhookPort, err := c.reservePort()
	if err != nil {
		return err
	}
	objects, err := c.renderBerth(ctx, options, webhookPort)
	if err != nil {
		return err
	}
	pod, hasWebhook, err := c.applyWithoutPods(ctx, objects)
	if err != nil {
		return err
	}
	if options.ShowPods {
		pod.Spec.Containers[0].Args = withoutSystemNode(pod.Spec.Containers[0].Args)
	}
	if err := c.startReplicas(ctx, pod.Spec, options); err != nil {
		return err
	}
	if options.ShowPods {
		if err := c.showReplicasAsPods(ctx, pod); err != nil {
			return err
		}
	}
	if _, err := c.Leader(ctx); err != nil || !hasWebhook {
		return err
	}
	return c.serveWebhook(ctx, webhookPort)
}

func (c *Cluster) renderBerth(ctx context.Context, options BerthOptions, webhookPort int) (_ []runtime.Object, err error) {
	if options.Chart == "" {
		if options.Chart, err = FindChart(); err != nil {
			return nil, err
		}
	}
	objects := []runtime.Object{&corev1.Namespace{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: Namespace},
	}}
	flags := []string{fmt.Sprint("--set=webhook.servicePort=", webhookPort)}
	if options.HAMiDeviceConfig != "" {
		const name = "hami-scheduler-device"
		flags = append(flags, "--set=hami.deviceConfigMap="+name)
		objects = append(objects, &corev1.ConfigMap{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: Namespace},
			Data:       map[string]string{"device-config.yaml": options.HAMiDeviceConfig},
		})
	}
	manifests, err := RenderChart(ctx, options.Chart, options.Values, flags...)
	if err != nil {
		return nil, err
	}
	rendered, err := Decode(manifests)
	return append(objects, rendered...), err
}

// applyWithoutPods holds back the Deployment and returns its pod. Services become aliases of
// loopback, so the API server reaches the webhook with the chart's own certificate and settings.
func (c *Cluster) applyWithoutPods(ctx context.Context, objects []runtime.Object) (pod corev1.PodTemplateSpec, hasWebhook bool, _ error) {
	var documents []string
	for _, object := range objects {
		switch object := object.(type) {
		case *appsv1.Deployment:
			pod = object.Spec.Template
			continue
		case *corev1.Service:
			object.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: loopback}
		case *admissionv1.MutatingWebhookConfiguration:
			hasWebhook = true
		}
		document, err := yaml.Marshal(object)
		if err != nil {
			return pod, false, err
		}
		documents = append(documents, string(document))
	}
	return pod, hasWebhook, c.Apply(ctx, strings.Join(documents, "---\n"), "--server-side", "--validate=false")
}

func (c *Cluster) startReplicas(ctx context.Context, pod corev1.PodSpec, options BerthOptions) error {
	const weekInSeconds int64 = 7 * 24 * 60 * 60
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: ptr.To(weekInSeconds)},
	}
	token, err := c.Client.CoreV1().ServiceAccounts(Namespace).
		CreateToken(ctx, pod.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	for i := range cmp.Or(options.Replicas, 1) {
		name, server := fmt.Sprint("berth-", i), c.Config.Host
		if options.APIServerURL != nil {
			server = options.APIServerURL(i)
		}
		kubeconfig := c.path(name + ".kubeconfig")
		if err := c.writeKubeconfig(kubeconfig, server, token.Status.Token); err != nil {
			return err
		}
		replica, err := c.newReplica(ctx, name, pod, options.Runtime, kubeconfig, slices.Concat(options.Env, []string{"GORACE=" + os.Getenv("GORACE")}))
		if err != nil {
			return err
		}
		c.Replicas = append(c.Replicas, replica)
		if err := replica.Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Leader waits until a replica holds the Lease, and returns it.
func (c *Cluster) Leader(ctx context.Context) (leader *Replica, err error) {
	err = await(ctx, func(ctx context.Context) error {
		for _, replica := range c.Replicas {
			if replica.leads(ctx) {
				leader = replica
				return nil
			}
		}
		return errors.New("no replica of Berth leads")
	})
	return leader, err
}
