package sqlite

import (
	"database/sql/driver"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// timeLayout has a fixed width, so that times sort as their texts do.
const timeLayout = "2006-01-02 15:04:05.000000000Z"

// sharedDriver adds the functions that SQLite lacks.
var sharedDriver = sync.OnceValue(func() *sqlite.Driver {
	d := &sqlite.Driver{}
	d.MustRegisterFunction("regexp", &sqlite.FunctionImpl{NArgs: 2, Deterministic: true, VolatileArgs: true, Scalar: regexpFunction})
	d.MustRegisterFunction("sluice_time", &sqlite.FunctionImpl{NArgs: 3, Deterministic: true, Scalar: timeFunction})
	return d
})

var (
	regexes = memo[*regexp.Regexp]{make: regexp.Compile}
	zones   = memo[*time.Location]{make: time.LoadLocation}
)

// regexpFunction implements `text REGEXP pattern`.
func regexpFunction(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	pattern, ok := args[0].(string)
	if !ok || args[1] == nil {
		return nil, nil
	}
	re, err := regexes.get(pattern)
	if err != nil {
		return nil, err
	}
	return re.MatchString(warehouse.ValueOf(args[1], warehouse.Text, time.UTC).Raw()), nil
}

// timeFunction implements sluice_time(value, zone, strict). It converts a time, in any of the forms
// that SQLite files use, to text in UTC. A value that is not a time gives NULL, or an error if
// strict is true.
func timeFunction(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	name, _ := args[1].(string)
	zone, err := zones.get(name)
	if err != nil || args[0] == nil {
		return nil, err
	}
	value := warehouse.ValueOf(args[0], warehouse.Text, zone)
	t, ok := value.Time(zone)
	if times := value.Times(zone); !ok && len(times) == 1 {
		t, ok = times[0], true
	}
	if number, isNumber := value.Number(); !ok && isNumber && value.Class.IsNumber() {
		t, ok = numberedTime(number.InexactFloat64(), value.Class), true
	}
	switch {
	case ok:
		return t.UTC().Format(timeLayout), nil
	case args[2] == int64(0):
		return nil, nil
	}
	return nil, fmt.Errorf("%q is not a date or time", value.Raw())
}

// numberedTime reads a Julian day, or Unix time in seconds or milliseconds.
func numberedTime(n float64, class warehouse.Class) time.Time {
	const unixEpochDay, lastJulianDay, year5138 = 2440587.5, 5373484.5, 1e11
	switch {
	case class == warehouse.Float && n <= lastJulianDay:
		n = (n - unixEpochDay) * 86400 * 1000
	case math.Abs(n) < year5138:
		n *= 1000
	}
	return time.UnixMilli(int64(math.Round(n)))
}

// memo caches values that are too costly to make for every row. It is cleared when it is full.
// Unlike an LRU cache it needs no lock to read, which matters in parallel scans.
type memo[T any] struct {
	make func(string) (T, error)
	made sync.Map
	size atomic.Int64
}

func (m *memo[T]) get(key string) (T, error) {
	const capacity = 1024
	if value, ok := m.made.Load(key); ok {
		return value.(T), nil
	}
	key = strings.Clone(key) // SQLite owns the argument's bytes
	value, err := m.make(key)
	if err != nil {
		return value, err
	}
	if m.size.Add(1)%capacity == 0 {
		m.made.Clear()
	}
	m.made.Store(key, value)
	return value, nil
}
