// Package callers runs the Python and Go callers that docs/callers.md shows.
package callers

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/program"
)

const root = "../.."

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join(root, path))
	require.NoError(t, err)
	return string(text)
}

// codeBlock returns the block of the page that is in the language and mentions the text.
func codeBlock(t *testing.T, language, text string) string {
	blocks := regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(read(t, "docs/callers.md"), -1)
	for _, block := range blocks {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	require.FailNow(t, "the page lacks a block", "%s with %q", language, text)
	return ""
}

func TestTheDocumentedCommandsPlaceAPod(t *testing.T) {
	for language, source := range map[string]string{"python": "place_pod.py", "go": "place_pod.go"} {
		t.Run(language, func(t *testing.T) {
			folder := "examples/" + language
			assert.Contains(t, read(t, folder+"/"+source), codeBlock(t, language, "Allocate"))

			_, address := program.Serve(t, "-f", "testdata/one-card.yaml")
			run := func(memoryMiB string) (string, error) {
				script := strings.Replace(codeBlock(t, "sh", folder), "127.0.0.1:50051 4000", address+" "+memoryMiB, 1)
				require.Contains(t, script, address)
				cmd := exec.CommandContext(t.Context(), "bash", "-euc", script)
				cmd.Dir, cmd.Env = root, append(os.Environ(), "API="+t.TempDir())
				output, err := cmd.CombinedOutput()
				return string(output), err
			}
			// One pod cannot ask for two amounts, so the second call shows that the first let go.
			for _, call := range []struct{ memoryMiB, want string }{
				{"4000", "the pod gets 4000 MiB of GPU-0 on gpu-1\n"},
				{"20000", "the pod must wait: "},
			} {
				output, err := run(call.memoryMiB)
				require.NoError(t, err, output)
				assert.Contains(t, output, call.want)
			}
			output, err := run("99999999999")
			require.Error(t, err)
			assert.Regexp(t, "(?i)invalid_?argument.*gpumem", output)
		})
	}
}
