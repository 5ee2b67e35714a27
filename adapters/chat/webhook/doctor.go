package webhook

import (
	"cmp"
	"context"
	"net"
	"net/http"

	"github.com/sluicebot/sluice/jobs/doctor"
)

// Diagnose implements doctor.Diagnoser. Any request might count as a message, so it only connects.
func (c *channel) Diagnose(ctx context.Context) []doctor.Finding {
	if proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: c.address}); proxy != nil {
		return nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(c.address.Hostname(), cmp.Or(c.address.Port(), c.address.Scheme)))
	if err == nil {
		conn.Close()
	}
	return doctor.Outcome(err, c.address.Host+" accepts connections; use --send to test a real message", "check the webhook's url")
}
