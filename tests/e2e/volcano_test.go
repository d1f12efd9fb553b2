package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"berth.dev/berth/shim/plugin"
)

func TestAQueuesStatusSaysWhatItsPodsUse(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: SCENE}, spec: {weight: 1}}`)
	queues := dynamic.NewForConfigOrDie(s.Config).Resource(volcanoGroups.GroupVersion().WithResource("queues"))
	awaitUse := func(pods, cards string) (queue *unstructured.Unstructured) {
		s.eventually(func(c *assert.CollectT) {
			var err error
			queue, err = queues.Get(t.Context(), s.name, metav1.GetOptions{})
			require.NoError(c, err)
			use, _, _ := unstructured.NestedStringMap(queue.Object, "status", "allocated")
			assert.Equal(c, []string{pods, cards, ""}, []string{use["pods"], use["nvidia.com/gpu"], use["example.com/stale"]})
		})
		return queue
	}
	s.create(s.queuedPods("p", 2, s.name)...)
	awaitUse("2", "2")

	s.kubectl("patch", "queues.scheduling.volcano.sh", s.name, "--subresource=status", "--type=merge",
		"--patch", `status: {state: Open, allocated: {pods: "7", example.com/stale: "1"}}`)
	awaitUse("2", "2")

	s.delete("p0")
	s.delete("p1")
	assert.Equal(t, map[string]any{"state": "Open", "allocated": map[string]any{}}, awaitUse("", "").Object["status"])
}

func TestAGroupsConditionsAreRecordedAsEvents(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 1))
	s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 2}}`)
	s.create(s.volcanoMembers("g", 2)...)
	waiting := s.awaitEvents("g", "Unschedulable")[0]
	assert.Equal(t, []string{v1.EventTypeWarning, "PodGroup"}, []string{waiting.Type, waiting.InvolvedObject.Kind})
	assert.NotEmpty(t, waiting.Message)

	s.addNodes(s.plainNode("more", 1))
	assert.Equal(t, v1.EventTypeNormal, s.awaitEvents("g", "Scheduled")[0].Type)
}

func TestAGroupOfGatedPodsSaysThatItWaits(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 2}}`)
	for _, pod := range s.volcanoMembers("g", 2) {
		pod.Spec.SchedulingGates = []v1.PodSchedulingGate{{Name: "example.com/hold"}}
		s.create(pod)
	}
	assert.Contains(t, s.awaitEvents("g", "Unschedulable")[0].Message, "gate")
}

func TestAGroupWithoutAMinimumRuns(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	for group, spec := range map[string]string{"absent": "{}", "zero": "{minMember: 0}"} {
		s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: ` + group + `}, spec: ` + spec + `}`)
		s.run(s.volcanoMembers(group, 1)[0])
	}
}

func TestVolcanosQueueGateIsRemovedAndNoOther(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 1))
	queueGate, otherGate := v1.PodSchedulingGate{Name: "scheduling.volcano.sh/queue-allocation-gate"}, v1.PodSchedulingGate{Name: "example.com/hold"}
	createGated := func(name, scheduler string, gates ...v1.PodSchedulingGate) {
		pod := s.pod(name, nil)
		pod.Spec.SchedulerName, pod.Spec.SchedulingGates = scheduler, gates
		s.create(pod)
	}
	awaitGates := func(name string, gates ...v1.PodSchedulingGate) {
		s.await(name, func(c *assert.CollectT, pod *v1.Pod) { assert.Equal(c, gates, pod.Spec.SchedulingGates) })
	}
	createGated("foreign", "another", queueGate)
	createGated("twice", "volcano", otherGate, queueGate)
	createGated("once", "berth", queueGate)
	s.awaitRunning("once")
	awaitGates("twice", otherGate)
	awaitGates("foreign", queueGate)
}

// The test plays Volcano's controller. How long pods wait for it depends on all of a cluster's pods.
func TestPodsWaitForTheGroupThatVolcanosControllerGivesThem(t *testing.T) {
	s := newRoughScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.borrowDefinitions()
	s.applyOnceDefined(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g}, spec: {minMember: 3}}`)
	s.awaitGroup(volcanoGroups, "g", "Inqueue", 0, 0)
	forVolcano := func(pod *v1.Pod) { pod.Spec.SchedulerName = "volcano" }

	early := s.pod("before-any-controller", nil)
	forVolcano(early)
	early = s.run(early)
	s.kubectl("annotate", "pod", early.Name, "scheduling.k8s.io/group-name=podgroup-"+string(early.UID))

	gang := s.members("g", 3, forVolcano)
	s.create(gang...)
	for _, member := range gang {
		assert.Equal(t, plugin.ReasonHeld, s.awaitPending(member.Name, "Volcano's controller").Reason)
	}
	s.kubectl("annotate", "pod", "g0", "g1", "g2", "scheduling.k8s.io/group-name=g")
	s.awaitReason("g0", v1.PodReasonUnschedulable)
	assert.Equal(t, []string{early.Name}, s.survivors())

	s.addNodes(s.plainNode("more", 1))
	s.awaitAllRunning(gang)
}

// The test plays Volcano's job controller, whose pods arrive in any order.
func TestAJobsMasterStartsThoughItIsCreatedLast(t *testing.T) {
	s := calmScene(t)
	s.addNodes(s.plainNode("n", 2))
	s.applyCustom(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: g},
		spec: {minMember: 2, minTaskMember: {master: 1, worker: 3}}}`)
	s.awaitGroup(volcanoGroups, "g", "Inqueue", 0, 0)
	pods := s.volcanoMembers("g", 4)
	for i, place := range [][2]string{{"worker", "2"}, {"worker", "1"}, {"worker", "0"}, {"master", "0"}} {
		pods[i].Name = place[0] + place[1]
		pods[i].Annotations["volcano.sh/task-spec"], pods[i].Annotations["volcano.sh/task-index"] = place[0], place[1]
		s.create(pods[i])
	}
	s.awaitAllRunning(pods[2:])
	assert.Equal(t, []string{"master0", "worker0"}, s.survivors())
}
