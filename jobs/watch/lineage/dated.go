package lineage

import (
	"regexp"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/pipeline/schedule"
)

// datedTables finds the tables that a name with date parameters, such as ev_${yyyymmdd}, stands for.
type datedTables map[string][]*Node // by shape

// shapeOf is equal for names that differ only in their digits.
func shapeOf(table string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}, strings.ToLower(table))
}

func (d datedTables) add(node *Node) {
	if strings.ContainsAny(node.Table.Table, "0123456789") {
		shape := shapeOf(node.Table.Table)
		d[shape] = append(d[shape], node)
	}
}

// matching returns the tables of every date. It returns none if the name has no parameter,
// or if it fits tables in several schemas.
func (d datedTables) matching(name Name) []*Node {
	if !strings.Contains(name.Table, "$") {
		return nil
	}
	template, err := schedule.ParseTemplate(name.Table)
	if err != nil {
		return nil
	}
	const date = "\x00"
	quoted := regexp.QuoteMeta(template.ReplaceParameters(func(string) string { return date }))
	pattern, err := regexp.Compile(`(?i)^` + strings.ReplaceAll(quoted, date, ".+") + `$`)
	if err != nil {
		return nil
	}
	anySlot := time.Date(2020, time.June, 15, 12, 0, 0, 0, time.UTC)
	var found []*Node
	for _, node := range d[shapeOf(template.Render(anySlot))] {
		if !name.fits(node.Table) || !pattern.MatchString(node.Table.Table) {
			continue
		}
		if len(found) > 0 && !found[0].Table.fits(node.Table) {
			return nil
		}
		found = append(found, node)
	}
	return found
}
