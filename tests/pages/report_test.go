package pages

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/browser"
)

const untimed = 0

// simulate opens the report of a small trace, and returns what the command printed. Its pods run
// for about half an hour times `slowdown`.
func simulate(t *testing.T, b *browser.Browser, slowdown int, args ...string) []byte {
	nodes := "sn,cpu_milli,memory_mib,gpu,model\n"
	for i := range 20 {
		nodes += fmt.Sprintf("n%d,64000,262144,8,T4\n", i)
	}
	pods := "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time\n"
	for i, size := range []string{"1,300", "1,450", "1,600", "1,800", "1,1000", "1,1000", "1,1000", "2,1000", "4,1000"} {
		pods += fmt.Sprintf("p%d,4000,8192,%s,0,%d\n", i, size, slowdown*(600+400*i))
	}
	if slowdown == untimed {
		pods = strings.Replace(pods, "_time", "", 2)
	}
	report := filepath.Join(t.TempDir(), "report.html")
	printed, err := exec.CommandContext(t.Context(), "berth", append([]string{"simulate", "--report", report,
		"--nodes", writeFile(t, "nodes.csv", nodes), "--pods", writeFile(t, hostile+".csv", pods)}, args...)...).Output()
	require.NoError(t, err)
	b.Open("file://"+report, wide)
	return printed
}

func reportOfEveryPolicy(t *testing.T, b *browser.Browser) {
	var printed struct {
		Packing    []struct{ FinalAllocation struct{ Mean float64 } }
		Departures []struct{ MeanAllocation float64 }
	}
	require.NoError(t, json.Unmarshal(simulate(t, b, 1, "--load=1.3", "--seeds=2", "--arrivals=1500", "--output=json"), &printed))
	b.SaveScreenshot("report")

	policies := []string{"lookahead", "best-fit", "binpack", "spread"}
	assert.Equal(t, policies, b.Texts("section:nth-of-type(1) tbody th"))
	filled := b.Texts("section:nth-of-type(1) tbody td:nth-of-type(3)")
	overTime := b.Texts("section:nth-of-type(2) tbody td:nth-of-type(1)")
	for i := range policies {
		assert.Contains(t, filled[i], fmt.Sprintf("%.2f%%", printed.Packing[i].FinalAllocation.Mean))
		assert.Equal(t, fmt.Sprintf("%.2f%%", printed.Departures[i].MeanAllocation), overTime[i])
	}

	// For each chart, how many colours its visible lines or bars have.
	colours := browser.Evaluate[map[string]int](b, `Object.fromEntries([...document.querySelectorAll('svg')].map(chart => [
		chart.ariaLabel,
		new Set([...chart.querySelectorAll('polyline, rect')].filter(mark => mark.getBBox().height > 0)
			.map(mark => getComputedStyle(mark)[mark.tagName === 'rect' ? 'fill' : 'stroke'])).size]))`)
	for _, title := range []string{"GPU allocated, by demand", "GPU stranded, by demand", "Mean wait, by size of pod"} {
		assert.Equal(t, len(policies), colours[title], title)
	}
	b.AwaitText("header", hostile)
	assert.Empty(t, b.Texts(".injected, script, link, [src], [href]"))
	assertFitsANarrowWindow(t, b)
}

func reportOfAnOverload(t *testing.T, b *browser.Browser) {
	type waits struct{ Pods, StillWaiting, MeanSeconds float64 }
	var printed struct {
		Departures []struct {
			Waits       []waits
			WarmUpWaits waits
		}
	}
	const seeds = 2
	flags := []string{"--departures", "--load=3", "--policy=spread", fmt.Sprint("--seeds=", seeds), "--arrivals=900"}
	const slowdown = 100
	require.NoError(t, json.Unmarshal(simulate(t, b, slowdown, append(flags, "--max-hours=inf", "--output=json")...), &printed))
	b.SaveScreenshot("report-overload")

	assert.Regexp(t, `\b\d{6,} s`, strings.Join(b.Texts("svg text"), "\n"))
	assert.Empty(t, browser.Evaluate[[]string](b,
		"[...document.querySelectorAll('svg text')].filter(label => label.getBBox().x < 0).map(label => label.textContent)"))

	early := printed.Departures[0].WarmUpWaits
	require.Positive(t, early.Pods)
	var pods, stillWaiting, seconds float64
	for _, part := range append(printed.Departures[0].Waits, early) {
		pods += part.Pods
		stillWaiting += part.StillWaiting
		seconds += part.Pods * part.MeanSeconds
	}
	titles, figures := b.Texts("section:nth-of-type(2) thead th")[1:], b.Texts("section:nth-of-type(2) tbody td")
	for title, want := range map[string]string{
		"Pods waiting since the warm-up": fmt.Sprintf("%.1f", early.Pods/seeds),
		"Mean wait with those":           fmt.Sprintf("%.1f\u00a0s", seconds/pods),
		"Pods waiting at the end":        fmt.Sprintf("%.1f", stillWaiting/seeds),
	} {
		assert.Equal(t, want, figures[slices.Index(titles, title)], title)
	}
	assert.Regexp(t, `totals over the seeds.\nThe table leaves out \d+ pods waiting since the warm-up`, string(simulate(t, b, slowdown, flags...)))
}

func reportWithoutTimes(t *testing.T, b *browser.Browser) {
	printed := simulate(t, b, untimed, "--policy=spread,binpack")
	assert.Regexp(t, "(?s)^Policy spread .*\nPolicy binpack ", string(printed))
	assert.Equal(t, []string{"spread", "binpack"}, b.Texts("tbody th"))
	b.AwaitText("section", "lacks creation_time")
}

// In the first 50 minutes `busy` borrows the other queue's node, so only alone does its second job wait.
func reportOfJobs(t *testing.T, b *browser.Browser) {
	jobs := "name,queue,submit_time,duration,pods,num_gpu\na,busy,0,3000,1,8\nb,busy,0,3000,1,8\nc,<b class=injected>,10800,60,1,1\n"
	report := filepath.Join(t.TempDir(), "report.html")
	output, err := exec.CommandContext(t.Context(), "berth", "simulate", "--report", report, "--jobs", writeFile(t, hostile+".csv", jobs),
		"--queues", writeFile(t, "queues.csv", "queue,nodes\nbusy,1\n<b class=injected>,1\n")).CombinedOutput()
	require.NoError(t, err, "%s", output)
	b.Open("file://"+report, wide)
	b.SaveScreenshot("report-jobs")

	titles, figures := b.Texts("thead th")[1:], b.Texts("tbody tr:first-child td")
	for title, want := range map[string]string{
		"Jobs": "2", "Mean delay": "0.0\u00a0min", "Mean delay alone": "25.0\u00a0min", "Delay of 8+ GPUs alone": "25.0\u00a0min",
	} {
		assert.Equal(t, want, figures[slices.Index(titles, title)], title)
	}
	assert.Contains(t, b.Texts("[aria-label='Mean delay'] title"), "alone: 25 min")
	labels := b.Texts("[aria-label='GPU allocated'] text")
	assert.Subset(t, labels, []string{"100%", "1 h", "2 h"})
	assert.NotContains(t, labels, "120%")
	b.AwaitText("header", hostile)
	b.AwaitText("tbody", "<b class=injected>")
	assert.Empty(t, b.Texts(".injected, script, link, [src], [href]"))
	assertFitsANarrowWindow(t, b)
}
