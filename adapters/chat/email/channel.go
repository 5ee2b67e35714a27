package email

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	maxSubject = 160 // characters
	maxText    = 256 << 10
)

type channel struct {
	*Platform
	to chat.Recipients
}

// letter is one mail, without its recipients.
type letter struct {
	id, about string // its Message-ID, and that of the summary it belongs to
	language  locale.Language
	subject   string
	lines     []string
	files     []chat.File
}

// Abilities implements chat.Channel.
func (c *channel) Abilities() chat.Abilities {
	return chat.Abilities{Images: true, MaxFile: c.maxFile, FilePerRule: true}
}

// Parts implements chat.Channel. It sends the summary, and then one mail for each file that has its
// own subject. Any other file, such as a chart, is attached to the summary.
func (c *channel) Parts(post chat.Post) []chat.Part {
	to, unreachable := c.to.For(post)
	if len(to) == 0 && unreachable == nil {
		return nil
	}
	m := post.Message.Cleaned().Fit(func(m chat.Message) bool { return len(m.Plain()) <= maxText })
	first, _, _ := strings.Cut(m.Plain(), "\n")
	summary := letter{id: c.messageID(post.Key, "summary"), language: m.Language, subject: first, lines: []string{m.Plain()}}
	for _, b := range m.Buttons {
		// The command has a line to itself, so that it is easy to copy on a phone.
		summary.lines = append(summary.lines, "", chat.OneLine(b.TypedCaption().In(m.Language)), "→ "+chat.OneLine(b.CommandIn(m.Language)))
	}
	part := func(name string, l *letter) chat.Part {
		return chat.NewPart(name, func(ctx context.Context) error {
			if unreachable != nil {
				return unreachable
			}
			return c.send(ctx, *l, to)
		})
	}
	parts := []chat.Part{part("summary", &summary)}
	for i, file := range post.Files {
		if file.Subject == "" {
			summary.files = append(summary.files, file)
			continue
		}
		name := "file " + strconv.Itoa(i+1)
		parts = append(parts, part(name, &letter{
			id: c.messageID(post.Key, name), about: summary.id, language: m.Language,
			subject: file.Subject, lines: chat.Message{Lead: file.About}.Cleaned().Lines(), files: []chat.File{file},
		}))
	}
	return parts
}

// messageID is the same on every try, so that a mailbox can drop a second copy.
func (p *Platform) messageID(key, part string) string {
	sum := sha256.Sum256([]byte(cmp.Or(key, rand.Text()) + "\x00" + part))
	return fmt.Sprintf("%x@%s", sum[:16], p.from.Address[strings.LastIndex(p.from.Address, "@")+1:])
}

// compose writes the mail. It is plain text, so nothing in it can be disguised as a link.
func (p *Platform) compose(l letter, to []string) (*mail.Msg, error) {
	// Base64 keeps a long Chinese file name within the length of a header line.
	msg := mail.NewMsg(mail.WithEncoding(mail.EncodingB64), mail.WithNoDefaultUserAgent())
	msg.FromMailAddress(p.from)
	if err := msg.To(to...); err != nil {
		return nil, chat.Permanent("address the mail: %w", err)
	}
	msg.Subject(headerText(chat.Clip(l.subject, maxSubject)))
	msg.SetMessageIDWithValue(l.id)
	msg.SetGenHeader("Auto-Submitted", "auto-generated") // no out-of-office replies
	if l.about != "" {
		msg.SetGenHeader(mail.HeaderReferences, "<"+l.about+">")
	}
	lines := slices.Clone(l.lines)
	for _, file := range l.files {
		data, err := os.ReadFile(file.Path)
		if errors.Is(err, fs.ErrNotExist) {
			lines = append(lines, l.language.Say("chat:file_deleted", "file", chat.OneLine(file.Name)))
			continue
		} else if err != nil {
			return nil, err
		}
		msg.AttachReadSeeker(headerText(file.Name), bytes.NewReader(data))
	}
	msg.SetBodyString(mail.TypeTextPlain, strings.Join(lines, "\n")+"\n", mail.WithPartEncoding(mail.EncodingQP))
	return msg, nil
}

// headerText cleans text so that it cannot end a header, even after a mail program decodes it.
func headerText(text string) string { return strings.ReplaceAll(chat.OneLine(text), "=?", "= ?") }
