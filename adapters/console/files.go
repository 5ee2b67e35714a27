package console

import (
	"errors"
	"io/fs"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/view"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
)

// sampleSize limits the rows of a file that a page shows. The zero value shows none.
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

func previewRows(v *visit, run jobs.Run, name string, size sampleSize) rows {
	r := rows{Name: name, Download: attemptAddress(run.Ref(), "files", name), Page: attemptAddress(run.Ref(), "rows", name)}
	if size.rows == 0 {
		r.More = true
		return r
	}
	path, err := view.FileOf(run, v.console.DataDir, name)
	if err == nil {
		r.Sample, err = export.Preview(path, size.rows, size.cells)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return rows{Name: name, Problem: v.say("console:file_expired")}
	} else if err != nil {
		v.console.Log.Error("a detail file cannot be read", "run", run.ID, "error", err)
		r.Problem = v.say("console:file_unreadable")
	}
	r.ruleColumnsFirst()
	r.fit(size.bytes)
	return r
}

// ruleColumnsFirst moves the rule's columns to just after the first column, which is usually the key.
// A phone shows only three or four columns, and a page at most a hundred.
func (r *rows) ruleColumnsFirst() {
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

// inOrder reorders a row. It pads a short one, because a spreadsheet omits trailing empty cells.
func inOrder[T any](row []T, order []int) []T {
	moved := make([]T, len(order))
	for to, from := range order {
		if from < len(row) {
			moved[to] = row[from]
		}
	}
	return moved
}

// fit shortens long cells, and drops the rows that would exceed a number of bytes.
func (r *rows) fit(bytes int) {
	const maxColumns, maxCell, markup = 100, 120, 20
	r.Columns = firstOf(r.Columns, maxColumns)
	for i, row := range r.Rows {
		if bytes < 0 {
			r.Rows = r.Rows[:i]
			r.More = true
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
	Rule ruleRow // zero for a monitor's file
	Rows rows
}

// findFile returns the attempt that the address names, and the path of its file on disk.
func findFile(v *visit) (run jobs.Run, path string, err error) {
	if run, err = findAttempt(v); err == nil {
		path, err = view.FileOf(run, v.console.DataDir, v.Param("name"))
	}
	return run, path, err
}

func runRows(v *visit) error {
	run, _, err := findFile(v)
	if err != nil {
		return err
	}
	name := v.Param("name")
	d := rowsData{Run: run, Rows: previewRows(v, run, name, pageSize)}
	d.Rows.Page = ""
	for _, rule := range run.Rules {
		if rule.File == name {
			d.Rule = ruleRow{RuleResult: rule, Name: rule.Name.In(v.language)}
		}
	}
	return v.show("rows", d)
}

func runFile(v *visit) error {
	run, path, err := findFile(v)
	if err != nil {
		return err
	}
	return v.download(path, v.Param("name"), run.Finished)
}
