// Package pages tests the dashboard and the simulation's report in real browsers.
//
// With BERTH_SCREENSHOTS set to a folder, it also leaves a picture of each page there.
package pages

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/tests/browser"
)

const (
	wide, narrow = 1360, 390

	// As markup, in an element or in an attribute, it would add an element of the class "injected".
	hostile = `"'><img class=injected src=x onerror=alert(1)>`
)

var inABrowser = map[string]func(*testing.T, *browser.Browser){
	"the dashboard shows files, and searches them":  dashboardOfFiles,
	"the dashboard follows a server":                dashboardOfAServer,
	"the dashboard shows DRA devices":               dashboardOfDRA,
	"the dashboard keeps hostile names as text":     dashboardOfHostileNames,
	"the dashboard works at 40,000 cards":           dashboardOfALargeFleet,
	"the view is in the address":                    viewInTheAddress,
	"a warning is in sight":                         warningInSight,
	"a search is for whole words":                   searchForWholeWords,
	"a search finds parents and nodes with no card": searchForParentsAndCardlessNodes,
	"matches stand out":                             matchesStandOut,
	"pending pods have pages":                       pagesOfPendingPods,
	"queues say what they borrow":                   queuesSayWhatTheyBorrow,
	"pods wait in the default queue":                undescribedQueue,
	"an open node follows the cluster":              openNodeFollows,
	"an overbooked card is marked":                  overbookedCards,
	"a node is readable on a phone":                 nodeOnAPhone,
	"the map is grouped by rack or label":           groupedMap,
	"a job has a page":                              pageOfAJob,
	"usage is plotted by day and queue":             plotsOfUsage,
	"the report of jobs compares sharing":           reportOfJobs,
	"the report plots every policy":                 reportOfEveryPolicy,
	"the report says why it has no waiting times":   reportWithoutTimes,
	"the report is true to an overloaded cluster":   reportOfAnOverload,
}

// A browser is slow to start, so the tests share one.
func runIn(t *testing.T, shared *browser.Browser) {
	for name, test := range inABrowser {
		t.Run(name, func(t *testing.T) {
			b := shared.For(t)
			b.SetDark(false)
			test(t, b)
		})
	}
}

func TestInFirefox(t *testing.T) { runIn(t, browser.StartFirefox(t)) }

func TestInChromium(t *testing.T) { runIn(t, browser.StartChromium(t)) }

func assertFitsANarrowWindow(t *testing.T, b *browser.Browser) {
	t.Helper()
	b.Resize(narrow)
	defer b.Resize(wide)
	b.Await("[...document.querySelectorAll('html, dialog')].every(e => e.scrollWidth <= e.clientWidth)")
}

func assertLoadedOnlyFrom(t *testing.T, b *browser.Browser, origin string) {
	t.Helper()
	assert.Empty(t, browser.Evaluate[[]string](b,
		"performance.getEntriesByType('resource').map(r => r.name).filter(url => !url.startsWith(arguments[0]))", origin))
}
