package sqltext

import (
	"slices"
	"strings"
)

// scope is the text within one pair of parentheses.
type scope struct {
	query bool // it is a query or a join, not a function's arguments as in EXTRACT(x FROM y)
	from  bool // within a FROM clause, where a comma brings another table
}

// Reads returns the tables that a query or a view's definition reads, as it names them.
func (s Syntax) Reads(sql string) []Name {
	names := s.quotedReads(sql)
	for i, name := range names {
		names[i] = name.Map(Unquote)
	}
	return names
}

// Tables is like Reads, but returns each name as SQL, exactly as it was written.
func (s Syntax) Tables(sql string) (tables []string) {
	for _, name := range s.quotedReads(sql) {
		if !slices.ContainsFunc(name, func(part string) bool { return strings.HasSuffix(part, "'") }) {
			tables = append(tables, name.String())
		}
	}
	return tables
}

func (s Syntax) quotedReads(sql string) (names []Name) {
	tokens, _ := s.tokens(sql) // SQL that cannot be read has no known tables
	tokens = append(tokens, token{kind: markToken})
	own := commonTables(tokens)
	scopes, expected := []scope{{}}, false
	for i := 0; i < len(tokens)-1; i++ {
		t := tokens[i]
		here := &scopes[len(scopes)-1]
		table := expected // this token stands where a table's name can
		expected = false
		switch {
		case t.text == "(":
			scopes = append(scopes, scope{query: table, from: table})
			expected = table
		case t.text == ")":
			scopes = scopes[:max(len(scopes)-1, 1)]
		case i > 0 && tokens[i-1].text == ".": // a column, whatever it is called
		case t.is("select", "with", "values"):
			*here = scope{query: true}
		case t.is("from"):
			expected = here.query && !tokens[i-1].is("distinct")
			here.from = here.from || expected
		case t.is("join", "straight_join", ","):
			expected = here.from
		case t.is("where", "group", "having", "order", "limit", "window", "union", "except", "intersect", "qualify", "settings"):
			here.from = false
		case table && t.is("only", "lateral"):
			expected = true
		case table && t.kind != markToken:
			name := Name{t.text}
			for ; tokens[i+1].text == "." && tokens[i+2].kind != markToken; i += 2 {
				name = append(name, tokens[i+2].text)
			}
			if tokens[i+1].text != "(" && !own[strings.ToLower(name.Map(Unquote).String())] {
				names = append(names, name)
			}
		}
	}
	return names
}

// commonTables returns the names that WITH defines. They have the form: name [(columns)] AS (.
func commonTables(tokens []token) map[string]bool {
	own := map[string]bool{}
	for i := 2; i+1 < len(tokens); i++ {
		if !tokens[i].is("as") || !tokens[i+1].is("(", "materialized", "not") {
			continue
		}
		at := i - 1
		if tokens[at].text == ")" {
			for at--; at > 0 && !tokens[at].is("(", ")"); {
				at--
			}
			at--
		}
		if at > 0 && tokens[at-1].is("with", "recursive", ",") {
			own[strings.ToLower(Unquote(tokens[at].text))] = true
		}
	}
	return own
}
