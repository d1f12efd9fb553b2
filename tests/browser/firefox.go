package browser

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/program"
)

type firefox struct{}

// StartFirefox runs a headless Firefox, which can reach only loopback, until the test ends.
func StartFirefox(t *testing.T) *Browser {
	t.Helper()
	driver, err := exec.LookPath("geckodriver")
	require.NoError(t, err, "run the test with ./dev test")
	driver, err = filepath.EvalSymlinks(driver)
	require.NoError(t, err)
	// Firefox lies in the same conda environment, but does not look there for libraries or fonts.
	environment := filepath.Dir(filepath.Dir(driver))
	binary := filepath.Join(environment, "bin/FirefoxApp/firefox")

	home := t.TempDir()
	cmd := exec.Command(driver, "--host=127.0.0.1", "--port=0", "--websocket-port=0", "--allow-system-access", "--binary="+binary)
	cmd.Env = []string{
		"HOME=" + home, "TMPDIR=" + home,
		// Without this, it ignores services.settings.server.
		"MOZ_REMOTE_SETTINGS_DEVTOOLS=1",
		"LD_LIBRARY_PATH=" + filepath.Join(environment, "lib"),
		"FONTCONFIG_PATH=" + filepath.Join(environment, "etc/fonts"),
	}
	address := program.Start(t, cmd).Await(`Listening on (\S+)\n`)
	options := object{"args": []string{"--headless"}, "prefs": offlinePreferences(t)}
	b := connect(t, address, firefox{}, object{"moz:firefoxOptions": options})
	// Its toolbars would keep the window wider than a phone.
	firefox{}.inOwnWindow(b, "document.documentElement.style.setProperty('min-width', '0', 'important')")
	return b
}

// These turn off what Firefox fetches by itself. Whatever they miss ends at a proxy that refuses it.
func offlinePreferences(t *testing.T) object {
	address := refusingProxy(t)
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

func (firefox) name() string { return "firefox" }

func (f firefox) setDark(b *Browser, isDark bool) {
	f.inOwnWindow(b, "Services.prefs.setIntPref('layout.css.prefers-color-scheme.content-override', arguments[0] ? 0 : 1)", isDark)
}

func (firefox) pictureOfPage(b *Browser) (png []byte) {
	b.call(http.MethodGet, "/moz/screenshot/full", nil, &png)
	return png
}

// inOwnWindow evaluates the expression in the window around the page.
func (firefox) inOwnWindow(b *Browser, expression string, args ...any) {
	b.call(http.MethodPost, "/moz/context", object{"context": "chrome"}, nil)
	Evaluate[any](b, expression, args...)
	b.call(http.MethodPost, "/moz/context", object{"context": "content"}, nil)
}
