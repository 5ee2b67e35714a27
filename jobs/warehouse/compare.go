package warehouse

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/shopspring/decimal"
)

// Operand is what a comparison must know about the values on one of its sides.
type Operand struct {
	Class     Class  // Null if the column has no declared type
	Type      string // as the engine names it; may be empty
	FloatBits int    // as Dialect.FloatBits gives them
	Zone      *time.Location
}

// OperandOf describes a column of a source whose times without a zone are in the zone given.
func OperandOf(d Dialect, c Column, zone *time.Location) Operand {
	return Operand{Class: c.Class, Type: c.BuiltInType(), FloatBits: d.FloatBits(c), Zone: zone}
}

func (o Operand) isJSON() bool {
	return strings.EqualFold(o.Type, "json") || strings.EqualFold(o.Type, "jsonb")
}

// Comparison decides whether values of two types, from any engines, are the same. Two texts are the
// same only if every character is. A text is read as a number, boolean, time, UUID or JSON only if
// the other side is one.
type Comparison struct {
	own, other Operand
	json       bool
	wallClocks bool // times are compared as they are written, whatever their zones
}

// NewComparison fails if no values of the two types could be the same.
func NewComparison(own, other Operand) (Comparison, error) {
	if !canCompare(own.Class, other.Class) {
		return Comparison{}, fmt.Errorf("%s cannot be compared with %s", own.description(), other.description())
	}
	sameClock := own.Class == Timestamp && other.Class == Timestamp && own.Zone.String() == other.Zone.String()
	return Comparison{
		own: own, other: other, json: own.isJSON() || other.isJSON(),
		wallClocks: sameClock || own.Class == Date || other.Class == Date,
	}, nil
}

func canCompare(a, b Class) bool {
	either := func(x, y Class) bool { return a.Family() == x && b.Family() == y || a.Family() == y && b.Family() == x }
	switch {
	case a == Null || b == Null || a == Text || b == Text || a.Family() == b.Family():
		return true
	case either(Decimal, Bool) || either(Decimal, Timestamp):
		return true
	}
	return a == UUID && b == Binary || a == Binary && b == UUID
}

var familyDescriptions = map[Class]string{
	Text: "a UUID", Decimal: "a number", Bool: "a truth value", Timestamp: "a date or time", Binary: "binary data", Other: "a value of another type",
}

func (o Operand) description() string {
	if o.Type != "" {
		return o.Type
	}
	return familyDescriptions[o.Class.Family()]
}

// Reversed returns the comparison as the other side sees it.
func (c Comparison) Reversed() Comparison {
	c.own, c.other = c.other, c.own
	return c
}

// Equal reports whether a value from this side is the same as one from the other side. Two NULLs
// are the same. If a side holds floats, numbers are compared at the lower of the two precisions.
func (c Comparison) Equal(own, other Value) bool {
	if own.IsNull() || other.IsNull() {
		return own.IsNull() && other.IsNull()
	}
	if own == other && own.Class == Decimal || c.Key(own) == c.Reversed().Key(other) {
		return true
	}
	a, b, numbers := c.Numbers(own, other)
	if !numbers || own.Class != Float && other.Class != Float {
		return false
	}
	bits := 64
	if c.own.FloatBits == 32 || c.other.FloatBits == 32 {
		bits = 32
	}
	x, ownErr := strconv.ParseFloat(a.String(), bits)
	y, otherErr := strconv.ParseFloat(b.String(), bits)
	return ownErr == nil && otherErr == nil && x == y
}

// Numbers returns both values as finite numbers, if that is how they are compared. True is 1.
func (c Comparison) Numbers(own, other Value) (a, b decimal.Decimal, ok bool) {
	isNumeric := func(v Value) bool { return v.Class.IsNumber() || v.Class == Bool }
	if !isNumeric(own) && !isNumeric(other) || c.own.Class.IsTime() || c.other.Class.IsTime() {
		return a, b, false
	}
	a, ownIsNumber := own.asNumber()
	b, otherIsNumber := other.asNumber()
	return a, b, ownIsNumber && otherIsNumber
}

func (v Value) asNumber() (decimal.Decimal, bool) {
	switch {
	case v.Class == Bool:
		return decimal.RequireFromString(v.Digit()), true
	case v.Class.IsNumber() || plainNumber.MatchString(v.text):
		return v.Number()
	}
	return decimal.Zero, false
}

// Key returns a text for sorting a value from this side, and for matching it with the keys of the
// reversed comparison. The value is never NULL. The key is not masked, and must not be shown.
// Unlike Equal, Key never rounds an exact number, because two ids may round to the same float.
func (c Comparison) Key(v Value) string {
	switch {
	case v.Class == Bool:
		return v.Digit()
	case v.Class.IsNumber():
		return c.numberKey(v)
	case v.Class.IsTime():
		return c.timeKey(v)
	case v.Class == Binary && c.other.Class.IsText():
		return bytesKey(string(v.Native().([]byte)))
	case v.Class == Binary:
		return v.text
	}
	return c.textKey(v)
}

// KeepsText reports whether the key of every value from this side is the value's own text.
func (c Comparison) KeepsText() bool {
	switch c.own.Class {
	case Integer:
		return !c.other.Class.IsTime()
	case Text:
		return c.other.Class == Text && !c.json
	}
	return c.own.Class == UUID
}

// Digit returns a Bool value as "1" or "0".
func (v Value) Digit() string {
	if v.text == "true" {
		return "1"
	}
	return "0"
}

func (c Comparison) numberKey(v Value) string {
	switch {
	case c.other.Class.IsTime() || c.own.Class.IsTime():
		return c.timeKey(v)
	case v.Class == Integer:
		return v.text
	case v.Class == Float && min(c.own.FloatBits, c.other.FloatBits) == 32: // both hold floats, and one has 32 bits
		if f, err := strconv.ParseFloat(v.text, 32); err == nil {
			v = FloatValue(f, 32)
		}
	}
	if n, ok := v.Number(); ok {
		return n.String()
	}
	return v.text
}

func (c Comparison) timeKey(v Value) string {
	zone := c.own.Zone
	if c.wallClocks && (v.Class == Date || v.Class == Timestamp) {
		zone = time.UTC // UTC has no daylight saving time, so every local time exists in it
	}
	times := v.Times(zone)
	if len(times) == 0 {
		return v.text
	}
	if c.wallClocks {
		return times[0].Format(TimestampLayout)
	}
	return times[0].UTC().Format(TimestampLayout)
}

// plainNumber matches a number as a database prints one. 00123 and +1 are codes, not numbers.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

var truthDigits = map[string]string{"true": "1", "t": "1", "false": "0", "f": "0"}

func (c Comparison) textKey(v Value) string {
	switch other := c.other.Class; {
	case c.json:
		return jsonKey(v.text)
	case other == Binary:
		return bytesKey(v.text)
	case other == UUID:
		return CanonicalUUID(v.text)
	case other.IsTime() || c.own.Class.IsTime(): // SQLite keeps times as text
		return c.timeKey(v)
	case other.IsNumber() && plainNumber.MatchString(v.text):
		return decimal.RequireFromString(v.text).String()
	case other == Bool && truthDigits[strings.ToLower(v.text)] != "":
		return truthDigits[strings.ToLower(v.text)]
	}
	return v.text
}

// CanonicalUUID writes a UUID, which may be in upper case or lack its hyphens, in the form
// of the class UUID. It returns any other text as it is.
func CanonicalUUID(text string) string {
	if uuid.Validate(text) != nil {
		return text
	}
	return uuid.MustParse(text).String()
}

// bytesKey makes binary data equal to the text that has those bytes, and 16 bytes equal to their UUID.
func bytesKey(data string) string {
	if len(data) == len(uuid.UUID{}) {
		return uuid.UUID([]byte(data)).String()
	}
	return CanonicalUUID(data)
}

// jsonKey normalises the spaces and the order of an object's members, because engines do not
// preserve them.
func jsonKey(text string) string {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var document any
	if !json.Valid([]byte(text)) || decoder.Decode(&document) != nil {
		return text
	}
	key, _ := json.Marshal(document) // what was decoded from JSON can always be encoded
	return string(key)
}
