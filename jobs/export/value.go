package export

import (
	"github.com/sluicebot/sluice/jobs/mask"
	"github.com/sluicebot/sluice/jobs/warehouse/origin"
)

// Type is the part of a column's type that decides how its values are written.
type Type int

// The types of a column. Other suits text, and anything unknown.
const (
	Other  Type = iota
	Number      // also when its values are given as text
)

// Column describes one column of the rows.
type Column struct {
	Name      string
	Type      Type
	Offending bool // the rule is about it, so it is marked
	Personal  bool // known to hold personal data whatever its name, as the target of `format: cn_id_card` is
	Origin    origin.Origin
}

// cell is a value as a file holds it.
type cell struct {
	text   string
	number bool // a spreadsheet may hold it as a number, and show it unchanged
}

// A spreadsheet keeps 15 digits of a number, and shows one of more than 11 with an exponent.
const (
	keptDigits  = 15
	shownDigits = 11
)

// numeric reports whether a value's text may be stored as a number. Decimals are
// not, since a spreadsheet's numbers are floats.
func numeric(value any, t Type, text string) bool {
	whole, fraction, ok := mask.SplitDecimal(text)
	if !ok || damagedAsNumber(whole, fraction) {
		return false
	}
	switch value.(type) {
	case float64:
		return true
	case string, []byte:
		return t == Number && fraction == ""
	default:
		return fraction == ""
	}
}

func damagedAsNumber(whole, fraction string) bool {
	return len(whole) > shownDigits || len(whole)+len(fraction) > keptDigits || len(whole) > 1 && whole[0] == '0'
}
