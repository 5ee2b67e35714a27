package command_test

import (
	"strings"
	"testing"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/e2e/botrig"
)

func TestWhoMayDoWhat(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		for _, c := range []struct {
			sender  botrig.Sender
			command string
			want    chat.Result
		}{
			{r.As("guest"), "status quality", chat.NotFound},
			{r.As("guest").In("loans"), "status quality", chat.Answered},
			{r.As("stranger").In("loans"), "details quality", chat.Answered},
			{r.As("guest").In("loans"), "rerun quality", chat.Forbidden},
			{r.As("guest").In("hr"), "status quality", chat.NotFound},
			{r.As("wu"), "rerun quality", chat.Changed},
			{r.As("wu"), "approve quality", chat.Forbidden},
			{r.As("wu"), "status model", chat.NotFound},
			{r.As("wu"), "audit", chat.Forbidden},
			{r.As("chen"), "rerun quality", chat.Changed},
			{r.As("chen"), "pause quality", chat.Forbidden},
			{r.As("chen"), "rerun payroll", chat.NotFound},
			{r.As("zhao"), "approve quality", chat.NotFound},
			{r.As("zhao").In("loans"), "approve quality", chat.Forbidden},
			{r.As("mei").In("hr"), "approve quality", chat.NotFound},
			{r.As("mei"), "approve quality", chat.Changed},
		} {
			c.sender.Send(c.command, c.want)
		}
	})
}

func TestARefusalNamesWhoCanDoItAndOnlyTheAuditLogHasTheGrant(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		guest := r.As("guest").In("loans")
		guest.Send("approve quality", chat.Forbidden, "lack the approve right in the project loans", "can do it: chen, lin, mei.", "!{", "!grants")
		guest.Send("pause quality", chat.Forbidden, "can do it: wu, mei.")
		r.As("stranger").In("loans").Send("approve quality", chat.Forbidden, "chen, lin, mei", "whoami")
		r.As("stranger").Send("audit", chat.Forbidden, "administrator", "!mei")
		r.As("lin").Send("audit quality", chat.Answered, "approve quality → refused", "{who: [guest], can: [approve], projects: [loans]}")
		r.As("zhao").Send("audit", chat.Answered, "nothing to show")
	})
}

func TestAHiddenJobReadsLikeOneThatDoesNotExist(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		for _, command := range []string{"status", "history", "why", "details", "lineage", "rerun", "approve", "ack", "audit"} {
			hidden := lin.Send(command+" payroll", chat.NotFound).Message.Plain()
			absent := lin.Send(command+" nothing", chat.NotFound).Message.Plain()
			if strings.ReplaceAll(hidden, "payroll", "nothing") != absent {
				t.Errorf("%s: got %q and %q", command, hidden, absent)
			}
		}
		lin.Send("status payrol", chat.NotFound, "!payroll")
		r.As("zhao").Send("audit", chat.Answered, "lin (slack): rerun payroll → refused")
	})
}

func TestASecretInAReasonIsNeverShown(t *testing.T) {
	botrig.Run(t, night, func(r *botrig.Rig) {
		lin := r.As("lin")
		lin.Send("approve quality password is "+botrig.Secret+" --preview", chat.Answered, "password is", "!"+botrig.Secret)
		lin.Send("approve quality password is "+botrig.Secret, chat.Changed)
		lin.Send("audit", chat.Answered, "password is", "!"+botrig.Secret)
		lin.Send("status "+botrig.Secret, chat.NotFound, "!"+botrig.Secret)
		// A refusal shortens a long name, which must not leave the start of a secret.
		lin.Send("status "+strings.Repeat("x", 135)+botrig.Secret, chat.NotFound, "!"+botrig.Secret[:4])
	})
}

func TestASecretInADescriptionIsNeverShown(t *testing.T) {
	botrig.Run(t, "  quality: {toy: not_passed, description: log in with "+botrig.Secret+"}", func(r *botrig.Rig) {
		r.As("guest").In("loans").Send("status quality", chat.Answered, "log in with [secret]")
		if alert := r.LastPost().Plain(); !strings.Contains(alert, "log in with [secret]") {
			t.Errorf("the alert is:\n%s", alert)
		}
	})
}
