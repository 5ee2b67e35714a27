package wait

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// readiness is the meaning of one value that a wait_sql query returns.
type readiness int

const (
	notReady readiness = iota
	ready
	unreadable
)

// answer is the meaning of a whole result.
type answer struct {
	readiness readiness
	reason    locale.Text // never quotes a value, which may be personal data
}

// readAnswer judges the first column. Every row must say yes, because a result with one
// row for each batch or partition is not ready while one of them is unfinished.
func readAnswer(rows warehouse.Rows) answer {
	someReady := false
	for rows.Next() {
		var first warehouse.Value
		if values := rows.Values(); len(values) > 0 {
			first = values[0]
		}
		switch said := readinessOf(first); {
		case said == unreadable:
			return answer{unreadable, howToFix(first.Class)}
		case said == notReady && someReady:
			return answer{notReady, locale.New("wait:query_some_not_ready")}
		case said == notReady:
			return answer{notReady, locale.New("wait:query_not_ready")}
		}
		someReady = true
	}
	if !someReady {
		return answer{notReady, locale.New("wait:query_no_rows")}
	}
	return answer{ready, locale.New("wait:query_ready")}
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

func howToFix(class warehouse.Class) locale.Text {
	what := locale.New("wait:type_other")
	condition := "status = 'DONE'"
	switch {
	case class == warehouse.Text:
		what = locale.New("wait:type_text")
	case class.IsTime():
		what = locale.New("wait:type_time")
		condition = "loaded_at >= '$[yyyy-MM-dd]'"
	case class.IsNumber():
		what = locale.New("wait:type_not_finite")
		condition = "amount > 0"
	}
	return locale.New("wait:query_unreadable", "type", what, "condition", condition)
}
