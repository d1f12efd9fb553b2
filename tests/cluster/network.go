package cluster

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"
)

const (
	loopback = "127.0.0.1"
	// Below Linux's ephemeral range, so that no outgoing connection takes the port of a program
	// that is being restarted.
	firstPort, portCount = 20000, 12000
)

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

// reservePort finds a free port, and keeps other clusters off it until this one stops.
func (c *Cluster) reservePort() (int, error) {
	for _, offset := range rand.Perm(portCount) {
		port := firstPort + offset
		// An abstract socket is a lock between processes that leaves nothing behind.
		lock, err := net.Listen("unix", fmt.Sprintf("@berth-cluster-port-%d", port))
		if err != nil {
			continue
		}
		unused, err := net.Listen("tcp", address(port))
		if err != nil {
			lock.Close()
			continue
		}
		c.onStop(func() { lock.Close() })
		return port, unused.Close()
	}
	return 0, errors.New("no loopback port is free")
}

// Like the kubelet's probes, these do not verify certificates.
var probeClient = &http.Client{
	Timeout: 5 * time.Second,
	Transport: &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{InsecureSkipVerify: true},
	},
}

// Get returns a page of one of the cluster's programs, such as a replica's metrics.
func Get(ctx context.Context, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := probeClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s answered %s: %s", url, response.Status, body)
	}
	return string(body), err
}

func answersOK(url string) probe {
	return func(ctx context.Context) error {
		_, err := Get(ctx, url)
		return err
	}
}
