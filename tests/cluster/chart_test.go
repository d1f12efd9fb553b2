package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster"
)

const everyValue = `
image: {repository: team/berth, tag: "1", pullSecrets: [pull]}
replicas: 3
extraSchedulerNames: [hami-scheduler, volcano, berth]
nodePool: "pool in (a, b), !spot"
podGroupSelector: pool in (a, b)
engine: {config: {nodePolicy: binpack, queues: {research: {weight: 2}}}}
hami: {deviceConfigMap: hami-scheduler-device}
scheduler: {extraArgs: [--v=4], deviceResourceGroups: [nvidia.com, amd.com]}
webhook:
  failurePolicy: Fail
  existingSecret: own
  annotations: {cert-manager.io/inject-ca-from: berth-system/own}
  namespaceExpressions: [{key: team, operator: Exists}]
  podExpressions: [{key: app, operator: Exists}]
readers: [{kind: Group, name: platform}]
metrics: {serviceLabels: {a: b}, serviceAnnotations: {c: d}, grafanaDashboard: {enabled: true}}
nodeSelector: {role: system}
tolerations: [{operator: Exists}]
affinity: {podAntiAffinity: {}}
podLabels: {a: b}
podAnnotations: {c: d}
`

func TestChart(t *testing.T) {
	chart, err := cluster.FindChart()
	require.NoError(t, err)
	c := cluster.ForTest(t, cluster.Options{WithoutBerth: true})
	run := func(t *testing.T, command string) string {
		t.Helper()
		words := strings.Fields(command)
		if words[0] == "helm" {
			words = append(words, cluster.Release, chart)
		}
		out, err := c.Command(t.Context(), words[0], append(words[1:], "--namespace="+cluster.Namespace)...).CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}
	run(t, "kubectl create namespace "+cluster.Namespace)
	run(t, "kubectl label namespace "+cluster.Namespace+" pod-security.kubernetes.io/enforce=restricted")

	for name, values := range map[string]string{
		"defaults": "", "every value": everyValue, "no webhook": "webhook: {enabled: false}",
	} {
		t.Run("the API server accepts "+name+", as a restricted pod", func(t *testing.T) {
			manifests, err := cluster.RenderChart(t.Context(), chart, values)
			require.NoError(t, err)
			require.NoError(t, c.Apply(t.Context(), manifests, "--server-side", "--dry-run=server"))
			template := deploymentIn(t, manifests).Spec.Template
			pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
			pod.Name = "replica"
			_, err = c.Client.CoreV1().Pods(cluster.Namespace).
				Create(t.Context(), pod, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			require.NoError(t, err)
		})
	}

	t.Run("a misspelt value is refused", func(t *testing.T) {
		_, err := cluster.RenderChart(t.Context(), chart, "webhook: {enable: false}")
		require.ErrorContains(t, err, "'enable' not allowed")
	})

	t.Run("only a supported Kubernetes is accepted", func(t *testing.T) {
		for _, version := range []string{"v1.34.2-gke.100", "v1.35.0-eks-ab12cd3", "v1.38.1"} {
			_, err := cluster.RenderChart(t.Context(), chart, "", "--kube-version="+version)
			require.NoError(t, err)
		}
		_, err := cluster.RenderChart(t.Context(), chart, "", "--kube-version=v1.33.9")
		require.ErrorContains(t, err, "requires kubeVersion: >=1.34")
	})

	run(t, "helm install")

	t.Run("an upgrade keeps the certificate, and replaces pods for a new configuration", func(t *testing.T) {
		const (
			certificate = "kubectl get secret/berth-webhook mutatingwebhookconfiguration/berth.berth-system " +
				"-o=jsonpath={..data}{..caBundle}"
			checksum = "kubectl get deployment/berth -o=jsonpath={..checksum/config}"
		)
		certificateBefore, checksumBefore := run(t, certificate), run(t, checksum)
		require.Contains(t, certificateBefore, "tls.key")
		run(t, "helm upgrade --set=engine.config.nodePolicy=spread")
		assert.Equal(t, certificateBefore, run(t, certificate))
		assert.NotEqual(t, checksumBefore, run(t, checksum))
	})

	t.Run("an upgrade keeps the rules that the leader gave the readers", func(t *testing.T) {
		const rules = `[{"apiGroups":[""],"resourceNames":["leader"],"resources":["pods"],"verbs":["get"]}]`
		run(t, `kubectl patch role/berth-reader --type=merge --patch={"rules":`+rules+`}`)
		for _, serverSide := range []string{"true", "false"} {
			run(t, "helm upgrade --set=podLabels.server-side=is-"+serverSide+" --server-side="+serverSide)
			assert.JSONEq(t, rules, run(t, "kubectl get role/berth-reader -o=jsonpath={.rules}"))
		}
	})

	t.Run("the service account may do no more than it needs", func(t *testing.T) {
		for action, want := range map[string]string{
			"update leases/berth":                "yes",
			"patch nodes":                        "yes",
			"update leases/other":                "no",
			"update roles/berth-reader":          "yes",
			"update configmaps/berth-usage-90":   "yes",
			"update configmaps/berth":            "no",
			"delete configmaps/berth-usage-90":   "no",
			"update roles/berth":                 "no",
			"escalate roles/berth-reader":        "no",
			"get secrets":                        "no",
			"create pods":                        "no",
			"delete pods":                        "no",
			"create pods --subresource=eviction": "yes",
			"patch poddisruptionbudgets":         "no",
			"delete nodes":                       "no",
		} {
			args := append(strings.Fields("auth can-i "+action),
				"--namespace="+cluster.Namespace, "--as=system:serviceaccount:berth-system:berth")
			answer, _ := c.Command(t.Context(), "kubectl", args...).Output() // It exits with 1 for "no".
			assert.Equal(t, want+"\n", string(answer), action)
		}
	})

	t.Run("the fence works after a new install", func(t *testing.T) {
		leases := c.Client.CoordinationV1().Leases(cluster.Namespace)
		lease, err := leases.Create(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: cluster.Release}}, metav1.CreateOptions{})
		require.NoError(t, err)
		// It begins the next term, and waits until a Binding of the one before is refused.
		depose := func(term int32) {
			lease.Spec.LeaseTransitions = new(term + 1)
			lease, err = leases.Update(t.Context(), lease, metav1.UpdateOptions{})
			require.NoError(t, err)
			binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: "p"}, Target: corev1.ObjectReference{Name: "n"}}
			options := metav1.CreateOptions{FieldManager: fmt.Sprintf("berth.dev/%s/%d", lease.UID, term)}
			require.EventuallyWithT(t, func(collect *assert.CollectT) {
				assert.ErrorContains(collect, c.Client.CoreV1().Pods(cluster.Namespace).Bind(t.Context(), binding, options), "deposed leader")
			}, time.Minute, 100*time.Millisecond)
		}
		depose(0)
		out, err := c.Command(t.Context(), "helm", "uninstall", cluster.Release, "--namespace="+cluster.Namespace).CombinedOutput()
		require.NoError(t, err, "%s", out)
		// The API server looks at its policies once a second, and gives no sign of it.
		time.Sleep(3 * time.Second)
		run(t, "helm install")
		depose(1)
	})
}

func TestReplicasAreAdmittedWhereSystemPrioritiesNeedAQuota(t *testing.T) {
	chart, err := cluster.FindChart()
	require.NoError(t, err)
	c := cluster.ForTest(t, cluster.Options{
		WithoutBerth: true, APIServerFlags: []string{"--admission-control-config-file=testdata/limited-priorities.yaml"},
	})
	_, err = c.Kubectl(t.Context(), "run", "stranger", "--image=workload", `--overrides={"spec": {"priorityClassName": "system-cluster-critical"}}`)
	require.ErrorContains(t, err, "insufficient quota to match these scopes")

	out, err := c.Command(t.Context(), "helm", "install", cluster.Release, chart, "--namespace="+cluster.Namespace, "--create-namespace").CombinedOutput()
	require.NoError(t, err, "%s", out)
	_, err = c.Kubectl(t.Context(), "wait", "deployment/berth", "--namespace="+cluster.Namespace, "--for=jsonpath={.status.replicas}=2", "--timeout=2m")
	require.NoError(t, err)
}

func deploymentIn(t *testing.T, manifests string) *appsv1.Deployment {
	objects, err := cluster.Decode(manifests)
	require.NoError(t, err)
	for _, object := range objects {
		if deployment, ok := object.(*appsv1.Deployment); ok {
			return deployment
		}
	}
	require.FailNow(t, "the chart has no Deployment")
	return nil
}
