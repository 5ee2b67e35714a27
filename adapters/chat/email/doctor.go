package email

import (
	"context"
	"fmt"

	"github.com/sluicebot/sluice/jobs/doctor"
)

// Diagnose implements doctor.Diagnoser. It logs in and names the sender, and sends nothing.
func (p *Platform) Diagnose(ctx context.Context) []doctor.Finding {
	if !p.configured {
		return nil
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := p.server.connect(ctx)
	if err == nil {
		defer client.Quit() //nolint:errcheck // the result is already known
		if err = client.Mail(angled(p.from.Address)); err != nil {
			err = fmt.Errorf("send as %s: %w", p.from.Address, err)
		}
	}
	return doctor.Outcome(err, p.server.host+" takes mail from "+p.from.Address, "check url, password and from under smtp")
}

// Diagnose implements doctor.Diagnoser. The platform checks the server once for all its channels.
func (*channel) Diagnose(context.Context) []doctor.Finding { return nil }
