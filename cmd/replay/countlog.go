// Package replay reads the input of `sluice replay`: a log of one table's row counts, in the
// formats that people export.
package replay

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

// MaxBytes is the largest file that is read. It holds about three years of one count a minute.
const MaxBytes = 64 << 20

// Log is one table's row counts, oldest first. There is at least one.
type Log struct {
	Polls []anomaly.Observation
	Zone  *time.Location
	Notes []string // about the lines that were skipped
}

// Open reads a file, or standard input for "-". zone may be nil: see Read.
func Open(path string, zone *time.Location) (Log, error) {
	file := os.Stdin
	if path != "-" {
		var err error
		if file, err = os.Open(path); err != nil {
			return Log{}, err
		}
		defer file.Close()
	}
	log, err := Read(file, zone)
	if err != nil {
		return Log{}, fmt.Errorf("%s: %w", path, err)
	}
	return log, nil
}

// Read reads a log. zone is the time zone of the table's days, and of times without an offset. If
// it is nil, the offsets in the file are used, or the machine's zone if the file has none.
func Read(r io.Reader, zone *time.Location) (Log, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return Log{}, err
	}
	if len(data) > MaxBytes {
		return Log{}, fmt.Errorf("it is over the limit of %d MB; keep fewer counts, such as one every ten minutes, or a shorter period", MaxBytes>>20)
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return Log{}, err
	}
	text := string(data)
	if strings.ContainsRune(text, 0) {
		return Log{}, errors.New("it is not text; if it is a workbook or an archive, save the table as CSV")
	}
	rows, err := readRows(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if err != nil {
		return Log{}, err
	}
	return parse(rows, zone)
}

func parse(rows []row, zone *time.Location) (Log, error) {
	log := Log{Zone: zone}
	rows = log.trim(rows)
	if len(rows) == 0 {
		return Log{}, errors.New("it has no rows with a time; each line needs one, as in 2027-01-02T06:30:00+08:00,120000")
	}
	clock, err := newTimeReader(rows, cmp.Or(zone, time.Local))
	if err != nil {
		return Log{}, err
	}
	padded := !slices.ContainsFunc(rows, func(r row) bool { return hasDigit(r.count) && !hasThreeZeroDecimals(r.count) })
	var blank []int
	for i := range rows {
		r := &rows[i]
		r.at, err = clock.read(r.time)
		if err == nil {
			r.rows, err = readCount(r.count, padded)
		}
		if err != nil {
			return Log{}, fmt.Errorf("line %d: %w", r.line, err)
		}
		if r.rows == anomaly.UnknownRows {
			blank = append(blank, r.line)
		}
	}
	if len(blank) == len(rows) {
		return Log{}, errors.New("the column row_count has no numbers; each line needs the number of rows in the whole table")
	} else if len(blank) > 0 {
		log.Notes = append(log.Notes, fmt.Sprintf("line %d has no count, so it is treated as a failed poll (lines like this: %d)", blank[0], len(blank)))
	}
	if err := log.add(rows); err != nil {
		return Log{}, err
	}
	if log.Zone == nil {
		log.Zone, err = zoneOf(log.Polls)
	}
	return log, err
}

// trim drops the lines before and after the data, such as units and totals.
func (log *Log) trim(rows []row) []row {
	isData := func(r row) bool { return startsWithDigit(r.time) }
	first := slices.IndexFunc(rows, isData)
	if first < 0 {
		return nil
	}
	end := len(rows)
	for !isData(rows[end-1]) {
		end--
	}
	for _, r := range slices.Concat(rows[:first], rows[end:]) {
		if hasDigit(r.count) && len(log.Notes) < 3 {
			log.Notes = append(log.Notes, fmt.Sprintf("line %d is skipped, because %s is not a time", r.line, quote(r.time)))
		}
	}
	return rows[first:end]
}

// add sorts the rows by time and adds them, without those that are repeated.
func (log *Log) add(rows []row) error {
	slices.SortStableFunc(rows, func(a, b row) int { return a.at.Compare(b.at) })
	log.Polls = make([]anomaly.Observation, 0, len(rows))
	for i, r := range rows {
		if i == 0 || !r.at.Equal(rows[i-1].at) {
			log.Polls = append(log.Polls, anomaly.Observation{Time: r.at, Rows: r.rows})
		} else if before := rows[i-1]; r.rows != before.rows {
			return fmt.Errorf("lines %d and %d have the same time and different counts; "+
				"use the log of one table, and give each time with its offset, as in 2027-01-02T06:30:00+08:00", before.line, r.line)
		}
	}
	return nil
}

// quote shows a cell in an error, cut short if it is long.
func quote(cell string) string { return fmt.Sprintf("%.60q", cell) }

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

func startsWithDigit(s string) bool { return s != "" && hasDigit(s[:1]) }
