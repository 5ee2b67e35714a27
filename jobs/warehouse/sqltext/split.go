package sqltext

import (
	"errors"
	"strings"
)

// Split returns a script's statements, without the semicolons and comments between
// them. The body of a trigger or routine stays whole.
func (s Syntax) Split(script string) ([]string, error) {
	tokens, err := s.tokens(script)
	if err != nil {
		return nil, err
	}
	batches := cutAt(tokens, s.batchLines(script, tokens))
	whole := len(s.Blocks) > 0 && (len(batches) > 1 || indexOf(tokens, s.Blocks...) >= 0)
	var statements []string
	for _, batch := range batches {
		var ends []int
		if !whole {
			ends = s.statementEnds(batch)
		}
		for _, statement := range cutAt(batch, ends) {
			switch {
			case len(statement) == 0:
			case statement[0].is("delimiter"):
				return nil, errors.New("DELIMITER is a command of the mysql client; remove those lines, and end each routine with a semicolon")
			default:
				statements = append(statements, span(script, statement))
			}
		}
	}
	return statements, nil
}

// cutAt splits tokens at the given indexes, and leaves out the tokens at those indexes.
func cutAt(tokens []token, indexes []int) (runs [][]token) {
	start := 0
	for _, end := range indexes {
		runs = append(runs, tokens[start:end])
		start = end + 1
	}
	return append(runs, tokens[start:])
}

func (s Syntax) batchLines(script string, tokens []token) (indexes []int) {
	for i, t := range tokens {
		if t.is(s.BatchLine) && (i == 0 || strings.Contains(script[tokens[i-1].end():t.start], "\n")) &&
			(i == len(tokens)-1 || strings.Contains(script[t.end():tokens[i+1].start], "\n")) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// statementEnds returns the indexes of the semicolons that end a statement.
func (s Syntax) statementEnds(tokens []token) (ends []int) {
	routine := -1 // how many statements came before the latest routine
	for start := 0; start < len(tokens); {
		rest := tokens[start:]
		switch {
		case s.PLSQL && isPLSQL(rest):
			return ends
		case isRoutine(rest):
			routine = len(ends)
		case routine >= 0 && closesCompound(rest):
			// A routine's body may be a single IF or loop without BEGIN. That becomes clear only at
			// its END.
			ends = ends[:routine]
		case len(ends) > 0 && rest[0].is("else"): // of T-SQL's IF
			ends = ends[:len(ends)-1]
		}
		start += statementLength(rest, routine == len(ends))
		if start < len(tokens) {
			ends = append(ends, start)
		}
		start++
	}
	return ends
}

// statementLength counts the tokens before the first semicolon that is outside
// parentheses and, in a routine, outside BEGIN … END.
func statementLength(tokens []token, routine bool) int {
	parentheses, blocks := 0, 0
	for i, t := range tokens {
		switch {
		case t.text == "(":
			parentheses++
		case t.text == ")":
			parentheses = max(parentheses-1, 0)
		case parentheses > 0:
		case t.text == ";" && blocks <= 0:
			return i
		case !routine:
		case t.is("begin") && opensBlock(tokenAt(tokens, i-1), tokenAt(tokens, i+1)):
			blocks++
		// The END of a CASE expression, or a column of that name, follows none of these.
		case t.is("end") && tokenAt(tokens, i-1).is(";", "begin", "atomic") && !closesCompound(tokens[i:]):
			blocks--
		}
	}
	return len(tokens)
}

// opensBlock uses the neighbouring tokens to distinguish the keyword BEGIN from a column of that
// name.
func opensBlock(before, after token) bool {
	return !before.is(".", ",", "=", "@", "select", "set", "of", "by", "where", "and", "or") && (after.kind != markToken || after.is("(")) && !after.is("from", "is")
}

func closesCompound(tokens []token) bool {
	return tokens[0].is("until") || tokens[0].is("end") && tokenAt(tokens, 1).is("if", "loop", "while", "repeat", "case", "for")
}

var routineWords = []string{"trigger", "procedure", "function", "event"}

func isRoutine(tokens []token) bool {
	return defined(tokens).is(routineWords...) || tokens[0].is("begin") && tokenAt(tokens, 1).is("not") // MariaDB's BEGIN NOT ATOMIC
}

func isPLSQL(tokens []token) bool {
	what := defined(tokens)
	return tokens[0].is("begin", "declare", "<") || tokens[0].is("create") && (what.is(routineWords...) || what.is("package", "type"))
}

// defined returns the kind of object that a CREATE or ALTER names. It skips modifiers such as OR
// REPLACE and DEFINER.
func defined(tokens []token) token {
	for i := 1; i < len(tokens) && tokens[0].is("create", "alter") && !tokens[i].is(";"); i++ {
		if t := tokens[i]; !tokens[i-1].is("=", "@") && (t.is(routineWords...) || t.is("package", "type", "table", "view", "index", "schema", "rule", "policy", "as")) {
			return t
		}
	}
	return token{}
}
