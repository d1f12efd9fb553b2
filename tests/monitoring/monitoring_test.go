// Package monitoring checks the chart's alerts and Grafana dashboard against the metrics served.
package monitoring

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/program"
)

const (
	chart = "../../deploy/berth"
	// As in testdata/hostile.yaml.
	hostileQueue = "a\"} 1\nberth_forged{b=\"\\"
)

func run(t *testing.T, stdin, name string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stdin = strings.NewReader(stdin)
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return string(output)
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

func get(t require.TestingT, url string) string {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", url, body)
	return string(body)
}

// serveAsLeader starts an engine in which a queue has just reclaimed two cards, and returns the
// address of its metrics.
func serveAsLeader(t *testing.T) (berthv1.SchedulerClient, string) {
	server, address := program.Serve(t, "--metrics-listen=127.0.0.1:0",
		"-f", "../../examples/batch/reclaim.yaml", "-f", "testdata/hostile.yaml")
	scheduler := program.Scheduler(t, address)
	news, err := scheduler.Watch(t.Context(), &berthv1.WatchRequest{})
	require.NoError(t, err)
	announcement, err := news.Recv()
	require.NoError(t, err)
	for _, name := range []string{"train-0", "train-1"} {
		_, err = scheduler.Wait(t.Context(), &berthv1.WaitRequest{
			Subject: &berthv1.WaitRequest_PodRef{PodRef: &berthv1.PodRef{Namespace: "research", Name: name}},
		})
		require.NoError(t, err)
	}
	for len(announcement.GetProposals()) == 0 {
		announcement, err = news.Recv()
		require.NoError(t, err)
	}
	_, err = scheduler.Review(t.Context(), &berthv1.ReviewRequest{ProposalId: announcement.GetProposals()[0].GetId()})
	require.NoError(t, err)
	return scheduler, server.Await(`serving metrics on (\S+)\n`)
}

func filter(t require.TestingT, scheduler berthv1.SchedulerClient) {
	_, err := scheduler.Filter(context.Background(), &berthv1.FilterRequest{
		Subject: &berthv1.FilterRequest_PodRef{PodRef: &berthv1.PodRef{Name: "too-large"}},
	})
	require.NoError(t, err)
}

func TestTheMetricsDescribeTheCluster(t *testing.T) {
	scheduler, address := serveAsLeader(t)
	filter(t, scheduler)
	page := get(t, "http://"+address+"/metrics")
	run(t, page, "promtool", "check", "metrics")
	assert.Subset(t, strings.Split(page, "\n"), []string{
		`berth_leader 1`,
		`berth_nodes 3`,
		`berth_decision_duration_seconds_count{kind="filter"} 1`,
		`berth_evictions_total{rule="reclaim"} 1`,
		`berth_evictions_total{rule="priority"} 0`,
		`berth_pending_pods{reason="room_claimed"} 2`,
		`berth_queue_share_ratio{queue="analytics"} 2`,
		`berth_queue_deserved_cards{queue="research"} 2`,
		`berth_stranded_cards{cause="node_closed"} 1`,
		`berth_started_pods_total{model="UNKNOWN",pod_namespace="analytics",queue="analytics"} 0`,
	})
	assert.NotContains(t, page, "\nberth_forged")
	documented := read(t, "../../docs/monitoring.md")
	for _, metric := range regexp.MustCompile(`# TYPE (\w+)`).FindAllStringSubmatch(page, -1) {
		assert.Contains(t, documented, "`"+metric[1]+"`")
	}
}

func TestTheAlertsFireWhenTheyShould(t *testing.T) {
	run(t, "", "promtool", "check", "rules", chart+"/monitoring/alerts.yaml")
	run(t, "", "promtool", "test", "rules", "testdata/alerts_test.yaml")
}

type installed struct{ alerts, panels []string }

// renderMonitoring returns the queries as they reach a cluster, after Helm has handled them.
func renderMonitoring(t *testing.T) (found installed) {
	manifests := run(t, "", "helm", "template", chart, "--show-only=templates/monitoring.yaml",
		"--set=metrics.serviceMonitor.enabled=true,metrics.prometheusRule.enabled=true,metrics.grafanaDashboard.enabled=true")
	var all struct {
		Data map[string]string
		Spec struct {
			Endpoints []struct{ Port string }
			Groups    []struct{ Rules []struct{ Expr string } }
		}
	}
	for document := range strings.SplitSeq(manifests, "\n---\n") {
		require.NoError(t, yaml.Unmarshal([]byte(document), &all))
	}
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	require.NoError(t, json.Unmarshal([]byte(all.Data["berth.json"]), &dashboard))
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			found.panels = append(found.panels, target.Expr)
		}
	}
	for _, rule := range all.Spec.Groups[0].Rules {
		found.alerts = append(found.alerts, rule.Expr)
	}
	service := run(t, "", "helm", "template", chart, "--show-only=templates/metrics-service.yaml")
	for _, endpoint := range all.Spec.Endpoints {
		assert.Contains(t, service, "{name: "+endpoint.Port+",")
	}
	return found
}

type series struct{ Metric map[string]string }

// startPrometheus scrapes the target, and returns a function that runs a query.
func startPrometheus(t *testing.T, target string) func(require.TestingT, string) []series {
	folder := t.TempDir()
	config := filepath.Join(folder, "prometheus.yaml")
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil,
		"scrape_configs: [{job_name: berth, scrape_interval: 500ms, static_configs: [{targets: [%q]}]}]", target), 0o600))
	// It does not say which port it picked by itself.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	address := free.Addr().String()
	require.NoError(t, free.Close())
	prometheus := program.Start(t, exec.Command("prometheus", "--config.file="+config,
		"--storage.tsdb.path="+folder, "--web.listen-address="+address))
	prometheus.Await("(Server is ready)")
	return func(t require.TestingT, query string) []series {
		var answer struct{ Data struct{ Result []series } }
		require.NoError(t, json.Unmarshal([]byte(get(t, "http://"+address+"/api/v1/query?query="+url.QueryEscape(query))), &answer))
		return answer.Data.Result
	}
}

func TestEveryPanelAndAlertFindsItsSeriesInARealPrometheus(t *testing.T) {
	scheduler, target := serveAsLeader(t)
	query, found := startPrometheus(t, target), renderMonitoring(t)
	require.NotEmpty(t, found.panels)
	require.NotEmpty(t, found.alerts)

	variables := strings.NewReplacer("$job", "berth", "$__rate_interval", "1m")
	require.EventuallyWithT(t, func(c *assert.CollectT) {
		filter(c, scheduler)
		for _, expression := range found.panels {
			assert.NotEmpty(c, query(c, variables.Replace(expression)), expression)
		}
	}, program.Patience, program.PollInterval)

	// A healthy cluster raises no alert, so check only that the series that each one reads exist.
	selectors := regexp.MustCompile(`berth_\w+(\{[^}]*\})?`)
	for _, expression := range found.alerts {
		query(t, expression)
		for _, selector := range selectors.FindAllString(expression, -1) {
			assert.NotEmpty(t, query(t, selector), selector)
			// A negative match would also pass with a label that does not exist.
			assert.NotEmpty(t, query(t, strings.NewReplacer("!~", "=~", "!=", "=").Replace(selector)), selector)
		}
	}
	assert.Len(t, query(t, fmt.Sprintf("berth_queue_share_ratio{queue=%q}", hostileQueue)), 1)
}
