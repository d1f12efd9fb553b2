package pages

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/tests/browser"
)

func overbookedCards(t *testing.T, b *browser.Browser) {
	f := &fleet{}
	f.addNode("only", t4, -1)["annotations"].(object)["hami.io/device-cordon"] = cardID(0, 1)
	for card, name := range []string{"compute", "disabled"} {
		takeCompute(f.addResident("default", name+"-1", card, 100), 80)
		takeCompute(f.addResident("default", name+"-2", card, 100), 80)
	}
	openFleet(t, b, f)
	assert.Equal(t, []string{"overbooked", "overbooked", "idle"}, shadesOnTheMap(b, cellTop)[:3])
	assert.Equal(t, []string{"overbooked", "out of service", "idle"}, shadesOnTheMap(b, cellBottom)[:3])
	b.AwaitTexts("#nodes .state", "overbooked", "overbooked", "disabled")
	b.Await("[...document.querySelectorAll('.resident')].every(bar => bar.offsetWidth > bar.parentNode.offsetWidth / 10)")
	b.SaveScreenshot("dashboard-overbooked")

	search(b, "overbooked")
	b.AwaitTexts("#card-count", "2 of 8")
	search(b, "overbooked disabled")
	b.AwaitTexts("#card-count", "1 of 8")
	b.Click(".node-name")
	b.AwaitTexts("#detail .state", "overbooked", "overbooked", "disabled")
}

func nodeOnAPhone(t *testing.T, b *browser.Browser) {
	f := smallFleet()
	takeCompute(f.addResident("research", "with-a-name-as-long-as-a-deployment-gives-6d5f7c9b8-x2x7q", 3, 12000), 35)
	url := openFleet(t, b, f)
	assertFitsANarrowWindow(t, b)
	b.Open(url+"?node=only", narrow)
	b.AwaitText("#detail", "12,000")
	b.SaveScreenshot("dashboard-node-narrow")
	assert.Empty(t, browser.Evaluate[[]string](b, `[...document.querySelectorAll('#detail td:not(:first-child)')].filter(cell => {
		const text = new Range();
		text.selectNodeContents(cell);
		return text.getClientRects().length > 1;
	}).map(cell => cell.textContent)`), "these break over lines")
	assertFitsANarrowWindow(t, b)
}

func groupedMap(t *testing.T, b *browser.Browser) {
	const titles, racks = "#map h3 > :first-child", "#group [value=rack]"
	f := busyFleet(40)
	f.addNode("spare", t4, -1)["labels"] = object{"zone": "west" + hostile}
	openFleet(t, b, f)
	b.Click(racks)
	b.AwaitTexts(titles, "r000", "r001", "r002", "In no rack")
	search(b, "r002")
	b.AwaitTexts("#card-count", "64 of 328")
	b.SetDark(true)
	b.SaveScreenshot("dashboard-racks")

	b.Click("#group [value='label:zone']")
	b.Reload()
	b.AwaitTexts(titles, "west"+hostile, "Without the label")
	assert.Equal(t, "label:zone", browser.Evaluate[string](b, "document.querySelector('#group').value"))

	_, url := startDashboard(t, "-f", "../../examples/batch")
	b.Open(url+"?group=rack", wide)
	b.AwaitTexts("#map h3", "rack-1 4 cards on 2 nodes")
}
