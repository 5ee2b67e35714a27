package console

import (
	"github.com/sluicebot/sluice/bot/view"
)

const auditShown = 50

type auditData struct {
	Dead    []view.Undelivered
	Allowed bool
	Job     string
	Entries []view.Action
	Pager   pager
}

func auditPage(v *visit) (err error) {
	d := auditData{Job: v.query("job"), Allowed: v.Admin || v.Grants.Anywhere(v.Person, "audit")}
	if d.Dead, err = v.Alerts.Undelivered(); err != nil {
		return err
	}
	d.Dead = firstOf(d.Dead, auditShown)
	if d.Allowed {
		skip := v.skip(auditShown)
		entries, err := v.Audit(d.Job, skip, auditShown+1)
		if err != nil {
			return err
		}
		d.Entries = firstOf(entries, auditShown)
		d.Pager = v.pager(skip, len(d.Entries), auditShown, len(entries) > auditShown)
	}
	return v.show("audit", d)
}
