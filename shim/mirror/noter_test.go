package mirror

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/events"
)

func TestANewLeaderRepeatsNoNote(t *testing.T) {
	client := fake.NewSimpleClientset().EventsV1()
	for leader, note := range []string{"a has no effect", "a has no effect", "b has no effect"} {
		_, err := NotesOnce(&events.EventSinkImpl{Interface: client}).Create(t.Context(), &eventsv1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: strconv.Itoa(leader)},
			Regarding:  v1.ObjectReference{UID: "u"}, Reason: noteReason, Note: note,
		})
		require.NoError(t, err)
	}
	list, err := client.Events("ml").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Len(t, list.Items, 2)
}
