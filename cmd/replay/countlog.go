// Package replay reads a table's log of row counts, as people export it.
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

// MaxBytes is the largest file that is read: some three years of a look a minute.
const MaxBytes = 64 << 20

// Log is one table's looks, oldest first. There is at least one.
type Log struct {
	Looks []anomaly.Observation
	Zone  *time.Location
	Notes []string // what was passed over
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

// Read reads a log. zone is that of the table's days, and of times without an offset.
// If it is nil, the file's own offsets stand for it or, if it has none, the machine's.
func Read(r io.Reader, zone *time.Location) (Log, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return Log{}, err
	}
	if len(data) > MaxBytes {
		return Log{}, fmt.Errorf("it is over the limit of %d MB; keep fewer looks, such as one in ten minutes, or a shorter time", MaxBytes>>20)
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

// look is an observation with the line that it came from.
type look struct {
	line int
	time time.Time
	rows int64
}

func parse(rows []row, zone *time.Location) (Log, error) {
	log := Log{Zone: zone}
	rows = log.trim(rows)
	if len(rows) == 0 {
		return Log{}, errors.New("it has no rows with a time; each look needs one, such as 2027-01-02T06:30:00+08:00,120000")
	}
	clock, err := newTimeReader(rows, cmp.Or(zone, time.Local))
	if err != nil {
		return Log{}, err
	}
	padded := !slices.ContainsFunc(rows, func(r row) bool { return hasDigit(r.count) && !hasThreeZeroDecimals(r.count) })
	looks := make([]look, len(rows))
	var blank []int
	for i, r := range rows {
		looks[i].line = r.line
		if looks[i].time, err = clock.read(r.time); err == nil {
			looks[i].rows, err = readCount(r.count, padded)
		}
		if err != nil {
			return Log{}, fmt.Errorf("line %d: %w", r.line, err)
		}
		if looks[i].rows == anomaly.UnknownRows {
			blank = append(blank, r.line)
		}
	}
	if len(blank) == len(looks) {
		return Log{}, errors.New("the column row_count has no numbers; each look needs the table's total rows")
	} else if len(blank) > 0 {
		log.Notes = append(log.Notes, fmt.Sprintf("line %d has no count, and is taken as a look that failed (such lines: %d)", blank[0], len(blank)))
	}
	if err := log.add(looks); err != nil {
		return Log{}, err
	}
	if log.Zone == nil {
		log.Zone, err = zoneOf(log.Looks)
	}
	return log, err
}

// trim drops what stands above and below the data: units, totals, a count of rows.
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
			log.Notes = append(log.Notes, fmt.Sprintf("line %d has %s for a time, and is left out", r.line, quote(r.time)))
		}
	}
	return rows[first:end]
}

func (log *Log) add(looks []look) error {
	slices.SortStableFunc(looks, func(a, b look) int { return a.time.Compare(b.time) })
	log.Looks = make([]anomaly.Observation, 0, len(looks))
	for i, l := range looks {
		if i == 0 || !l.time.Equal(looks[i-1].time) {
			log.Looks = append(log.Looks, anomaly.Observation{Time: l.time, Rows: l.rows})
		} else if before := looks[i-1]; l.rows != before.rows {
			return fmt.Errorf("lines %d and %d have the same time and different counts; give one table's log, with the time of day and its offset, such as 2027-01-02T06:30:00+08:00", before.line, l.line)
		}
	}
	return nil
}

// quote shows a cell in an error, cut short if it is long.
func quote(cell string) string { return fmt.Sprintf("%.60q", cell) }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func hasDigit(s string) bool { return strings.ContainsFunc(s, isDigit) }

func startsWithDigit(s string) bool { return strings.IndexFunc(s, isDigit) == 0 }
