package main

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const asCommand = "BERTH_CLUSTER_TEST_RUNS_MAIN"

// The test binary stands in for the command, so that nothing has to be built first.
func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		main()
	}
	m.Run()
}

func command(args ...string) (*exec.Cmd, *strings.Builder) {
	var stderr strings.Builder
	cmd := exec.Command(os.Args[0], args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), asCommand+"=1"), &stderr
	return cmd, &stderr
}

func assertCleanedUp(t *testing.T, kubeconfig string) {
	t.Helper()
	dir := filepath.Dir(strings.TrimSpace(kubeconfig))
	require.Contains(t, dir, "berth-cluster-")
	assert.NoDirExists(t, dir)
	commandLines, err := filepath.Glob("/proc/[0-9]*/cmdline")
	require.NoError(t, err)
	for _, path := range commandLines {
		commandLine, _ := os.ReadFile(path) // The process may have ended meanwhile.
		assert.NotContains(t, string(commandLine), dir+"/")
	}
}

func TestReturnsTheExitCodeAndCleansUp(t *testing.T) {
	cmd, stderr := command("--without-berth", "--",
		"sh", "-c", `kubectl get namespace default >&2 && echo "$KUBECONFIG" && exit 7`)
	kubeconfig, _ := cmd.Output()
	assert.Equal(t, 7, cmd.ProcessState.ExitCode(), stderr)
	assertCleanedUp(t, string(kubeconfig))
}

func TestPassesOnASignalAndCleansUp(t *testing.T) {
	cmd, stderr := command("--without-berth", "--", "sh", "-c", `echo "$KUBECONFIG" && exec sleep 600`)
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	kubeconfig, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(t, err)
	require.NoError(t, cmd.Process.Signal(syscall.SIGTERM))
	require.Error(t, cmd.Wait())
	assert.Equal(t, exitSignaled+int(syscall.SIGTERM), cmd.ProcessState.ExitCode(), stderr)
	assertCleanedUp(t, kubeconfig)
}

func TestAViolationFailsASuccessfulCommand(t *testing.T) {
	cmd, stderr := command("--without-berth", "--", "sh", "-c",
		"kubectl apply -f testdata/overbooked.yaml && kubectl wait pod/greedy --for=jsonpath={.status.phase}=Failed")
	require.Error(t, cmd.Run())
	assert.Equal(t, exitFailure, cmd.ProcessState.ExitCode())
	assert.Contains(t, stderr.String(), "a card is overbooked: pod default/greedy on node n1")
}

func TestRefusesBadArgumentsBeforeStartingAnything(t *testing.T) {
	for args, code := range map[string]int{
		"":                             exitUsage,
		"--replicas=0 -- true":         exitUsage,
		"--kubernetes=1.35 -- true":    exitUsage,
		"--gpu-nodes=-1 -- true":       exitUsage,
		"--values=missing.yaml -- env": exitUsage,
		"-- no-such-command":           exitNotFound,
	} {
		cmd, stderr := command(strings.Fields(args)...)
		require.Error(t, cmd.Run())
		assert.Equal(t, code, cmd.ProcessState.ExitCode(), args)
		assert.NotContains(t, stderr.String(), "starting")
	}
}
