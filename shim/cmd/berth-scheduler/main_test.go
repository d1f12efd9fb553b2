package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/version"
)

// serveVersion plays an API server of which only the version is asked, and counts the requests.
func serveVersion(t *testing.T, gitVersion string) (masterFlag string, requests *atomic.Int32) {
	requests = &atomic.Int32{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		assert.NoError(t, json.NewEncoder(w).Encode(version.Info{GitVersion: gitVersion}))
	}))
	t.Cleanup(server.Close)
	return "--master=" + server.URL, requests
}

func runScheduler(t *testing.T, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "berth-scheduler", append(args, "--secure-port=0")...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func TestAskingForTheVersionStartsNothing(t *testing.T) {
	master, requests := serveVersion(t, "v1.33.0")
	output, err := runScheduler(t, master, "--version")
	require.Error(t, err)
	assert.Contains(t, output, "run berth --version")
	assert.Zero(t, requests.Load())
}

func TestAnOlderServerGetsAClearMessage(t *testing.T) {
	master, _ := serveVersion(t, "v1.33.5-gke.100")
	output, err := runScheduler(t, master)
	require.Error(t, err)
	assert.Contains(t, output, "the API server runs Kubernetes 1.33, and Berth needs 1.34 or later")
}

func TestTheServersVersionSetsTheFeatureGatesUnlessAFlagDoes(t *testing.T) {
	const pluginSince136 = "NodeDeclaredFeatures"
	configurationWith := func(gitVersion string, flags ...string) string {
		master, _ := serveVersion(t, gitVersion)
		path := filepath.Join(t.TempDir(), "scheduler.yaml")
		output, err := runScheduler(t, append(flags, master, "--write-config-to="+path)...)
		require.NoError(t, err, output)
		written, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(written)
	}
	assert.NotContains(t, configurationWith("v1.35.1"), pluginSince136)
	assert.Contains(t, configurationWith("v1.36.1"), pluginSince136)
	assert.NotContains(t, configurationWith("v1.36.1", "--emulated-version=1.35"), pluginSince136)
}

func TestTheVersionToEmulate(t *testing.T) {
	for server, want := range map[version.Info]string{
		{GitVersion: "v1.34.2-gke.1000"}: "1.34",
		{GitVersion: "v1.35.0+k3s1"}:     "1.35",
		{GitVersion: "v1.36.1-eks-ab12cd3", EmulationMajor: "1", EmulationMinor: "36+"}: "1.36",
		{GitVersion: "v1.37.0-rc.1"}: "1.37",
		{GitVersion: "v1.38.1"}:      "1.37",
		{GitVersion: "v1.38.1", EmulationMajor: "1", EmulationMinor: "36"}: "1.36",
	} {
		emulated, err := versionToEmulate(&server)
		require.NoError(t, err)
		assert.Equal(t, want, emulated, "%#v", server)
	}
}
