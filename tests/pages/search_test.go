package pages

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/tests/browser"
	"berth.dev/berth/tests/program"
)

func searchForWholeWords(t *testing.T, b *browser.Browser) {
	f := &fleet{}
	f.addNode("first", model{name: "NVIDIA A10", memoryMiB: 24000}, -1)
	f.addResident("search", "idle-reaper", 0, 1000)
	f.addNode("second", model{name: "NVIDIA A100", memoryMiB: 80000}, 7)
	f.addResident("research", "a10x", 0, 1000)
	f.addResident("research", "nvidia", 1, 1000)
	f.addQueue("search", 1)
	f.addQueue("research", 1)
	openFleet(t, b, f)

	for _, step := range []struct{ text, cards, node string }{
		{"idle a10", "7 of 16", "first"},
		{"out of service", "1 of 16", "second"},
		{`"nvidia a10"`, "8 of 16", "first"},
		{"resea*", "2 of 16", "second"},
		{"search", "1 of 16", "first"},
	} {
		search(b, step.text)
		b.AwaitTexts("#card-count", step.cards)
		b.AwaitTexts(".node-name", step.node)
	}
	b.AwaitTexts("#queues strong", "search")
}

func searchForParentsAndCardlessNodes(t *testing.T, b *browser.Browser) {
	f := &fleet{{"kind": "Node", "metadata": object{"name": "storage-1"}, "status": object{"allocatable": object{"cpu": 8}}}}
	f.addNode("only", t4, -1)
	f.addResident("vision", "running", 0, 1000)
	f.addPod("vision", "oversized", 1, 99000)
	f.addPod("default", "other", 1, 99000)
	f.addQueue("company", 4)
	f.addQueue("science", 4)["parent"] = "company"
	f.addQueue("vision", 4)["parent"] = "science"
	openFleet(t, b, f)

	search(b, "company")
	b.AwaitTexts("#card-count", "1 of 8")
	b.AwaitTexts("#queues strong", "company", "science", "vision")
	b.AwaitTexts("#pending strong", "vision/oversized")

	search(b, "storage-1")
	b.AwaitTexts(".node-name", "storage-1")
	b.Click(".node-name")
	b.AwaitText("#detail", "cpu 0 of 8")
}

func matchesStandOut(t *testing.T, b *browser.Browser) {
	// WCAG's contrast between the colours of two cards of the first node. It asks 3 of a graphic.
	const contrast = `(() => {
		const pen = document.querySelector('#map canvas').getContext('2d');
		const linear = byte => ((byte / 255 + 0.055) / 1.055) ** 2.4;
		const light = [2, 3].map(card => {
			const [r, g, b] = [...pen.getImageData(card * 24 + 11, 11, 1, 1).data].map(linear);
			return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
		});
		return Math.max(...light) / Math.min(...light);
	})()`
	openFleet(t, b, smallFleet())
	search(b, "idle t4")
	b.AwaitTexts("#card-count", "5 of 8")
	assert.Len(t, b.Texts(".card.matched"), 5)
	for _, isDark := range []bool{false, true} {
		b.SetDark(isDark)
		b.Await(contrast + " >= 3")
		assert.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Equal(c, []string{"no match", "no match", "no match", "idle"}, shadesOnTheMap(b, cellMiddle)[:4])
		}, program.Patience, program.PollInterval)
	}
}

func pagesOfPendingPods(t *testing.T, b *browser.Browser) {
	f := smallFleet()
	for i := range 120 {
		f.addPod("research", fmt.Sprintf("job-%03d-%s", i, []string{"even", "odd"}[i%2]), 1, 99000)
	}
	openFleet(t, b, f)
	const next = "#pending-pager button:last-child"
	for _, shown := range []string{"1 to 50 of 120", "51 to 100 of 120"} {
		b.AwaitTexts("#pending-count", shown)
		b.Click(next)
	}
	b.AwaitTexts("#pending-count", "101 to 120 of 120")
	b.AwaitText("#pending", "job-119-odd")
	search(b, "odd")
	b.AwaitTexts("#pending-count", "1 to 50 of 60")
}
