package warehouse

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

// Class is a kind of SQL type, the same on every engine.
type Class uint8

// The classes, each with the form of its Value's text.
const (
	Null      Class = iota // for a column, it means that only its values show their class
	Text                   // also enums; without the padding of a char(n)
	Integer                // -12
	Decimal                // 12.50, or NaN, Infinity, -Infinity
	Float                  // the shortest text that parses to the same float, or NaN, Infinity, -Infinity
	Bool                   // true, false
	Date                   // 2027-01-02
	Timestamp              // 2027-01-02 15:04:05.123, without a zone
	Instant                // 2027-01-02 15:04:05.123+08:00, in the source's zone
	Binary                 // 0x00ff
	Other                  // JSON, arrays, intervals and so on, as the engine prints them
	UUID                   // 3f2a9c1e-7b4d-4e6a-9c55-0d1e2f3a4b5c, in lower case
)

// IsText reports whether the class is Text or UUID, which rules about text can read.
func (c Class) IsText() bool { return c == Text || c == UUID }

// IsNumber reports whether the class is Integer, Decimal or Float.
func (c Class) IsNumber() bool { return c == Integer || c == Decimal || c == Float }

// IsTime reports whether the class is Date, Timestamp or Instant.
func (c Class) IsTime() bool { return c == Date || c == Timestamp || c == Instant }

// Family returns Decimal for any number, Timestamp for any time, Text for a UUID, or else the class.
func (c Class) Family() Class {
	switch {
	case c.IsNumber():
		return Decimal
	case c.IsTime():
		return Timestamp
	case c.IsText():
		return Text
	}
	return c
}

// The layouts of the time classes.
const (
	TimestampLayout = "2006-01-02 15:04:05.999999999"
	InstantLayout   = TimestampLayout + "-07:00"
)

// Value is one cell, as exact text. The zero value is NULL.
type Value struct {
	Class Class
	text  string
}

// NewValue makes a value from text in its class's form.
func NewValue(class Class, text string) Value { return Value{class, text} }

// Raw returns the exact text, without masking. Use it to compare values and to write SQL, and never
// for anything that is shown or stored.
func (v Value) Raw() string { return v.text }

// RawTexts returns the Raw text of each value.
func RawTexts(values []Value) []string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.text
	}
	return texts
}

// IsNull reports whether the value is NULL.
func (v Value) IsNull() bool { return v.Class == Null }

// Format implements fmt.Formatter. It prints no data for any verb, so that a value that ends up in
// an error or a log leaks nothing. Use mask.Exit to show a value.
func (v Value) Format(f fmt.State, _ rune) {
	if v.IsNull() {
		fmt.Fprint(f, "NULL")
		return
	}
	fmt.Fprint(f, "[value]")
}

// Number reads the value's text as a finite number, whatever its class.
func (v Value) Number() (decimal.Decimal, bool) {
	// Arithmetic on 1e999999999 would spell out every digit.
	const maxExponent = 200_000
	d, err := decimal.NewFromString(strings.TrimSpace(v.text))
	return d, err == nil && d.Exponent() < maxExponent && d.Exponent() > -maxExponent
}

// Int reads the value as a count. NULL is 0.
func (v Value) Int() int64 {
	if n, err := strconv.ParseInt(v.text, 10, 64); err == nil {
		return n
	}
	d, _ := v.Number()
	return d.IntPart()
}

var timeLayouts = []string{
	TimestampLayout, time.DateOnly, TimestampLayout + "Z07:00", TimestampLayout + "Z07", TimestampLayout + "Z0700",
	TimestampLayout + " Z07:00", TimestampLayout + " -0700 MST", TimestampLayout + "Z07:00:00", "2006-01-02 15:04",
	"2006-01-02 15:04Z07:00", "20060102", "2006/1/2 15:04:05", "2006/1/2", "2006-1-2 15:04:05", "2006-1-2",
	TimestampLayout + " Z0700", "2006/1/2 15:04", "2006-1-2 15:04", "2006-01-02 15", "2006.1.2 15:04:05", "2006.1.2",
	"20060102T150405", "20060102T150405Z07:00", "20060102T150405Z0700", "20060102 15:04:05", "20060102 150405",
	"2006年1月2日 15:04:05", "2006年1月2日", "2006-01-02-15",
}

// Time reads the value's text as a date or time. One without a zone is in the zone given.
func (v Value) Time(zone *time.Location) (time.Time, bool) {
	text := strings.TrimSpace(v.text)
	if day := len(time.DateOnly); len(text) > day && text[day] == 'T' {
		text = text[:day] + " " + text[day+1:]
	}
	for _, layout := range timeLayouts {
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			return t.In(zone), true
		}
	}
	// A layout with a zone's name would treat every unknown name as UTC.
	if clock, inUTC := strings.CutSuffix(text, " UTC"); inUTC {
		t, ok := Value{Text, clock}.Time(time.UTC)
		return t.In(zone), ok
	}
	return time.Time{}, false
}

// TimeValue writes the local time of t as a value of a time class.
func TimeValue(t time.Time, class Class) Value {
	switch class {
	case Date:
		return Value{Date, t.Format(time.DateOnly)}
	case Instant:
		return Value{Instant, t.Format(InstantLayout)}
	}
	return Value{Timestamp, t.Format(TimestampLayout)}
}

// FloatValue writes a float of 32 or 64 bits.
func FloatValue(f float64, bits int) Value {
	switch size := math.Abs(f); {
	case math.IsInf(f, 1):
		return Value{Float, "Infinity"}
	case math.IsInf(f, -1):
		return Value{Float, "-Infinity"}
	case size >= 1e21 || size != 0 && size < 1e-7:
		return Value{Float, strconv.FormatFloat(f, 'g', -1, bits)}
	}
	return Value{Float, strconv.FormatFloat(f, 'f', -1, bits)}
}

// ValueOf converts a cell that a database/sql driver returned for a column of this class.
func ValueOf(cell any, class Class, zone *time.Location) Value {
	switch v := cell.(type) {
	case nil:
		return Value{}
	case string:
		return textValue(v, class)
	case []byte:
		return textValue(string(v), class)
	case int64:
		return Value{Integer, strconv.FormatInt(v, 10)}
	case int, int8, int16, int32, uint, uint8, uint16, uint32, uint64:
		return Value{Integer, fmt.Sprint(v)}
	case float64:
		return FloatValue(v, 64)
	case float32:
		return FloatValue(float64(v), 32)
	case bool:
		return Value{Bool, strconv.FormatBool(v)}
	case time.Time:
		if class == Instant {
			v = v.In(zone)
		}
		return TimeValue(v, class)
	}
	if class == Null {
		class = Other
	}
	return Value{class, fmt.Sprint(cell)}
}

func textValue(text string, class Class) Value {
	switch class {
	case Null:
		return Value{Text, text}
	case Binary:
		return Value{Binary, "0x" + hex.EncodeToString([]byte(text))}
	}
	return Value{class, text}
}

// Native returns the value as a database/sql driver would: nil, a bool, a float64,
// a []byte, or else its exact text.
func (v Value) Native() any {
	switch v.Class {
	case Null:
		return nil
	case Bool:
		return v.text == "true"
	case Float:
		if f, err := strconv.ParseFloat(v.text, 64); err == nil && !math.IsInf(f, 0) {
			return f
		}
	case Binary:
		if b, err := hex.DecodeString(strings.TrimPrefix(v.text, "0x")); err == nil {
			return b
		}
	}
	return v.text
}
