package mysql

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

type product string

const (
	mySQL     product = "MySQL"
	mariaDB   product = "MariaDB"
	starRocks product = "StarRocks"
	doris     product = "Doris"
)

// analytic reports whether the product is StarRocks or Doris, which have no collations, snapshots
// or read-only mode.
func (p product) analytic() bool { return p == starRocks || p == doris }

type dialect struct {
	*warehouse.Standard
	product      product
	version      int  // 80017 for 8.0.17, or 0 before there is a connection
	plainStrings bool // the server has NO_BACKSLASH_ESCAPES
	zone         *time.Location
	sessionZone  *time.Location
}

var standard = &warehouse.Standard{
	Types: warehouse.TypeClasses(map[warehouse.Class]string{
		warehouse.Text:      "char, varchar, tinytext, text, mediumtext, longtext, enum, set, inet4, inet6, string",
		warehouse.UUID:      "uuid",
		warehouse.Integer:   "tinyint, smallint, mediumint, int, integer, bigint, largeint, year, bit, unsigned, boolean",
		warehouse.Decimal:   "decimal, decimalv2, decimalv3, decimal32, decimal64, decimal128",
		warehouse.Float:     "float, double",
		warehouse.Date:      "date, datev2",
		warehouse.Timestamp: "datetime, datetimev2",
		warehouse.Instant:   "timestamp",
		warehouse.Binary: "binary, varbinary, tinyblob, blob, mediumblob, longblob, vector, geometry, point, linestring, polygon, " +
			"multipoint, multilinestring, multipolygon, geometrycollection, geomcollection",
	}),
	OpenQuote:           "`",
	CloseQuote:          "`",
	TruncateToMinuteSQL: "date_format(%s, '%%Y%%m%%d%%H%%i')",
	RandomSQL:           "rand()",
}

func (d dialect) Name() string { return string(d.product) }

func (d dialect) before(version int) bool { return 0 < d.version && d.version < version }

func (d dialect) Syntax() sqltext.Syntax {
	// A read-only session still writes a file for SELECT … INTO OUTFILE.
	writes := []string{"into"}
	if d.product.analytic() {
		writes = append(writes, "insert", "update", "delete")
	}
	return sqltext.Syntax{Backslash: !d.plainStrings, Backticks: true, HashComments: true, DashNeedsSpace: true, CodeComments: true, Writes: writes}
}

func (d dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	if c.Class.IsText() && !d.product.analytic() && c.Collation != utf8mb4 {
		c.SQL, c.Collation = inUTF8(c), utf8mb4
	}
	if isCodedNumber(c) {
		c.SQL, c.Type = d.Exact(c), "bigint unsigned"
	}
	return c, c.Class.Family() == family
}

// isCodedNumber reports whether an integer type is not compared as a plain number. Compared with a
// YEAR, 50 means 2050, and a BIT may be compared as the characters that its bytes spell.
func isCodedNumber(c warehouse.Column) bool {
	return c.Class == warehouse.Integer && (c.TypeWord() == "year" || c.TypeWord() == "bit")
}

func (d dialect) FloatBits(c warehouse.Column) int {
	if isFloat32(c) {
		return 32
	}
	return d.Standard.FloatBits(c)
}

// GroupsLoosely does not rely on ONLY_FULL_GROUP_BY, which a server may have turned off.
func (d dialect) GroupsLoosely() bool { return !d.product.analytic() }

const utf8mb4 = "utf8mb4"

func inUTF8(c warehouse.Column) string {
	if c.Collation == utf8mb4 {
		return c.SQL
	}
	return "CONVERT(" + c.SQL + " USING utf8mb4)"
}

// Exact avoids utf8mb4_bin, which ignores trailing spaces.
func (d dialect) Exact(c warehouse.Column) string {
	switch {
	case isCodedNumber(c):
		return "(" + c.SQL + " + 0)"
	case !c.Class.IsText() || d.product.analytic():
		return c.SQL
	case d.product == mariaDB:
		return inUTF8(c) + " COLLATE utf8mb4_nopad_bin"
	case d.before(80017):
		return "CAST(" + inUTF8(c) + " AS BINARY)"
	}
	return inUTF8(c) + " COLLATE utf8mb4_0900_bin"
}

func (d dialect) Literal(v warehouse.Value, c warehouse.Column) string {
	switch {
	case v.Class.IsNumber() && isFloat32(c):
		return nearestSingle(v.Raw())
	case v.Class.IsTime():
		return d.timeLiteral(v, c)
	case v.Class.IsNumber() || v.Class == warehouse.Bool || d.plainStrings:
		return d.Standard.Literal(v, c)
	}
	return base.BackslashLiteral(v.Raw())
}

func (dialect) BytesLiteral(data []byte) string { return fmt.Sprintf("X'%x'", data) }

// timeLiteral writes a local time, because only recent servers accept an offset.
func (d dialect) timeLiteral(v warehouse.Value, c warehouse.Column) string {
	t, ok := v.Time(d.zone)
	if !ok {
		return base.BackslashLiteral(v.Raw())
	}
	if c.Class == warehouse.Instant {
		t = t.In(d.sessionZone)
	}
	if d.product.analytic() {
		return t.Format("CAST('2006-01-02 15:04:05.999999' AS DATETIME)")
	}
	return t.Format("TIMESTAMP '2006-01-02 15:04:05.999999'")
}

// NaN finds dates such as 0000-00-00, which MySQL stores unless told not to.
func (d dialect) NaN(c warehouse.Column) string {
	switch {
	case c.Class.IsTime() && !d.product.analytic():
		return "coalesce(month(" + c.SQL + ") * dayofmonth(" + c.SQL + "), 0) = 0"
	case c.Class == warehouse.Float && d.product.analytic():
		return "lower(CAST(" + c.SQL + " AS VARCHAR)) IN ('nan', '-nan')"
	}
	return ""
}

func (d dialect) Blank(c warehouse.Column) string {
	literal := func(space rune) string { return warehouse.TextLiteral(d, string(space)) }
	return "length(" + base.WithoutSpaces(c.SQL, literal) + ") = 0"
}

// pcreOptions undoes a case-insensitive collation, and the server's default_regex_flags.
const pcreOptions = "(?-ix)"

func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	pattern, err := re.Translate(regex.Flavor{
		Engine: d.Name(), Begin: `\A`, End: `\z`, Group: "(?:", Any: `[\s\S]`, Rune: regex.HexRune, Lookaround: !d.product.analytic(),
	})
	switch {
	case d.product.analytic():
		return c.SQL + " REGEXP " + warehouse.TextLiteral(d, pattern), err
	case d.product == mariaDB:
		return inUTF8(c) + " REGEXP " + warehouse.TextLiteral(d, pcreOptions+pattern), err
	case d.before(80004):
		return "", errors.New("before 8.0, MySQL matches regexes byte by byte, which is wrong for text beyond ASCII; upgrade it, or use `expect` with its own REGEXP")
	}
	return "REGEXP_LIKE(" + inUTF8(c) + ", " + warehouse.TextLiteral(d, pattern) + ", 'c')", err
}

// Among turns the query into a derived table of distinct keys, which the server indexes. IN would
// run the query again for each row if the two sides differ in type.
func (d dialect) Among(keys []string, query string) string {
	if d.product.analytic() {
		return d.Standard.Among(keys, query)
	}
	outer, inner := make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		outer[i], inner[i] = key, warehouse.KeyName(i)
		if isExactText(key) {
			// The server does not index long text, and the length of the other side is unknown.
			outer[i], inner[i] = digest(outer[i]), digest(inner[i])+" AS "+inner[i]
		}
	}
	return d.Standard.Among(outer, "SELECT DISTINCT "+strings.Join(inner, ", ")+" FROM ("+query+") sluice_all")
}

func (d dialect) NotAmong(keys []string, query string) string {
	return "NOT " + d.Among(keys, query)
}

func isExactText(key string) bool {
	return strings.HasSuffix(key, "_bin") || strings.HasSuffix(key, " AS BINARY)")
}

func digest(text string) string { return "unhex(sha2(" + text + ", 256))" }

func (d dialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	return base.DescribeWith(ctx, q, d, "SHOW FULL COLUMNS FROM", name)
}

func (d dialect) TablesQuery(schema warehouse.Name) string { return base.ShowTables(d, schema) }

// nearestSingle rounds a number to a 32-bit float, and writes that with 64-bit precision. The
// server widens a FLOAT column before it compares it, so a stored 0.1 is greater than the literal
// 0.1.
func nearestSingle(number string) string {
	f, err := strconv.ParseFloat(number, 32)
	if err != nil {
		return number // it is out of the type's range, so rounding does not matter
	}
	return strconv.FormatFloat(f, 'e', -1, 64)
}
