package cluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

func requireRuns(t *testing.T, c *cluster.Cluster, pod *corev1.Pod) *corev1.Pod {
	t.Helper()
	pods := c.Client.CoreV1().Pods(pod.Namespace)
	current, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
	require.NoError(t, err)
	require.EventuallyWithT(t, func(check *assert.CollectT) {
		current, err = pods.Get(t.Context(), pod.Name, metav1.GetOptions{})
		require.NoError(check, err)
		assert.Equal(check, corev1.PodRunning, current.Status.Phase, current.Status.Conditions)
	}, 2*time.Minute, 50*time.Millisecond)
	return current
}

func TestTheControlPlaneSurvivesARestartOfEachPart(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{WithoutBerth: true})
	require.NoError(t, c.AddNodes(t.Context(), fixture.Node("n1", nil)))
	for _, process := range c.Processes() {
		require.NoError(t, process.Restart(t.Context()))
	}
	require.ErrorContains(t, c.Etcd.Start(t.Context()), "already running")

	stock, err := c.StartStockScheduler(t.Context(), "stock")
	require.NoError(t, err)
	pod := fixture.Pod("a", nil)
	pod.Spec.SchedulerName = "stock"
	assert.Equal(t, "n1", requireRuns(t, c, pod).Spec.NodeName)
	require.NoError(t, stock.Terminate(t.Context()))
	assert.False(t, stock.Running())
}

func TestBerthRunsAsTheChartDeploysIt(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{Berth: cluster.BerthOptions{
		Replicas:         2,
		Values:           "{extraSchedulerNames: [hami-scheduler], nodePool: pool=a}",
		HAMiDeviceConfig: "nvidia: {defaultMemory: 1234}",
	}})
	inside := fixture.HAMiNode("n2", 1, 16000)
	inside.Labels["pool"] = "a"
	require.NoError(t, c.AddNodes(t.Context(), fixture.HAMiNode("n1", 1, 16000), inside))
	oneCard := fixture.Amounts{standin.GPUResource: "1", "nvidia.com/gpucores": "10"}

	pod := requireRuns(t, c, fixture.Pod("routed-by-the-webhook", oneCard))
	assert.Equal(t, "berth", pod.Spec.SchedulerName)
	assert.Equal(t, "GPU-n2-0,NVIDIA,1234,10:;", pod.Annotations[standin.AllocatedAnnotation])

	first, err := c.Leader(t.Context())
	require.NoError(t, err)
	require.NoError(t, first.Shim.Terminate(t.Context()))
	second, err := c.Leader(t.Context())
	require.NoError(t, err)
	assert.NotSame(t, first, second)

	pod = fixture.Pod("by-the-other-name", oneCard)
	pod.Spec.SchedulerName = "hami-scheduler"
	assert.Equal(t, "n2", requireRuns(t, c, pod).Spec.NodeName)
	for _, replica := range c.Replicas {
		assert.NotRegexp(t, `User "+system:serviceaccount:.* cannot`, strings.ReplaceAll(replica.Shim.Log(), `\`, ""))
	}
}

func TestABadConfigurationIsReportedWithTheProgramsLog(t *testing.T) {
	_, err := cluster.Start(t.Context(), cluster.Options{
		Berth: cluster.BerthOptions{Values: "engine: {config: {nodePolicy: sideways}}"},
	})
	require.ErrorContains(t, err, "berth-0-engine did not become ready")
	require.ErrorContains(t, err, "sideways")
}

func TestTheDemoEndsWithAPictureAndReasons(t *testing.T) {
	c := cluster.ForTest(t, cluster.Options{})
	out, err := c.Command(t.Context(), "../../examples/demo.sh").CombinedOutput()
	require.NoError(t, err, "%s", out)
	_, picture, _ := strings.Cut(string(out), "Who sits on which card")
	assert.Regexp(t, `GPU-t4-1 .* 4000/15360 MiB .* serving/ocr-0  \(disabled\)`, picture)
	assert.Regexp(t, `GPU-t4-0 .* 8000/15360 MiB .* research/notebook`, picture)
	assert.Regexp(t, `whole card .* video/transcode`, picture)
	assert.Regexp(t, `data/ocr-backlog is pending\n.*10000 MiB`, picture)
	assert.Regexp(t, `hami-gpu-0 .* 20480/24576 MiB +60% cores .* default/chat-.* default/chat-`, picture)
	assert.Regexp(t, `nic-0 .* default/train`, picture)
	assert.Regexp(t, `default/chat-\S+ is pending\n.*10240 MiB`, picture)
}
