package program

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"berth.dev/berth/shim/gen/berthv1"
)

const freePort = "--listen=127.0.0.1:0"

// Serve runs `berth serve`, on a free port unless told otherwise, and also returns its address.
func Serve(t testing.TB, args ...string) (*Program, string) {
	t.Helper()
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--listen") }) {
		args = append(args, freePort)
	}
	server := Start(t, exec.Command("berth", append([]string{"serve"}, args...)...))
	return server, server.Await(`listening on (\S+)\n`)
}

// Dashboard runs a `dashboard` command on a free port, and also returns its URL.
func Dashboard(t testing.TB, cmd *exec.Cmd) (*Program, string) {
	t.Helper()
	cmd.Args = append(cmd.Args, freePort)
	dashboard := Start(t, cmd)
	return dashboard, dashboard.Await(`(?m)^(http://\S+)\n`)
}

// Scheduler calls the server at the address until the test ends.
func Scheduler(t testing.TB, address string) berthv1.SchedulerClient {
	t.Helper()
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { connection.Close() })
	return berthv1.NewSchedulerClient(connection)
}
