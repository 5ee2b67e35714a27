package sqlserver

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
	"github.com/sluicebot/sluice/jobs/warehouse/regex"
	"github.com/sluicebot/sluice/jobs/warehouse/sqltext"
)

type dialect struct {
	*warehouse.Standard
	level int // the database's compatibility level, or 0 before there is a connection
	zone  *time.Location
}

var standard = &warehouse.Standard{
	Engine: "SQL Server",
	Lexer: sqltext.Syntax{
		Brackets: true, NestedComments: true, BatchLine: "go",
		Blocks: strings.Fields("declare begin while merge procedure proc trigger function"),
		// The list is long because one statement may follow another without a semicolon. All of these
		// are reserved words, so none can be a name without quotes.
		Writes: strings.Fields(`insert update delete merge into truncate create alter drop trigger exec execute grant revoke deny
			begin commit rollback save declare set setuser use backup restore dbcc kill shutdown reconfigure checkpoint waitfor
			bulk writetext updatetext openquery openrowset opendatasource`),
	},
	Types: warehouse.TypeClasses(map[warehouse.Class]string{
		warehouse.Text:      "char, varchar, text, nchar, nvarchar, ntext",
		warehouse.UUID:      "uniqueidentifier",
		warehouse.Integer:   "tinyint, smallint, int, bigint",
		warehouse.Decimal:   "decimal, numeric, money, smallmoney",
		warehouse.Float:     "real, float",
		warehouse.Bool:      "bit",
		warehouse.Date:      "date",
		warehouse.Timestamp: "datetime, datetime2, smalldatetime",
		warehouse.Instant:   "datetimeoffset",
		warehouse.Binary:    "binary, varbinary, image, geography, geometry, hierarchyid",
	}),
	OpenQuote:  "[",
	CloseQuote: "]",
	// LEN ignores trailing spaces, and counts an emoji twice unless the collation ends in _SC.
	LengthSQL:           "(len(%s COLLATE Latin1_General_100_CI_AS_SC + N'.') - 1)",
	CodeAtSQL:           "unicode(substring(%s, %d, 1))",
	TruncateToMinuteSQL: "convert(char(16), %s, 120)",
	RandomSQL:           "rand(checksum(newid()))", // without a seed, all rows get the same number
	CountSQL:            "count_big(*)",
	CountIfSQL:          "count_big(CASE WHEN %s THEN 1 END)",
}

const unicodeText = "nvarchar(max)"

func (dialect) As(c warehouse.Column, family warehouse.Class) (warehouse.Column, bool) {
	if !c.Class.IsText() || c.Type == unicodeText {
		return c, c.Class.Family() == family
	}
	c.SQL = "CAST(" + c.SQL + " AS " + unicodeText + ")"
	switch c.TypeWord() {
	case "char", "nchar": // the padding is not part of the value
		c.SQL = "rtrim(" + c.SQL + ")"
	case "uniqueidentifier":
		c.SQL = "lower(" + c.SQL + ")"
	}
	c.Type = unicodeText
	return c, family == warehouse.Text
}

func (d dialect) binaryText(c warehouse.Column) string {
	c, _ = d.As(c, warehouse.Text)
	return c.SQL + " COLLATE Latin1_General_100_BIN2"
}

// Exact appends U+FFFF to a text that ends in a space, because = ignores trailing spaces in every
// collation. Literal does the same. U+FFFF is not a character, so no real text has it.
func (d dialect) Exact(c warehouse.Column) string {
	if !c.Class.IsText() {
		return c.SQL
	}
	text := d.binaryText(c)
	return "(" + text + " + CASE WHEN unicode(right(" + text + ", 1)) = 32 THEN nchar(65535) ELSE N'' END)"
}

func (d dialect) Literal(v warehouse.Value, c warehouse.Column) string {
	switch t, isTime := v.Time(d.zone); {
	case v.Class.IsNumber() && c.TypeWord() == "real":
		return "CAST(" + v.Raw() + " AS real)"
	case v.Class.IsNumber():
		return v.Raw()
	case v.Class == warehouse.Bool:
		return v.Digit()
	case v.Class.IsTime() && isTime && c.Class == warehouse.Instant:
		return t.Format("CAST('2006-01-02T15:04:05.9999999-07:00' AS datetimeoffset)")
	case v.Class.IsTime() && isTime:
		return "CAST('" + t.Format("2006-01-02T15:04:05.9999999") + "' AS datetime2)"
	case c.SQL != "" && strings.HasSuffix(v.Raw(), " "):
		return textLiteral(v.Raw()) + " + nchar(65535)"
	}
	return textLiteral(v.Raw())
}

// lineContinuations separates a backslash from a following line break, because SQL Server drops
// such a pair.
var lineContinuations = strings.NewReplacer("\\\n", "\\' + N'\n", "\\\r\n", "\\' + N'\r\n")

func textLiteral(text string) string {
	return lineContinuations.Replace(warehouse.Enclose("N'", text, "'"))
}

func (d dialect) Blank(c warehouse.Column) string {
	literal := func(space rune) string { return fmt.Sprintf("nchar(%d)", space) }
	return "datalength(" + base.WithoutSpaces(d.binaryText(c), literal) + ") = 0"
}

// Match needs no translation, because SQL Server uses RE2.
func (d dialect) Match(c warehouse.Column, re *regex.Regex) (string, error) {
	const firstWithRegexes = 170
	if 0 < d.level && d.level < firstWithRegexes {
		return "", errors.New("SQL Server has regexes only from 2025, at compatibility level 170; use `expect` with LIKE")
	}
	return "REGEXP_LIKE(" + c.SQL + ", " + warehouse.TextLiteral(d, re.String()) + ", 'c')", nil
}

func (dialect) Limit(query string, n int64) string {
	start := "SELECT "
	if strings.HasPrefix(query, "SELECT DISTINCT ") {
		start = "SELECT DISTINCT "
	}
	return fmt.Sprintf("%sTOP (%d) %s", start, n, strings.TrimPrefix(query, start))
}

func (d dialect) TablesQuery(schema warehouse.Name) string {
	return "SELECT TABLE_NAME FROM " + base.InCatalog(d, schema, "INFORMATION_SCHEMA.TABLES") +
		" WHERE TABLE_SCHEMA = " + base.SchemaOr(d, schema, "schema_name()") + " ORDER BY 1"
}
