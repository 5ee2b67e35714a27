package database

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// classes maps the names of an engine's types, given as lists of words, to their class.
func classes(names map[warehouse.Class]string) map[string]warehouse.Class {
	byName := map[string]warehouse.Class{}
	for class, list := range names {
		for name := range strings.FieldsSeq(list) {
			byName[name] = class
		}
	}
	return byName
}

// classOf classifies a type by its first word.
func classOf(known map[string]warehouse.Class, typeName string) warehouse.Class {
	if class, ok := known[firstWord(typeName)]; ok {
		return class
	}
	return warehouse.Other
}

func firstWord(typeName string) string {
	if end := strings.IndexAny(typeName, " (<"); end >= 0 {
		typeName = typeName[:end]
	}
	return strings.ToLower(typeName)
}

// withoutSpaces removes warehouse.Spaces from a text, for an engine that can trim only one character.
func withoutSpaces(text string, literal func(string) string) string {
	for _, space := range warehouse.Spaces {
		text = "replace(" + text + ", " + literal(string(space)) + ", '')"
	}
	return text
}

// nearestSingle writes the 32-bit float nearest to a number as a 64-bit one. Such a
// column is widened before it is compared, and its 0.1 is then greater than 0.1.
func nearestSingle(number string) string {
	f, err := strconv.ParseFloat(number, 32)
	if err != nil {
		return number // beyond the type, where rounding decides nothing
	}
	return strconv.FormatFloat(f, 'e', -1, 64)
}

var backslashEscapes = strings.NewReplacer(`\`, `\\`, "'", "''", "\x00", `\0`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

// backslashLiteral writes a string for an engine in which \ is an escape.
func backslashLiteral(text string) string { return "'" + backslashEscapes.Replace(text) + "'" }

// describeBy describes a table by a statement, such as DESCRIBE, whose rows start with
// a column's name and full type, and may have its comment. It tries the name as written, then in lower case.
func describeBy(ctx context.Context, q warehouse.Querier, d warehouse.Dialect, statement string, name warehouse.Name) (warehouse.Table, error) {
	table := warehouse.Table{SQL: name.SQL(d)}
	err := q.Query(ctx, statement+" "+table.SQL, func(rows warehouse.Rows) error {
		comment := slices.IndexFunc(rows.Columns(), func(c warehouse.Column) bool {
			return strings.EqualFold(c.Name, "comment") || c.Name == "comment_expression" // as ClickHouse 18 calls it
		})
		for rows.Next() {
			row := rows.Values()
			c := warehouse.Column{Name: row[0].Raw(), SQL: d.Quote(row[0].Raw()), Type: textOf(row[1])}
			c.Class = d.Class(c.Type)
			if comment >= 0 && !row[comment].IsNull() {
				c.Comment = textOf(row[comment])
			}
			table.Columns = append(table.Columns, c)
		}
		return nil
	})
	if folded := name.Map(strings.ToLower); err != nil && !errors.Is(err, warehouse.ErrDropped) && folded.SQL(d) != table.SQL {
		if table, foldedErr := describeBy(ctx, q, d, statement, folded); foldedErr == nil {
			return table, nil
		}
	}
	return table, err
}

// showTables is Catalog's Tables for the engines that have SHOW TABLES.
func showTables(ctx context.Context, q warehouse.Querier, d warehouse.Dialect, schema warehouse.Name) ([]string, error) {
	if len(schema) == 0 {
		return warehouse.Names(ctx, q, "SHOW TABLES")
	}
	return warehouse.Names(ctx, q, "SHOW TABLES FROM "+schema.SQL(d))
}

// address returns a URL's host and port.
func address(u *url.URL, defaultPort string) (string, error) {
	switch {
	case u.Hostname() == "":
		return "", fmt.Errorf("name the server, as in %s://user@host:%s/database", u.Scheme, defaultPort)
	case u.Port() == "":
		return net.JoinHostPort(u.Hostname(), defaultPort), nil
	}
	return u.Host, nil
}

// takeParameter removes a parameter that may be written under several names, in any
// letter case, and returns its value.
func takeParameter(parameters url.Values, names ...string) (value string) {
	for key := range parameters {
		for _, name := range names {
			if strings.EqualFold(key, name) {
				value = parameters.Get(key)
				parameters.Del(key)
			}
		}
	}
	return value
}

func isTrue(value string) bool {
	yes, _ := strconv.ParseBool(value)
	return yes
}

// textOf reads a text of the catalog, which MySQL gives as bytes.
func textOf(v warehouse.Value) string { return fmt.Sprintf("%s", v.Native()) }
