package wire

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/testing/protocmp"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/roundtrip"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes/scheme"
)

type attributes = map[resourceapi.QualifiedName]resourceapi.DeviceAttribute

var fillers = map[reflect.Type]roundtrip.FillFunc{
	reflect.TypeFor[*metav1.Time](): func(_ string, seed int, field any) {
		*field.(*metav1.Time) = metav1.Unix(1700000000+int64(seed), 0)
	},
	reflect.TypeFor[*map[string]metav1.Time](): func(key string, seed int, field any) {
		*field.(*map[string]metav1.Time) = map[string]metav1.Time{key: metav1.Unix(int64(seed), 0)}
	},
	reflect.TypeFor[*resource.Quantity](): func(_ string, _ int, field any) {
		*field.(*resource.Quantity) = resource.MustParse("4Gi")
	},
	// An attribute has one value. Another test tries each type.
	reflect.TypeFor[*attributes]():      func(_ string, _ int, field any) { *field.(*attributes) = attributes{"index": {IntValue: new(int64)}} },
	reflect.TypeFor[*metav1.FieldsV1](): func(_ string, _ int, field any) { field.(*metav1.FieldsV1).SetRawString("{}") },
	reflect.TypeFor[*intstr.IntOrString](): func(_ string, seed int, field any) {
		*field.(*intstr.IntOrString) = intstr.IntOrString{IntVal: int32(seed), StrVal: "50%"}
	},
}

// In JSON, Kubernetes writes a budget's IntOrString as a bare value, and the engine as a message.
var bareLimit = regexp.MustCompile(`("minAvailable"|"maxUnavailable"):(\d+)`)

// checkRoundTrip fills every field of a kind. JSON goes by names and protobuf by numbers, so if both
// give the same message, with no field unset, then every name, number and type agrees with Kubernetes.
func checkRoundTrip[T any, M proto.Message](t *testing.T, convert func(*T) (M, error)) {
	kinds, _, err := scheme.Scheme.ObjectKinds(any(new(T)).(runtime.Object))
	require.NoError(t, err)
	filled, err := roundtrip.CompatibilityTestObject(scheme.Scheme, kinds[0], fillers)
	require.NoError(t, err)
	object := any(filled).(*T)

	byNumber, err := convert(object)
	require.NoError(t, err)
	requireAllSet(t, byNumber.ProtoReflect())

	manifest, err := json.Marshal(object)
	require.NoError(t, err)
	manifest = bareLimit.ReplaceAll(manifest, []byte(`$1:{"intVal":$2,"strVal":"50%"}`))
	byName := byNumber.ProtoReflect().New().Interface()
	require.NoError(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(manifest, byName))
	assert.Empty(t, cmp.Diff(byName, byNumber, protocmp.Transform()))
}

var unsetFields = []protoreflect.FullName{
	// Kubernetes 1.38 added this, so only files carry it until the shim is built on that version.
	"berth.v1.PodStatus.extra_node_allocatable_resources",
	// These are not Kubernetes' own.
	"berth.v1.Node.outside_pool",
	"berth.v1.PersistentVolumeClaimVolumeSource.volume_claim_template",
}

func requireAllSet(t *testing.T, message protoreflect.Message) {
	if message.Descriptor().ParentFile().Package() != "berth.v1" {
		return
	}
	fields := message.Descriptor().Fields()
	for i := range fields.Len() {
		field := fields.Get(i)
		require.Equal(t, !slices.Contains(unsetFields, field.FullName()), message.Has(field), "whether %s is set", field.FullName())
		switch {
		case !message.Has(field) || field.IsMap() || field.Message() == nil:
		case field.IsList():
			requireAllSet(t, message.Get(field).List().Get(0).Message())
		default:
			requireAllSet(t, message.Get(field).Message())
		}
	}
}

func TestEveryFieldOfAPodArrives(t *testing.T)           { checkRoundTrip(t, Pod) }
func TestEveryFieldOfANodeArrives(t *testing.T)          { checkRoundTrip(t, Node) }
func TestEveryFieldOfAQuotaArrives(t *testing.T)         { checkRoundTrip(t, Quota) }
func TestEveryFieldOfABudgetArrives(t *testing.T)        { checkRoundTrip(t, Budget) }
func TestEveryFieldOfAPriorityClassArrives(t *testing.T) { checkRoundTrip(t, PriorityClass) }
func TestEveryFieldOfANamespaceArrives(t *testing.T)     { checkRoundTrip(t, Namespace) }
func TestEveryFieldOfAClaimArrives(t *testing.T)         { checkRoundTrip(t, Claim) }
func TestEveryFieldOfAVolumeArrives(t *testing.T)        { checkRoundTrip(t, Volume) }
func TestEveryFieldOfAStorageClassArrives(t *testing.T)  { checkRoundTrip(t, StorageClass) }
func TestEveryFieldOfACSIDriverArrives(t *testing.T)     { checkRoundTrip(t, CSIDriver) }
func TestEveryFieldOfACSINodeArrives(t *testing.T)       { checkRoundTrip(t, CSINode) }
func TestEveryFieldOfACapacityArrives(t *testing.T)      { checkRoundTrip(t, StorageCapacity) }
func TestEveryFieldOfADeviceClassArrives(t *testing.T)   { checkRoundTrip(t, DeviceClass) }
func TestEveryFieldOfATaintRuleArrives(t *testing.T)     { checkRoundTrip(t, TaintRule) }
func TestEveryFieldOfASliceArrives(t *testing.T)         { checkRoundTrip(t, Slice) }
func TestEveryFieldOfAClaimTemplateArrives(t *testing.T) { checkRoundTrip(t, ClaimTemplate) }
func TestEveryFieldOfAResourceClaimArrives(t *testing.T) { checkRoundTrip(t, ResourceClaim) }

func TestEachTypeOfAttributeArrivesEvenIfItIsZero(t *testing.T) {
	slice, err := Slice(&resourceapi.ResourceSlice{Spec: resourceapi.ResourceSliceSpec{Devices: []resourceapi.Device{{
		Attributes: attributes{
			"int": {IntValue: new(int64)}, "bool": {BoolValue: new(bool)}, "string": {StringValue: new(string)}, "version": {VersionValue: new(string)},
		},
	}}}})
	require.NoError(t, err)
	arrived := slice.GetSpec().GetDevices()[0].GetAttributes()
	require.Len(t, arrived, 4)
	for name, attribute := range arrived {
		message := attribute.ProtoReflect()
		assert.True(t, message.Has(message.Descriptor().Fields().ByJSONName(name)), name)
	}
}

func TestAPodThatIsBeingCreatedHasNoCreationTime(t *testing.T) {
	message, err := Pod(&v1.Pod{})
	require.NoError(t, err)
	assert.Nil(t, message.GetMetadata().GetCreationTimestamp())
}
