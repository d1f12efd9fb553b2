package standin

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"time"

	"k8s.io/cri-streaming/pkg/streaming/portforward"
)

// A kubelet's defaults.
const (
	streamIdleTimeout     = 4 * time.Hour
	streamCreationTimeout = 30 * time.Second
)

// PodDialer connects to a port on a pod's own loopback.
type PodDialer func(ctx context.Context, pod string, port int32) (net.Conn, error)

// ServePortForward serves, on loopback, the part of a kubelet's API behind `kubectl port-forward`.
func ServePortForward(dial PodDialer) *httptest.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("/portForward/{namespace}/{pod}", func(w http.ResponseWriter, r *http.Request) {
		portforward.ServePortForward(w, r, dial, r.PathValue("pod"), "", &portforward.V4Options{},
			streamIdleTimeout, streamCreationTimeout, portforward.SupportedProtocols)
	})
	return httptest.NewTLSServer(mux)
}

// PortForward relays one connection until either side ends it.
func (dial PodDialer) PortForward(ctx context.Context, pod string, _ string, port int32, caller io.ReadWriteCloser) error {
	program, err := dial(ctx, pod, port)
	if err != nil {
		return err
	}
	Relay(caller, program)
	return nil
}

// Relay copies both ways, and closes both sides once either has ended, for whatever reason.
func Relay(caller, program io.ReadWriteCloser) {
	defer caller.Close()
	go func() {
		_, _ = io.Copy(program, caller)
		program.Close()
	}()
	_, _ = io.Copy(caller, program)
}
