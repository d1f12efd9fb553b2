package serving

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"berth.dev/berth/shim/gen/berthv1"
	"berth.dev/berth/tests/cluster"
	"berth.dev/berth/tests/program"
)

const (
	oneCard   = "../callers/testdata/one-card.yaml"
	inventory = berthv1.Inspector_Inventory_FullMethodName
	apply     = berthv1.Scheduler_Apply_FullMethodName
)

// call sends an empty request on a new connection.
func call(t *testing.T, address string, caller credentials.TransportCredentials, method string) codes.Code {
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(caller))
	require.NoError(t, err)
	defer connection.Close()
	return status.Code(connection.Invoke(t.Context(), method, &emptypb.Empty{}, &emptypb.Empty{}))
}

func serveWithTLS(t *testing.T, own identity) (address string) {
	_, address = program.Serve(t, append(own.flags(), "--writer=scheduler", "-f", oneCard)...)
	return address
}

func TestOnlyAWriterMayCallTheScheduler(t *testing.T) {
	ca := newAuthority(t)
	address := serveWithTLS(t, ca.issue("localhost"))
	reader := ca.issue("dashboard").trusting(ca)

	assert.Equal(t, codes.OK, call(t, address, ca.issue("scheduler").trusting(ca), apply))
	assert.Equal(t, codes.OK, call(t, address, reader, inventory))
	methods := berthv1.File_berth_v1_scheduler_proto.Services().ByName("Scheduler").Methods()
	for i := range methods.Len() {
		method := "/berth.v1.Scheduler/" + string(methods.Get(i).Name())
		assert.Equal(t, codes.PermissionDenied, call(t, address, reader, method), method)
	}
}

func TestACallerNeedsACertificateOfTheAuthority(t *testing.T) {
	ca := newAuthority(t)
	address := serveWithTLS(t, ca.issue("localhost"))
	for name, caller := range map[string]credentials.TransportCredentials{
		"no TLS":            insecure.NewCredentials(),
		"no certificate":    identity("").trusting(ca),
		"another authority": newAuthority(t).issue("scheduler").trusting(ca),
	} {
		assert.Equal(t, codes.Unavailable, call(t, address, caller, inventory), name)
	}
}

func TestRotatedCertificatesAreTakenUp(t *testing.T) {
	old, next := newAuthority(t), newAuthority(t)
	own := old.issue("localhost")
	address := serveWithTLS(t, own)
	require.Equal(t, codes.OK, call(t, address, old.issue("scheduler").trusting(old), apply))

	next.issueInto(own, "localhost")
	writer := next.issue("scheduler").trusting(next)
	require.Eventually(t, func() bool { return call(t, address, writer, apply) == codes.OK }, program.Patience, program.PollInterval)
	assert.Equal(t, codes.Unavailable, call(t, address, old.issue("scheduler").trusting(next), apply))
}

func TestTheLastGoodFilesServeWhileNewOnesAreHalfWritten(t *testing.T) {
	ca := newAuthority(t)
	own := ca.issue("localhost")
	address := serveWithTLS(t, own)
	anotherKey, err := os.ReadFile(ca.issue("localhost").path("tls.key"))
	require.NoError(t, err)
	for _, key := range [][]byte{nil, anotherKey[:50], anotherKey} {
		require.NoError(t, os.WriteFile(own.path("tls.key"), key, 0o600))
		assert.Equal(t, codes.OK, call(t, address, ca.issue("scheduler").trusting(ca), apply))
	}
}

func TestAnEmptyFileOfTLSIsNamed(t *testing.T) {
	for _, file := range []string{"tls.crt", "tls.key", "ca.crt"} {
		own := newAuthority(t).issue("localhost")
		require.NoError(t, os.Truncate(own.path(file), 0))
		for _, command := range [][]string{{"serve", "--listen=127.0.0.1:0"}, {"top", "--server", "unix:" + own.path("absent.sock")}} {
			output, err := exec.Command("berth", append(command, own.flags()...)...).CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(output), own.path(file))
		}
	}
}

func TestTheCommandSpeaksTLS(t *testing.T) {
	ca := newAuthority(t)
	address := strings.Replace(serveWithTLS(t, ca.issue("localhost")), "127.0.0.1", "localhost", 1)
	top := exec.Command("berth", append([]string{"top", "--server", address}, ca.issue("dashboard").flags()...)...)
	// With no proxy.
	top.Env = []string{}
	output, err := top.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "GPU-0")
}

func TestTheDashboardSpeaksTLS(t *testing.T) {
	ca := newAuthority(t)
	address := strings.Replace(serveWithTLS(t, ca.issue("localhost")), "127.0.0.1", "localhost", 1)
	dashboardAs := func(caller identity) *exec.Cmd {
		cmd := exec.Command("kubectl-berth", append([]string{"dashboard", "--server", address}, caller.flags()...)...)
		// With no proxy, and no kubeconfig.
		cmd.Env = []string{}
		return cmd
	}
	_, url := program.Dashboard(t, dashboardAs(ca.issue("dashboard")))
	// The racks and the usage are read by calls of their own.
	for path, texts := range map[string][]string{
		"api/view?group=rack": {"GPU-0", `"error":""`, `"awaitsMembership":false`},
		"api/usage?days=7":    {`"error":""`, `"isAwaited":false`},
	} {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			view, err := cluster.Get(t.Context(), url+path)
			require.NoError(c, err)
			for _, text := range texts {
				assert.Contains(c, view, text)
			}
		}, program.Patience, program.PollInterval)
	}

	stranger := dashboardAs(newAuthority(t).issue("dashboard"))
	stranger.Args = append(stranger.Args, "--listen=127.0.0.1:0")
	program.Start(t, stranger).Await("(no answer from " + address + ")")
}

func TestAMissingFileOfTLSStopsTheStart(t *testing.T) {
	output, err := exec.Command("berth", append([]string{"serve", "--listen=127.0.0.1:0"}, identity("absent").flags()...)...).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "cannot read absent/tls.crt")
}
