package cluster

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"berth.dev/berth/tests/cluster/standin"
)

const (
	systemNode = "berth-system"
	// Both the label and the taint of that node.
	systemNodeKey = "stand-in.berth.dev/runs-berth"
)

// showReplicasAsPods gives each replica a Pod on a node of their own, so that `kubectl port-forward`
// reaches it through the API server, as on a real cluster.
func (c *Cluster) showReplicasAsPods(ctx context.Context, template corev1.PodTemplateSpec) error {
	kubelet := standin.ServePortForward(c.dialReplica)
	c.onStop(kubelet.Close)
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: systemNode, Labels: map[string]string{systemNodeKey: ""}},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: systemNodeKey, Effect: corev1.TaintEffectNoSchedule}}},
		Status:     corev1.NodeStatus{Addresses: []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: loopback}}},
	}
	node.Status.DaemonEndpoints.KubeletEndpoint.Port = int32(kubelet.Listener.Addr().(*net.TCPAddr).Port)
	if err := c.AddNodes(ctx, node); err != nil {
		return err
	}
	for _, replica := range c.Replicas {
		pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		pod.Name, pod.Spec.NodeName = replica.Name, systemNode
		if err := c.createRunning(ctx, pod); err != nil {
			return fmt.Errorf("pod %s: %w", pod.Name, err)
		}
	}
	return nil
}

// The stand-in may have been told to leave pods alone.
func (c *Cluster) createRunning(ctx context.Context, pod *corev1.Pod) error {
	pods := c.Client.CoreV1().Pods(Namespace)
	if _, err := pods.Create(ctx, pod, metav1.CreateOptions{}); err != nil {
		return err
	}
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil {
			current.Status.Phase = corev1.PodRunning
			_, err = pods.UpdateStatus(ctx, current, metav1.UpdateOptions{})
		}
		return err
	})
}

func (c *Cluster) dialReplica(ctx context.Context, pod string, port int32) (net.Conn, error) {
	for _, replica := range c.Replicas {
		if local, listens := replica.enginePorts[port]; listens && replica.Name == pod {
			return new(net.Dialer).DialContext(ctx, "tcp", address(local))
		}
	}
	return nil, fmt.Errorf("nothing listens on port %d of pod %s", port, pod)
}

// withoutSystemNode keeps that node out of the shim's pool, and so out of Berth's counts and reasons.
func withoutSystemNode(args []string) []string {
	const flag = "--node-selector="
	args = slices.Clone(args)
	if i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag) }); i >= 0 {
		args[i] += ",!" + systemNodeKey
		return args
	}
	return append(args, flag+"!"+systemNodeKey)
}
