package pages

import (
	"testing"

	"berth.dev/berth/tests/browser"
)

const pastEvictions = `{"apiVersion": "berth.dev/v1", "kind": "Snapshot", "header": {"formatVersion": 2, "evictions": [
  {"node": "only", "eviction": {"namespace": "analytics", "name": "sweep", "reason": "reclaimed for pod research/w-0 of gang research/train: it borrows"}},
  {"node": "only", "eviction": {"namespace": "analytics", "name": "other", "reason": "reclaimed for pod research/v-0 of gang research/train-2: it borrows"}},
  {"node": "only", "eviction": {"namespace": "research", "name": "w-2", "reason": "preempted by pod serving/chat"}}]}}`

func pageOfAJob(t *testing.T, b *browser.Browser) {
	const members, diagnosis = "[data-key=members] td", "[data-key=diagnosis]"
	f := smallFleet()
	launcher := f.addPod("research", "launcher", 0, 0)
	(*f)[len(*f)-1]["spec"] = object{"nodeName": "only", "containers": []object{{"name": "main"}}}
	for _, member := range []object{
		launcher,
		f.addResident("research", "w-0", 3, 16000), f.addResident("research", "w-1", 4, 16000), f.addPod("research", "w-2", 4, 16000),
	} {
		member["annotations"].(object)["berth.dev/gang"] = "train"
		member["annotations"].(object)["berth.dev/gang-size"] = "2"
	}
	_, url := startDashboard(t, "-f", writeFile(t, "snapshot.json", pastEvictions), "-f", f.write(t))
	b.Open(url, wide)
	b.AwaitText("#pending", "research/w-2")
	b.Click("#pending a")
	b.AwaitTexts(members, "research/w-2", "none yet", "research/launcher", "only", "research/w-0", "only", "research/w-1", "only")
	b.AwaitTexts("#detail-name", "research/train")
	b.AwaitText(diagnosis, "research/w-2 · pending")
	b.AwaitText("[data-key='near misses']", "research/")
	b.AwaitTexts("[data-key=evictions] td > span", "research/w-2", "analytics/sweep")
	b.SaveScreenshot("dashboard-job")
	assertFitsANarrowWindow(t, b)

	b.Click("[data-key=members] td:last-child a")
	b.AwaitText("#detail", "GPU-0-7")
	b.Click("#detail td a")
	b.AwaitTexts(members, "research/whole", "only")
	b.AwaitText(diagnosis, "research/whole · bound")

	b.Open(url+"?job=research/train", narrow)
	b.AwaitText("#detail", "3 placed · 1 pending")
	b.SetDark(true)
	b.SaveScreenshot("dashboard-job-narrow")
	b.Open(url+"?job=research/absent", wide)
	b.AwaitText("#detail", "gang research/absent has no pods")

	b.Open(url+"?search=research/train", wide)
	b.AwaitTexts("#card-count", "2 of 8")
}
