package browser

import (
	"net/http"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/program"
)

type chromium struct{}

// StartChromium runs a headless Chromium, which can reach only loopback, until the test ends.
func StartChromium(t *testing.T) *Browser {
	t.Helper()
	driver, err := exec.LookPath("chromedriver")
	require.NoError(t, err, "run the test with ./dev test")
	cmd := exec.Command(driver, "--port=0")
	cmd.Env = []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH")}
	port := program.Start(t, cmd).Await(`successfully on port (\d+)\.`)

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync",
		"--proxy-server=" + refusingProxy(t).String(),
	}
	// As root it does not start with its sandbox.
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	options := object{"args": args}
	// Otherwise the driver looks for a whole browser.
	if shell, err := exec.LookPath("chromium-headless-shell"); err == nil {
		options["binary"] = shell
	}
	return connect(t, "127.0.0.1:"+port, chromium{}, object{"goog:chromeOptions": options})
}

func (chromium) name() string { return "chromium" }

func (c chromium) setDark(b *Browser, isDark bool) {
	scheme := "light"
	if isDark {
		scheme = "dark"
	}
	c.devTools(b, "Emulation.setEmulatedMedia", object{"features": []object{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
}

func (c chromium) pictureOfPage(b *Browser) []byte {
	var picture struct{ Data []byte }
	c.devTools(b, "Page.captureScreenshot", object{"captureBeyondViewport": true}, &picture)
	return picture.Data
}

func (chromium) devTools(b *Browser, command string, parameters object, result any) {
	b.call(http.MethodPost, "/goog/cdp/execute", object{"cmd": command, "params": parameters}, result)
}
