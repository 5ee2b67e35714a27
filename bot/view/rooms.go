package view

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch"
)

// Rooms returns the names of the rooms that the viewer may enter. Whoever is in a
// channel may look at all that reports to it, so a room is open only to those who may anyway.
func (v *View) Rooms() (names []string) {
	for _, name := range v.Routes.Names() {
		channel := v.Routes.Channel(name)
		can := channel.Abilities()
		if can.Platform != chat.Room || slices.Contains(names, can.Chat) {
			continue
		}
		hidden := func(job jobs.Owned) bool { return !v.Sees(job) && v.Routes.Shows(channel, job) }
		if !slices.ContainsFunc(v.Graph.Jobs(), func(job *jobs.Job) bool { return hidden(job) }) && !slices.ContainsFunc(v.Board().Schemas, func(s *watch.Schema) bool { return hidden(s) }) {
			names = append(names, can.Chat)
		}
	}
	return names
}

// Lines returns up to limit of a room's lines from before a Seq, oldest first. It
// reports false unless the room is one of Rooms.
func (v *View) Lines(room string, before uint64, limit int) (lines []chat.Line, open bool, err error) {
	if !slices.Contains(v.Rooms(), room) {
		return nil, false, nil
	}
	const searched = 5000
	read := 0
	err = v.store.Lines(room, before, func(line chat.Line) bool {
		if v.seesLine(line) {
			lines = append(lines, line)
		}
		read++
		return len(lines) < limit && read < searched
	})
	slices.Reverse(lines)
	return lines, true, err
}

// seesLine judges each line too: the routes may have been others when it was written,
// and another system's alert may be of any project.
func (v *View) seesLine(line chat.Line) bool {
	if job := v.Graph.Job(line.Job); job != nil {
		return v.Sees(job)
	}
	if schema := v.Board().Schema(line.Job); schema != nil {
		return v.Sees(schema)
	}
	// With no project, as for an answer or a merged post, it takes a grant in every project.
	return v.Admin || line.From != "" && line.From == v.Person || v.Grants.In(v.Person, line.Project)
}
