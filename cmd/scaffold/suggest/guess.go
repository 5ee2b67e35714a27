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

// What a column's name says of it.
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
	// fewestRows is how many rows it takes before what holds in them is more than chance.
	fewestRows = 30
	mostListed = 12
)

// isFew reports whether so many bad rows look like mistakes, rather than like the rule being wrong.
func isFew[N int | int64](bad, of N) bool { return bad*50 <= of }

// rule is a guess and, once tried, how it stands.
type rule struct {
	draft.Rule
	meaning  string // what holds, to be followed by the rows in which it does
	standing standing
}

// guess returns the rules that the sample and the names suggest.
func (p *profile) guess(table warehouse.Name, parent func(column string) *draft.Other) (rules []rule) {
	hasKey := false
	for _, c := range p.columns {
		if c.Name == p.day || c.present == 0 {
			continue
		}
		add := func(r draft.Rule, meaning string) {
			r.Columns = []string{c.Name}
			rules = append(rules, rule{Rule: r, meaning: meaning})
		}
		enough := c.present >= fewestRows
		if isFew(p.rows-c.present, p.rows) && (enough || c.keys != nil) && !c.named(optionalWords) {
			add(draft.Rule{Kind: "not_null"}, "never NULL")
		}
		to := parent(c.Name)
		if c.mayBeUnique(table, !hasKey && to == nil) {
			hasKey = true
			add(draft.Rule{Kind: "unique"}, "never repeated")
		}
		if to != nil {
			add(draft.Rule{Kind: "references", To: to}, "always has its parent")
		}
		if enough {
			c.guessFromValues(add)
		}
		if c.Class.IsTime() && c.named(loadWords) && enough {
			add(draft.Rule{Kind: "freshness", MaxAge: "2d"}, "")
		}
	}
	return rules
}

// mayBeUnique takes a column that has no repeats by chance, as a foreign key may in a
// few rows, for a key only if it is the first such or is named as one.
func (c *column) mayBeUnique(table warehouse.Name, first bool) bool {
	if c.keyed < 2 || !isFew(c.keyed-len(c.keys), c.keyed) {
		return false
	}
	name := strings.ToLower(c.Name)
	own := name == "id" || namedAfter(table[len(table)-1], strings.TrimSuffix(name, "_id"))
	return own || c.keyed >= fewestRows && (first || c.named(serialWords))
}

// seemsPersonal reports values that look like people's names or addresses, which do not belong in a config.
func (c *column) seemsPersonal() bool {
	return mask.Suspect(mask.Column{Class: c.Class}, slices.Collect(maps.Keys(c.values))) != mask.NotSuspect
}

func (c *column) guessFromValues(add func(r draft.Rule, meaning string)) {
	isText := c.Class == warehouse.Text
	category := c.named(categoryWords) && (isText || c.Class == warehouse.Integer)
	shape := c.shape()
	values := c.usualValues()
	switch {
	case isText && shape != "":
		add(draft.Rule{Kind: "format", Is: shape}, "always of that form")
	case c.masked || isText && c.named(periodWords): // tomorrow brings a new value
	case isText && (c.seemsPersonal() || mask.HoldsFieldValue(c.Name)):
	case len(values) > 1 && (category || isText && c.keys == nil && !c.named(optionalWords+" name title 名称")):
		add(draft.Rule{Kind: "accepted", Values: values}, "always one of these")
	case c.Class.IsNumber() && c.keys == nil && !category && isFew(c.negative, c.present) && !c.named(signedWords):
		add(draft.Rule{Kind: "range", Min: "0"}, "never negative")
	case isText && c.keys != nil && c.values == nil:
		for length, count := range c.lengths {
			if length > 0 && isFew(c.present-count, c.present) {
				add(draft.Rule{Kind: "length", Min: strconv.Itoa(length), Max: strconv.Itoa(length)}, "always that long")
			}
		}
	}
}

// shape returns the format that nearly all values have, the most particular one first.
func (c *column) shape() string {
	for _, name := range slices.Sorted(maps.Keys(c.shapes)) {
		// Codes are digits until the day that one is not.
		if isFew(c.shaped-c.shapes[name], c.shaped) && (name != "number" || c.keys == nil && c.values == nil && !c.masked) {
			return name
		}
	}
	return ""
}

// usualValues returns the few values that a column is made of, each seen often enough
// that another is unlikely to come. Strays are left out, for the rule to find.
func (c *column) usualValues() (values []string) {
	const often = 5
	strays := 0
	for _, value := range slices.Sorted(maps.Keys(c.values)) {
		_, isDate := warehouse.NewValue(warehouse.Text, value).Time(time.UTC)
		switch count := c.values[value]; {
		case isDate:
			return nil
		case count < often:
			strays += count
		default:
			values = append(values, value)
		}
	}
	if len(values) > mostListed || !isFew(strays, c.present) || c.present < 10*len(values) {
		return nil
	}
	return values
}
