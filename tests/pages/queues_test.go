package pages

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/tests/browser"
)

func queuesSayWhatTheyBorrow(t *testing.T, b *browser.Browser) {
	f := &fleet{}
	f.addNode("only", t4, -1)
	f.addResident("guest", "visit", 0, 16000)
	f.addResident("tiny", "probe", 1, 640)
	f.addQueue("guest", 0)
	f.addQueue("tiny", 2)
	openFleet(t, b, f)
	b.AwaitTexts("[data-key=guest] > .heading .faint", "borrows 1 card")
	b.AwaitText("[data-key=tiny]", "0.04 of 2")
	b.AwaitTexts("#queue-legend span", "used", "borrowed", "wanted by pending pods", "deserved")
	// 1.04 cards are allocated.
	assert.Contains(t, b.Texts("#totals .faint"), "1 card")

	f.addResident("builds", "compile", 2, 16000)
	f.addQueue("builds", 4)["deserved"].(object)["cpu"] = "500m"
	openFleet(t, b, f)
	b.AwaitText("[data-key=builds]", "400% of its share · borrows 1.5 CPUs")
	b.AwaitTexts("[data-key=builds] > div:has(.borrowed:not([style*=' 0%'])) .faint", "cpu", "2 of 0.5")
	b.SaveScreenshot("dashboard-queues")
}

func undescribedQueue(t *testing.T, b *browser.Browser) {
	f := &fleet{}
	f.addNode("only", t4, -1)
	delete(f.addPod("serving", "oversized", 1, 99000), "annotations")
	openFleet(t, b, f)
	b.AwaitTexts("#queues .heading > *", "default", "1 pending")
}
