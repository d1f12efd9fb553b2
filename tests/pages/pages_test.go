// Package pages tests the dashboard and the simulation's report in a real browser.
//
// With BERTH_SCREENSHOTS set to a folder, it also leaves a picture of each page there.
package pages

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/tests/browser"
)

const (
	wide, narrow = 1360, 500

	// As markup, in an element or in an attribute, it would add an element of the class "injected".
	hostile = `"'><img class=injected src=x onerror=alert(1)>`
)

// The browser is slow to start, so the tests share one.
func TestInABrowser(t *testing.T) {
	shared := browser.Start(t)
	for name, test := range map[string]func(*testing.T, *browser.Browser){
		"the dashboard shows files, and searches them": dashboardOfFiles,
		"the dashboard follows a server":               dashboardOfAServer,
		"the dashboard shows DRA devices":              dashboardOfDRA,
		"the dashboard keeps hostile names as text":    dashboardOfHostileNames,
		"the dashboard works at 40,000 cards":          dashboardOfALargeFleet,
		"the report plots every policy":                reportOfEveryPolicy,
		"the report says why it has no waiting times":  reportWithoutTimes,
	} {
		t.Run(name, func(t *testing.T) { test(t, shared.For(t)) })
	}
}

func assertFitsANarrowWindow(t *testing.T, b *browser.Browser) {
	t.Helper()
	b.Resize(narrow)
	defer b.Resize(wide)
	b.Await("document.documentElement.scrollWidth <= innerWidth")
}

func assertLoadedOnlyFrom(t *testing.T, b *browser.Browser, origin string) {
	t.Helper()
	assert.Empty(t, browser.Evaluate[[]string](b,
		"performance.getEntriesByType('resource').map(r => r.name).filter(url => !url.startsWith(arguments[0]))", origin))
}
