package console

import (
	"errors"
	"io/fs"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
)

// sampleSize bounds a preview. Its zero value is none.
type sampleSize struct{ rows, cells, bytes int }

var (
	previewSize = sampleSize{5, 300, 12_000}
	pageSize    = sampleSize{200, 2000, 120_000}
)

// rows is a detail file, with as many of its first rows as there is room for.
type rows struct {
	export.Sample
	Name, Download, Page string
	Problem              string
}

func (v *visit) rows(run jobs.Run, name string, size sampleSize) rows {
	r := rows{Name: name, Download: below(run.Ref(), "files", name), Page: below(run.Ref(), "rows", name)}
	if r.More = size.rows == 0; r.More {
		return r
	}
	path, err := view.FileOf(run, v.console.DataDir, name)
	if err == nil {
		r.Sample, err = export.Preview(path, size.rows, size.cells)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return rows{Problem: v.say("The file is past its retention; a rerun makes it again.", "明细文件已过保留期，重跑可重新生成。")}
	} else if err != nil {
		v.console.Log.Error("a detail file cannot be read", "run", run.ID, "error", err)
		r.Problem = v.say("The file cannot be shown here.", "无法预览该文件。")
	}
	r.offendersFirst()
	r.fit(size.bytes)
	return r
}

// offendersFirst moves the columns that a rule is about to right after the first, which
// is most often the key. A phone shows three or four, and a page no more than a hundred.
func (r *rows) offendersFirst() {
	var front, back []int
	for i, column := range r.Columns {
		if i == 0 || column.Offending {
			front = append(front, i)
		} else {
			back = append(back, i)
		}
	}
	order := append(front, back...)
	r.Columns = inOrder(r.Columns, order)
	for i, row := range r.Rows {
		r.Rows[i] = inOrder(row, order)
	}
}

// inOrder fills a short row up, as a spreadsheet leaves out the empty cells at its end.
func inOrder[T any](row []T, order []int) []T {
	moved := make([]T, len(order))
	for to, from := range order {
		if from < len(row) {
			moved[to] = row[from]
		}
	}
	return moved
}

// fit shortens long cells, and drops the rows past a number of bytes.
func (r *rows) fit(bytes int) {
	const maxColumns, maxCell, markup = 100, 120, 20
	r.Columns = firstOf(r.Columns, maxColumns)
	for i, row := range r.Rows {
		if bytes < 0 {
			r.Rows, r.More = r.Rows[:i], true
			return
		}
		r.Rows[i] = firstOf(row, len(r.Columns))
		for j, cell := range r.Rows[i] {
			row[j] = chat.Clip(chat.OneLine(cell), maxCell)
			bytes -= len(row[j]) + markup
		}
	}
}

type rowsData struct {
	Run  jobs.Run
	Rule jobs.RuleResult // zero for a monitor's file
	Rows rows
}

func runRows(v *visit) error {
	run, err := v.attempt()
	if err != nil {
		return err
	}
	name := v.Param("name")
	if _, err := view.FileOf(run, v.console.DataDir, name); err != nil {
		return err
	}
	d := rowsData{Run: run, Rows: v.rows(run, name, pageSize)}
	d.Rows.Page = ""
	for _, rule := range run.Rules {
		if rule.File == name {
			d.Rule = rule
		}
	}
	return v.show(page{name: "rows", Tab: "overview", Title: name, Data: d})
}

func runFile(v *visit) error {
	run, err := v.attempt()
	if err != nil {
		return err
	}
	path, err := view.FileOf(run, v.console.DataDir, v.Param("name"))
	if err != nil {
		return err
	}
	return v.download(path, v.Param("name"), run.Finished)
}
