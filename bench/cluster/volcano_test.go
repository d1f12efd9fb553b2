package cluster_test

import (
	"encoding/json"
	"flag"
	"slices"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

const (
	volcanoVersion  = "scheduling.volcano.sh/v1beta1"
	queuesPath      = "/apis/" + volcanoVersion + "/queues"
	podGroupsPath   = "/apis/" + volcanoVersion + "/namespaces/default/podgroups"
	groupAnnotation = "scheduling.k8s.io/group-name"
)

var definitions = flag.String("definitions", "../../tests/e2e/testdata/definitions.yaml", "the file or folder of Volcano's CRDs")

// A podGroup is the spec of Volcano's PodGroup.
type podGroup struct {
	MinMember         int    `json:"minMember"`
	Queue             string `json:"queue"`
	PriorityClassName string `json:"priorityClassName,omitempty"`
}

func (a *arena) installDefinitions() {
	_, err := a.Kubectl(a.b.Context(), "apply", "--server-side", "--filename", *definitions)
	require.NoError(a.b, err)
	_, err = a.Kubectl(a.b.Context(), "wait", "--for=condition=Established", "--filename", *definitions)
	require.NoError(a.b, err)
}

func (a *arena) rest() rest.Interface { return a.Client.Discovery().RESTClient() }

// applyVolcano creates one of Volcano's objects, unless it exists.
func (a *arena) applyVolcano(path, kind, name string, spec any) error {
	body, err := json.Marshal(map[string]any{"apiVersion": volcanoVersion, "kind": kind, "metadata": map[string]string{"name": name}, "spec": spec})
	if err != nil {
		return err
	}
	return a.rest().Patch(types.ApplyPatchType).AbsPath(path, name).Param("fieldManager", "bench").Body(body).Do(a.b.Context()).Error()
}

func (a *arena) createPodGroup(name string, spec podGroup) error {
	return a.applyVolcano(podGroupsPath, "PodGroup", name, spec)
}

func (a *arena) openQueue(name string) error {
	if err := a.applyVolcano(queuesPath, "Queue", name, map[string]int{"weight": 1}); err != nil {
		return err
	}
	// Volcano's controller would do this.
	return a.rest().Patch(types.MergePatchType).AbsPath(queuesPath, name, "status").Body([]byte(`{"status": {"state": "Open"}}`)).Do(a.b.Context()).Error()
}

func (a *arena) podGroupsHavePhases() bool {
	type group struct{ Status struct{ Phase string } }
	var list struct{ Items []group }
	text, err := a.rest().Get().AbsPath(podGroupsPath).SetHeader("Accept", "application/json").DoRaw(a.b.Context())
	return err == nil && json.Unmarshal(text, &list) == nil && !slices.Contains(list.Items, group{})
}
