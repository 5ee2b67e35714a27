//go:build linux

package campaign

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/text/width"

	"github.com/sluicebot/sluice/e2e/fakewecom"
)

const (
	noTeam = -1

	inSlack = "Slack"
	inWeCom = "WeCom"
	inMail  = "mail"
)

// inbox is a channel, as its readers see it.
type inbox struct {
	name, config string
	platform     string
	address      string
	team         int
	read         int // of WeCom's messages
	mentions     map[task][]mention
	alerts       map[int][]time.Time // by number
	files, owes  int                 // of bad rows: that came, and that summaries have announced
}

type inboxes struct {
	all     []*inbox
	archive *inbox // the first team's second Slack channel, whose messages die and are sent again
	buttons []button
	raised  []int // the team of each outside alert

	readInSlack, slackRefusals int
	doubts
}

// message is a text that has arrived.
type message struct {
	in   *inbox
	at   time.Time
	text string
}

func slackChannel(team int) string              { return fmt.Sprintf("C0TEAM%04d", team+1) }
func (w *world) group(team int) *fakewecom.Chat { return w.wecom.Group(fmt.Sprint("wrTeam", team+1)) }

// openInboxes gives a Slack channel and a WeCom group to each team, and to the jobs that belong to
// no team. Mail is the slowest to read, so only some teams get it.
func (w *world) openInboxes() {
	open := func(name, platform string, team int, key, address string) *inbox {
		in := &inbox{
			name: fmt.Sprint(name, team+1), config: fmt.Sprintf("{%s: %s}", key, address), platform: platform, address: address, team: team,
			mentions: map[task][]mention{}, alerts: map[int][]time.Time{},
		}
		w.all = append(w.all, in)
		return in
	}
	for team := noTeam; team < teams(); team++ {
		open("slack", inSlack, team, "slack", slackChannel(team))
		open("wecom", inWeCom, team, "wecom", w.group(team).ID)
		if team == noTeam || team%6 == 0 {
			open("mail", inMail, team, "email", fmt.Sprintf("team%d@example.com", team+1))
		}
	}
	w.archive = open("archive", inSlack, 0, "slack", "C0ARCHIVE1")
}

func (w *world) inboxAt(address string) *inbox {
	for _, in := range w.all {
		if in.address == address {
			return in
		}
	}
	w.fail("a message went to %s", address)
	return nil
}

// collect returns the texts that have arrived since its last call. It keeps their buttons, and
// checks the texts and their files against promise 7.
func (w *world) collect() (texts []message) {
	slack := w.slack.All()
	for _, m := range slack[w.readInSlack:] {
		w.checkSlackText(m)
		switch in := w.inboxAt(m.Channel); {
		case m.File != nil:
			w.takeFile(in, m.File.Name, m.File.Data)
		case m.To == "":
			if texts = append(texts, message{in, m.At, m.Text}); in != w.archive {
				w.offerSlack(m)
			}
		}
	}
	w.readInSlack = len(slack)
	for _, in := range w.all {
		if in.platform == inWeCom {
			texts = append(texts, w.collectWeCom(in)...)
		}
	}
	for _, mail := range w.mailpit.Take() {
		w.checkMailText(mail)
		in := w.inboxAt(mail.To[0].Address)
		for _, file := range mail.Attachments {
			w.takeFile(in, file.FileName, file.Data)
		}
		texts = append(texts, message{in, mail.Arrived, mail.Text})
	}
	return texts
}

func (w *world) collectWeCom(in *inbox) (texts []message) {
	group := w.group(in.team)
	for _, m := range group.Messages()[in.read:] {
		in.read++
		w.checkWeComText(m)
		switch m.Kind {
		case fakewecom.Markdown:
			texts = append(texts, message{in, m.At, width.Fold.String(m.Text)})
		case fakewecom.Card:
			w.offerWeCom(group, m)
		case fakewecom.File:
			w.takeFile(in, m.Name, m.Data)
		}
	}
	return texts
}

func (w *world) takeFile(in *inbox, name string, data []byte) {
	if w.figures.files[in.platform]++; strings.HasSuffix(name, ".xlsx") {
		in.files++
		w.checkWorkbook(name, data)
	}
}

// keepUp waits while the outbox is far behind, which happens on a busy machine. Otherwise a message
// could merge more than 30 others, and would not name them all.
func (w *world) keepUp() {
	w.until("the outbox to catch up", func() bool { return w.metrics()["sluice_outbox_messages"] < float64(6*len(w.all)) })
}
