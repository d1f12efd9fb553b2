package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
)

// requireReachesOnly waits until `kubectl berth` works for the scene's user, and then tries the other pods.
func (s *scene) requireReachesOnly(leader string, others ...string) {
	s.t.Helper()
	kubectl := s.kubectlAs()
	for _, webSockets := range []bool{true, false} {
		s.awaitOutput(func() *exec.Cmd {
			ping := kubectl("berth", "ping")
			ping.Env = append(ping.Env, fmt.Sprint("KUBECTL_PORT_FORWARD_WEBSOCKETS=", webSockets))
			return ping
		}, leader+" answers")
	}

	// kubectl would stop at reading the pod, so this asks the API server for each thing itself.
	config := rest.CopyConfig(s.Config)
	config.Impersonate.UserName = s.name
	api := kubernetes.NewForConfigOrDie(config).CoreV1().RESTClient()
	ask := func(method, path string) error {
		return api.Verb(method).AbsPath("/api/v1/namespaces", cluster.Namespace, path).Do(s.t.Context()).Error()
	}
	for _, pod := range others {
		assert.ErrorContains(s.t, ask("GET", "pods/"+pod), `cannot get resource "pods"`)
		assert.ErrorContains(s.t, ask("GET", "pods/"+pod+"/portforward"), `cannot get resource "pods/portforward"`)
		assert.ErrorContains(s.t, ask("POST", "pods/"+pod+"/portforward"), `cannot create resource "pods/portforward"`)
	}
	assert.ErrorContains(s.t, ask("GET", "pods"), `cannot list resource "pods"`)
}

func TestAReaderReachesTheLeadersPodAndNoOther(t *testing.T) {
	s := newRoughScene(t)
	leader, standby := s.leaderAndStandby()
	neighbours := s.Client.CoreV1().Pods(cluster.Namespace)
	database := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: s.name}, Spec: fixture.Pod("", nil).Spec}
	_, err := neighbours.Create(t.Context(), database, metav1.CreateOptions{})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, neighbours.Delete(context.WithoutCancel(t.Context()), database.Name, *metav1.NewDeleteOptions(0)))
	})
	s.kubectl("create", "rolebinding", s.name, "--role=berth-reader", "--user="+s.name, "--namespace="+cluster.Namespace)
	s.requireReachesOnly(leader.Name, standby.Name, database.Name)

	require.NoError(t, leader.Shim.Terminate(t.Context()))
	s.requireReachesOnly(standby.Name, leader.Name, database.Name)

	// As a tool does that replaces the Role with the chart's.
	s.kubectl("patch", "role/berth-reader", "--type=merge", `--patch={"rules":null}`, "--namespace="+cluster.Namespace)
	s.requireReachesOnly(standby.Name, leader.Name, database.Name)
}
