package pages

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"berth.dev/berth/tests/browser"
)

// simulate opens the report of a small trace, and returns what the command printed.
func simulate(t *testing.T, b *browser.Browser, withTimes bool, args ...string) []byte {
	nodes := "sn,cpu_milli,memory_mib,gpu,model\n"
	for i := range 20 {
		nodes += fmt.Sprintf("n%d,64000,262144,8,T4\n", i)
	}
	pods := "name,cpu_milli,memory_mib,num_gpu,gpu_milli,creation_time,deletion_time\n"
	for i, size := range []string{"1,300", "1,450", "1,600", "1,800", "1,1000", "1,1000", "1,1000", "2,1000", "4,1000"} {
		pods += fmt.Sprintf("p%d,4000,8192,%s,0,%d\n", i, size, 600+400*i)
	}
	if !withTimes {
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
	require.NoError(t, json.Unmarshal(simulate(t, b, true, "--load=1.3", "--seeds=2", "--arrivals=1500", "--output=json"), &printed))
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

func reportWithoutTimes(t *testing.T, b *browser.Browser) {
	printed := simulate(t, b, false, "--policy=spread,binpack")
	assert.Regexp(t, "(?s)^Policy spread .*\nPolicy binpack ", string(printed))
	assert.Equal(t, []string{"spread", "binpack"}, b.Texts("tbody th"))
	b.AwaitText("section", "lacks creation_time")
}
