package servers

import (
	"io"
	"net"
	"sync"
	"testing"
	"time"
)

// Proxy sits in front of a test's server, to slow down, count and cut its connections.
type Proxy struct {
	Addr string

	mu          sync.Mutex
	open        map[net.Conn]bool // false once stalled
	peak, total int
	roundTrip   time.Duration
	hanging     bool
	cutsAt      func(answer []byte) bool
}

// NewProxy forwards to target, and adds roundTrip to each exchange. With no target it
// is a server that accepts and then says nothing.
func NewProxy(t testing.TB, target string, roundTrip time.Duration) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	p := &Proxy{Addr: listener.Addr().String(), open: map[net.Conn]bool{}, roundTrip: roundTrip}
	t.Cleanup(func() {
		listener.Close()
		p.Cut()
	})
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client, target)
		}
	}()
	return p
}

func (p *Proxy) serve(client net.Conn, target string) {
	p.mu.Lock()
	p.open[client] = !p.hanging
	p.peak, p.total = max(p.peak, len(p.open)), p.total+1
	p.mu.Unlock()
	gone := func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.open, client)
	}
	defer client.Close()
	defer gone()
	if target == "" {
		_, _ = io.Copy(io.Discard, client) // until either side gives up
		return
	}
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		relay(stallable{p, client}, server, p.delay, func() {})
		client.Close()
	}()
	relay(server, client, p.delay, gone)
}

// relay delays each piece without holding up the next, as a network with high latency does.
func relay(to io.Writer, from io.Reader, delay func() time.Duration, ended func()) {
	type piece struct {
		data []byte
		due  time.Time
	}
	line := make(chan piece, 1024)
	go func() {
		defer close(line)
		defer ended()
		buffer := make([]byte, 32<<10)
		for n, err := from.Read(buffer); err == nil; n, err = from.Read(buffer) {
			line <- piece{append([]byte(nil), buffer[:n]...), time.Now().Add(delay())}
		}
	}()
	for p := range line {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data) // the other direction sees a closed peer
	}
}

func (p *Proxy) delay() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.roundTrip / 2
}

// SetRoundTrip changes what is added to each exchange, on the open connections too.
func (p *Proxy) SetRoundTrip(d time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.roundTrip = d
}

// Hang sets whether new connections start out stalled.
func (p *Proxy) Hang(hanging bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hanging = hanging
}

// CutAt calls a function with each piece that the server sends. If it returns true, the piece is
// not delivered and the connection is dropped.
func (p *Proxy) CutAt(cuts func(answer []byte) bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.cutsAt = cuts
}

// Stalled names the stalled connections that their clients still hold open.
func (p *Proxy) Stalled() (clients []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn, live := range p.open {
		if !live {
			clients = append(clients, conn.RemoteAddr().String())
		}
	}
	return clients
}

// Stall stops all traffic on the open connections, as a firewall does when it forgets them.
func (p *Proxy) Stall() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.open {
		p.open[conn] = false
	}
}

type stallable struct {
	proxy  *Proxy
	client net.Conn
}

func (s stallable) Write(data []byte) (int, error) {
	s.proxy.mu.Lock()
	live, open := s.proxy.open[s.client]
	cutsAt := s.proxy.cutsAt
	s.proxy.mu.Unlock()
	if open && !live {
		return len(data), nil
	}
	if cutsAt != nil && cutsAt(data) {
		return len(data), s.client.Close()
	}
	return s.client.Write(data)
}

// Cut drops every open connection.
func (p *Proxy) Cut() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.open {
		conn.Close()
	}
}

// Connections returns how many are open, the most that were at once, and how many there have been.
func (p *Proxy) Connections() (open, peak, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.open), p.peak, p.total
}
