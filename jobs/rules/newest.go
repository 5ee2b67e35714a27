package rules

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// newestSearch finds the newest time in a column of texts or numbers. Such values sort by time only
// within one form, so the database returns the greatest value of each form, and Sluice compares
// those.
type newestSearch struct {
	*table
	column warehouse.Column // ready for use as text or as a number

	newest  time.Time
	found   *Findings
	offsets map[string]string // for each form that has a UTC offset, SQL that tells offsets apart
}

var (
	errNotTime       = errors.New("is not a date or time; write the year first, as in 2027-01-02 15:04:05 or 20270102, or use a Unix time, or leave such rows out with `where`")
	errAmbiguousTime = errors.New("may be yyyymmddhh or a Unix time; convert the column in a view, or use `metric`")
)

// form is SQL that is equal for values of one form: a text with all its digits made 0, or the size of a number.
func (n *newestSearch) form() string {
	if n.column.Class.IsNumber() {
		const fewestDigits, mostDigits = 7, 18
		sizes := "CASE"
		for digits := fewestDigits; digits <= mostDigits; digits++ {
			sizes += fmt.Sprintf(" WHEN %s < 1%s THEN %d", n.column.SQL, strings.Repeat("0", digits), digits)
		}
		return sizes + " ELSE 0 END"
	}
	form := n.column.SQL
	for digit := 1; digit <= 9; digit++ {
		form = fmt.Sprintf("replace(%s, '%d', '0')", form, digit)
	}
	return form
}

func (n *newestSearch) query(groups ...string) string {
	present := isNotNull(n.column)
	if n.column.Class.IsNumber() {
		present = n.column.SQL + " > 0" // loaders write 0 or -1 for a missing time
	}
	return "SELECT max(" + n.column.SQL + ") " + n.from(present) + " GROUP BY " + list(append(groups, n.form()))
}

// find sets the value that was found to the newest time, or to a text that is not a time.
func (n *newestSearch) find(ctx context.Context, s warehouse.Session, f *Findings) error {
	n.found = f
	n.offsets = map[string]string{}
	if err := warehouse.Each(ctx, s, n.query(), n.consider); err != nil || len(n.offsets) == 0 {
		return err
	}
	byOffset := "CASE " + n.form()
	for _, form := range slices.Sorted(maps.Keys(n.offsets)) {
		byOffset += " WHEN " + warehouse.TextLiteral(n.Dialect, form) + " THEN " + n.offsets[form]
	}
	return warehouse.Each(ctx, s, n.query(byOffset+" ELSE 0 END"), n.consider)
}

// noTime matches the texts that loaders write for a missing time: a blank, a negative number, or
// only zeros.
var noTime = regexp.MustCompile(`^(-\d+|(0[-0/:. ]*)?)$`)

func (n *newestSearch) consider(row []warehouse.Value) error {
	value := row[0]
	if noTime.MatchString(strings.TrimSpace(value.Raw())) {
		return nil
	}
	moment, err := likelyTime(value.Times(n.zone), n.Env.Now)
	if err != nil {
		n.found.Value = value
		return fmt.Errorf("a value of %s %w", n.column.Name, err)
	}
	if n.newest.IsZero() || moment.After(n.newest) {
		n.newest = moment
		n.found.Value = textValue(moment.Format(warehouse.InstantLayout))
	}
	n.noteOffset(value.Raw())
	return nil
}

var (
	anyDigit  = regexp.MustCompile(`\d`)
	utcOffset = regexp.MustCompile(`[:T]\d[\d.,]* ?[+-](\d\d(?::?\d\d)?)`)
)

// noteOffset remembers a form with a UTC offset, in which the greatest text need not be the newest.
func (n *newestSearch) noteOffset(text string) {
	found := utcOffset.FindStringSubmatchIndex(text)
	if found == nil {
		return
	}
	code := "0"
	for at := found[2]; at < found[3]; at++ {
		code = "(" + code + ") * 10 + " + n.Dialect.CodeAt(n.column, at+1) + " - 48" // the code of 0
	}
	n.offsets[anyDigit.ReplaceAllString(text, "0")] = code
}

// likelyTime chooses among the times that a value may stand for. It rules out a time in the future
// if there is another, and a time that is many times older than another.
func likelyTime(times []time.Time, now time.Time) (time.Time, error) {
	const timesOlder = 10
	if len(times) == 0 {
		return time.Time{}, errNotTime
	}
	slices.SortFunc(times, time.Time.Compare)
	earliest, latest := times[0], times[len(times)-1]
	switch {
	case len(times) == 1 || latest.Sub(now) > maxAhead:
		return earliest, nil
	case now.Sub(earliest)/timesOlder > now.Sub(latest):
		return latest, nil
	}
	return time.Time{}, errAmbiguousTime
}
