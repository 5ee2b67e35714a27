package suggest

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// These words in a column's name suggest what the column holds.
const (
	keyWords      = "id key no num number uuid guid sn code 编号 单号 编码 主键 流水号"
	serialWords   = "no uuid guid sn 单号 流水号"
	categoryWords = "status state type kind flag level category channel source method mode currency 状态 类型 标志 渠道"
	optionalWords = "remark remarks comment comments note notes memo description desc extra ext deleted cancelled canceled 备注 描述"
	signedWords   = "delta diff change balance profit margin net offset adjustment growth score lat latitude lon lng longitude temp temperature 余额 利润 差"
	periodWords   = "dt ds pt date day week month quarter year period time hour batch version 日期 月 年 时间 批次"
	loadWords     = "updated update modified modify created create loaded load etl inserted insert synced sync 更新 创建 修改"
)

const (
	// fewestRows is how many rows are needed before a pattern in them is more than chance.
	fewestRows   = 30
	mostAccepted = 12 // the longest list that is suggested for `accepted`
)

// isFew reports whether the bad rows are so few that they are probably mistakes in the data, and the rule is right.
func isFew[N int | int64](bad, of N) bool { return bad*50 <= of }

// guess returns the rules that the sample and the columns' names suggest.
func (p *sample) guess(table string, parent func(column string) *draft.Other) (rules []draft.Rule) {
	hasKey := false
	for _, c := range p.columns {
		if c.Name == p.dateColumn || c.present == 0 {
			continue
		}
		add := func(r draft.Rule) {
			r.Columns = []string{c.Name}
			rules = append(rules, r)
		}
		enough := c.present >= fewestRows
		if isFew(p.rows-c.present, p.rows) && (enough || c.keys != nil) && !c.named(optionalWords) {
			add(draft.Rule{Kind: "not_null"})
		}
		to := parent(c.Name)
		if c.mayBeUnique(table, !hasKey && to == nil) {
			hasKey = true
			add(draft.Rule{Kind: "unique"})
		}
		if to != nil {
			add(draft.Rule{Kind: "references", To: to})
		}
		if enough {
			c.guessFromValues(add)
		}
		if c.Class.IsTime() && c.named(loadWords) && enough {
			add(draft.Rule{Kind: "freshness", MaxAge: "2d"})
		}
	}
	return rules
}

// mayBeUnique reports whether a column looks like the table's key. In a small sample, a foreign
// key may have no repeats by chance. So the column must be the first such column, or be named like a key.
func (c *column) mayBeUnique(table string, first bool) bool {
	if c.keyRows < 2 || !isFew(c.keyRows-len(c.keys), c.keyRows) {
		return false
	}
	name := strings.ToLower(c.Name)
	own := name == "id" || namedAfter(table, strings.TrimSuffix(name, "_id"))
	return own || c.keyRows >= fewestRows && (first || c.named(serialWords))
}

// seemsPersonal reports whether the values look like people's names or addresses, which must not be written into a config.
func (c *column) seemsPersonal() bool {
	return mask.Suspect(mask.Column{Class: c.Class}, slices.Collect(maps.Keys(c.values))) != mask.NotSuspect
}

func (c *column) guessFromValues(add func(r draft.Rule)) {
	isText := c.Class == warehouse.Text
	category := c.named(categoryWords) && (isText || c.Class == warehouse.Integer)
	format := c.format()
	values := c.usualValues()
	switch {
	case isText && format != "":
		add(draft.Rule{Kind: "format", Is: format})
	case c.masked || isText && c.named(periodWords): // a column of dates or periods gets new values all the time
	case isText && (c.seemsPersonal() || mask.HoldsFieldValue(c.Name)):
	case len(values) > 1 && (category || isText && c.keys == nil && !c.named(optionalWords+" name title 名称")):
		add(draft.Rule{Kind: "accepted", Values: values})
	case c.Class.IsNumber() && c.keys == nil && !category && isFew(c.negative, c.present) && !c.named(signedWords):
		add(draft.Rule{Kind: "range", Min: "0"})
	case isText && c.keys != nil && c.values == nil:
		for length, count := range c.lengths {
			if length > 0 && isFew(c.present-count, c.present) {
				add(draft.Rule{Kind: "length", Min: strconv.Itoa(length), Max: strconv.Itoa(length)})
			}
		}
	}
}

// format returns the name of a format that nearly all the values have, or an empty string.
func (c *column) format() string {
	for _, name := range slices.Sorted(maps.Keys(c.formats)) {
		// A code that has only digits today may have a letter tomorrow, so codes are not taken for numbers.
		if isFew(c.formatsTried-c.formats[name], c.formatsTried) && (name != "number" || c.keys == nil && c.values == nil && !c.masked) {
			return name
		}
	}
	return ""
}

// usualValues returns a column's values, if they are few and each is so frequent that a new one is
// unlikely. Rare values are left out, so that the rule reports them.
func (c *column) usualValues() (values []string) {
	const often = 5
	rare := 0
	for _, value := range slices.Sorted(maps.Keys(c.values)) {
		_, isDate := warehouse.NewValue(warehouse.Text, value).Time(time.UTC)
		switch count := c.values[value]; {
		case isDate:
			return nil
		case count < often:
			rare += count
		default:
			values = append(values, value)
		}
	}
	if len(values) > mostAccepted || !isFew(rare, c.present) || c.present < 10*len(values) {
		return nil
	}
	return values
}
