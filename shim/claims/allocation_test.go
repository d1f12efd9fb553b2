package claims

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"
	resourceapi "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/yaml"

	"berth.dev/berth/shim/gen/berthv1"
)

func fromYAML[T any](t *testing.T, text string) *T {
	object := new(T)
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), object))
	return object
}

func allocate(t *testing.T, results string) (*resourceapi.AllocationResult, error) {
	claim := fromYAML[resourceapi.ResourceClaim](t, `spec: {devices: {
  requests: [{name: gpu, exactly: {deviceClassName: gpus, tolerations: [{key: xid}]}},
    {name: nic, firstAvailable: [{name: fast, deviceClassName: rdma}, {name: slow, deviceClassName: nics}]}],
  config: [{requests: [nic/fast], opaque: {driver: unused}}, {requests: [nic], opaque: {driver: one}},
    {requests: [gpu, nic/slow], opaque: {driver: both}}]}}`)
	granted := &berthv1.AllocationResult{}
	require.NoError(t, protojson.Unmarshal([]byte(`{"devices": {"results": [`+results+`]}}`), granted))
	return Allocation(claim, granted, func(name string) (*resourceapi.DeviceClass, error) {
		return fromYAML[resourceapi.DeviceClass](t, "spec: {config: [{opaque: {driver: "+name+"}}]}"), nil
	})
}

func TestAnAllocationCarriesWhatDriversRead(t *testing.T) {
	got, err := allocate(t, `{"request": "gpu", "device": "g", "shareID": "", "consumedCapacity": {"memory": "4Gi", "cores": "0"}},
  {"request": "nic/slow", "device": "e", "bindingConditions": ["Attached"]}`)
	require.NoError(t, err)
	require.NotEmpty(t, *got.Devices.Results[0].ShareID)
	got.Devices.Results[0].ShareID = nil
	want := fromYAML[resourceapi.AllocationResult](t, `devices: {
  results: [{request: gpu, device: g, consumedCapacity: {memory: 4Gi, cores: 0}, tolerations: [{key: xid}]},
    {request: nic/slow, device: e, bindingConditions: [Attached]}],
  config: [{source: FromClass, requests: [gpu], opaque: {driver: gpus}}, {source: FromClass, requests: [nic/slow], opaque: {driver: nics}},
    {source: FromClaim, requests: [nic], opaque: {driver: one}}, {source: FromClaim, opaque: {driver: both}}]}`)
	assert.True(t, equality.Semantic.DeepEqual(want, got), got)
}

func TestAGrantForAnotherClaimIsRefused(t *testing.T) {
	_, err := allocate(t, `{"request": "gpu"}, {"request": "nic/other"}`)
	require.ErrorContains(t, err, `no request "nic/other"`)
	_, err = allocate(t, `{"request": "gpu"}`)
	require.ErrorContains(t, err, `no device for the request "nic"`)
}
