package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"

	"berth.dev/berth/tests/cluster"
)

// It names plugins that the engine replaces, and adds two rules that the engine does not see.
const ownProfile = `    percentageOfNodesToScore: 100
    extenders: [{urlPrefix: %q, filterVerb: filter, nodeCacheCapable: true}]
    profiles:
      - schedulerName: berth
        plugins:
          multiPoint:
            enabled: [{name: Berth, weight: 1}]
            disabled: [{name: DefaultBinder}, {name: DefaultPreemption}, {name: ImageLocality}, {name: NodeResourcesBalancedAllocation}]
          preScore: {disabled: [{name: NodeResourcesFit}]}
          score: {disabled: [{name: NodeResourcesFit}]}
        pluginConfig:
          - {name: NodeResourcesFit, args: {ignoredResourceGroups: [nvidia.com]}}
          - {name: PodTopologySpread, args: {defaultingType: List}}
          - name: NodeAffinity
            args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {
              nodeSelectorTerms: [{matchExpressions: [{key: retired, operator: DoesNotExist}]}]}}}
`

// chartWithProfiles returns a copy of the chart, whose scheduler configuration ends as given.
func chartWithProfiles(t *testing.T, profiles string) string {
	original, err := cluster.FindChart()
	require.NoError(t, err)
	chart := t.TempDir()
	require.NoError(t, os.CopyFS(chart, os.DirFS(original)))
	path := filepath.Join(chart, "templates", "config.yaml")
	template, err := os.ReadFile(path)
	require.NoError(t, err)
	start, _, found := strings.Cut(string(template), "    profiles:\n")
	require.True(t, found)
	require.NoError(t, os.WriteFile(path, []byte(start+profiles), 0o600))
	return chart
}

func TestAnAddedAffinityAndAnExtenderStillRuleOutNodes(t *testing.T) {
	t.Parallel()
	extender := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request extenderv1.ExtenderArgs
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&request))
		passed := slices.DeleteFunc(*request.NodeNames, func(node string) bool { return strings.HasSuffix(node, "unlicensed") })
		assert.NoError(t, json.NewEncoder(w).Encode(extenderv1.ExtenderFilterResult{NodeNames: &passed}))
	}))
	t.Cleanup(extender.Close)
	s := newScene(t, cluster.ForTest(t, cluster.Options{Berth: cluster.BerthOptions{
		Values: patientElection, Chart: chartWithProfiles(t, fmt.Sprintf(ownProfile, extender.URL)),
	}}))
	retired := s.plainNode("retired", 1)
	retired.Labels["retired"] = ""
	nodes := s.addNodes(retired, s.plainNode("unlicensed", 1), s.plainNode("sound", 2))

	first, second := s.wholeCardPod("first", 1), s.wholeCardPod("second", 1)
	first.Labels["role"], second.Spec.Affinity = "first", avoiding("first")
	assert.Equal(t, nodes[2], s.run(first).Spec.NodeName)
	s.create(second)
	condition := s.awaitReason("second", v1.PodReasonUnschedulable)
	for _, reason := range []string{"scheduler-enforced node affinity", "extender", "anti-affinity"} {
		assert.Contains(t, condition.Message, reason)
	}
}
