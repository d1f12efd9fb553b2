package kube

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/utils/ptr"
)

func TestAWriterSkipsOutdatedEditsAndRetriesFailedOnes(t *testing.T) {
	attempts, results := make(chan string), make(chan error)
	writer := NewWriter("Thing", func(_ context.Context, edit *string) error {
		attempts <- *edit
		return <-results
	})
	writer.Enqueue("a", ptr.To("outdated"))
	writer.Enqueue("a", ptr.To("latest"))
	go writer.Run(t.Context())

	for _, result := range []error{errors.New("unavailable"), nil} {
		assert.Equal(t, "latest", <-attempts)
		results <- result
	}
}
