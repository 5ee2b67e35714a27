package console

import (
	"cmp"
	"math"
	"path/filepath"
	"strconv"

	"github.com/sluicebot/sluice/bot/chat"
)

const linesShown = 25

type chatData struct {
	Rooms   []string
	Room    string // empty where commands are private
	Lines   []chat.Line
	Earlier string
	Latest  string // the address of the newest lines, if these are earlier ones
}

func chatPage(v *visit) error {
	d := chatData{Rooms: v.Rooms.Names(), Room: v.query("room")}
	if len(d.Rooms) > 0 && !v.Request.URL.Query().Has("private") {
		d.Room = cmp.Or(d.Room, d.Rooms[0])
	}
	if d.Room != "" {
		before, err := strconv.ParseUint(v.query("before"), 10, 64)
		if err == nil {
			d.Latest = v.withQuery("before", "")
		} else {
			before = math.MaxUint64
		}
		lines, open, err := v.Rooms.Lines(d.Room, before, linesShown+1)
		if !open || err != nil {
			return cmp.Or(err, errNotFound)
		}
		if len(lines) > linesShown {
			lines = lines[1:]
			d.Earlier = v.withQuery("before", strconv.FormatUint(lines[0].Seq, 10))
		}
		for _, line := range lines {
			line.Message = shortened(line.Message)
			d.Lines = append(d.Lines, line)
		}
	}
	v.room = d.Room
	return v.show("chat", d)
}

func chatFile(v *visit) error {
	seq, _ := strconv.ParseUint(v.query("line"), 10, 63) // no line has the number 0
	n, _ := strconv.ParseUint(v.query("file"), 10, 16)
	lines, _, err := v.Rooms.Lines(v.query("room"), seq+1, 1)
	if len(lines) == 0 || lines[0].Seq != seq || int(n) >= len(lines[0].Files) {
		return cmp.Or(err, errNotFound)
	}
	file := lines[0].Files[n]
	return v.download(filepath.Join(v.console.DataDir, file.Path), file.Name, lines[0].At)
}
