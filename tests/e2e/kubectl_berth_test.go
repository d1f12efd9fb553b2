package e2e

import (
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/client-go/tools/clientcmd"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/program"
)

// kubectlAs returns a maker of kubectl commands for a user of the scene's name, who has no role yet.
func (s *scene) kubectlAs() func(args ...string) *exec.Cmd {
	config, err := clientcmd.LoadFromFile(s.Kubeconfig)
	require.NoError(s.t, err)
	for _, user := range config.AuthInfos {
		user.Impersonate = s.name
	}
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	require.NoError(s.t, clientcmd.WriteToFile(*config, path))
	return func(args ...string) *exec.Cmd {
		cmd := s.Command(s.t.Context(), "kubectl", args...)
		cmd.Env = append(cmd.Env, "KUBECONFIG="+path)
		return cmd
	}
}

func (s *scene) awaitOutput(command func() *exec.Cmd, text string) {
	s.t.Helper()
	s.eventually(func(c *assert.CollectT) {
		output, err := command().CombinedOutput()
		require.NoError(c, err, "%s", output)
		assert.Contains(c, string(output), text)
	})
}

func TestKubectlBerthReadsTheLeaderAndFollowsIt(t *testing.T) {
	s := newRoughScene(t)
	s.addHAMiNode(1)
	s.run(s.sharingPod("before", 4000))
	leader, standby := s.leaderAndStandby()
	kubectl := s.kubectlAs()
	ping := func() *exec.Cmd { return kubectl("berth", "ping") }

	refusal, err := ping().CombinedOutput()
	require.Error(t, err)
	assert.Regexp(t, "(?s)Forbidden.*needs the Role berth-reader", string(refusal))

	s.kubectl("create", "rolebinding", s.name, "--role=berth-reader", "--user="+s.name, "--namespace="+cluster.Namespace)
	s.awaitOutput(ping, leader.Name+" answers")
	s.awaitOutput(func() *exec.Cmd { return kubectl("berth", "plan", "--output=json", "--context=berth-throwaway") }, `"evictions"`)
	refusal, err = kubectl("berth", "ping", "--context=absent").CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(refusal), "absent")

	// Even with a tunnel of their own, a reader meets no call that changes anything.
	tunnel := program.Start(t, kubectl("port-forward", "--namespace="+cluster.Namespace, "--address=127.0.0.1", leader.Name, ":50052"))
	_, err = program.Scheduler(t, tunnel.Await(`from (\S+) ->`)).Apply(t.Context(), &berthv1.ApplyRequest{})
	assert.Equal(t, codes.Unimplemented, status.Code(err), err)

	_, url := program.Dashboard(t, kubectl("berth", "dashboard"))
	awaitView := func(replica *cluster.Replica, pod string) {
		s.eventually(func(c *assert.CollectT) {
			view, err := cluster.Get(t.Context(), url+"api/view?search="+s.name+"/"+pod)
			require.NoError(c, err)
			assert.Regexp(c, `"source":"[^"]*`+replica.Name+`","error":""`, view)
			assert.Contains(c, view, `"matchingCards":1,`)
		})
	}
	awaitView(leader, "before")
	for path, want := range map[string]string{
		"api/view?group=rack":                `"nodeLabels":\["`,
		"api/pod?name=" + s.name + "/before": `"placed":1,`,
		"api/usage?days=2":                   `"heldCardHours":\[`,
	} {
		s.eventually(func(c *assert.CollectT) {
			answer, err := cluster.Get(t.Context(), url+path)
			require.NoError(c, err)
			assert.Regexp(c, want, answer)
		})
	}

	// The old leader's engine lives on, so only the Lease shows that it is the wrong one to ask.
	leader.Shim.Kill()
	s.expireLease()
	s.run(s.sharingPod("after", 4000))
	awaitView(standby, "after")
	s.awaitOutput(ping, standby.Name+" answers")

	metrics, err := cluster.Get(t.Context(), standby.EngineMetricsURL)
	require.NoError(t, err)
	assert.Contains(t, metrics, "\nberth_leader 1\n")
}

func TestTheLivenessProbeFailsWhileTheEngineHangs(t *testing.T) {
	s := newRoughScene(t)
	_, standby := s.leaderAndStandby()
	standby.Engine.Signal(syscall.SIGSTOP)
	err := standby.ProbeEngine(t.Context())
	standby.Engine.Signal(syscall.SIGCONT)
	require.ErrorContains(t, err, "no answer")
	s.eventually(func(c *assert.CollectT) { assert.NoError(c, standby.ProbeEngine(t.Context())) })
}
