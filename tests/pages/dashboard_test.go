package pages

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/browser"
	"berth.dev/berth/tests/program"
)

const (
	nextNodes = "#node-pager button:last-child"
	// In pixels, in the largest cell of the map.
	cellTop, cellMiddle, cellBottom = 2, 9, 20
)

func search(b *browser.Browser, text string) {
	b.Fill("#search", text)
	b.Await("document.querySelector('main').ariaBusy === 'false'")
}

func startDashboard(t *testing.T, args ...string) (*program.Program, string) {
	return program.Dashboard(t, exec.Command("berth", append([]string{"dashboard"}, args...)...))
}

// smallFleet has one node, with an unhealthy card, a full one, and one that is a quarter full.
func smallFleet() *fleet {
	f := &fleet{}
	f.addNode("only", t4, 0)
	f.addResident("research", "whole", 1, 16000)
	f.addResident("research", "quarter", 2, 4000)
	f.addQueue("research", 1)
	return f
}

func deletePod(t *testing.T, address, namespace, name string) {
	_, err := program.Scheduler(t, address).Apply(t.Context(), &berthv1.ApplyRequest{
		Changes: &berthv1.Changes{DeletedPods: []*berthv1.PodRef{{Namespace: namespace, Name: name}}},
	})
	require.NoError(t, err)
}

// openFleet shows the dashboard of a fleet, and returns its URL.
func openFleet(t *testing.T, b *browser.Browser, f *fleet) string {
	_, url := startDashboard(t, "-f", f.write(t))
	b.Open(url, wide)
	b.AwaitText("#totals", "Cards")
	return url
}

// shadesOnTheMap names, as the legend does, the colour of each card of a map that has one node.
// `depth` is how far down in the cell it looks.
func shadesOnTheMap(b *browser.Browser, depth int) []string {
	return browser.Evaluate[[]string](b, `[0, 1, 2, 3, 4, 5, 6, 7].map(card => {
		const cell = 24, pen = document.querySelector('#map canvas').getContext('2d');
		const [r, g, b] = pen.getImageData(card % 4 * cell + 9, (card >> 2) * cell + arguments[0], 1, 1).data;
		return [...document.querySelectorAll('#map-legend .swatch')]
			.find(swatch => getComputedStyle(swatch).backgroundColor === 'rgb(' + [r, g, b].join(', ') + ')')
			?.parentNode.innerText ?? 'unknown';
	})`, depth)
}

func dashboardOfFiles(t *testing.T, b *browser.Browser) {
	cmd := exec.Command("berth", "dashboard", "-f", "fleet.yaml")
	cmd.Dir = filepath.Dir(busyFleet(60).write(t))
	_, url := program.Dashboard(t, cmd)
	b.Open(url, wide)
	b.AwaitText("#card-count", "480")
	b.AwaitText("#pending", "serving/oversized")
	b.AwaitText("#pending", "120000 MiB")
	assert.Equal(t, []string{"analytics", "research", "serving", "default"}, b.Texts("#queues strong"))
	b.SaveScreenshot("dashboard")
	assertFitsANarrowWindow(t, b)

	b.Click(nextNodes)
	b.AwaitText("#node-count", "13 to 24 of 60")
	search(b, "l40s")
	b.AwaitText("#card-count", "160 of 480")
	b.AwaitText("#node-count", "1 to 12 of 20")
	search(b, "PRETRAIN")
	b.AwaitTexts("#pending strong", "research/pretrain")
	assert.Empty(t, b.Texts("#nodes article"))

	b.Open(url+"?search=l40-0005", wide)
	b.AwaitText("#card-count", "8 of 480")
	b.Click(".node-name")
	b.AwaitText("#detail", "of 46,080 MiB")
	b.SaveScreenshot("dashboard-node")
	assertLoadedOnlyFrom(t, b, url)
}

func dashboardOfAServer(t *testing.T, b *browser.Browser) {
	server, address := program.Serve(t, "-f", smallFleet().write(t))
	dashboard, url := startDashboard(t, "--server", address)
	b.Open(url, wide)
	b.AwaitText("#nodes", "quarter")
	b.AwaitText("#queues", "125% of its share")
	assert.Equal(t, []string{"out of service", "full", "to 33%", "idle", "idle", "idle", "idle", "idle"}, shadesOnTheMap(b, cellMiddle))

	deletePod(t, address, "research", "whole")
	b.Await("document.querySelectorAll('.resident').length === 1")
	assert.Equal(t, "idle", shadesOnTheMap(b, cellMiddle)[1])

	server.Stop()
	b.AwaitText("#problem", "out of date: no answer from "+address)
	assert.Equal(t, []string{"quarter"}, b.Texts(".resident"))
	program.Serve(t, "--listen="+address)
	b.AwaitText("#problem", "waiting for a whole snapshot")
	assert.Equal(t, 0, dashboard.Stop())
	b.AwaitText("#problem", "berth dashboard does not answer")
}

func dashboardOfDRA(t *testing.T, b *browser.Browser) {
	claim := filepath.Join(t.TempDir(), "claim.yaml")
	require.NoError(t, os.WriteFile(claim, []byte(`{kind: ResourceClaim, metadata: {name: left}, status: {allocation: {devices: {results: [
  {request: gpu, driver: gpu.nvidia.com, pool: h100-1, device: gpu-1}, {request: nic, driver: dra.net, pool: h100-1, device: nic-0}]}}}}`), 0o600))
	_, url := startDashboard(t, "-f", "../../examples/dra", "-f", claim)
	b.Open(url, wide)
	b.AwaitText("#nodes", "claimed, with no pod")
	b.AwaitText("#pending", "default/train")
	search(b, "default/left")
	b.AwaitText("#card-count", "1 of 3")
	b.Click(".node-name")
	b.AwaitText("#detail", "claims default/left")
	b.AwaitText("#detail", "dra.net 1 of 1")
}

func dashboardOfHostileNames(t *testing.T, b *browser.Browser) {
	f := &fleet{}
	f.addNode("node"+hostile+"&name=x#", model{name: "model" + hostile, memoryMiB: 16000}, -1)
	resident := f.addResident("queue"+hostile, "resident"+hostile, 0, 16000)
	resident["labels"] = object{"label" + hostile: "its value" + hostile}
	resident["annotations"].(object)["annotation"+hostile] = "its text" + hostile + strings.Repeat("x", 5000)
	f.addQueue("queue"+hostile, 1)
	f.addPod("default", "pending"+hostile, 1, 1)["annotations"].(object)["berth.dev/queue"] = "absent" + hostile

	openFleet(t, b, f)
	for selector, text := range map[string]string{
		"#map": "model", ".node-name": "node", ".resident": "resident", "#queues": "queue", "#pending": "pending",
	} {
		b.AwaitText(selector, text+hostile)
	}
	search(b, hostile)
	b.Await("location.search.includes('alert')")
	b.Click(".node-name")
	b.AwaitText("#detail", "resident"+hostile)
	b.Click("#detail details:nth-of-type(1) summary")
	b.Click("#detail details:nth-of-type(2) summary")
	for _, text := range []string{"label", "its value", "annotation", "its text"} {
		b.AwaitText("#detail", text+hostile)
	}
	b.SaveScreenshot("dashboard-hostile")
	assert.Empty(t, b.Texts(".injected"))
	assertFitsANarrowWindow(t, b)

	b.Click("#detail td a")
	b.AwaitText("#detail [data-key=members]", "resident"+hostile)
	assert.Empty(t, b.Texts(".injected"))
}

func dashboardOfALargeFleet(t *testing.T, b *browser.Browser) {
	openFleet(t, b, busyFleet(5000))
	b.AwaitText("#card-count", "40,000")
	b.SaveScreenshot("dashboard-large")
	// What keeps it quick: neither the page nor its data grows with the residents.
	assert.Less(t, browser.Evaluate[int](b, "document.querySelectorAll('*').length"), 2000)
	assert.Less(t, browser.Evaluate[int](b, "Math.max(...performance.getEntriesByType('resource').map(r => r.decodedBodySize))"), 1<<20)

	corner := browser.Evaluate[struct{ X, Y float64 }](b, "document.querySelector('#map canvas').getBoundingClientRect().toJSON()")
	const blockWidth = 13
	b.ClickAt(int(corner.X)+2*blockWidth+4, int(corner.Y)+4)
	b.AwaitText("#detail-name", "a100-0003")
	b.Type("#close", browser.Escape)

	search(b, "a100-4999")
	b.AwaitText("#card-count", "8 of 40,000")
	assert.Equal(t, []string{"a100-4999"}, b.Texts(".node-name"))

	var searches, clicks []float64
	for i := range 9 {
		searches = append(searches, millisecondsUntil(b, "#card-count", " of 40,000",
			`field.value = arguments[2], field.dispatchEvent(new Event('input'))`, []string{"idle a100", "research", "full l40s"}[i%3]))
		clicks = append(clicks, millisecondsUntil(b, "#detail-body", "GPU-", `document.querySelector('.node-name').click()`, ""))
		b.Back()
		b.Await("!document.querySelector('dialog').open")
	}
	slices.Sort(searches)
	slices.Sort(clicks)
	t.Logf("milliseconds for a search: %.0f, and for a click: %.0f", searches, clicks)

	b.Click("#group [value=rack]")
	b.AwaitText("#map", "r312")
	b.SaveScreenshot("dashboard-large-racks")
}

// millisecondsUntil times an action up to the frame after the element has changed to hold the text.
func millisecondsUntil(b *browser.Browser, selector, text, action, argument string) float64 {
	return browser.Evaluate[float64](b, `new Promise(resolve => {
		const field = document.querySelector('#search'), watched = document.querySelector(arguments[0]);
		const start = performance.now();
		new MutationObserver((_, observer) => {
			if (!watched.textContent.includes(arguments[1])) return;
			observer.disconnect();
			requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
		}).observe(watched, {childList: true, subtree: true, characterData: true});
		`+action+`;
	})`, selector, text, argument)
}

func TestTheDashboardOnlyAnswersReadsThatNameLoopback(t *testing.T) {
	_, url := startDashboard(t, "-f", smallFleet().write(t))
	for _, call := range []struct {
		method, path, host string
		want               int
	}{
		{"GET", "api/view", "localhost:9", http.StatusOK},
		{"GET", "api/view", "[::1]", http.StatusOK},
		{"GET", "api/view?page=-2147483648&pending=2147483647&have=%ff", "", http.StatusOK},
		{"GET", "api/view", "berth.example", http.StatusForbidden},
		{"GET", "api/node?name=only", "localhost.example:80", http.StatusForbidden},
		{"GET", "", "127.0.0.1.example", http.StatusForbidden},
		{"GET", "", "unix:80", http.StatusForbidden},
		{"POST", "api/view", "", http.StatusMethodNotAllowed},
		{"GET", "api/node?name=absent", "", http.StatusNotFound},
		{"GET", "api/pod?name=research/absent", "", http.StatusNotFound},
		{"GET", "absent", "", http.StatusNotFound},
	} {
		request, err := http.NewRequestWithContext(t.Context(), call.method, url+call.path, nil)
		require.NoError(t, err)
		// This sets the header alone. The request still goes to the dashboard's own address.
		request.Host = call.host
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		response.Body.Close()
		assert.Equal(t, call.want, response.StatusCode, call)
		assert.Equal(t, call.want == http.StatusOK, strings.Contains(string(body), "quarter"), call)
		assert.Contains(t, response.Header.Get("Content-Security-Policy"), "default-src 'none'", call)
	}
}

func TestTheDashboardRefusesAnAddressThatItShouldNotHave(t *testing.T) {
	files := smallFleet().write(t)
	_, url := startDashboard(t, "-f", files)
	for address, want := range map[string]string{
		"0.0.0.0:0": "needs a loopback port",
		strings.Trim(strings.TrimPrefix(url, "http:"), "/"): "in use",
	} {
		refused := program.Start(t, exec.Command("berth", "dashboard", "-f", files, "--listen", address))
		refused.Await("(" + want + ")")
	}
}
