package chaos

import (
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// network joins named nodes through proxies on loopback. A cut link is silent, as when a cable is pulled:
// nothing is refused or closed, and what was sent arrives late once the link has healed.
type network struct {
	t       *testing.T
	mu      sync.Mutex
	changed *sync.Cond
	isCut   func(from, to string) bool // or nil
	held    int                        // how often the present cut has held something up
}

func newNetwork(t *testing.T) *network {
	n := &network{t: t}
	n.changed = sync.NewCond(&n.mu)
	t.Cleanup(func() { n.set(nil) })
	return n
}

func (n *network) set(isCut func(from, to string) bool) (held int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	held, n.isCut, n.held = n.held, isCut, 0
	n.changed.Broadcast()
	return held
}

// cut silences the chosen links, in the chosen directions, until they are healed.
func (n *network) cut(isCut func(from, to string) bool) (heal func()) {
	n.set(isCut)
	return func() {
		if n.set(nil) == 0 {
			n.t.Error("nothing tried to cross the cut, so the nodes have found a way round the proxies")
		}
	}
}

func (n *network) awaitLink(from, to string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for n.isCut != nil && n.isCut(from, to) {
		n.held++
		n.changed.Wait()
	}
}

// listen returns the address of a listener that serves each connection, and then closes it.
func (n *network) listen(serve func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(n.t, err)
	n.t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// link returns the URL at which one node reaches a port of another.
func (n *network) link(from, to string, port int) string {
	return "nats://" + n.listen(func(near net.Conn) {
		n.awaitLink(from, to)
		far, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return
		}
		go n.carry(far, near, from, to)
		n.carry(near, far, to, from)
	})
}

func (n *network) carry(receiver io.WriteCloser, sender io.Reader, from, to string) {
	defer receiver.Close()
	for buffer := make([]byte, 32<<10); ; {
		count, readErr := sender.Read(buffer)
		n.awaitLink(from, to)
		if _, err := receiver.Write(buffer[:count]); err != nil || readErr != nil {
			return
		}
	}
}

// urls returns a client's own ways to the servers.
func (n *network) urls(client string, servers map[string]*natsProcess) string {
	var urls []string
	for _, server := range servers {
		urls = append(urls, n.link(client, server.name, server.port))
	}
	return strings.Join(urls, ",")
}
