package packaging

import (
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
	"berth.dev/berth/tests/program"
)

// push sends an archive or a layout to a new registry on loopback, and returns the image's name there.
func push(t *testing.T, path string) string {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	registry := program.Start(t, exec.Command("crane", "registry", "serve", "--address=127.0.0.1:0"))
	name := "127.0.0.1:" + registry.Await(`serving on port (\d+)`) + "/berth:test"
	run(t, "crane", "push", path, name)
	return name
}

type image struct {
	root   string
	Config struct {
		User string
		Env  []string
	}
}

func pull(t *testing.T, name string) image {
	pulled, files := image{root: t.TempDir()}, filepath.Join(t.TempDir(), "files.tar")
	require.NoError(t, json.Unmarshal([]byte(run(t, "crane", "config", name)), &pulled))
	run(t, "crane", "export", name, files)
	// In a user namespace the chart's user owns the unpacked files, so running them cannot show this.
	for entry := range strings.Lines(run(t, "tar", "--list", "--verbose", "--numeric-owner", "--file="+files)) {
		assert.Regexp(t, `^(-rw-r--r--|[-d]rwxr-xr-x|l\S+) 0/0 `, entry, "root must own it, and all must be able to use it")
	}
	run(t, "tar", "--extract", "--file="+files, "--directory="+pulled.root)
	return pulled
}

// runtime gives a container what a kubelet would, and nothing of this machine but its network.
func (i image) runtime(t *testing.T, c *cluster.Cluster) cluster.Runtime {
	apiServer, err := url.Parse(c.Config.Host)
	require.NoError(t, err)
	return func(pod corev1.PodSpec, container corev1.Container, volumes string, command []string) []string {
		user, group := fmt.Sprint(*pod.SecurityContext.RunAsUser), fmt.Sprint(*pod.SecurityContext.RunAsGroup)
		assert.Equal(t, user+":"+group, i.Config.User)
		sandbox := []string{
			"bwrap", "--die-with-parent", "--unshare-user", "--uid", user, "--gid", group, "--cap-drop", "ALL",
			"--bind", i.root, "/", "--proc", "/proc", "--dev", "/dev", "--chdir", "/",
			"--ro-bind", serviceAccountFiles(t, c, pod.ServiceAccountName), "/var/run/secrets/kubernetes.io/serviceaccount",
			"--clearenv",
			"--setenv", "KUBERNETES_SERVICE_HOST", apiServer.Hostname(), "--setenv", "KUBERNETES_SERVICE_PORT", apiServer.Port(),
		}
		for _, variable := range i.Config.Env {
			name, value, _ := strings.Cut(variable, "=")
			sandbox = append(sandbox, "--setenv", name, value)
		}
		for _, mount := range container.VolumeMounts {
			bind := "--bind"
			if mount.ReadOnly {
				bind = "--ro-bind"
			}
			sandbox = append(sandbox, bind, filepath.Join(volumes, mount.Name), mount.MountPath)
		}
		return slices.Concat(sandbox, []string{"--remount-ro", "/", "--"}, command)
	}
}

func serviceAccountFiles(t *testing.T, c *cluster.Cluster, account string) string {
	token, err := c.Client.CoreV1().ServiceAccounts(cluster.Namespace).
		CreateToken(t.Context(), account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "token"), []byte(token.Status.Token), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.crt"), c.Config.CAData, 0o600))
	return dir
}

// Installing waits for the engine's liveness probe, which runs in the image too, and for readiness.
func testImageSchedules(t *testing.T, name string) {
	pulled := pull(t, name)
	c := cluster.ForTest(t, cluster.Options{WithoutBerth: true})
	require.NoError(t, c.InstallBerth(t.Context(), cluster.BerthOptions{Runtime: pulled.runtime(t, c)}))
	require.NoError(t, c.AddNodes(t.Context(), fixture.HAMiNode("n1", 1, 16000)))

	// It names no scheduler, so it needs the webhook as well.
	pod := fixture.Pod("a", fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpumem": "4000", "nvidia.com/gpucores": "10"})
	pods := c.Client.CoreV1().Pods(pod.Namespace)
	_, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
	require.NoError(t, err)
	require.EventuallyWithT(t, func(check *assert.CollectT) {
		current, err := pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		require.NoError(check, err)
		assert.Equal(check, corev1.PodRunning, current.Status.Phase, current.Status.Conditions)
		assert.Equal(check, "GPU-n1-0,NVIDIA,4000,10:;", current.Annotations[standin.AllocatedAnnotation])
	}, program.Patience, program.PollInterval)
}
