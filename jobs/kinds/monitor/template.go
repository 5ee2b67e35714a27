package monitor

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

// userTemplate is a `title` or `message`: a text/template in which {{region}} is short for
// {{.region}}.
type userTemplate struct {
	template  *template.Template
	columns   []string // the names in it that are not ownFields
	listsRows bool
}

var (
	ownFields = []string{"Rows", "Count", "Job", "Date", "Slot"}
	keywords  = []string{"end", "else", "break", "continue", "true", "false", "nil"}

	bareName = regexp.MustCompile(`\{\{\s*([\pL_][\pL\pN_]*)\s*\}\}`)
	action   = regexp.MustCompile(`(?s)\{\{.*?\}\}`)
	// field also matches quoted texts and comments, so that names inside them are skipped.
	field = regexp.MustCompile(`(?s)index\s+\S+\s+"([^"]*)"|"[^"]*"|/\*.*?\*/|\.([\pL_][\pL\pN_]*)`)
	// errorPrefix is how text/template starts its errors.
	errorPrefix = regexp.MustCompile(`^template: t:(\d+)(?::\d+)?: (?:executing "t" )?`)
)

func parseTemplate(text string) (*userTemplate, error) {
	text = bareName.ReplaceAllStringFunc(text, func(short string) string {
		if name := bareName.FindStringSubmatch(short)[1]; !slices.Contains(keywords, name) {
			return "{{." + name + "}}"
		}
		return short
	})
	w := &userTemplate{}
	for _, match := range field.FindAllStringSubmatch(strings.Join(action.FindAllString(text, -1), ""), -1) {
		name := match[1] + match[2]
		w.listsRows = w.listsRows || name == "Rows"
		if name != "" && !slices.Contains(ownFields, name) {
			w.columns = append(w.columns, name)
		}
	}
	var err error
	w.template, err = template.New("t").Option("missingkey=error").Funcs(comparisons).Parse(text)
	return w, plainError(err)
}

func plainError(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(errorPrefix.ReplaceAllString(err.Error(), "in its line $1: "))
}

func (w *userTemplate) perRow() bool { return !w.listsRows && len(w.columns) > 0 }

// lines executes the template for each of the first rows, and drops empty lines.
func (w *userTemplate) lines(r *result, rows int) (lines []string, err error) {
	fields, err := w.fields(r)
	if err != nil {
		return nil, err
	}
	var out boundedBuffer
	for _, row := range fields[:rows] {
		if err := w.template.Execute(&out, row); err != nil {
			return nil, plainError(err)
		}
		out.text.WriteByte('\n')
	}
	for line := range strings.Lines(out.text.String()) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// fields returns what the template sees for each shown row. It is a map because the
// names are the query's.
func (w *userTemplate) fields(r *result) ([]map[string]any, error) {
	var table warehouse.Table
	var names []string
	for _, c := range r.columns {
		names = append(names, c.Name)
		table.Columns = append(table.Columns, warehouse.Column{Name: c.Name})
	}
	own := map[string]any{"Count": r.count, "Job": r.attempt.Job,
		"Date": jobs.BizDate(r.attempt.Slot).Format(time.DateOnly), "Slot": r.attempt.Slot.Format("2006-01-02 15:04")}
	rows := make([]map[string]any, len(r.shown))
	for i := range rows {
		rows[i] = maps.Clone(own)
	}
	for _, name := range w.columns {
		c, err := table.Column(name) // in any letter case, since engines fold names
		if err != nil {
			return nil, unknownColumn(name, names)
		}
		at := slices.IndexFunc(r.columns, func(other export.Column) bool { return other.Name == c.Name })
		for i, row := range r.shown {
			rows[i][name] = row[at]
		}
	}
	// The rows inside Rows have no Rows field, because printing one would then never end.
	outer := make([]map[string]any, len(rows))
	for i, row := range rows {
		outer[i] = maps.Clone(row)
		outer[i]["Rows"] = rows
	}
	return outer, nil
}

func unknownColumn(name string, columns []string) error {
	if near, ok := configs.Nearest(name, slices.Concat(columns, ownFields)); ok {
		return fmt.Errorf("the query has no column %q; did you mean %q?", name, near)
	}
	return fmt.Errorf("the query has no column %q; give one that name with AS", name)
}

// boundedBuffer stops a template that writes without end.
type boundedBuffer struct{ text bytes.Buffer }

func (b *boundedBuffer) Write(p []byte) (int, error) {
	const limit = configs.Size(256 << 10)
	if configs.Size(b.text.Len()+len(p)) > limit {
		return 0, fmt.Errorf("it writes more than %s", limit)
	}
	return b.text.Write(p)
}

// comparisons replace those of text/template, which would compare numbers as text.
var comparisons = template.FuncMap{
	"eq": func(a any, others ...any) bool {
		return slices.ContainsFunc(others, func(b any) bool { return compare(a, b) == 0 })
	},
	"ne": func(a, b any) bool { return compare(a, b) != 0 },
	"lt": func(a, b any) bool { return a != "" && compare(a, b) < 0 },
	"le": func(a, b any) bool { return a != "" && compare(a, b) <= 0 },
	"gt": func(a, b any) bool { return a != "" && compare(a, b) > 0 },
	"ge": func(a, b any) bool { return a != "" && compare(a, b) >= 0 },
}

func compare(a, b any) int {
	left, right := warehouse.NewValue(warehouse.Text, fmt.Sprint(a)), warehouse.NewValue(warehouse.Text, fmt.Sprint(b))
	if x, ok := left.Number(); ok {
		if y, ok := right.Number(); ok {
			return x.Cmp(y)
		}
	}
	return strings.Compare(left.Raw(), right.Raw())
}

var allColumns = regexp.MustCompile(`(?i)[^(\s]\s*\*\s*(?:,|from\b|except\b)|\bcolumns\s*\(`)

// possibleColumns returns the words of a query, which include all its column names. It returns nil
// if the text does not name them all, as with SELECT *.
func possibleColumns(syntax sqltext.Syntax, query string) []string {
	if !slices.Contains(syntax.Keywords(query), "select") || allColumns.MatchString(query) {
		return nil
	}
	return syntax.Words(query)
}

// checkTemplate tries a template on a made-up row, and reports a column that the query cannot have.
func checkTemplate(text string, possible []string) error {
	w, err := parseTemplate(text)
	if err != nil {
		return fmt.Errorf("%w; write a column as {{name}}", err)
	}
	sample := &result{count: 1, shown: [][]string{nil}}
	for _, name := range w.columns {
		if possible != nil && !slices.ContainsFunc(possible, func(word string) bool { return strings.EqualFold(word, name) }) {
			return unknownColumn(name, possible)
		}
		sample.columns = append(sample.columns, export.Column{Name: name})
		sample.shown[0] = append(sample.shown[0], "1")
	}
	_, err = w.lines(sample, 1)
	return err
}
