package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

type mysqlProduct string

const (
	mySQL     mysqlProduct = "MySQL"
	mariaDB   mysqlProduct = "MariaDB"
	starRocks mysqlProduct = "StarRocks"
	doris     mysqlProduct = "Doris"
)

// analytic reports a product that has no collations, snapshots or read-only mode.
func (p mysqlProduct) analytic() bool { return p == starRocks || p == doris }

type mysqlDialect struct {
	warehouse.Standard
	product      mysqlProduct
	version      int  // 80017 for 8.0.17, or 0 before there is a connection
	plainStrings bool // the server has NO_BACKSLASH_ESCAPES
	zone         *time.Location
	sessionZone  *time.Location
}

var mysqlClasses = classes(map[warehouse.Class]string{
	warehouse.Text:      "char varchar tinytext text mediumtext longtext enum set inet4 inet6 string",
	warehouse.UUID:      "uuid",
	warehouse.Integer:   "tinyint smallint mediumint int integer bigint largeint year bit unsigned boolean",
	warehouse.Decimal:   "decimal decimalv2 decimalv3 decimal32 decimal64 decimal128",
	warehouse.Float:     "float double",
	warehouse.Date:      "date datev2",
	warehouse.Timestamp: "datetime datetimev2",
	warehouse.Instant:   "timestamp",
	warehouse.Binary: "binary varbinary tinyblob blob mediumblob longblob vector geometry point linestring polygon " +
		"multipoint multilinestring multipolygon geometrycollection geomcollection",
})

func (d mysqlDialect) Name() string { return string(d.product) }

func (d mysqlDialect) before(version int) bool { return 0 < d.version && d.version < version }

func (d mysqlDialect) Syntax() warehouse.Syntax {
	// A read-only session still writes a file for SELECT … INTO OUTFILE.
	writes := []string{"into"}
	if d.product.analytic() {
		writes = append(writes, "insert", "update", "delete")
	}
	return warehouse.Syntax{Backslash: !d.plainStrings, Backticks: true, HashComments: true, DashNeedsSpace: true, CodeComments: true, Writes: writes}
}

func (mysqlDialect) Quote(name string) string { return warehouse.Enclose("`", name, "`") }

func (mysqlDialect) Class(typeName string) warehouse.Class { return classOf(mysqlClasses, typeName) }

func (d mysqlDialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	if c.Class.IsText() && !d.product.analytic() && c.Collation != utf8mb4 {
		c.SQL, c.Collation = inUTF8(c), utf8mb4
	}
	if isCodedNumber(c) {
		c.SQL, c.Type = d.Exact(c), "bigint unsigned"
	}
	return c, c.Class.Family() == family
}

// isCodedNumber reports the integer types that do not compare as numbers do. Beside a year
// 50 means 2050, and bits may be taken for the characters that they spell.
func isCodedNumber(c warehouse.Column) bool {
	return c.Class == warehouse.Integer && (firstWord(c.Type) == "year" || firstWord(c.Type) == "bit")
}

func (d mysqlDialect) FloatBits(c warehouse.Column) int {
	if isMySQLFloat(c) {
		return 32
	}
	return d.Standard.FloatBits(c)
}

// GroupsLoosely does not rely on ONLY_FULL_GROUP_BY, which a server may have turned off.
func (d mysqlDialect) GroupsLoosely() bool { return !d.product.analytic() }

const utf8mb4 = "utf8mb4"

func inUTF8(c warehouse.Column) string {
	if c.Collation == utf8mb4 {
		return c.SQL
	}
	return "CONVERT(" + c.SQL + " USING utf8mb4)"
}

// Exact avoids utf8mb4_bin, which ignores trailing spaces.
func (d mysqlDialect) Exact(c warehouse.Column) string {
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

func (d mysqlDialect) Literal(v warehouse.Value, c warehouse.Column) string {
	switch {
	case v.Class.IsNumber() && isMySQLFloat(c):
		return nearestSingle(v.Raw())
	case v.Class.IsNumber() || v.Class == warehouse.Bool:
		return v.Raw()
	case v.Class.IsTime():
		return d.timeLiteral(v, c)
	case d.plainStrings:
		return warehouse.Enclose("'", v.Raw(), "'")
	}
	return backslashLiteral(v.Raw())
}

func (mysqlDialect) BytesLiteral(data []byte) string { return fmt.Sprintf("X'%x'", data) }

// timeLiteral writes a wall clock, since only recent servers take an offset.
func (d mysqlDialect) timeLiteral(v warehouse.Value, c warehouse.Column) string {
	t, ok := v.Time(d.zone)
	if !ok {
		return backslashLiteral(v.Raw())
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
func (d mysqlDialect) NaN(c warehouse.Column) string {
	switch {
	case c.Class.IsTime() && !d.product.analytic():
		return "coalesce(month(" + c.SQL + ") * dayofmonth(" + c.SQL + "), 0) = 0"
	case c.Class == warehouse.Float && d.product.analytic():
		return "lower(CAST(" + c.SQL + " AS VARCHAR)) IN ('nan', '-nan')"
	}
	return ""
}

func (d mysqlDialect) Blank(c warehouse.Column) string {
	return "length(" + withoutSpaces(c.SQL, func(s string) string { return warehouse.TextLiteral(d, s) }) + ") = 0"
}

// pcreOptions undoes a case-insensitive collation, and the server's default_regex_flags.
const pcreOptions = "(?-ix)"

func (d mysqlDialect) Match(c warehouse.Column, re *warehouse.Regex) (string, error) {
	pattern, err := re.Translate(warehouse.Flavor{
		Engine: d.Name(), Begin: `\A`, End: `\z`, Group: "(?:", Any: `[\s\S]`, Rune: warehouse.HexRune, Lookaround: !d.product.analytic(),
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

func (mysqlDialect) Random() string { return "rand()" }

// Among makes the query a table of distinct keys, which the server indexes. IN would
// run it again for each row when the two sides differ in type.
func (d mysqlDialect) Among(keys []string, query string) string {
	if d.product.analytic() {
		return d.Standard.Among(keys, query)
	}
	outer, inner := make([]string, len(keys)), make([]string, len(keys))
	for i, key := range keys {
		outer[i], inner[i] = key, warehouse.KeyName(i)
		if isExactText(key) {
			// It indexes no long text, and how long the other side may be is not known.
			outer[i], inner[i] = digest(outer[i]), digest(inner[i])+" AS "+inner[i]
		}
	}
	return d.Standard.Among(outer, "SELECT DISTINCT "+strings.Join(inner, ", ")+" FROM ("+query+") sluice_all")
}

func (d mysqlDialect) NotAmong(keys []string, query string) string {
	return "NOT " + d.Among(keys, query)
}

func isExactText(key string) bool {
	return strings.HasSuffix(key, "_bin") || strings.HasSuffix(key, " AS BINARY)")
}

func digest(text string) string { return "unhex(sha2(" + text + ", 256))" }

func (d mysqlDialect) Seeks(ctx context.Context, q warehouse.Querier, query string, _ []warehouse.Column) (seeks bool, err error) {
	if d.product.analytic() {
		return false, nil
	}
	err = q.Query(ctx, d.explainAsTable()+query, func(rows warehouse.Rows) error {
		access := slices.IndexFunc(rows.Columns(), func(c warehouse.Column) bool { return c.Name == "type" })
		for step := 0; access >= 0 && rows.Next(); step++ {
			// The outer table comes first, and the subquery's must be the only other.
			seeks = step == 1 && slices.Contains([]string{"eq_ref", "unique_subquery"}, rows.Values()[access].Raw())
		}
		return nil
	})
	return seeks && err == nil, err
}

// explainAsTable names the format, since a recent MySQL prints a tree by default.
func (d mysqlDialect) explainAsTable() string {
	if d.product == mySQL && !d.before(80000) {
		return "EXPLAIN FORMAT=TRADITIONAL "
	}
	return "EXPLAIN "
}

func (d mysqlDialect) Describe(ctx context.Context, q warehouse.Querier, name warehouse.Name) (warehouse.Table, error) {
	return describeBy(ctx, q, d, "SHOW FULL COLUMNS FROM", name)
}

func (d mysqlDialect) Tables(ctx context.Context, q warehouse.Querier, schema warehouse.Name) ([]string, error) {
	return showTables(ctx, q, d, schema)
}
