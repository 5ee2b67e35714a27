package command

import (
	"fmt"
	"slices"
	"time"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/command/syntax"
	"github.com/sluicebot/sluice/bot/render"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/locale"
)

const (
	pageSize   = 20 // items in one answer
	maxChoices = 5  // buttons in an answer that asks which one was meant
)

// answer collects the lines, buttons and pages of the answer to one command.
type answer struct {
	chat.Message
	Result chat.Result
	Runs   []jobs.Ref // the attempts that the command started or joined

	line   *syntax.Line
	redact func(string) string // removes secrets from typed text that is stored or shown
}

func (r *answer) setTitle(code locale.Code, args ...any) { r.Title = r.Language.Say(code, args...) }

// setRunTitle makes a job's slot the title.
func (r *answer) setRunTitle(job string, slot time.Time) {
	r.Title = render.RunTitle(job, slot).In(r.Language)
}

// addLead adds a line before the list of items.
func (r *answer) addLead(code locale.Code, args ...any) { r.addLeadText(locale.New(code, args...)) }

func (r *answer) addLeadText(text locale.Text) { r.Lead = append(r.Lead, text.In(r.Language)) }

// addSentence is addLeadText for a phrase that begins in lower case. It may have several lines, or none.
func (r *answer) addSentence(text locale.Text) {
	r.Lead = append(r.Lead, render.Lines(render.Capital(text.In(r.Language)))...)
}

func (r *answer) addItem(text locale.Text) { r.Items = append(r.Items, text.In(r.Language)) }

// addFoot adds a line after the list of items.
func (r *answer) addFoot(code locale.Code, args ...any) { r.addFootText(locale.New(code, args...)) }

func (r *answer) addFootText(text locale.Text) {
	r.Foot = append(r.Foot, render.Capital(text.In(r.Language)))
}

// conclude sets the result, and puts the line that states it before all the others.
func (r *answer) conclude(result chat.Result, text locale.Text) {
	r.Result = result
	r.Lead = slices.Insert(r.Lead, 0, text.In(r.Language))
}

func (r *answer) addButtons(buttons ...chat.Button) { r.Buttons = append(r.Buttons, buttons...) }

// offer adds the button for a command on a target.
func (r *answer) offer(verb chat.Verb, target chat.Target) {
	r.addButtons(chat.NewButton(verb, target))
}

// offerFollowUp adds a button that continues this command, such as the next page or one of several
// choices. The sender can also answer by typing just its label.
func (r *answer) offerFollowUp(label locale.Text, command string) {
	r.addButtons(chat.Button{Caption: label, Typed: command})
}

// command writes the command out again for a button, without some flags. Buttons are stored and
// shown, so secrets are removed from the reason.
func (r *answer) command(without ...*syntax.Flag) string {
	return r.line.Redacted(r.redact).Text(without...)
}

// pageNumber returns the page that the sender asked for.
func (r *answer) pageNumber() int { return max(r.line.Int(pageFlag), 1) }

// skipped returns the number of items before that page.
func (r *answer) skipped() int { return (r.pageNumber() - 1) * pageSize }

func (r *answer) offerNextPage() {
	r.offerFollowUp(locale.New("cmd_reply:next_page"), fmt.Sprint(r.command(pageFlag), " --page ", r.pageNumber()+1))
}

// listPage shows one page of a list of total items. It calls item only for those on the page.
func (r *answer) listPage(total int, item func(i int) locale.Text) error {
	page := r.pageNumber()
	pages := max((total+pageSize-1)/pageSize, 1)
	if page > pages {
		return invalid("cmd_reply:no_such_page", "page", page, "pages", pages)
	}
	for i := r.skipped(); i < min(total, page*pageSize); i++ {
		r.addItem(item(i))
	}
	if pages > 1 {
		r.addFoot("cmd_reply:page", "page", page, "pages", pages, "total", total)
	}
	if page < pages {
		r.offerNextPage()
	}
	return nil
}
