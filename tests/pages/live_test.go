package pages

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"

	"berth.dev/berth/tests/browser"
	"berth.dev/berth/tests/program"
)

func viewInTheAddress(t *testing.T, b *browser.Browser) {
	url := openFleet(t, b, busyFleet(60))
	search(b, "a100")
	for _, shown := range []string{"1 to 12 of 40", "13 to 24 of 40"} {
		b.AwaitText("#node-count", shown)
		b.Click(nextNodes)
	}
	b.AwaitText("#node-count", "25 to 36 of 40")
	b.Click(".node-name")
	b.AwaitText("#detail", "GPU-")
	assert.Equal(t, url+"?search=a100&page=3&node=a100-0036", browser.Evaluate[string](b, "location.href"))

	b.Reload()
	b.AwaitText("#detail-name", "a100-0036")
	b.AwaitText("#node-count", "25 to 36 of 40")
	b.Back()
	b.Await("!document.querySelector('dialog').open && location.search === '?search=a100&page=3'")
	b.Back()
	b.AwaitText("#node-count", "13 to 24 of 40")

	b.Click(".node-name")
	b.Type("#close", browser.Escape)
	b.Await("location.search === '?search=a100&page=2' && document.activeElement.matches('.node-name')")
}

func awaitWarningInSight(b *browser.Browser, text string) {
	b.Await(fmt.Sprintf(`[...document.querySelectorAll('.problem')].some(banner => {
		const {x, y} = banner.getBoundingClientRect();
		return banner.textContent.includes(%q) && document.elementFromPoint(x + 9, y + 9) === banner;
	})`, text))
}

func warningInSight(t *testing.T, b *browser.Browser) {
	server, address := program.Serve(t, "-f", busyFleet(60).write(t))
	dashboard, url := startDashboard(t, "--server", address)
	b.Open(url, narrow)
	b.AwaitText("#card-count", "480")
	b.Await("(scrollTo(0, 2000), scrollY === 2000)")
	const noWarning = "document.querySelector('#problem').hidden"

	// The message tells the short timeout of the ping from the long one of a read.
	server.Signal(syscall.SIGSTOP)
	awaitWarningInSight(b, address+" has not answered for 4s")
	b.SaveScreenshot("dashboard-warning")
	server.Signal(syscall.SIGCONT)
	b.Await(noWarning)

	dashboard.Signal(syscall.SIGSTOP)
	awaitWarningInSight(b, "berth dashboard does not answer")
	dashboard.Signal(syscall.SIGCONT)
	b.Await(noWarning)

	b.Open(url+"?node=a100-0000", narrow)
	b.AwaitText("#detail", "GPU-0-7")
	server.Stop()
	awaitWarningInSight(b, "out of date")
}

func openNodeFollows(t *testing.T, b *browser.Browser) {
	f := smallFleet()
	f.addResident("research", "a-first", 2, 4000)
	_, address := program.Serve(t, "-f", f.write(t))
	_, url := startDashboard(t, "--server", address)
	b.Open(url+"?node=only", wide)
	b.AwaitText("#detail", "research/a-first")
	const summary = "#detail [data-key^='research/quarter'] summary"
	b.Click(summary)

	deletePod(t, address, "research", "a-first")
	b.AwaitTexts("#detail td a", "research/whole", "research/quarter")
	assert.True(t, browser.Evaluate[bool](b, "document.activeElement.matches(arguments[0]) && document.activeElement.parentNode.open", summary))

	deletePod(t, address, "research", "quarter")
	b.AwaitTexts("#detail td a", "research/whole")
	assert.Equal(t, "close", browser.Evaluate[string](b, "document.activeElement.id"))
}
