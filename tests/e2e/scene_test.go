package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/cluster/fixture"
	"berth.dev/berth/tests/cluster/standin"
)

const (
	// Under the five minutes after which a lock expires and kube-scheduler retries every pod, so that
	// neither can rescue a test.
	patience     = 4 * time.Minute
	pollInterval = 100 * time.Millisecond
	// How long something must fail to happen.
	quietTime = time.Second

	cardMiB    = 16000
	sceneLabel = "scene"
)

var sceneCount atomic.Int32

// A scene is one test's part of a shared cluster: a namespace, and nodes that only its pods select.
type scene struct {
	*cluster.Cluster
	t    *testing.T
	name string
	pods corev1client.PodInterface
}

func calmScene(t *testing.T) *scene {
	t.Parallel()
	c, err := calmCluster(t)
	require.NoError(t, err)
	return newScene(t, c)
}

func newScene(t *testing.T, c *cluster.Cluster) *scene {
	name := fmt.Sprint("s", sceneCount.Add(1))
	s := &scene{Cluster: c, t: t, name: name, pods: c.Client.CoreV1().Pods(name)}
	_, err := c.Client.CoreV1().Namespaces().Create(t.Context(), &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	require.NoError(t, err)
	earlier := len(c.StandIn.Violations())
	t.Cleanup(func() {
		assert.Empty(t, c.StandIn.Violations()[earlier:])
		if t.Failed() {
			for _, replica := range c.Replicas {
				t.Logf("%s:\n%s\n%s:\n%s", replica.Shim.Name, replica.Shim.LogTail(), replica.Engine.Name, replica.Engine.LogTail())
			}
		}
	})
	return s
}

func (s *scene) eventually(condition func(*assert.CollectT)) {
	s.t.Helper()
	require.EventuallyWithT(s.t, condition, patience, pollInterval)
}

func (s *scene) kubectl(args ...string) {
	s.t.Helper()
	_, err := s.Kubectl(s.t.Context(), append([]string{"--namespace", s.name}, args...)...)
	require.NoError(s.t, err)
}

// apply replaces SCENE in the manifests with the scene's name.
func (s *scene) apply(manifests string) {
	s.t.Helper()
	require.NoError(s.t, s.tryApply(manifests))
}

func (s *scene) tryApply(manifests string) error {
	return s.Apply(s.t.Context(), strings.ReplaceAll(manifests, "SCENE", s.name), "--namespace", s.name, "--validate=false")
}

func (s *scene) hamiNode(suffix string, cards int) *v1.Node {
	return fixture.HAMiNode(s.name+"-"+suffix, cards, cardMiB)
}

func (s *scene) plainNode(suffix string, cards int) *v1.Node {
	return fixture.Node(s.name+"-"+suffix, fixture.Amounts{standin.GPUResource: fmt.Sprint(cards)})
}

// addNodes returns the nodes' names, once the leader could place pods on them.
func (s *scene) addNodes(nodes ...*v1.Node) []string {
	s.t.Helper()
	var names []string
	for _, node := range nodes {
		node.Labels[sceneLabel] = s.name
		names = append(names, node.Name)
	}
	require.NoError(s.t, s.AddNodes(s.t.Context(), nodes...))
	// Pods and nodes reach the scheduler by separate watches, so a pod could overtake its node.
	probe := &berthv1.FilterRequest{Nodes: names, Limit: uint32(len(names)), Subject: &berthv1.FilterRequest_Pod{
		Pod: &berthv1.Pod{Metadata: &berthv1.ObjectMeta{Name: "probe"}, Spec: &berthv1.PodSpec{Containers: []*berthv1.Container{{Name: "main"}}}},
	}}
	scheduler := berthv1.NewSchedulerClient(s.dial(s.leader()))
	s.eventually(func(c *assert.CollectT) {
		response, err := scheduler.Filter(s.t.Context(), probe)
		require.NoError(c, err)
		assert.Len(c, response.GetNodes(), len(names))
	})
	return names
}

func (s *scene) addHAMiNode(cards int) string {
	s.t.Helper()
	return s.addNodes(s.hamiNode("n", cards))[0]
}

func (s *scene) node(name string) *v1.Node {
	node, err := s.Client.CoreV1().Nodes().Get(s.t.Context(), name, metav1.GetOptions{})
	require.NoError(s.t, err)
	return node
}
