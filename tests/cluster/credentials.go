package cluster

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	tokenFile       = "tokens.csv"
)

// createCredentials writes the API server's keys, and makes the administrator's client.
func (c *Cluster) createCredentials(apiPort int) error {
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	c.Kubeconfig = c.path("kubeconfig")
	c.Config = &rest.Config{
		Host:            "https://" + address(apiPort),
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAData: servingCert},
		QPS:             -1,
	}
	protobufConfig := rest.CopyConfig(c.Config)
	protobufConfig.ContentType = runtime.ContentTypeProtobuf
	c.Client, err = kubernetes.NewForConfig(protobufConfig)
	return errors.Join(err,
		writeFile(c.path(servingCertFile), servingCert),
		writeFile(c.path(servingKeyFile), servingKey),
		writeFile(c.path(signingKeyFile), signingKey),
		writeFile(c.path(tokenFile), []byte(c.Config.BearerToken+",admin,admin,system:masters\n")),
		c.writeKubeconfig(c.Kubeconfig, c.Config.Host, c.Config.BearerToken))
}

func (c *Cluster) writeKubeconfig(path, server, token string) error {
	const name = "berth-throwaway"
	config := clientcmdapi.NewConfig()
	config.Clusters[name] = &clientcmdapi.Cluster{
		Server:                   server,
		CertificateAuthorityData: c.Config.CAData,
	}
	config.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token}
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	config.CurrentContext = name
	return clientcmd.WriteToFile(*config, path)
}

func writeFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}
