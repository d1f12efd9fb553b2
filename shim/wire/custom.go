package wire

import (
	"encoding/json"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Custom fills a message from a custom resource, which has no protobuf form and so goes by JSON names.
func Custom[M proto.Message](object *unstructured.Unstructured, message M) (M, error) {
	fields := object.DeepCopy().Object
	quoteQuantities(fields, message.ProtoReflect().Descriptor())
	manifest, err := json.Marshal(fields)
	if err == nil {
		err = protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(manifest, message)
	}
	if err != nil {
		return message, fmt.Errorf("converting a %s for the engine: %w", object.GetKind(), err)
	}
	return message, nil
}

// quoteQuantities makes strings of the numbers in resource lists, which the API server stores as given.
func quoteQuantities(object map[string]any, descriptor protoreflect.MessageDescriptor) {
	for name, value := range object {
		field := descriptor.Fields().ByJSONName(name)
		nested, isObject := value.(map[string]any)
		switch {
		case !isObject || field == nil || field.Message() == nil:
		case !field.IsMap():
			quoteQuantities(nested, field.Message())
		case field.MapValue().Message() != nil:
			for resource, quantity := range nested {
				nested[resource] = fmt.Sprint(quantity)
			}
		}
	}
}
