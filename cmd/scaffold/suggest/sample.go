package suggest

import (
	"context"
	"errors"
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/sluicebot/sluice/jobs/export"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/rules"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// SampleRows is the most rows that are read from a table.
const SampleRows = 20_000

const (
	mostValues   = 40  // how many different values of a column are counted
	longestValue = 32  // in characters; a column with a longer value is not a category
	formatRows   = 300 // how many values of a column are matched against the formats
)

// sample is the statistics of some of a table's rows.
type sample struct {
	where      string // selects the business date's rows, if the table is partitioned by date
	dateColumn string // the column that where names
	columns    []*column
	rows       int
}

// column is the statistics of one column. It holds no value of a masked column.
type column struct {
	warehouse.Column
	masker export.Masker
	masked bool // the whole column is masked, or one of its values is

	present, negative int            // how many values are not NULL, and how many are below 0
	values            map[string]int // nil once the values are too many, too long or masked
	lengths           map[int]int
	formats           map[string]int  // how many values have each format
	formatsTried      int             // how many values were matched against the formats
	keys              map[uint64]bool // the hashes of the business date's values; nil unless the column is named like a key
	keyRows           int             // how many values went into keys
}

var seed = maphash.MakeSeed()

func (p *profiler) takeSample(ctx context.Context, s warehouse.Session, name string) (*sample, error) {
	d := s.Dialect()
	table, err := d.Describe(ctx, s, p.nameOf(name))
	if err == nil {
		err = s.Hold(ctx, []string{table.SQL})
	}
	if err != nil {
		return nil, err
	}
	var tracer origin.Tracer
	tracer.Know(table)
	trace, err := tracer.Trace(ctx, s, "SELECT * FROM "+table.SQL)
	if err != nil {
		return nil, err
	}
	found := &sample{}
	var selected []string
	for _, c := range table.Columns {
		if c.Class != warehouse.Binary && c.Class != warehouse.Other {
			found.columns = append(found.columns, newColumn(c, trace.Named(c.Name), p.exit))
			selected = append(selected, c.SQL)
		}
	}
	read := func(where string, current bool) error {
		query := d.Limit("SELECT "+strings.Join(append(selected, "1"), ", ")+" FROM "+table.SQL+where, int64(SampleRows-found.rows))
		return warehouse.Each(ctx, s, query, func(row []warehouse.Value) error {
			found.rows++
			for i, c := range found.columns {
				c.add(row[i], current)
			}
			return nil
		})
	}
	if today := found.findDateColumn(ctx, s, table, p.Now); today == "" {
		err = read("", true)
	} else if err = read(" WHERE "+today, true); err == nil && found.rows < SampleRows {
		// Other days show what else a column may hold. Some engines refuse to read all partitions, which is harmless.
		_ = read(" WHERE NOT ("+today+")", false)
	}
	if err == nil && found.rows == 0 {
		err = errors.New("it has no rows to learn from")
	}
	return found, err
}

var dateName = regexp.MustCompile(`(?i)^(dt|ds|pt|p_?date|(biz|business|stat|data|etl|load|part|partition|snapshot)_?(date|day|dt))$`)

// findDateColumn searches for a column that partitions the table by business date, and has rows
// for yesterday. It returns the condition that selects those rows, or an empty string.
func (p *sample) findDateColumn(ctx context.Context, s warehouse.Session, table warehouse.Table, now time.Time) string {
	d := s.Dialect()
	for _, c := range table.Columns {
		if !dateName.MatchString(c.Name) {
			continue
		}
		var literals []string
		switch c.Class {
		case warehouse.Date:
			literals = []string{d.Literal(warehouse.NewValue(warehouse.Date, "2001-02-03"), c)}
		case warehouse.Integer:
			literals = []string{"20010203"}
		case warehouse.Text:
			literals = []string{"'20010203'", "'2001-02-03'"}
		}
		for _, literal := range literals {
			where := c.SQL + " = " + strings.NewReplacer("20010203", "${yyyymmdd}", "2001-02-03", "${yyyy-mm-dd}").Replace(literal)
			template, _ := schedule.ParseTemplate(where) // it cannot fail, because the column's name has no $
			today := template.Render(now)
			if row, err := warehouse.One(ctx, s, d.Limit("SELECT 1 FROM "+table.SQL+" WHERE "+today, 1)); err == nil && row != nil {
				p.where, p.dateColumn = where, c.Name
				return today
			}
		}
	}
	return ""
}

func newColumn(c warehouse.Column, madeFrom origin.Origin, exit mask.Exit) *column {
	described := export.ColumnOf(c, madeFrom)
	col := &column{
		Column: c, masker: export.Spec{}.Masker(exit, described), masked: export.Spec{}.Classify(described).Masked(),
		values: map[string]int{}, lengths: map[int]int{}, formats: map[string]int{},
	}
	if col.named(keyWords) {
		col.keys = map[uint64]bool{}
	}
	return col
}

// add counts a value. current says that its row belongs to the business date.
func (c *column) add(v warehouse.Value, current bool) {
	if v.IsNull() {
		return
	}
	c.present++
	if c.keys != nil && current {
		c.keys[maphash.String(seed, v.Raw())] = true
		c.keyRows++
	}
	if v.Class.IsNumber() && strings.HasPrefix(v.Raw(), "-") {
		c.negative++
	}
	length := utf8.RuneCountInString(v.Raw())
	if v.Class == warehouse.Text {
		c.lengths[length]++
		c.countFormats(v.Raw())
	}
	if c.values != nil && c.values[v.Raw()] == 0 {
		_, masked := c.masker.Text(v.Native())
		c.masked = c.masked || masked
		if c.masked || length > longestValue || len(c.values) == mostValues {
			c.values = nil
		}
	}
	if c.values != nil {
		c.values[v.Raw()]++
	}
}

func (c *column) countFormats(text string) {
	if c.formatsTried == formatRows {
		return
	}
	c.formatsTried++
	for name, format := range rules.Forms() {
		if format.MatchString(text) {
			c.formats[name]++
		}
	}
}

var wordBreak = regexp.MustCompile(`([a-z\d])([A-Z])|_`)

// named reports whether the column's name has one of the words. A Chinese word may be anywhere in the name.
func (c *column) named(words string) bool {
	own := strings.Fields(strings.ToLower(wordBreak.ReplaceAllString(c.Name, "$1 $2")))
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool {
		return slices.Contains(own, word) || word[0] >= utf8.RuneSelf && strings.Contains(c.Name, word)
	})
}
