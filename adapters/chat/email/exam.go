package email

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/doctor"
)

// Examine implements doctor.Examiner. It logs in and names the sender, and sends nothing.
func (p *Platform) Examine(ctx context.Context) []doctor.Finding {
	if !p.configured {
		return nil
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := p.server.connect(ctx)
	if err == nil {
		defer client.Quit() //nolint:errcheck // the server has said all that matters
		if err = client.Mail(angled(p.from.Address)); err != nil {
			err = fmt.Errorf("send as %s: %w", p.from.Address, err)
		}
	}
	return doctor.Outcome(err, p.server.host+" takes mail from "+p.from.Address, "check url, password and from under smtp")
}

// Examine implements doctor.Examiner. The server is tried once, for all its channels.
func (*channel) Examine(context.Context) []doctor.Finding { return nil }
