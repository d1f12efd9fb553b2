// Package packaging tests what `./dev image` and `./dev install` write.
package packaging

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../.."

// run returns the standard output of a command that must succeed. Clean-ups may call it.
func run(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(context.WithoutCancel(t.Context()), name, args...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(t, err, "%s: %s%s", cmd, stdout, &stderr)
	return strings.TrimSpace(string(stdout))
}

// secondCheckout copies the sources, and returns the copy's `dev`. All that it builds is in the
// caches already, and Bazel lays out fewer of the files that it finds there.
func secondCheckout(t *testing.T) string {
	checkout := t.TempDir()
	run(t, "bash", "-euo", "pipefail", "-c", `cd "$0"
		git ls-files -z --cached --others --exclude-standard |
			tar --create --null --files-from=- --ignore-failed-read | tar --extract --directory="$1"`, root, checkout)
	dev := filepath.Join(checkout, "dev")
	t.Cleanup(func() { run(t, dev, "bazel", "clean", "--expunge") })
	return dev
}

// checkSelectorIsEvaluated is given the command that runs `berth`.
func checkSelectorIsEvaluated(t *testing.T, name string, args ...string) {
	plan := run(t, name, append(args, "plan", "-o", "json", "-f", "testdata/selector.yaml")...)
	assert.True(t, json.Valid([]byte(plan)), plan)
	assert.Contains(t, plan, "new-card")
}

func TestPackaging(t *testing.T) {
	archive := filepath.Join(t.TempDir(), "berth.tar")
	run(t, root+"/dev", "image", archive)
	pushed := push(t, archive)
	otherDev := secondCheckout(t)

	t.Run("the image schedules as the chart runs it", func(t *testing.T) { testImageSchedules(t, pushed) })

	t.Run("the image evaluates selectors", func(t *testing.T) {
		testdata, err := filepath.Abs("testdata")
		require.NoError(t, err)
		checkSelectorIsEvaluated(t, "bwrap", "--die-with-parent", "--unshare-user", "--bind", pull(t, pushed).root, "/",
			"--proc", "/proc", "--dev", "/dev", "--ro-bind", testdata, "/testdata", "--chdir", "/", "--clearenv", "/opt/berth/bin/berth")
	})

	t.Run("the OCI layout holds the same image as Docker's manifest", func(t *testing.T) {
		layout := t.TempDir()
		run(t, "tar", "--extract", "--file="+archive, "--directory="+layout)
		assert.Equal(t, run(t, "crane", "config", pushed), run(t, "crane", "config", push(t, layout)))
	})

	t.Run("a second checkout writes the same image, whatever the umask", func(t *testing.T) {
		other := filepath.Join(t.TempDir(), "berth.tar")
		run(t, "sh", "-c", `umask 077 && exec "$0" image "$1"`, otherDev, other)
		run(t, "cmp", archive, other)
	})

	t.Run("a second checkout installs", func(t *testing.T) {
		prefix := t.TempDir()
		run(t, otherDev, "install", prefix)
		assert.Equal(t, run(t, "berth", "--version"), run(t, prefix+"/bin/berth", "--version"))
		for _, file := range []string{
			"bin/berth-scheduler", "lib/libberth.a",
			"include/berth/berth/v1/scheduler.pb.h", "include/berth/berth/v1/scheduler.grpc.pb.h",
		} {
			assert.FileExists(t, filepath.Join(prefix, file))
		}
		checkSelectorIsEvaluated(t, "env", "--ignore-environment", "PATH=/nowhere", prefix+"/bin/berth")
	})

	t.Run("a second checkout builds berth-cel when it first meets a selector", func(t *testing.T) {
		helper := filepath.Join(filepath.Dir(otherDev), ".build/bin/berth-cel")
		run(t, otherDev, "berth", "plan", "-f", root+"/examples")
		assert.NoFileExists(t, helper)
		checkSelectorIsEvaluated(t, otherDev, "berth")
		assert.FileExists(t, helper)
	})
}
