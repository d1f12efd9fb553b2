package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"k8s.io/apiserver/pkg/server/healthz"

	"berth.dev/berth/shim/webhook"
)

const (
	readTimeout = 30 * time.Second
	idleTimeout = 2 * time.Minute
	// Each scrape reads the engine's whole inventory.
	maxConcurrentScrapes = 4
)

func serveMetrics(ctx context.Context, own flags, collector prometheus.Collector, ready func() bool) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxConcurrentScrapes}))
	healthz.InstallReadyzHandler(mux, healthz.NamedCheck("engine", func(*http.Request) error {
		if !ready() {
			return errors.New("the engine lacks the cluster's state")
		}
		return nil
	}))
	return serve(ctx, own.metricsAddress, mux, nil)
}

func serveWebhook(ctx context.Context, own flags, handler http.Handler) error {
	if own.webhookCertFile == "" {
		return nil
	}
	tlsConfig, err := webhook.TLSConfig(ctx, own.webhookCertFile, own.webhookKeyFile)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("POST /mutate", handler)
	return serve(ctx, own.webhookAddress, mux, tlsConfig)
}

// serve answers in the background until the process exits, so that reviews that arrive during
// shutdown are still served.
func serve(ctx context.Context, address string, handler http.Handler, tlsConfig *tls.Config) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return fmt.Errorf("serving HTTP: %w", err)
	}
	if tlsConfig != nil {
		listener = tls.NewListener(listener, tlsConfig)
	}
	server := &http.Server{Handler: handler, ReadTimeout: readTimeout, IdleTimeout: idleTimeout}
	go func() { exitUnlessStopping(ctx, server.Serve(listener), "Stopped serving "+address) }()
	return nil
}
