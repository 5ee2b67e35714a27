package sqltext

import (
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		name   string
		syntax Syntax
		script string
		want   []string
	}{
		{"blanks and comments fall away", Syntax{}, "\ufeff-- a; b\r\nselect 1;; /* ; */\nselect 2; -- end", []string{"select 1", "select 2"}},
		{"quotes hide a semicolon", Syntax{}, `select 'a'';', "b;"; select '\'`, []string{`select 'a'';', "b;"`, `select '\'`}},
		{"backslashes", Syntax{Backslash: true}, `select '\';'; select 2`, []string{`select '\';'`, "select 2"}},
		{"dollar quotes", Syntax{DollarQuotes: true}, `do $x$ a; $$; $x$; select E'\';', a$b$, $1; b`, []string{"do $x$ a; $$; $x$", `select E'\';', a$b$, $1`, "b"}},
		{"nested comments", Syntax{NestedComments: true}, "a /* /* */ ; */ b; c", []string{"a /* /* */ ; */ b", "c"}},
		{"a double minus", Syntax{DashNeedsSpace: true, HashComments: true}, "select 1--1; b # c; d\n; e", []string{"select 1--1", "b", "e"}},
		{"other quotes", Syntax{Brackets: true, Backticks: true, QQuotes: true}, "[a;]]] `b;` q'{'; }'; c", []string{"[a;]]] `b;` q'{'; }'", "c"}},
		{"a trigger's body", Syntax{}, "begin; create trigger x after insert on t begin a case when 1 then 2 end; b; end; commit",
			[]string{"begin", "create trigger x after insert on t begin a case when 1 then 2 end; b; end", "commit"}},
		{"a routine's body", Syntax{}, "create procedure p() begin if a then b; end if; case c when 1 then d; end case; end; e",
			[]string{"create procedure p() begin if a then b; end if; case c when 1 then d; end case; end", "e"}},
		{"a column called event", Syntax{}, "create table t(event int, begin int); b", []string{"create table t(event int, begin int)", "b"}},
		{"batch lines", Syntax{BatchLine: "GO", Blocks: []string{"declare"}}, "GO\na; b go\ngo\nc;\nGO", []string{"a; b go", "c;"}},
	} {
		if got, err := c.syntax.Split(c.script); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v", c.name, got, err)
		}
	}
}

func TestAUsersSQLCanBeEmbeddedSafely(t *testing.T) {
	var s Syntax
	for sql, want := range map[string]string{
		"a = 1 or b = 2 -- why": "(a = 1 or b = 2)",
		"WHERE a = ';';":        "(a = ';')",
		"a -- why\n and b":      "(a -- why\n and b)",
		"a) or (b":              "closes nothing",
		"(a":                    "not closed",
		"a = 'b":                "not closed",
		"a /* b":                "not closed",
		"a; b":                  "more than one",
		"-- nothing":            "empty",
	} {
		if got, err := s.Expression(sql); got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: got %q, %v", sql, got, err)
		}
	}
	for sql, allowed := range map[string]bool{"/* a */ (select 1);": true, "WITH a AS (b) c": true, "commit": false, "set x = 1": false, "attach 'a' as b": false} {
		if _, err := s.Query(sql); (err == nil) != allowed {
			t.Errorf("%q: got %v", sql, err)
		}
	}
}
