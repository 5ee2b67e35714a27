package view

import (
	"slices"

	"github.com/sluicebot/sluice/bot/chat"
)

// Rooms reads the console's chat rooms.
type Rooms struct{ *Access }

// Names returns the rooms that the viewer may enter. Everyone in a channel sees everything that
// reports to it, so a room is open only to people who may view all of that already.
func (v Rooms) Names() (names []string) {
	for _, name := range v.Routes.Names() {
		channel := v.Routes.Channel(name)
		can := channel.Abilities()
		if can.Platform != chat.Room || slices.Contains(names, can.Chat) {
			continue
		}
		if !v.anyReportsTo(channel, false) {
			names = append(names, can.Chat)
		}
	}
	return names
}

// Lines returns up to limit of a room's lines from before a Seq, oldest first. It
// reports false unless the room is one of Names.
func (v Rooms) Lines(room string, before uint64, limit int) (lines []chat.Line, open bool, err error) {
	if !slices.Contains(v.Names(), room) {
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

// seesLine checks a single line. The routes may have been different when it was written,
// and another system's alert may belong to any project.
func (v Rooms) seesLine(line chat.Line) bool {
	if subject := v.jobOrSchema(line.Job); subject != nil {
		return v.Sees(subject)
	}
	// A line with no project, such as an answer or a merged message, needs a grant in every project.
	return v.Admin || line.From != "" && line.From == v.Person || v.Grants.In(v.Person, line.Project)
}
