package check

import (
	"fmt"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// checkTextOrder guards a metric that is judged as a number, but is the least or greatest of a
// column of text, where 9 comes after 10. That is the order of numbers only among digits of one
// width, such as 20270102. It adds the widths to the scan, and returns the check to make afterwards.
func (e *evaluation) checkTextOrder(sql string) func() error {
	c, ok := e.extremeText(sql)
	if !ok {
		return func() error { return nil }
	}
	width := "nullif(" + e.dialect.Length(c) + ", 0)"
	spread := e.tally(tallyKey{aggregate: "max(" + width + ") - min(" + width + ")", over: e.where})
	return func() error {
		if _, isNumber := e.value.Number(); e.value.Class != warehouse.Text || !isNumber {
			return nil
		}
		if spread.done && spread.value.Int() == 0 && strings.Trim(e.value.Raw(), "0123456789") == "" {
			return nil
		}
		return fmt.Errorf("the column %s is text, in which 9 comes after 10, so its min and max are not those of its numbers; cast it to a number inside the aggregate", c.Name)
	}
}

// extremeText finds a column of text that is the argument of min or max, and readies it for use.
func (v view) extremeText(sql string) (warehouse.Column, bool) {
	words := v.dialect.Syntax().Operands(sql)
	for i := 1; i < len(words); i++ {
		isExtreme := strings.EqualFold(words[i-1], "min") || strings.EqualFold(words[i-1], "max")
		if c, err := v.Column(words[i]); isExtreme && err == nil && c.Class == warehouse.Text {
			return v.dialect.As(c, warehouse.Text)
		}
	}
	return warehouse.Column{}, false
}
