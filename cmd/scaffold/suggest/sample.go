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
	"github.com/sluicebot/sluice/jobs/kinds/check"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// SampleRows is how many rows of a table are read at most.
const SampleRows = 20_000

const (
	mostValues  = 40 // counted for one column
	longestWord = 32
	shapedRows  = 300 // how many values of a column are held against the formats
)

// profile is what a sample shows.
type profile struct {
	where   string // selects the business date's rows, in a table that is loaded by day
	day     string // the column that it names
	columns []*column
	rows    int
	current int // the rows that `where` selects
}

// column is what a sample shows of one column. It holds no value of a masked one.
type column struct {
	warehouse.Column
	masker export.Masker
	masked bool // as a whole, or for one of its values

	present, negative int
	values            map[string]int // nil once they are too many, too long or masked
	lengths           map[int]int
	shapes            map[string]int
	shaped            int
	keys              map[uint64]bool // of the current rows; nil unless it is named like a key
	keyed             int
}

var seed = maphash.MakeSeed()

func takeSample(ctx context.Context, s warehouse.Session, name warehouse.Name, o Options) (*profile, error) {
	d := s.Dialect()
	table, err := d.Describe(ctx, s, name)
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
	p := &profile{}
	var selected []string
	for _, c := range table.Columns {
		if c.Class != warehouse.Binary && c.Class != warehouse.Other {
			p.columns, selected = append(p.columns, newColumn(c, trace.Named(c.Name), o.exit())), append(selected, c.SQL)
		}
	}
	read := func(where string, current bool) error {
		query := d.Limit("SELECT "+strings.Join(append(selected, "1"), ", ")+" FROM "+table.SQL+where, int64(SampleRows-p.rows))
		return warehouse.Each(ctx, s, query, func(row []warehouse.Value) error {
			p.add(row, current)
			return nil
		})
	}
	if today := p.findDay(ctx, s, table, o.Now); today == "" {
		err = read("", true)
	} else if err = read(" WHERE "+today, true); err == nil && p.rows < SampleRows {
		// Other days tell what else a column may hold, if the engine lets them be read.
		_ = read(" WHERE NOT ("+today+")", false)
	}
	if err == nil && p.rows == 0 {
		err = errors.New("it has no rows to learn from")
	}
	return p, err
}

var dayName = regexp.MustCompile(`(?i)^(dt|ds|pt|p_?date|(biz|business|stat|data|etl|load|part|partition|snapshot)_?(date|day|dt))$`)

// findDay looks for a column that parts the table by business date, and has yesterday's
// rows. It returns the condition that selects them.
func (p *profile) findDay(ctx context.Context, s warehouse.Session, table warehouse.Table, now time.Time) string {
	d := s.Dialect()
	for _, c := range table.Columns {
		if !dayName.MatchString(c.Name) {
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
			template, _ := schedule.ParseTemplate(where) // the name has no $
			today := template.Render(now)
			if row, err := warehouse.One(ctx, s, d.Limit("SELECT 1 FROM "+table.SQL+" WHERE "+today, 1)); err == nil && row != nil {
				p.where, p.day = where, c.Name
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
		values: map[string]int{}, lengths: map[int]int{}, shapes: map[string]int{},
	}
	if col.named(keyWords) {
		col.keys = map[uint64]bool{}
	}
	return col
}

func (p *profile) add(row []warehouse.Value, current bool) {
	if p.rows++; current {
		p.current++
	}
	for i, c := range p.columns {
		if !row[i].IsNull() {
			c.add(row[i], current)
		}
	}
}

func (c *column) add(v warehouse.Value, current bool) {
	c.present++
	if c.keys != nil && current {
		c.keys[maphash.String(seed, v.Raw())] = true
		c.keyed++
	}
	if v.Class.IsNumber() && strings.HasPrefix(v.Raw(), "-") {
		c.negative++
	}
	length := utf8.RuneCountInString(v.Raw())
	if v.Class == warehouse.Text {
		c.lengths[length]++
		c.noteShape(v.Raw())
	}
	if c.values != nil && c.values[v.Raw()] == 0 {
		_, masked := c.masker.Text(v.Native())
		if c.masked = c.masked || masked; c.masked || length > longestWord || len(c.values) == mostValues {
			c.values = nil
		}
	}
	if c.values != nil {
		c.values[v.Raw()]++
	}
}

func (c *column) noteShape(text string) {
	if c.shaped == shapedRows {
		return
	}
	c.shaped++
	for name, shape := range check.Forms() {
		if shape.MatchString(text) {
			c.shapes[name]++
		}
	}
}

var wordBreak = regexp.MustCompile(`([a-z\d])([A-Z])`)

// named reports whether the column's name has one of the words, or in Chinese holds one.
func (c *column) named(words string) bool {
	own := strings.FieldsFunc(strings.ToLower(wordBreak.ReplaceAllString(c.Name, "${1}_$2")), func(r rune) bool { return r == '_' || r == ' ' })
	return slices.ContainsFunc(strings.Fields(words), func(word string) bool {
		return slices.Contains(own, word) || word[0] >= utf8.RuneSelf && strings.Contains(c.Name, word)
	})
}
