// Command berth-cel evaluates device selectors for `berth`, which starts it when it first meets one.
//
// It is a program of its own because only Go has Kubernetes' CEL libraries. selectors.proto
// describes the exchange.
package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"google.golang.org/protobuf/encoding/protodelim"

	"berth.dev/berth/shim/gen/berthv1"
)

// The cost limits are the real bound. This catches work that CEL's cost model misses.
const batchTimeout = time.Minute

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "berth-cel takes no arguments: berth starts it to evaluate device selectors")
		os.Exit(2)
	}
	if err := serve(os.Stdin, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "berth-cel:", err)
		os.Exit(1)
	}
}

// serve answers each batch, until the input ends.
func serve(input io.Reader, output io.Writer) error {
	reader, anySize := bufio.NewReader(input), protodelim.UnmarshalOptions{MaxSize: -1}
	for {
		var batch berthv1.SelectorBatch
		if err := anySize.UnmarshalFrom(reader, &batch); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading a batch: %w", err)
		}
		ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
		results := evaluate(ctx, &batch)
		cancel()
		if _, err := protodelim.MarshalTo(output, results); err != nil {
			return fmt.Errorf("writing the results: %w", err)
		}
	}
}
