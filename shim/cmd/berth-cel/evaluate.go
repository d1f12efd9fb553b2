package main

import (
	"context"
	"fmt"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/dynamic-resource-allocation/cel"
	"k8s.io/utils/ptr"

	"berth.dev/berth/shim/gen/berthv1"
)

// A batch may cost this much, in CEL's units, of which a million take about 0.1 s. Tenants write
// selectors, and Kubernetes' limit for one evaluation would let one take an hour on a large cluster.
const (
	costPerBatch  = 2_000_000
	costPerDevice = 2_000
)

const tooCostly = "costs too much: %s. Use fewer loops and shorter lists"

// An expression comes back whenever devices change. The features are Kubernetes 1.37's defaults.
var programs = cel.NewCache(256, cel.Features{EnableConsumableCapacity: true})

func evaluate(ctx context.Context, batch *berthv1.SelectorBatch) *berthv1.SelectorResults {
	program := programs.GetOrCompile(batch.GetExpression())
	if program.Error != nil {
		return fault("does not compile: %s", strings.TrimPrefix(program.Error.Detail, "compilation failed: ERROR: <input>:"))
	}
	results := &berthv1.SelectorResults{}
	var spent, allowed uint64 = 0, costPerBatch
	for _, subject := range batch.GetDevices() {
		matches, cost, err := evaluateOn(ctx, program, subject)
		spent, allowed = spent+cost, allowed+costPerDevice
		verdict := berthv1.SelectorResults_VERDICT_FALSE
		switch {
		case cost > resourcev1.CELSelectorExpressionMaxCost:
			return fault(tooCostly, "over Kubernetes' limit for one device")
		case spent > allowed:
			return fault(tooCostly, fmt.Sprintf("over %d CEL cost units a device", costPerDevice))
		case ctx.Err() != nil:
			return fault(tooCostly, "it ran out of time")
		case err != nil:
			verdict = berthv1.SelectorResults_VERDICT_ERROR
			if results.FirstError == "" {
				results.FirstError = shortLine(cel.EnhanceRuntimeError(err).Error())
			}
		case matches:
			verdict = berthv1.SelectorResults_VERDICT_TRUE
		}
		results.Verdicts = append(results.Verdicts, verdict)
	}
	return results
}

func evaluateOn(ctx context.Context, program cel.CompilationResult, subject *berthv1.SelectorSubject) (matches bool, cost uint64, err error) {
	device, err := deviceOf(subject)
	if err != nil {
		return false, 0, err
	}
	matches, details, err := program.DeviceMatches(ctx, device)
	return matches, ptr.Deref(details.ActualCost(), 0), err
}

func fault(format, detail string) *berthv1.SelectorResults {
	return &berthv1.SelectorResults{Fault: shortLine(fmt.Sprintf(format, detail))}
}

// shortLine suits a message to a pod's condition. CEL's may quote the expression on further lines.
func shortLine(message string) string {
	const longest = 240
	line, _, _ := strings.Cut(message, "\n")
	characters := []rune(line) // This also replaces bytes that are not UTF-8.
	if len(characters) > longest {
		return string(characters[:longest]) + "..."
	}
	return string(characters)
}
