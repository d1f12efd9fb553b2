package cluster_test

import (
	"encoding/json"
	"path"
	"reflect"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	v1 "k8s.io/api/core/v1"
	resourceapi "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	flagz "k8s.io/apiserver/pkg/server/flagz/api/v1beta1"
	"k8s.io/apiserver/pkg/storage"
	"k8s.io/apiserver/pkg/storage/storagebackend"
	"k8s.io/apiserver/pkg/storage/storagebackend/factory"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	_ "k8s.io/kubernetes/pkg/apis/core/install"
	_ "k8s.io/kubernetes/pkg/apis/resource/install"

	"berth.dev/berth/tests/program"
)

type object interface {
	metav1.Object
	runtime.Object
}

// A table is the part of the cluster's etcd that holds one kind. Writing there skips admission and
// validation, which would take longer than the runs themselves.
type table[T object] struct {
	a       *arena
	store   storage.Interface
	prefix  string
	apiPath string
}

type tables struct {
	nodes    table[*v1.Node]
	csiNodes table[*storagev1.CSINode]
	pods     table[*v1.Pod]
	volumes  table[*v1.PersistentVolume]
	claims   table[*v1.PersistentVolumeClaim]

	slices         table[*resourceapi.ResourceSlice]
	resourceClaims table[*resourceapi.ResourceClaim]
}

func openTables(a *arena) tables {
	text, err := a.Client.Discovery().RESTClient().Get().AbsPath("/flagz").
		SetHeader("Accept", "application/json;v=v1beta1;g=config.k8s.io;as=Flagz").DoRaw(a.b.Context())
	require.NoError(a.b, err)
	var apiServer flagz.Flagz
	require.NoError(a.b, json.Unmarshal(text, &apiServer))

	serializer := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)
	versions := schema.GroupVersions{v1.SchemeGroupVersion, storagev1.SchemeGroupVersion, resourceapi.SchemeGroupVersion}
	config := storagebackend.NewDefaultConfig("/registry", scheme.Codecs.CodecForVersions(serializer, serializer, versions, versions))
	config.Transport.ServerList = []string{strings.Trim(apiServer.Flags["etcd-servers"], "[]")}
	config.CompactionInterval = 0
	return tables{
		nodes:    openTable[*v1.Node](a, config, "/minions", "/api/v1/nodes"),
		csiNodes: openTable[*storagev1.CSINode](a, config, "/csinodes", "/apis/storage.k8s.io/v1/csinodes"),
		pods:     openTable[*v1.Pod](a, config, "/pods", "/api/v1/pods"),
		volumes:  openTable[*v1.PersistentVolume](a, config, "/persistentvolumes", "/api/v1/persistentvolumes"),
		claims:   openTable[*v1.PersistentVolumeClaim](a, config, "/persistentvolumeclaims", "/api/v1/persistentvolumeclaims"),

		slices:         openTable[*resourceapi.ResourceSlice](a, config, "/resourceslices", "/apis/resource.k8s.io/v1/resourceslices"),
		resourceClaims: openTable[*resourceapi.ResourceClaim](a, config, "/resourceclaims", "/apis/resource.k8s.io/v1/resourceclaims"),
	}
}

func openTable[T object](a *arena, config *storagebackend.Config, prefix, apiPath string) table[T] {
	store, destroy, err := factory.Create(*config.ForResource(schema.GroupResource{Resource: path.Base(apiPath)}), nil, nil, prefix)
	require.NoError(a.b, err)
	a.b.Cleanup(destroy)
	return table[T]{a, store, prefix, apiPath}
}

func (t table[T]) key(o T) string { return path.Join(t.prefix, o.GetNamespace(), o.GetName()) }

// insert gives the objects the API server's defaults, and stores them.
func (t table[T]) insert(objects []T) {
	t.a.inParallel(len(objects), func(i int) error {
		o := objects[i]
		legacyscheme.Scheme.Default(o)
		o.SetUID(uuid.NewUUID())
		o.SetCreationTimestamp(metav1.Now())
		return t.store.Create(t.a.b.Context(), t.key(o), o, nil, 0)
	})
	t.awaitAPIServer()
}

// remove skips the objects that do not exist.
func (t table[T]) remove(objects []T) {
	t.a.inParallel(len(objects), func(i int) error {
		deleted := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
		err := t.store.Delete(t.a.b.Context(), t.key(objects[i]), deleted, nil, storage.ValidateAllObjectFunc, nil, storage.DeleteOptions{})
		if storage.IsNotFound(err) {
			return nil
		}
		return err
	})
	t.awaitAPIServer()
}

// The API server answers a list only once its cache has caught up with etcd.
func (t table[T]) awaitAPIServer() {
	require.EventuallyWithT(t.a.b, func(c *assert.CollectT) {
		list := t.a.Client.CoreV1().RESTClient().Get().AbsPath(t.apiPath).Param("labelSelector", "matches-nothing")
		assert.NoError(c, list.Do(t.a.b.Context()).Error())
	}, patience, program.PollInterval)
}
