package replay

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/watch/anomaly"
)

var (
	blanks    = []string{"", "null", `\n`, "na", "n/a", "#n/a", "nan", "none", "-"}
	thousands = regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.0+)?$|^([1-9]\d{0,2}(?:\.\d{3})+)(?:,0+)?$|^([1-9]\d{0,2}(?:[ '’_]\d{3})+)(?:[.,]0+)?$`)
	decimal   = regexp.MustCompile(`^\d+([.,]\d*)?([eE]\+?\d+)?$`)
)

func hasThreeZeroDecimals(s string) bool {
	return strings.HasSuffix(s, ".000") && strings.Count(s, ".") == 1
}

// readCount reads a whole number. In 1.234 the point must separate thousands, but 12.000 means
// twelve if every count in the file is padded with three decimals.
func readCount(text string, padded bool) (int64, error) {
	digits := text
	if padded {
		digits = strings.TrimSuffix(text, ".000")
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && n >= 0 {
		return n, nil
	}
	if slices.Contains(blanks, strings.ToLower(text)) {
		return anomaly.UnknownRows, nil
	}
	if groups := thousands.FindStringSubmatch(digits); groups != nil {
		digits = punctuation.ReplaceAllString(strings.Join(groups[1:], ""), "")
	}
	n, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	if err != nil || !decimal.MatchString(digits) || n != math.Trunc(n) || n > 1<<53 {
		return 0, fmt.Errorf("%s is not a count of rows; write a whole number such as 120000, or leave it empty for a failed poll", quote(text))
	}
	return int64(n), nil
}

var (
	timeSpelling = strings.NewReplacer("/", "-", "年", "-", "月", "-", "日", "", "UTC+", "+", "UTC-", "-", "GMT+", "+", "GMT-", "-", "UTC", "Z", "GMT", "Z")
	dateThenTime = regexp.MustCompile(`(\d)T`)
	dottedDate   = regexp.MustCompile(`^(\d{1,4})\.(\d{1,2})\.(\d{1,4})`)
	yearLast     = regexp.MustCompile(`^(\d{1,2})[-/.](\d{1,2})[-/.]\d{2}`)
)

// plainDates can be read in only one way. The last is Oracle's.
var plainDates = []string{"2006-1-2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06"}

// timeReader reads the times of one file.
type timeReader struct {
	zone    *time.Location
	layouts []string // the one that worked last comes first
}

// layoutsFor returns the layouts for plainDates and for some other dates, with and without a time of day.
func layoutsFor(dates ...string) (layouts []string) {
	for _, date := range slices.Concat(plainDates, dates) {
		for _, clock := range []string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", " 150405"} {
			for _, offset := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " Z07"} {
				layouts = append(layouts, date+clock+offset)
			}
		}
		layouts = append(layouts, date)
	}
	return append(layouts, "20060102150405")
}

// newTimeReader decides whether 01/02/2027 has the day or the month first. It uses the dates in the
// file that can be read in only one way.
func newTimeReader(rows []row, zone *time.Location) (*timeReader, error) {
	var dates []string
	if yearLast.MatchString(rows[0].time) {
		over12 := func(part int) bool {
			return slices.ContainsFunc(rows, func(r row) bool {
				parts := yearLast.FindStringSubmatch(r.time)
				return parts != nil && len(parts[part]) == 2 && parts[part] > "12"
			})
		}
		switch dayFirst, monthFirst := over12(1), over12(2); {
		case dayFirst == monthFirst:
			return nil, fmt.Errorf("line %d: %s may have the day or the month first, and the other dates do not show which; "+
				"write them as 2027-01-02", rows[0].line, quote(rows[0].time))
		case dayFirst:
			dates = []string{"2-1-2006"}
		default:
			dates = []string{"1-2-2006", "1-2-06"}
		}
	}
	return &timeReader{zone, layoutsFor(dates...)}, nil
}

func isTime(text string) bool {
	_, err := (&timeReader{time.UTC, layoutsFor("1-2-2006", "2-1-2006")}).read(text)
	return err == nil
}

func (r *timeReader) read(text string) (time.Time, error) {
	t, err := time.ParseInLocation(time.RFC3339, text, r.zone)
	if err != nil {
		t, err = r.readOtherFormats(text)
	}
	if err != nil {
		return t, fmt.Errorf("%s is not a time; write it as 2027-01-02T06:30:00+08:00 or 2027-01-02 06:30", quote(text))
	}
	if t.Year() <= 1970 || t.Year() > 2100 {
		return t, fmt.Errorf("%s is not between 1971 and 2100; correct it or remove the line", quote(text))
	}
	return t, nil
}

func (r *timeReader) readOtherFormats(text string) (t time.Time, err error) {
	whole, _, _ := strings.Cut(text, ".")
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil && len(whole) == 10 {
		if t, err := time.ParseInLocation("2006010215", whole, r.zone); err == nil && t.Year() >= 2000 && t.Year() <= 2100 {
			return t, nil // this is the name of an hourly partition; as Unix time it would be after 2033
		}
		return time.Unix(n, 0).In(r.zone), nil
	} else if err == nil && len(whole) == 13 {
		return time.UnixMilli(n).In(r.zone), nil
	}
	spelled := timeSpelling.Replace(strings.ToUpper(dottedDate.ReplaceAllString(text, "$1-$2-$3")))
	spelled = dateThenTime.ReplaceAllString(spelled, "$1 ")
	for i, layout := range r.layouts {
		if t, err = time.ParseInLocation(layout, spelled, r.zone); err == nil {
			r.layouts[0], r.layouts[i] = layout, r.layouts[0]
			return t, nil
		}
	}
	return t, err
}

// zoneOf returns a time zone that has the offsets of the polls, including daylight saving. Go can
// only make one from the bytes of a zone file (RFC 8536), so this builds such a file.
func zoneOf(polls []anomaly.Observation) (*time.Location, error) {
	if !slices.ContainsFunc(polls, func(o anomaly.Observation) bool { return o.Time.Location() != time.Local }) {
		return time.Local, nil
	}
	var offsets []int
	var starts, kinds, records []byte
	for _, o := range polls {
		_, offset := o.Time.Zone()
		kind := slices.Index(offsets, offset)
		if kind < 0 {
			kind = len(offsets)
			offsets = append(offsets, offset)
			records = append(binary.BigEndian.AppendUint32(records, uint32(offset)), 0, 0)
		}
		if len(kinds) == 0 || int(kinds[len(kinds)-1]) != kind {
			starts = binary.BigEndian.AppendUint32(starts, uint32(min(o.Time.Unix(), math.MaxInt32)))
			kinds = append(kinds, byte(kind))
		}
	}
	// Offsets that change this often come from several writers, and not from one time zone.
	if years := polls[len(polls)-1].Time.Year() - polls[0].Time.Year() + 1; len(offsets) == 1 || len(kinds) > 1+2*years {
		return time.FixedZone("", offsets[0]), nil
	}
	file := append([]byte("TZif"), make([]byte, 28)...)
	for _, count := range []int{len(kinds), len(offsets), 1} {
		file = binary.BigEndian.AppendUint32(file, uint32(count))
	}
	return time.LoadLocationFromTZData("", slices.Concat(file, starts, kinds, records, []byte{0}))
}
