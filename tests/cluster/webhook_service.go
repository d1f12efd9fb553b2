package cluster

import (
	"context"
	"net"

	"berth.dev/berth/tests/cluster/standin"
)

// serveWebhook plays the webhook's Service: it relays each connection to a ready replica.
func (c *Cluster) serveWebhook(ctx context.Context, port int) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address(port))
	if err != nil {
		return err
	}
	lifetime, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c.onStop(func() {
		cancel()
		listener.Close()
	})
	go func() {
		for {
			caller, err := listener.Accept()
			if err != nil {
				return
			}
			go c.relayToReadyReplica(lifetime, caller)
		}
	}()
	return nil
}

func (c *Cluster) relayToReadyReplica(ctx context.Context, caller net.Conn) {
	defer caller.Close()
	for _, replica := range c.Replicas {
		if replica.Shim.ready(ctx) != nil {
			continue
		}
		webhook, err := net.Dial("tcp", replica.webhookAddress)
		if err != nil {
			continue
		}
		standin.Relay(caller, webhook)
		return
	}
}
