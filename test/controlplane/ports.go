package controlplane

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/podfitter/podfitter/tools/toolcache"
)

// These ports lie below the ephemeral range, so no outgoing connection takes
// one between its reservation and its use, or while its server restarts.
const (
	firstPort = 21000
	lastPort  = 29000
)

// ReserveAddress returns a free loopback host:port that no other control plane,
// in any process, gets until this one stops.
func (c *ControlPlane) ReserveAddress(ctx context.Context) (string, error) {
	cache, err := toolcache.Dir()
	if err != nil {
		return "", err
	}
	for port := firstPort; port <= lastPort; port++ {
		lock, err := toolcache.TryLock(filepath.Join(cache, "ports", strconv.Itoa(port)))
		if errors.Is(err, syscall.EWOULDBLOCK) {
			continue
		}
		if err != nil {
			return "", err
		}
		c.holdUntilStop(lock)

		address := net.JoinHostPort("127.0.0.1", strconv.Itoa(port))
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", errors.New("no loopback port is free")
}

func (c *ControlPlane) holdUntilStop(lock *os.File) {
	c.onStop(func() { _ = lock.Close() })
}
