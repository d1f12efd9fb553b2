package draoracle

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/draoracle/harness"
)

const (
	bare    = "device.attributes['gpu.example.com'].model == 'x'"
	guarded = "has(device.attributes['gpu.example.com'].model) && " + bare
)

var (
	withoutModel = resourcev1.Device{Name: "g0"}
	withModel    = resourcev1.Device{Name: "g1", Attributes: harness.Attributes{"model": harness.Text("x")}}
	// Ten million steps.
	tooCostly = strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", 7) + "x >= 0" + strings.Repeat(")", 7)
)

// Each pod has one claim for one device.
type selection struct {
	class, expression string
	// A pattern for "node/device", or for the reason to wait.
	want string
}

func TestSelectorsFromFilesAndOverGRPC(t *testing.T) {
	for name, test := range map[string]struct {
		nodes [][]resourcev1.Device
		pods  []selection
	}{
		"a missing attribute is an error, unless it is guarded": {
			[][]resourcev1.Device{{withoutModel, withModel}},
			[]selection{{"gpu", bare, `no such key: model.*has\(\)`}, {"gpu", guarded, "^n0/g1$"}},
		},
		"an error after a device that serves does not matter": {
			[][]resourcev1.Device{{withModel, withoutModel}},
			[]selection{{"gpu", bare, "^n0/g1$"}},
		},
		"nor does one on a device in use": {
			[][]resourcev1.Device{{withoutModel, withModel}},
			[]selection{{"gpu", "!(" + guarded + ")", "^n0/g0$"}, {"gpu", bare, "^n0/g1$"}},
		},
		"an error rules out only its own node": {
			[][]resourcev1.Device{{withoutModel}, {withModel}},
			[]selection{{"gpu", bare, "^n1/g1$"}},
		},
		"a bad selector stops only its own pods": {
			[][]resourcev1.Device{{withModel}},
			[]selection{
				{"gpu", "device.driver ==", "does not compile: .*Syntax error"},
				{"gpu", "device.attributes['gpu.example.com'].model", "could not be converted to bool"},
				{"gpu", tooCostly, "costs too much"},
				{"broken", "true", "does not compile: .*undefined field 'name'"},
				{"gpu", bare, "^n0/g1$"},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			objects := []object{harness.Class("gpu", example), harness.Class("broken", example, "device.name == 'g1'")}
			for i, devices := range test.nodes {
				node := []string{"n0", "n1"}[i]
				objects = append(objects, harness.Node(node), harness.Pool(example, node, 1, resourcev1.ResourceSliceSpec{NodeName: &node, Devices: devices})[0])
			}
			var pods []*v1.Pod
			for i, pod := range test.pods {
				claim := harness.Claim(string(rune('a'+i)), harness.Request("gpu", pod.class, 1, pod.expression))
				objects, pods = append(objects, claim), append(pods, harness.Pod(claim.Name, claim))
			}
			objects = slices.Concat(objects, harness.Objects(pods...))

			planned, engine := plan(t, objects), harness.NewEngine(t)
			require.Len(t, planned, len(pods))
			engine.Put(objects...)
			for i, pod := range pods {
				live := engine.Allocate(pod, "")
				fromFile := answer(planned[i].GetNode(), planned[i].GetClaims(), planned[i].GetReason())
				assert.Regexp(t, test.pods[i].want, fromFile)
				assert.Equal(t, fromFile, answer(live.GetGrant().GetNode(), live.GetGrant().GetClaims(), live.GetRefusal().GetReason()))
			}
		})
	}
}

func answer(node string, claims []*berthv1.ClaimGrant, reason string) string {
	if len(claims) == 0 {
		return reason
	}
	return node + "/" + claims[0].GetAllocation().GetDevices().GetResults()[0].GetDevice()
}
