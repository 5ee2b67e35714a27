package quality

import (
	"errors"
	"strings"

	"github.com/sluicebot/sluice/jobs/detail"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// userSQL is all the SQL that the user wrote for this rule.
func (e *evaluation) userSQL() string {
	return e.rule.target + "\n" + e.rule.where.String() + "\n" + e.group.where.String()
}

// shown returns a measured value as it may leave the source. A sum that happens to look
// like a phone number is left alone; the greatest phone number is not.
func (e *evaluation) shown(v warehouse.Value) string { return e.shownOf(v, e.rule.target) }

// shownOf is shown for the value of other SQL than the rule's target.
func (e *evaluation) shownOf(v warehouse.Value, sql string) string {
	switch personal := e.group.details.MasksIn(e.dialect.Syntax(), sql); {
	case v.IsNull():
		return ""
	case !personal && (v.Class.IsNumber() || v.Class.IsTime()) || v.Class == warehouse.Bool:
		return v.Raw()
	case !personal || v.Class.IsNumber():
		return abridged(detail.MaskText(v.Raw()))
	}
	return "***"
}

// masked words an error so that it may leave the source, on one line.
func (e *evaluation) masked(err error) string {
	const most = 600
	// Secrets go first: once masking has starred part of one, the rest would not be found.
	if secrets := e.run.secrets; secrets != nil && secrets.Redact(err.Error()) != err.Error() {
		err = errors.New(secrets.Redact(err.Error()))
	}
	text := e.group.details.MaskSQLError(err, e.dialect.Syntax(), e.userSQL(), append(mapped(e.Columns, nameOf), e.name)...).Error()
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}
