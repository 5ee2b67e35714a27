package command

import (
	"cmp"
	"strings"
	"time"

	"github.com/sluicebot/sluice/bot/alert"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

var muteCommand = &spec{
	Command: syntax.New("mute JOB|TABLE|ALERT DURATION", syntax.NameAndText, "静音 屏蔽"),
	help:    "cmd_help:mute",
	who:     owners,
	act:     mute,
}

// maxMute keeps a typing mistake from muting a job for years.
const maxMute = 90 * configs.Day

func mute(a *action) error {
	found, err := a.incidentToActOn()
	if err != nil {
		return err
	}
	now := a.view.Now.In(a.view.Graph.Zone)
	typed := strings.Join(a.line.ReasonWords(), " ")
	length, err := configs.ParseDuration(syntax.ShortDuration(typed))
	switch {
	case typed == "" && found.target().Kind == chat.OnTable:
		length = render.MuteForever
		a.done("cmd_action:mute_table_done", "who", a.sender, "target", found.Name())
	case err != nil || length < time.Second || length > maxMute:
		return a.line.Misuse("cmd_action:mute_needs_duration")
	default:
		a.done("cmd_action:mute_done", "who", a.sender, "target", found.Name(), "time", render.Moment(now.Add(length)))
	}
	by := &jobs.Decision{By: a.sender, At: now} // the words after the name are not a reason
	a.state.Emit(jobs.Event{Kind: jobs.EventMute, Subject: found.Subject, By: by, Payload: jobs.Muted{Until: now.Add(length)}})
	a.reply.offer(chat.Unmute, found.target())
	return nil
}

var unmuteCommand = &spec{
	Command: syntax.New("unmute [JOB|TABLE|ALERT]", 1, "取消静音 取消屏蔽"),
	help:    "cmd_help:unmute",
	who:     owners,
	act:     unmute,
}

func unmute(a *action) error {
	found, err := incidentToUnmute(a)
	if err != nil || found.Mute == nil {
		return cmp.Or(err, conflict("cmd_action:not_muted", "target", a.line.Arg(0)))
	}
	a.emit(jobs.EventUnmute, found.Subject, nil)
	a.done("cmd_action:unmute_done", "who", a.sender, "target", found.Name())
	return nil
}

// incidentToUnmute returns the job, table or alert that the command names, or else the only one that is muted.
func incidentToUnmute(a *action) (found incident, err error) {
	if err := a.useThread(); err != nil {
		return found, err
	}
	if a.line.Arg(0) != "" {
		return a.incidentToActOn()
	}
	muted, err := a.incidents("", func(i incident) bool { return i.Mute != nil })
	switch {
	case err != nil || len(muted) == 0:
		return found, cmp.Or(err, conflict("cmd_action:nothing_muted"))
	case len(muted) == 1:
		return muted[0], a.rights.require(a.view.Owner(muted[0].Subject))
	}
	for n, i := range muted {
		a.reply.addItem(labelled(i.Name(), mutedUntil(i.Mute)))
		if n < maxChoices {
			a.reply.offerFollowUp(locale.Verbatim(i.Name()), chat.NewButton(chat.Unmute, i.target()).Command())
		}
	}
	return found, conflict("cmd_action:several_muted", "count", len(muted))
}

func mutedUntil(m *alert.Mute) locale.Text {
	return locale.New("cmd_status:muted_until", "who", m.Event.By.By, "time", render.MuteEnd(m.Event))
}

// noteAckAndMute adds who has acknowledged or muted a job or table to its status. Either may be nil.
func noteAckAndMute(r *answer, acked *jobs.Decision, mute *alert.Mute) {
	if acked != nil {
		r.Foot = append(r.Foot, render.Acked(acked, r.Language))
	}
	if mute != nil {
		r.addFootText(mutedUntil(mute))
	}
}
