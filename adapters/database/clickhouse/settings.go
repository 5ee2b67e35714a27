package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// unsafeSettings are settings that must be 0. Otherwise a query would be answered from a part
// of the rows, from a cache, or not at all.
var unsafeSettings = []string{"skip_unavailable_shards", "use_query_cache", "empty_result_for_aggregation_by_empty_set"}

// firstModernVersion is the first year whose releases all have 128-bit and 256-bit numbers.
const firstModernVersion = 22

// learnServer reads the server's time zone and version. It returns the account's values of the
// settings that matter to Sluice, except those that the server does not have.
func (l *link) learnServer(ctx context.Context) (account url.Values, err error) {
	names := slices.Concat(unsafeSettings, strings.Fields("readonly limit offset final join_use_nulls date_time_output_format"))
	// The result is one row, because the account may have a limit on rows.
	query := `SELECT timezone(), version(), arrayStringConcat(groupArray(concat(name, '=', value)), '&') FROM system.settings
		WHERE name IN ('` + strings.Join(names, "', '") + `') OR name LIKE '%overflow_mode%'`
	row, err := warehouse.One(ctx, verbatimQuerier{l}, query)
	if err != nil {
		return nil, err
	}
	if len(row) != 3 {
		return nil, errors.New("the server did not report its settings; does the account's profile set `offset`?")
	}
	if l.serverZone, err = time.LoadLocation(row[0].Raw()); err != nil {
		return nil, fmt.Errorf("read the server's time zone: %w", err)
	}
	major, _, _ := strings.Cut(row[1].Raw(), ".")
	year, _ := strconv.Atoi(major) // an unknown version counts as old, which is safe
	l.Dialect = dialect{Standard: standard, zone: l.Zone, old: year < firstModernVersion}
	return url.ParseQuery(row[2].Raw())
}

// prepareToRead chooses the settings of a read-only session. If the account may not change one of
// them, the server refuses every query. That is better than a wrong answer.
func (l *link) prepareToRead(account url.Values) {
	// An account that is already read-only may not set this. The value 2, unlike 1, allows a query
	// to have SETTINGS.
	if account.Get("readonly") == "0" {
		l.settings.Set("readonly", "2")
	}
	for name := range account {
		switch value := account.Get(name); {
		case value == "break" || value == "any": // at a limit it would answer from part of the rows
			l.settings.Set(name, "throw")
		case value != "0" && slices.Contains(unsafeSettings, name):
			l.settings.Set(name, "0")
		}
	}
	// The server applies these two to the query and then shows them as 0, so they are always set.
	// Even a read-only account may set what it has already.
	for _, name := range []string{"limit", "offset"} {
		if account.Has(name) {
			l.settings.Set(name, "0")
		}
	}
	l.joinsAsGiven = account.Get("join_use_nulls") == "1" || l.settings.Has("join_use_nulls")
	canSet := func(name string) bool { return account.Has(name) && account.Get("readonly") != "1" }
	// A local time is ambiguous when the clocks go back, and this format is in UTC.
	if canSet("date_time_output_format") {
		l.settings.Set("date_time_output_format", "iso")
	}
	switch {
	case l.engine.unmerged || account.Get("final") == "1":
	case canSet("final"):
		l.settings.Set("final", "1")
	default:
		l.finals = &finalWriter{querier: verbatimQuerier{l}, known: map[string]bool{}}
	}
}
