package storage

import (
	"bytes"
	"encoding/binary"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

// The key holds enough to pick a room's lines, and to spot a repeat, without reading any.
var bucketRooms = []byte("rooms") // seq, room, 0, key → lineRecord

type lineRecord struct {
	Key      string         `json:"key"`
	At       instant        `json:"at"`
	From     string         `json:"from,omitempty"`
	Typed    string         `json:"typed,omitempty"`
	Job      string         `json:"job,omitempty"`
	Project  string         `json:"project,omitempty"`
	Language string         `json:"language,omitempty"`
	Tone     string         `json:"tone,omitempty"`
	Title    string         `json:"title,omitempty"`
	Lead     []string       `json:"lead,omitempty"`
	Items    []string       `json:"items,omitempty"`
	Omitted  int            `json:"omitted,omitempty"`
	Foot     []string       `json:"foot,omitempty"`
	Mentions []string       `json:"mentions,omitempty"`
	Buttons  []buttonRecord `json:"buttons,omitempty"`
	Link     string         `json:"link,omitempty"`
	Files    []fileRecord   `json:"files,omitempty"`
}

type buttonRecord struct {
	Label   string `json:"label"`
	Command string `json:"command"`
	Primary bool   `json:"primary,omitempty"`
	Danger  bool   `json:"danger,omitempty"`
}

type fileRecord struct {
	Name  string `json:"name"`
	Path  string `json:"path"`
	Size  int64  `json:"size"`
	Image bool   `json:"image,omitempty"`
}

func recordLine(l chat.Line) lineRecord {
	m := l.Message
	return lineRecord{
		Key: l.Key, At: instantOf(l.At), From: l.From, Typed: l.Typed, Job: l.Job, Project: l.Project,
		Language: string(m.Language), Tone: string(m.Tone), Title: m.Title, Lead: m.Lead, Items: m.Items, Omitted: m.Omitted, Foot: m.Foot, Link: m.Link,
		Mentions: each(m.Mentions, func(p chat.Person) string { return p.Name }),
		Buttons: each(m.Buttons, func(b chat.Button) buttonRecord {
			return buttonRecord{Label: b.Label().In(m.Language), Command: b.Command(), Primary: b.Primary, Danger: b.Danger}
		}),
		Files: each(l.Files, func(f chat.File) fileRecord { return fileRecord{f.Name, f.Path, f.Size, f.Image} }),
	}
}

func (r lineRecord) load(seq uint64, room string, zone *time.Location) chat.Line {
	return chat.Line{
		Seq: seq, Room: room, Key: r.Key, At: r.At.in(zone), From: r.From, Typed: r.Typed, Job: r.Job, Project: r.Project,
		Files: each(r.Files, func(f fileRecord) chat.File {
			return chat.File{Name: f.Name, Path: f.Path, Size: f.Size, Image: f.Image}
		}),
		Message: chat.Message{
			Language: locale.Language(r.Language), Tone: chat.Tone(r.Tone), Title: r.Title, Lead: r.Lead, Items: r.Items, Omitted: r.Omitted, Foot: r.Foot, Link: r.Link,
			Mentions: each(r.Mentions, func(name string) chat.Person { return chat.Person{Name: name} }),
			Buttons: each(r.Buttons, func(b buttonRecord) chat.Button {
				return chat.Button{Typed: b.Command, Caption: locale.Verbatim(b.Label), Primary: b.Primary, Danger: b.Danger}
			}),
		},
	}
}

// AddLine adds a line to its room, unless one of the last lines has its key.
func (s *Store) AddLine(l chat.Line) error {
	const recent = 1000
	return s.db.Update(func(tx *bolt.Tx) error {
		b, name := tx.Bucket(bucketRooms), []byte(l.Room+"\x00"+l.Key)
		c := b.Cursor()
		k, _ := c.Last()
		for n := 0; k != nil && n < recent; n++ {
			if bytes.Equal(k[8:], name) {
				return nil
			}
			k, _ = c.Prev()
		}
		seq, err := b.NextSequence()
		if err != nil {
			return err
		}
		return put(b, append(number(seq), name...), recordLine(l))
	})
}

// Lines visits a room's lines from before a Seq, newest first, until visit returns
// false. visit runs inside the transaction: it must be quick and not use the store.
func (s *Store) Lines(room string, before uint64, visit func(chat.Line) bool) error {
	return s.db.View(func(tx *bolt.Tx) error {
		prefix := []byte(room + "\x00")
		for r := descend(tx.Bucket(bucketRooms), nil, number(before)); r.key != nil; r.next() {
			if !bytes.HasPrefix(r.key[8:], prefix) {
				continue
			}
			record, err := decode[lineRecord](r.value)
			if err != nil || !visit(record.load(binary.BigEndian.Uint64(r.key), room, s.zone)) {
				return err
			}
		}
		return nil
	})
}

// PruneLines forgets up to limit lines from before a time, and returns their keys.
func (s *Store) PruneLines(before time.Time, limit int) (keys []string, err error) {
	err = s.db.Update(func(tx *bolt.Tx) error {
		_, old, err := deleteBefore(tx.Bucket(bucketRooms), before, limit, func(r lineRecord) instant { return r.At })
		keys = each(old, func(r lineRecord) string { return r.Key })
		return err
	})
	return keys, err
}
