package pages

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/browser"
)

// history writes a snapshot with the 20 whole days before 2027-01-21. Each day `research` holds 2
// GPU-hours more than the day before, and borrows what is beyond 100.
func history(t *testing.T) string {
	var records []object
	for day := 1; day <= 20; day++ {
		held := 80 + 2*day
		rows := []object{
			{
				"queue": "research", "heldCardHours": held, "deservedCardHours": 100, "borrowedCardHours": max(held-100, 0),
				"startedPods": 2, "waitSeconds": 60 * day,
			},
			{"queue": hostile, "heldCardHours": 40, "deservedCardHours": 50, "startedPods": 1, "waitSeconds": 30, "lostCardHours": day % 4},
		}
		for team := range 6 {
			rows = append(rows, object{"queue": fmt.Sprint("team-", team), "heldCardHours": 12 - team})
		}
		start := time.Date(2027, time.January, day, 0, 0, 0, 0, time.UTC)
		records = append(records, object{
			"formatVersion": 1, "startTime": start, "endTime": start.AddDate(0, 0, 1), "countedSeconds": 86400, "rows": rows,
		})
	}
	snapshot, err := json.Marshal(object{
		"apiVersion": "berth.dev/v1", "kind": "Snapshot",
		"header": object{"formatVersion": 3, "time": "2027-01-21T00:00:00Z"},
		"items":  []object{{"usageRecords": records}},
	})
	require.NoError(t, err)
	return writeFile(t, "history.json", string(snapshot))
}

// partOfScale is how far up its plot a mark reaches, from 0 to 1, by the start of its tooltip.
func partOfScale(b *browser.Browser, plot, tooltip string) float64 {
	return browser.Evaluate[float64](b, `(mark => {
		const {top, bottom} = mark.getBoundingClientRect(), whole = mark.parentNode.getBoundingClientRect();
		return (whole.bottom - (mark.matches('.dot') ? (top + bottom) / 2 : top)) / whole.height;
	})([...document.querySelectorAll(arguments[0] + ' i')].find(mark => mark.title.startsWith(arguments[1])))`, plot, tooltip)
}

func plotsOfUsage(t *testing.T, b *browser.Browser) {
	const legend, totals = "#usage .legend span", "#usage figcaption .faint"
	const held, wait = "[data-key=heldCardHours]", "[data-key=wait]"
	_, url := startDashboard(t, "-f", history(t), "-f", smallFleet().write(t))
	b.Open(url, wide)
	b.AwaitTexts(legend, "research", hostile, "team-0", "team-1", "team-2", "team-3", "2 other queues")
	assert.Equal(t, []string{"Held", "Deserved", "Borrowed", "Mean wait", "Work lost"}, b.Texts("#usage h3"))
	assert.Equal(t, []string{"3,960 GPU-hours", "3,000 GPU-hours", "110 GPU-hours", "3.7 min over 60 pods", "30 GPU-hours"}, b.Texts(totals))
	assert.Equal(t, []string{"300", "150", "0"}, b.Texts(held+" .ticks span"))
	assert.InDelta(t, 120.0/300, partOfScale(b, held, "research, 2027-01-20: 120 GPU-hours"), 0.02)
	assert.InDelta(t, 160.0/300, partOfScale(b, held, hostile+", 2027-01-20: 40 GPU-hours"), 0.02)
	assert.Equal(t, []string{"10 min", "5 min", "0 min"}, b.Texts(wait+" .ticks span"))
	assert.InDelta(t, 0.5, partOfScale(b, wait, "research, 2027-01-10: 5 min over 2 pods"), 0.02)
	assert.Empty(t, b.Texts(".injected"))
	b.SaveScreenshot("dashboard-usage")

	b.Click("#days [value='7']")
	b.Reload()
	b.AwaitTexts(held+" .dates span", "2027-01-15", "2027-01-21")
	b.SetDark(true)
	b.SaveScreenshot("dashboard-usage-dark")
	search(b, "team-5")
	b.AwaitTexts(legend, "team-5")
	b.AwaitTexts(totals, "42 GPU-hours", "0 GPU-hours", "0 GPU-hours", "no pod started", "0 GPU-hours")
	search(b, "absent")
	b.AwaitText("#usage", "No queue with usage matches")

	b.Open(url+"?days=90", narrow)
	b.AwaitTexts(held+" .dates span", "2026-10-24", "2027-01-21")
	b.SaveScreenshot("dashboard-usage-narrow")
	assertFitsANarrowWindow(t, b)

	openFleet(t, b, smallFleet())
	b.AwaitText("#usage", "No usage is recorded")
}
