package browser

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/program"
)

// Start runs a headless Firefox, which can reach only loopback, until the test ends.
func Start(t *testing.T) *Browser {
	t.Helper()
	driver, err := exec.LookPath("geckodriver")
	require.NoError(t, err, "run the test with ./dev test")
	driver, err = filepath.EvalSymlinks(driver)
	require.NoError(t, err)
	// Firefox lies in the same conda environment, but does not look there for libraries or fonts.
	environment := filepath.Dir(filepath.Dir(driver))
	firefox := filepath.Join(environment, "bin/FirefoxApp/firefox")

	home := t.TempDir()
	cmd := exec.Command(driver, "--host=127.0.0.1", "--port=0", "--websocket-port=0", "--binary="+firefox)
	cmd.Env = []string{
		"HOME=" + home, "TMPDIR=" + home,
		// Without this, it ignores services.settings.server.
		"MOZ_REMOTE_SETTINGS_DEVTOOLS=1",
		"LD_LIBRARY_PATH=" + filepath.Join(environment, "lib"),
		"FONTCONFIG_PATH=" + filepath.Join(environment, "etc/fonts"),
	}
	b := &Browser{t: t, url: "http://" + program.Start(t, cmd).Await(`Listening on (\S+)\n`) + "/session"}

	options := object{"args": []string{"--headless"}, "prefs": offlinePreferences(t)}
	var session struct{ SessionID string }
	b.call(http.MethodPost, "", object{"capabilities": object{"alwaysMatch": object{"moz:firefoxOptions": options}}}, &session)
	b.url += "/" + session.SessionID
	t.Cleanup(func() { b.call(http.MethodDelete, "", nil, nil) })
	return b
}

// These turn off what Firefox fetches by itself. Whatever they miss ends at a proxy that refuses it.
func offlinePreferences(t *testing.T) object {
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	address := proxy.Listener.Addr().(*net.TCPAddr)
	const manualProxy, neverResolveOverHTTPS = 1, 5
	preferences := object{
		"network.proxy.type":         manualProxy,
		"network.proxy.http":         address.IP.String(),
		"network.proxy.http_port":    address.Port,
		"network.proxy.ssl":          address.IP.String(),
		"network.proxy.ssl_port":     address.Port,
		"network.trr.mode":           neverResolveOverHTTPS,
		"services.settings.server":   "data:,#remote-settings-dummy/v1",
		"network.dns.disabled":       true,
		"browser.region.network.url": "",
	}
	for _, feature := range []string{
		"app.normandy.enabled",
		"browser.safebrowsing.downloads.enabled",
		"browser.safebrowsing.malware.enabled",
		"browser.safebrowsing.phishing.enabled",
		"datareporting.policy.dataSubmissionEnabled",
		"dom.push.connection.enabled",
		"extensions.systemAddon.update.enabled",
		"extensions.update.enabled",
		"media.gmp-manager.updateEnabled",
		"network.captive-portal-service.enabled",
		"network.connectivity-service.enabled",
		"network.proxy.allow_bypass",
		"network.proxy.failover_direct",
	} {
		preferences[feature] = false
	}
	return preferences
}

// SaveScreenshot writes NAME.png in the folder that BERTH_SCREENSHOTS names, if it is set.
func (b *Browser) SaveScreenshot(name string) {
	b.t.Helper()
	if folder := os.Getenv("BERTH_SCREENSHOTS"); folder != "" {
		var png []byte
		b.call(http.MethodGet, "/moz/screenshot/full", nil, &png)
		require.NoError(b.t, os.WriteFile(filepath.Join(folder, name+".png"), png, 0o644))
	}
}
