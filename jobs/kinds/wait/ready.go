package wait

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// readiness is what one value of a wait_sql query says.
type readiness int

const (
	notReady readiness = iota
	ready
	unreadable
)

// answer is what a whole result says.
type answer struct {
	readiness readiness
	readyRows int             // how many rows said yes before the one that decided
	noRows    bool            // the result was empty
	class     warehouse.Class // of the value that is unreadable
}

// readAnswer judges the first column. Every row must say yes, because a result with one
// row for each batch or partition is not ready while one of them is unfinished.
func readAnswer(rows warehouse.Rows) answer {
	readyRows := 0
	for rows.Next() {
		var first warehouse.Value
		if values := rows.Values(); len(values) > 0 {
			first = values[0]
		}
		if said := readinessOf(first); said != ready {
			return answer{readiness: said, readyRows: readyRows, class: first.Class}
		}
		readyRows++
	}
	if readyRows == 0 {
		return answer{readiness: notReady, noRows: true}
	}
	return answer{readiness: ready, readyRows: readyRows}
}

// readinessOf accepts only what can have one meaning. A status such as Y, S or 200 means
// success in one table and something else in the next.
func readinessOf(v warehouse.Value) readiness {
	if v.IsNull() {
		return notReady
	}
	if v.Class.IsNumber() {
		number, finite := v.Number()
		switch {
		case !finite:
			return unreadable
		case number.IsZero():
			return notReady
		}
		return ready
	}
	text := strings.ToLower(strings.TrimSpace(v.Raw()))
	if v.Class == warehouse.Binary {
		text = strings.TrimPrefix(text, "0x")
	}
	// A bit string is padded with zeros to the width of its column.
	significant := strings.TrimLeft(text, "0")
	switch {
	case text == "true" || significant == "1":
		return ready
	case text == "false" || text != "" && significant == "":
		return notReady
	}
	return unreadable
}

// reason explains the answer. It never quotes a value, which may be personal data.
func (a answer) reason() locale.Text {
	switch {
	case a.readiness == ready:
		return locale.Textf("the query says it is ready", "查询结果表明已就绪")
	case a.readiness == unreadable:
		return a.howToFix()
	case a.noRows:
		return locale.Textf("the query returns no row", "查询没有返回任何行")
	case a.readyRows > 0:
		return locale.Textf("the query returns several rows, and at least one is 0, false or NULL", "查询返回多行，其中至少一行为 0、false 或 NULL")
	}
	return locale.Textf("the query returns 0, false or NULL", "查询结果为 0、false 或 NULL")
}

func (a answer) howToFix() locale.Text {
	what := locale.Textf("a value", "值")
	condition := "status = 'DONE'"
	switch {
	case a.class == warehouse.Text:
		what = locale.Textf("text", "文本")
	case a.class.IsTime():
		what = locale.Textf("a date or time", "日期或时间")
		condition = "loaded_at >= '$[yyyy-MM-dd]'"
	case a.class.IsNumber():
		what = locale.Textf("NaN or infinity", "NaN 或无穷大")
		condition = "amount > 0"
	}
	return locale.Textf(
		"the query returns %s, which does not say whether the data is ready. Make it return true, false or a number, as in: select count(*) from batches where %s",
		"无法根据查询返回的%s判断数据是否就绪。请让查询返回 true、false 或数字，例如：select count(*) from batches where %s",
		what, condition)
}
