package check

import (
	"strings"

	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// userSQL is all the SQL that the user wrote for this rule.
func (e *evaluation) userSQL() string {
	return e.rule.target + "\n" + e.rule.where.String() + "\n" + e.group.where.String()
}

func (c *check) exit() mask.Exit { return mask.NewExit(c.secrets.Redact) }

func (e *evaluation) valueClassification() mask.Classification {
	if e.ofValue == nil {
		return mask.Classification{Kind: mask.Hidden}
	}
	return *e.ofValue
}

// valueIsMasked reports whether the rule's value is made from a masked column. So then is
// whatever a note works out from it.
func (e *evaluation) valueIsMasked() bool { return e.valueClassification().Masked() }

// shown returns the rule's value, or one that it is compared with, as it may leave the source.
// A sum that happens to look like a phone number is left alone.
func (e *evaluation) shown(v warehouse.Value) string {
	switch {
	case v.IsNull():
		return ""
	case e.valueIsMasked():
		return mask.Stars
	case v.Class.IsNumber() || v.Class.IsTime() || v.Class == warehouse.Bool:
		return e.run.exit().RedactOnly(v.Raw())
	}
	text, _ := e.run.exit().Value(e.valueClassification(), v.Raw())
	return abridged(text)
}

// masked words an error so that it may leave the source, on one line.
func (e *evaluation) masked(err error) string {
	const most = 600
	text := e.run.exit().Text(e.group.details.Policy().Explain(err, orUnknown(e.ofError)).Error())
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return string(runes)
}
