package command

import (
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/reply"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var muteCommand = &spec{
	Command: syntax.Command{
		Name: "mute", Aliases: []string{"静音", "屏蔽"}, Usage: "JOB|TABLE|ALERT DURATION", MaxArgs: syntax.NameAndText,
		Phrases: map[string]string{"mute for a day": "1d", "静音一天": "1d"},
	},
	help: "cmd_help:mute",
	who:  owners,
	act:  mute,
}

// maxMute keeps a typing mistake from muting a job for years.
const maxMute = 90 * configs.Day

func mute(a *action) error {
	found, err := a.find.incidentToActOn()
	if err != nil {
		return err
	}
	name := found.subject.Name()
	words := a.line.ReasonWords()
	var until time.Time
	if _, isTable := found.subject.(jobs.TableSubject); isTable && len(words) == 0 {
		until = a.view.Now.Add(render.MuteForever)
		a.done("cmd_action:mute_table_done", "who", a.sender(), "target", name)
	} else {
		length, err := configs.ParseDuration(syntax.ShortDuration(strings.Join(words, " ")))
		if err != nil || length < time.Second || length > maxMute {
			return a.line.Misuse("cmd_action:mute_needs_duration")
		}
		until = a.view.Now.Add(length)
		a.done("cmd_action:mute_done", "who", a.sender(), "target", name, "time", render.Moment(until.In(a.view.Graph.Zone).Truncate(time.Second)))
	}
	by := jobs.Decision{By: a.sender(), At: a.view.Now} // the words after the name are not a reason
	a.state.Emit(jobs.Event{Kind: jobs.EventMute, Subject: found.subject, By: &by, Payload: jobs.Muted{Until: until}})
	a.reply.Offer(chat.NewButton(chat.Unmute, found.target()))
	return nil
}

var unmuteCommand = &spec{
	Command: syntax.Command{Name: "unmute", Aliases: []string{"取消静音", "取消屏蔽"}, Usage: "[JOB|TABLE|ALERT]", MaxArgs: 1},
	help:    "cmd_help:unmute",
	who:     owners,
	act:     unmute,
}

func unmute(a *action) error {
	if err := a.find.useThread(); err != nil {
		return err
	}
	var found incident
	var err error
	if a.line.Arg(0) == "" {
		found, err = onlyMuted(a.query)
	} else {
		found, err = a.find.incidentToActOn()
	}
	if err != nil {
		return err
	}
	if found.Mute == nil {
		return reply.Conflict("cmd_action:not_muted", "target", found.subject.Name())
	}
	a.state.Emit(jobs.Event{Kind: jobs.EventUnmute, Subject: found.subject, By: new(a.decision())})
	a.done("cmd_action:unmute_done", "who", a.sender(), "target", found.subject.Name())
	return nil
}

// onlyMuted returns the one job, table or alert that is muted. If there are several, it asks which one.
func onlyMuted(q *query) (incident, error) {
	muted, err := q.find.incidents("")
	muted = slices.DeleteFunc(muted, func(i incident) bool { return i.Mute == nil })
	switch {
	case err != nil:
		return incident{}, err
	case len(muted) == 0:
		return incident{}, reply.Conflict("cmd_action:nothing_muted")
	case len(muted) == 1:
		return muted[0], q.rights.require(q.view.Owner(muted[0].subject))
	}
	for n, i := range muted {
		name := locale.Verbatim(i.subject.Name())
		q.reply.AddItem(locale.Join(locale.Colon, name, mutedUntil(i.Mute)))
		if n < maxChoices {
			q.reply.OfferFollowUp(name, chat.NewButton(chat.Unmute, i.target()).Command())
		}
	}
	return incident{}, reply.Conflict("cmd_action:several_muted", "count", len(muted))
}

func mutedUntil(m *alert.Mute) locale.Text {
	return locale.New("cmd_status:muted_until", "who", m.Event.By.By, "time", render.MuteEnd(m.Event))
}

// noteAckAndMute adds who has acknowledged or muted a job or table to its status. Either may be nil.
func noteAckAndMute(r *reply.Builder, acked *jobs.Decision, mute *alert.Mute) {
	if acked != nil {
		r.Foot = append(r.Foot, render.Acked(acked, r.Language))
	}
	if mute != nil {
		r.Foot = append(r.Foot, render.Capital(mutedUntil(mute).In(r.Language)))
	}
}
