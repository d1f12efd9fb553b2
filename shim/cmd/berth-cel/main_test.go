package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protodelim"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"berth.dev/berth/shim/gen/berthv1"
)

const (
	yes  = berthv1.SelectorResults_VERDICT_TRUE
	no   = berthv1.SelectorResults_VERDICT_FALSE
	errs = berthv1.SelectorResults_VERDICT_ERROR

	gpu = "device.attributes['gpu.io']"
)

type verdicts = []berthv1.SelectorResults_Verdict

func uuid(index int) string { return fmt.Sprintf("GPU-%08x-0000-4000-8000-000000000000", index) }

func card(index int, memory, version string) *berthv1.SelectorSubject {
	return &berthv1.SelectorSubject{Driver: "gpu.io", Device: &berthv1.Device{
		AllowMultipleAllocations: index == 0,
		Attributes: map[string]*berthv1.DeviceAttribute{
			"uuid":         {Value: &berthv1.DeviceAttribute_String_{String_: uuid(index)}},
			"index":        {Value: &berthv1.DeviceAttribute_Int{Int: int64(index)}},
			"version":      {Value: &berthv1.DeviceAttribute_Version{Version: version}},
			"other.io/odd": {Value: &berthv1.DeviceAttribute_Bool{Bool: index%2 == 1}},
			"list":         {},
		},
		Capacity: map[string]*berthv1.DeviceCapacity{"memory": {Value: wrapperspb.String(memory)}},
	}}
}

func batchOf(expression string, devices ...*berthv1.SelectorSubject) *berthv1.SelectorBatch {
	return &berthv1.SelectorBatch{Expression: expression, Devices: devices}
}

func copies(count int) []*berthv1.SelectorSubject {
	return slices.Repeat([]*berthv1.SelectorSubject{card(1000, "80Gi", "1.0.0")}, count)
}

// loops is true, after 10 to the power of `depth` steps.
func loops(depth int) string {
	return strings.Repeat("[0,1,2,3,4,5,6,7,8,9].all(x, ", depth) + "x >= 0" + strings.Repeat(")", depth)
}

func TestSelectorsSeeAllOfADevice(t *testing.T) {
	for expression, want := range map[string]verdicts{
		"device.driver == 'gpu.io'":                                        {yes, yes},
		"device.allowMultipleAllocations":                                  {yes, no},
		"device.attributes['other.io'].odd":                                {no, yes},
		"device.capacity['gpu.io'].memory.isGreaterThan(quantity('40Gi'))": {no, yes},
		"cel.bind(g, " + gpu + ", g.index == 0 && g.uuid.endsWith('0'))":   {yes, no},
		gpu + ".version.isLessThan(semver('1.10.0'))":                      {yes, no},
		gpu + ".?model.orValue('') == 'x'":                                 {no, no},
		gpu + ".index == 0 || " + gpu + ".model == 'x'":                    {yes, errs},
		gpu + ".index": {errs, errs},
	} {
		results := evaluate(t.Context(), batchOf(expression, card(0, "24Gi", "1.9.0"), card(1, "80Gi", "1.10.0")))
		assert.Equal(t, want, results.GetVerdicts(), "%s: %s", expression, results)
		assert.Equal(t, slices.Contains(want, errs), results.GetFirstError() != "", expression)
	}
}

func TestAMissingAttributeNamesTheRemedy(t *testing.T) {
	assert.Regexp(t, `^no such key: model.*has\(\)`, evaluate(t.Context(), batchOf(gpu+".model == 'x'", copies(1)...)).GetFirstError())
}

func TestAMalformedDeviceErrsAlone(t *testing.T) {
	badAmount, good, badVersion := card(0, "lots", "1.0.0"), card(1, "1Gi", "1.0.0"), card(2, "1Gi", "v1")
	results := evaluate(t.Context(), batchOf("true", badAmount, good, badVersion, &berthv1.SelectorSubject{}))
	assert.Equal(t, verdicts{errs, yes, errs, yes}, results.GetVerdicts())
	assert.Equal(t, `capacity memory is "lots", which is not a quantity such as 80Gi`, results.GetFirstError())
	assert.Contains(t, evaluate(t.Context(), batchOf("true", badVersion)).GetFirstError(), `attribute version is "v1"`)
}

func TestFaults(t *testing.T) {
	for expression, want := range map[string]string{
		"":                   `^does not compile: `,
		"device.driver ==":   `^does not compile: 1:17: Syntax error[^\n]*$`,
		"device.name == 'x'": `^does not compile: 1:7: undefined field 'name'$`,
		"device.driver":      `^does not compile: must evaluate to bool`,
		loops(4):             `^costs too much: over 2000 CEL cost units a device\. Use`,
		loops(7):             `^costs too much: over Kubernetes' limit for one device\. Use`,
	} {
		results := evaluate(t.Context(), batchOf(expression, copies(100)...))
		assert.Regexp(t, want, results.GetFault())
		assert.Empty(t, results.GetVerdicts())
	}
}

func TestABatchEndsWithItsTime(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.Contains(t, evaluate(ctx, batchOf("true", copies(1)...)).GetFault(), "ran out of time")
}

func TestRealisticSelectorsFitOnAnyNumberOfDevices(t *testing.T) {
	var uuids []string
	for index := range 64 {
		uuids = append(uuids, "'"+uuid(index)+"'")
	}
	list, isUUID := "["+strings.Join(uuids, ",")+"]", gpu+".uuid == "
	for _, expression := range []string{
		gpu + ".uuid.lowerAscii().matches('^.*(a100|h100|h200|b200|gb200)-(sxm[45]|pcie)-(40|80|141)gb$')",
		gpu + ".uuid in " + list,
		list + ".exists(u, " + isUUID + "u)",
		isUUID + strings.Join(uuids, " || "+isUUID),
	} {
		_, cost, err := evaluateOn(t.Context(), programs.GetOrCompile(expression), copies(1)[0])
		require.NoError(t, err)
		assert.Less(t, cost, uint64(costPerDevice/2), expression)
	}
}

func TestMessagesAreShortAndValid(t *testing.T) {
	message := evaluate(t.Context(), batchOf(gpu+"['"+strings.Repeat("é", 4000)+"'] == 1", copies(1)...)).GetFirstError()
	assert.Regexp(t, `^no such key: é{200,240}\.\.\.$`, message)
	assert.True(t, utf8.ValidString(shortLine("a\xffb")))
}

func TestServesLargeBatchesInTurn(t *testing.T) {
	var input, output bytes.Buffer
	for _, batch := range []*berthv1.SelectorBatch{batchOf("("), batchOf(gpu+".index > 0", copies(40_000)...)} {
		_, err := protodelim.MarshalTo(&input, batch)
		require.NoError(t, err)
	}
	cutShort := bytes.NewReader(input.Bytes()[:input.Len()-1])
	require.ErrorIs(t, serve(cutShort, io.Discard), io.ErrUnexpectedEOF)

	require.NoError(t, serve(&input, &output))
	var first, second berthv1.SelectorResults
	require.NoError(t, protodelim.UnmarshalFrom(&output, &first))
	require.NoError(t, protodelim.UnmarshalFrom(&output, &second))
	assert.NotEmpty(t, first.GetFault())
	assert.True(t, slices.Equal(slices.Repeat(verdicts{yes}, 40_000), second.GetVerdicts()))
	assert.Zero(t, output.Len())
}
