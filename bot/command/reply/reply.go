// Package reply builds the answer to a command: its lines, buttons and pages, or a refusal.
package reply

import (
	"fmt"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

// PageSize is how many items one answer lists.
const PageSize = 20

// Builder collects the answer to one command.
type Builder struct {
	chat.Message
	Result chat.Result
	Runs   []jobs.Ref // the attempts that the command started or joined

	line   *syntax.Line
	redact func(string) string
}

// New returns an empty answer to a command. redact removes secrets from text that the sender typed.
func New(line *syntax.Line, language locale.Language, redact func(string) string) *Builder {
	return &Builder{Message: chat.Message{Language: language}, Result: chat.Answered, line: line, redact: redact}
}

// Reply returns the finished answer.
func (b *Builder) Reply() chat.Reply {
	return chat.Reply{Message: b.Message, Result: b.Result, Runs: b.Runs}
}

// Say renders a catalog entry in the answer's language.
func (b *Builder) Say(code locale.Code, args ...any) string { return b.Language.Say(code, args...) }

// AddLead adds a line before the list of items.
func (b *Builder) AddLead(code locale.Code, args ...any) {
	b.Lead = append(b.Lead, b.Say(code, args...))
}

// AddItem adds a line to the list of items.
func (b *Builder) AddItem(text locale.Text) { b.Items = append(b.Items, text.In(b.Language)) }

// AddFoot adds a line after the list of items.
func (b *Builder) AddFoot(code locale.Code, args ...any) {
	b.Foot = append(b.Foot, b.Say(code, args...))
}

// Offer adds buttons.
func (b *Builder) Offer(buttons ...chat.Button) { b.Buttons = append(b.Buttons, buttons...) }

// OfferFollowUp adds a button that continues this command, such as the next page or one of several
// choices. The sender can also answer by typing just its label.
func (b *Builder) OfferFollowUp(label locale.Text, command string) {
	b.Offer(chat.Button{Caption: label, Typed: command})
}

// Command writes the command out again for a button, without some flags. Buttons are stored and
// shown, so secrets are removed from the reason.
func (b *Builder) Command(without ...*syntax.Flag) string {
	return b.line.Redacted(b.redact).Text(without...)
}

// Skipped returns the number of items before the page that the sender asked for.
func (b *Builder) Skipped() (int, error) {
	page, err := b.line.Number(syntax.Page, 1, 1)
	return (page - 1) * PageSize, err
}

// OfferNextPage adds the button for the next page.
func (b *Builder) OfferNextPage(skipped int) {
	b.OfferFollowUp(locale.New("cmd_reply:next_page"), fmt.Sprintf("%s --page %d", b.Command(syntax.Page), skipped/PageSize+2))
}

// ListPage shows one page of a list of total items. It calls item only for those on the page.
func (b *Builder) ListPage(total int, item func(i int) locale.Text) error {
	skipped, err := b.Skipped()
	if err != nil {
		return err
	}
	page := skipped/PageSize + 1
	pages := max((total+PageSize-1)/PageSize, 1)
	if page > pages {
		return Invalid("cmd_reply:no_such_page", "page", page, "pages", pages)
	}
	for i := skipped; i < min(total, skipped+PageSize); i++ {
		b.AddItem(item(i))
	}
	if pages > 1 {
		b.AddFoot("cmd_reply:page", "page", page, "pages", pages, "total", total)
	}
	if page < pages {
		b.OfferNextPage(skipped)
	}
	return nil
}
