package e2e

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
)

// An apiProxy stands between one replica and the API server, to record and disturb their traffic.
type apiProxy struct {
	url     string
	forward http.Handler

	mu sync.Mutex
	// Each as "METHOD path".
	requests []string
	// Closed while watches may deliver events.
	watchesOpen chan struct{}
	endPodWatch context.CancelFunc
	// The next watch of unfinished pods is told that its resource version is too old.
	podHistoryLost bool
	// The hook gets the writes whose path matches.
	hook       writeHook
	hookedPath *regexp.Regexp
}

var bindingPath, claimStatusPath = regexp.MustCompile(`/binding$`), regexp.MustCompile(`/resourceclaims/.*/status$`)

// A writeHook handles a write in the API server's stead.
type writeHook func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)

func newAPIProxy(config *rest.Config) (*apiProxy, error) {
	target, err := url.Parse(config.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, err
	}
	p := &apiProxy{watchesOpen: make(chan struct{})}
	close(p.watchesOpen)
	p.forward = &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		ModifyResponse: func(response *http.Response) error {
			if response.Request.URL.Query().Has("watch") {
				response.Body = heldBody{response.Body, response.Request.Context(), p}
			}
			return nil
		},
	}
	p.url = httptest.NewServer(p).URL
	return p, nil
}

func (p *apiProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	watch := r.URL.Query().Has("watch")

	p.mu.Lock()
	hook, hookedPath, tooOld := p.hook, p.hookedPath, false
	if !watch {
		p.requests = append(p.requests, r.Method+" "+r.URL.Path)
	} else if r.URL.Path == "/api/v1/pods" && strings.Contains(r.URL.Query().Get("fieldSelector"), "!=Succeeded") {
		p.endPodWatch, tooOld, p.podHistoryLost = cancel, p.podHistoryLost, false
	}
	p.mu.Unlock()

	switch {
	case tooOld:
		w.WriteHeader(http.StatusGone)
	case hook != nil && hookedPath.MatchString(r.URL.Path) && !r.URL.Query().Has("dryRun"):
		hook(w, r, p.forward)
	default:
		p.forward.ServeHTTP(w, r.WithContext(ctx))
	}
}

// takeRequests returns the requests other than watches since the last call.
func (p *apiProxy) takeRequests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	requests := p.requests
	p.requests = nil
	return requests
}

func (p *apiProxy) hasSeen(request string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Contains(p.requests, request)
}

// hookWrites replaces any earlier hook.
func (p *apiProxy) hookWrites(path *regexp.Regexp, hook writeHook) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hook, p.hookedPath = hook, path
}

func (p *apiProxy) hookBindings(hook writeHook) { p.hookWrites(bindingPath, hook) }

// timeOutWrites answers the writes with a timeout, and keeps the first. The channel gives a function that
// sends it after all, and returns the API server's status code.
func (p *apiProxy) timeOutWrites(path *regexp.Regexp) <-chan func() int {
	late := make(chan func() int, 1)
	p.hookWrites(path, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		body, _ := io.ReadAll(r.Body)
		delayed := r.Clone(context.WithoutCancel(r.Context()))
		delayed.Body = io.NopCloser(bytes.NewReader(body))
		select {
		case late <- func() int {
			answer := httptest.NewRecorder()
			apiServer.ServeHTTP(answer, delayed)
			return answer.Code
		}:
		default:
		}
		w.WriteHeader(http.StatusGatewayTimeout)
	})
	return late
}

// holdWatches lets the replica's caches go stale while its other requests still work.
func (p *apiProxy) holdWatches() (release func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := make(chan struct{})
	p.watchesOpen = open
	return sync.OnceFunc(func() { close(open) })
}

// losePodEvents drops the pod events that are being held, and forces a new list.
func (p *apiProxy) losePodEvents() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.podHistoryLost = true
	p.endPodWatch()
}

type heldBody struct {
	io.ReadCloser
	ctx   context.Context
	proxy *apiProxy
}

func (b heldBody) Read(buffer []byte) (int, error) {
	count, err := b.ReadCloser.Read(buffer)
	b.proxy.mu.Lock()
	open := b.proxy.watchesOpen
	b.proxy.mu.Unlock()
	select {
	case <-open:
	case <-b.ctx.Done():
	}
	if b.ctx.Err() != nil {
		return 0, b.ctx.Err()
	}
	return count, err
}
