//go:build linux

package campaign

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/sluicebot/sluice/e2e/fakeslack"
	"github.com/sluicebot/sluice/e2e/fakewecom"
	"github.com/sluicebot/sluice/e2e/servers"
)

// hostile is in every row, approval, outside alert and failed task's name. Each place that
// shows it must show it as text, which is promise 7.
const (
	hostile = `=1+1 ` + telltale + ` <!channel> <@U0EVE00001> @all [tap](http://x.invalid) <img src=x> $(touch touched) ';--` + "\r\nBcc: eve@example.com"
	// telltale is the part of the hostile text by which its arrival is recognised.
	telltale = "astext"
)

func (w *world) sawText(place, text string) {
	if strings.Contains(text, telltale) {
		w.figures.texts[place]++
	}
}

func (w *world) checkSlackText(m fakeslack.Message) {
	w.sawText(inSlack, m.Text)
	if len(m.Links) > 0 || slices.ContainsFunc(m.Pings, func(who string) bool { return who != slackID("sam") }) {
		w.fail("in Slack, %q pings %q and links to %q", m.Text, m.Pings, m.Links)
	}
}

func (w *world) checkWeComText(m fakewecom.Message) {
	if m.Kind != fakewecom.Markdown {
		return // a card has no markup
	}
	w.sawText(inWeCom, m.Text)
	if len(m.Disguised()) > 0 || strings.Contains(m.Text, "<img") || strings.Contains(m.Text, "<@U0EVE") || strings.Contains(m.Text, " @all") {
		w.fail("in WeCom, text became markup: %s", m.Text)
	}
}

func (w *world) checkMailText(mail servers.Mail) {
	w.sawText(inMail, mail.Text)
	header, _, _ := strings.Cut(mail.Raw, "\r\n\r\n")
	if len(mail.To) != 1 || len(mail.Cc)+len(mail.Bcc) > 0 || strings.Contains(header, "\nBcc:") || strings.Contains(mail.Raw, "text/html") {
		w.fail("in a mail, text became a header or markup:\n%s", mail.Raw)
	}
}

func (w *world) checkHTML(path, page string) {
	if w.sawText("pages", page); strings.Contains(page, "<img src=x") {
		w.fail("on %s, text became markup", path)
	}
}

func (w *world) checkWorkbook(name string, data []byte) {
	book, err := excelize.OpenReader(bytes.NewReader(data))
	if err != nil {
		w.fail("%s: %v", name, err)
	}
	defer book.Close()
	sheet := book.GetSheetName(0)
	rows, err := book.GetRows(sheet)
	if err != nil || len(rows) < 2 {
		w.fail("%s has no rows: %v", name, err)
	}
	for y, row := range rows {
		for x, text := range row {
			cell, _ := excelize.CoordinatesToCellName(x+1, y+1) // both are in range
			if formula, err := book.GetCellFormula(sheet, cell); formula != "" || err != nil {
				w.fail("in %s, text became the formula %q: %v", name, formula, err)
			}
			w.sawText("spreadsheets", text)
		}
	}
}

// checkTextArrived fails if a place never got the text, or if a shell ran it.
func (w *world) checkTextArrived() {
	if _, err := os.Stat(filepath.Join(w.Dir, "touched")); err == nil {
		w.fail("a shell ran text")
	}
	// A kill can cut off the one script that a short campaign gives the text to.
	w.until("a shell to be given text", func() bool {
		causes, _ := os.ReadFile(filepath.Join(w.Dir, "causes.txt")) // there is none at first
		w.figures.texts["shells"] = strings.Count(string(causes), "$(touch touched)")
		if w.figures.texts["shells"] == 0 {
			for _, run := range w.Runs("job=echo&state=interrupted,failed") {
				w.Do("rerun echo --date " + run.Slot)
			}
		}
		return w.figures.texts["shells"] > 0
	})
	w.page("lin", "/runs/"+w.runs[task{triggering, night{day: w.oldestDay()}}][0].ID+"?attempt=1")
	for _, place := range []string{inSlack, inWeCom, inMail, "pages", "spreadsheets"} {
		if w.figures.texts[place] == 0 {
			w.fail("no text ever reached %s, so nothing is known of them", place)
		}
	}
}
