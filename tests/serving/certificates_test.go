// Package serving tests `berth serve` as a program: who may call it, and what it does under strain.
package serving

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/credentials"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

type authority struct {
	t           *testing.T
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

func newKey(t *testing.T) *ecdsa.PrivateKey {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	return key
}

func newAuthority(t *testing.T) authority {
	key := newKey(t)
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: rand.Text(), NotBefore: time.Now().Add(-time.Hour)}, key)
	require.NoError(t, err)
	return authority{t, certificate, key}
}

// An identity is a folder with tls.crt, tls.key and ca.crt.
type identity string

func (a authority) issue(name string) identity { return a.issueInto(identity(a.t.TempDir()), name) }

func (a authority) issueInto(folder identity, name string) identity {
	key := newKey(a.t)
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{name}, NotBefore: a.certificate.NotBefore, NotAfter: a.certificate.NotAfter,
	}, a.certificate, key.Public(), a.key)
	require.NoError(a.t, err)
	keyText, err := keyutil.MarshalPrivateKeyToPEM(key)
	require.NoError(a.t, err)
	for file, text := range map[string][]byte{
		"tls.key": keyText,
		"tls.crt": pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: signed}),
		"ca.crt":  pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: a.certificate.Raw}),
	} {
		require.NoError(a.t, os.WriteFile(folder.path(file), text, 0o600))
	}
	return folder
}

func (i identity) path(file string) string { return filepath.Join(string(i), file) }

func (i identity) flags() []string {
	return []string{"--tls-cert", i.path("tls.crt"), "--tls-key", i.path("tls.key"), "--tls-ca", i.path("ca.crt")}
}

// trusting presents the identity, unless it is empty, to a server of the given authority.
func (i identity) trusting(a authority) credentials.TransportCredentials {
	config := &tls.Config{ServerName: "localhost", RootCAs: x509.NewCertPool()}
	config.RootCAs.AddCert(a.certificate)
	if i != "" {
		pair, err := tls.LoadX509KeyPair(i.path("tls.crt"), i.path("tls.key"))
		require.NoError(a.t, err)
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pair, nil }
	}
	return credentials.NewTLS(config)
}
