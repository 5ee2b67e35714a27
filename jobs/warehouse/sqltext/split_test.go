package sqltext

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// syntaxes are those of the engines, each with the quotes and comments that it has. A %
// stands for any text that does not close one.
var syntaxes = []struct {
	Syntax
	name    string
	hiders  []string
	bodies  []string // statements that have semicolons of their own
	batched bool     // after a body comes a BatchLine
}{
	{name: "PostgreSQL", Syntax: Syntax{DollarQuotes: true, NestedComments: true},
		hiders: []string{`'%\'`, `E'%\''`, "$$% $$", "$标签1$%$$ $标签1$", "/* /*% */ ; */ x", "a$b$ $1"},
		bodies: []string{
			"create rule r as on insert to t do (delete from a; delete from b)",
			"create function f(begin int) returns int begin atomic select case when true then 1 end; select 2; end",
			"create function f(begin int) returns int return 1",
		}},
	{name: "MySQL", Syntax: Syntax{Backslash: true, Backticks: true, HashComments: true, DashNeedsSpace: true, CodeComments: true},
		hiders: []string{`'%\''`, `"%\""`, "`%\\`", "#%\n x", "1--1", "/* /*% */ x"},
		bodies: []string{
			"create definer = event@localhost trigger x before insert on t for each row if new.a then set new.b = 1; set new.end = 2; else set new.b = 3; end if",
			"create procedure p() l: begin declare exit handler for sqlexception begin end; update t set end = 1, begin = 2; repeat a; until b end repeat; end l",
			"create procedure p() begin for i in 1..3 do a; end for; case c when 1 then d; end case; end",
			"alter event e do begin a; b; end", "begin not atomic a; b; end", "create procedure p() while a do begin b; end; c; end while",
		}},
	{name: "SQLite", Syntax: Syntax{Backticks: true, Brackets: true}, hiders: []string{`'%\'`, "[%]", "`%`"},
		bodies: []string{"create trigger x after update of begin on t begin select begin, end from u; select case when a then 1 end; end"}},
	{name: "ClickHouse", Syntax: Syntax{Backslash: true, Backticks: true, EscapedTicks: true, DollarQuotes: true, HashComments: true, NestedComments: true},
		hiders: []string{`'%\''`, "`%\\``", "$$% $$", "# %\n x"}},
	{name: "SQL Server", Syntax: Syntax{Brackets: true, NestedComments: true, BatchLine: "go", Blocks: []string{"declare"}},
		hiders: []string{"[%]]]", `N'%\'`, "'\nGO\n'", "/*\ngo\n*/ x"}, bodies: []string{"if a = 1 delete from t; else delete from u"}},
	{name: "Oracle", Syntax: Syntax{QQuotes: true, BatchLine: "/", PLSQL: true}, batched: true,
		hiders: []string{"q'[%']'", "nq'!%'!'", "q'文%'文'", "'\n/\n'", "4\n/ 2"},
		bodies: []string{"begin a; b; end;", "<<l>> declare n number; begin a; end;", "create or replace package p as procedure a; end;",
			"create procedure p as n number; begin a; end;"}},
}

// splitsBack joins statements into a script, and wants the same ones back.
func splitsBack(t *rapid.T) {
	s := syntaxes[rapid.IntRange(0, len(syntaxes)-1).Draw(t, "syntax")]
	hiders := append([]string{"'%'''", `"%"""`, "-- %\n x", "/* % */ x", "(1)", "case when a then b end"}, s.hiders...)
	hidden := rapid.SliceOfN(rapid.SampledFrom([]string{";", " ", "--", "#", "(", ")", "begin ", "end;", "中", "$1"}), 0, 4)
	var script string
	var want []string
	for range rapid.IntRange(0, 5).Draw(t, "statements") {
		statement, end := rapid.SampledFrom([]string{"select", "create table event", "commit"}).Draw(t, "start"), ";"
		for _, hider := range rapid.SliceOfN(rapid.SampledFrom(hiders), 0, 3).Draw(t, "terms") {
			statement += " " + strings.Replace(hider, "%", strings.Join(hidden.Draw(t, "hidden"), ""), 1)
		}
		if len(s.bodies) > 0 && rapid.IntRange(0, 2).Draw(t, "body") == 0 {
			if statement = rapid.SampledFrom(s.bodies).Draw(t, "which"); s.batched {
				end = "\n/\n"
			}
		}
		script += statement + end + rapid.SampledFrom([]string{"", "\r\n", " -- it's; done\n", "/* ; */", ";"}).Draw(t, "gap")
		want = append(want, statement)
	}
	if got, err := s.Split(script); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%s splits %q\ninto %q, %v\nwant %q", s.name, script, got, err, want)
	}
}

func TestJoinedStatementsSplitBack(t *testing.T) { rapid.Check(t, splitsBack) }

func FuzzJoinedStatementsSplitBack(f *testing.F) {
	f.Add([]byte(strings.Repeat("seeds of any kind", 40)))
	f.Fuzz(rapid.MakeFuzz(splitsBack))
}

// FuzzSplit holds, for any text, that nothing but separators is lost, and that what is
// taken as an expression can stand between parentheses.
func FuzzSplit(f *testing.F) {
	for i, s := range syntaxes {
		f.Add(uint8(i), "GO\nselect "+strings.Join(s.hiders, ", ")+";\n"+strings.Join(s.bodies, ";\n"))
		f.Add(uint8(i), "where a -- b\n or (c);")
	}
	f.Fuzz(func(t *testing.T, which uint8, script string) {
		s := syntaxes[int(which)%len(syntaxes)]
		texts := func(sql string) (texts []string) {
			tokens, err := s.tokens(sql)
			if err != nil {
				t.Fatalf("%s: %q: %v", s.name, sql, err)
			}
			for _, token := range tokens {
				if !token.is(";", s.BatchLine) {
					texts = append(texts, token.text)
				}
			}
			return texts
		}
		statements, err := s.Split(script)
		if err != nil {
			return
		}
		var kept []string
		for _, statement := range statements {
			kept = append(kept, texts(statement)...)
		}
		// Cut off from what followed it, MySQL's "--" would be a comment, but no SQL ends so.
		dangles := slices.ContainsFunc(statements, func(statement string) bool { return strings.HasSuffix(statement, "--") })
		if !dangles && !slices.Equal(kept, texts(script)) {
			t.Fatalf("%s splits %q into %q", s.name, script, statements)
		}
		if expression, err := s.Expression(script); err == nil {
			tokens, err := s.single(expression + " AND sluice")
			if n := len(tokens); err != nil || n < 5 || tokens[n-3].text != ")" || tokens[n-1].text != "sluice" {
				t.Fatalf("%s: %q reaches out of %q: %v", s.name, script, expression, err)
			}
		}
	})
}

func TestTheMySQLClientsDelimiterIsRefused(t *testing.T) {
	if _, err := (Syntax{}).Split("delete from t;\nDELIMITER //\ncreate procedure p() begin a; end//"); err == nil || !strings.Contains(err.Error(), "remove") {
		t.Errorf("got %v", err)
	}
}
