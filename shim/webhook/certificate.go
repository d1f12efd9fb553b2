package webhook

import (
	"context"
	"crypto/tls"
	"fmt"

	"k8s.io/apiserver/pkg/server/dynamiccertificates"
)

// TLSConfig serves the certificate in the given files, and follows changes to them until ctx is done.
// While the files do not make a valid pair, the last one that did stays in use.
func TLSConfig(ctx context.Context, certFile, keyFile string) (*tls.Config, error) {
	files, err := dynamiccertificates.NewDynamicServingContentFromFiles("webhook", certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("loading the webhook's certificate: %w", err)
	}
	go files.Run(ctx, 1)
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			certificate, err := tls.X509KeyPair(files.CurrentCertKeyContent())
			return &certificate, err
		},
	}, nil
}
