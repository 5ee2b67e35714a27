package shell

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// quoting is the format that reads a variable as one value, among the quotes around it.
type quoting string

const (
	unquoted       quoting = `"${%s}"`
	inDoubleQuotes quoting = `${%s}` // also in a here-document
	inSingleQuotes quoting = `'"${%s}"'`
	inDollarQuotes quoting = `'"${%s}"$'`
)

// use is the place where a secret stands in a script.
type use struct {
	quoting   quoting
	isCommand bool // the secret alone names the program to run
}

// The reasons why a secret cannot be passed as a value. Each continues "a secret in `run`".
var (
	errNotAShell     = errors.New("would become source code, because the script is not for sh, bash or zsh")
	errNotAValue     = errors.New("stands where the shell takes no plain value, such as in arithmetic, inside $${…} or after a backslash")
	errQuotedHeredoc = errors.New("stands in a quoted here-document, where the shell fills in no values")
	errNestedCode    = errors.New("stands in text that is run as code, as by eval, ssh or sh -c")
	errWholeCommand  = errors.New("is a whole command line, which belongs in a script file")
)

// findUses parses a script and returns the place of each placeholder in it.
func findUses(script string) (map[string]use, error) {
	firstLine, _, _ := strings.Cut(script, "\n")
	if !interpreterOf(script).isShell() || strings.HasPrefix(firstLine, "#!") && placeholderPattern.MatchString(firstLine) {
		return nil, errNotAShell
	}
	file, err := parse(script)
	if err != nil {
		return nil, fmt.Errorf("cannot be placed, because the script has a syntax error (%w)", err)
	}
	uses := map[string]use{}
	var path []syntax.Node // from the file down to the node that is being visited
	var refusal error
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		content := contentOf(node)
		for _, at := range placeholderPattern.FindAllStringIndex(content, -1) {
			found, err := useAt(path, content[:at[0]])
			if err != nil {
				refusal = err
			}
			uses[content[at[0]:at[1]]] = found
		}
		return true
	})
	return uses, refusal
}

func contentOf(node syntax.Node) string {
	switch node := node.(type) {
	case *syntax.Lit:
		return node.Value
	case *syntax.SglQuoted:
		return node.Value
	case *syntax.Comment:
		return node.Text
	}
	return ""
}

// useAt classifies a placeholder in the last node of the path, given the text before it there.
func useAt(path []syntax.Node, before string) (use, error) {
	found := use{quoting: unquoted}
	wordAt := len(path) - 2
	switch leaf := path[len(path)-1].(type) {
	case *syntax.Comment:
		return found, nil
	case *syntax.SglQuoted:
		found.quoting = inSingleQuotes
		if leaf.Dollar {
			found.quoting = inDollarQuotes
		}
	}
	if _, ok := path[wordAt].(*syntax.DblQuoted); ok {
		found.quoting = inDoubleQuotes
		wordAt--
	}
	backslashes := len(before) - len(strings.TrimRight(before, `\`))
	if found.quoting != inSingleQuotes && (backslashes%2 == 1 || strings.HasSuffix(before, "$")) {
		return found, errNotAValue
	}
	word, ok := path[wordAt].(*syntax.Word)
	if !ok || !takesValue(path[wordAt-1], word) {
		return found, errNotAValue
	}
	switch parent := path[wordAt-1].(type) {
	case *syntax.CallExpr:
		found.isCommand = parent.Args[0] == word && placeholderPattern.FindString(word.Lit()) == word.Lit() && word.Lit() != ""
	case *syntax.Redirect:
		if parent.Hdoc == word {
			if delimiter := parent.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
				return found, errQuotedHeredoc
			}
			found.quoting = inDoubleQuotes
		}
	}
	if isRunAsCode(path) {
		return found, errNestedCode
	}
	return found, nil
}

// takesValue reports whether the shell expands a word of this parent and evaluates it no further.
func takesValue(parent syntax.Node, word *syntax.Word) bool {
	switch parent := parent.(type) {
	case *syntax.CallExpr, *syntax.WordIter, *syntax.CaseClause, *syntax.CaseItem, *syntax.TestClause:
		return true
	case *syntax.Assign:
		return parent.Value == word
	case *syntax.ArrayElem:
		return parent.Value == word
	case *syntax.Redirect:
		return parent.Hdoc == word || parent.Op != syntax.Hdoc && parent.Op != syntax.DashHdoc
	case *syntax.UnaryTest:
		return parent.Op != syntax.TsVarSet
	case *syntax.BinaryTest:
		arithmetic := []syntax.BinTestOperator{syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr}
		return !slices.Contains(arithmetic, parent.Op)
	}
	return false
}

var (
	// evaluators run all their arguments as a script.
	evaluators = []string{"eval", "trap", "ssh"}
	// codeOption matches the -c or -e that precedes an inline program.
	codeOption   = regexp.MustCompile(`^-[a-z]*[ce]$`)
	interpreters = regexp.MustCompile(`^(` + strings.Join(shells, "|") + `|ksh|su|runuser|python[\d.]*|perl|ruby|node)$`)
)

// isRunAsCode reports whether the end of the path is handed to a well-known interpreter as
// its program. The first shell would pass the secret on intact, and the second would run it.
func isRunAsCode(path []syntax.Node) bool {
	for i, node := range path[:len(path)-1] {
		child := path[i+1]
		switch node := node.(type) {
		case *syntax.CallExpr:
			at := slices.IndexFunc(node.Args, func(arg *syntax.Word) bool { return arg == child })
			if at > 0 && precedesCode(programNames(node.Args[:at])) {
				return true
			}
		case *syntax.Stmt:
			redirect, ok := child.(*syntax.Redirect)
			if ok && (redirect.Hdoc != nil || redirect.Op == syntax.WordHdoc) && runsItsInput(node) {
				return true
			}
		case *syntax.BinaryCmd:
			if pipe, ok := asPipe(node); ok && child == pipe.X && runsItsInput(pipe.Y) {
				return true
			}
		}
	}
	return false
}

func programNames(words []*syntax.Word) []string {
	names := make([]string, len(words))
	for i, word := range words {
		names[i] = filepath.Base(word.Lit())
	}
	return names
}

// precedesCode reports whether the argument after these words is a program's text.
func precedesCode(words []string) bool {
	if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(evaluators, word) }) {
		return true
	}
	at := slices.IndexFunc(words, interpreters.MatchString)
	if at < 0 || !codeOption.MatchString(words[len(words)-1]) {
		return false
	}
	// In `python3 load.py -c VALUE` the option belongs to the script.
	return words[at] == "su" || words[at] == "runuser" || !slices.ContainsFunc(words[at+1:], isFileName)
}

func isFileName(word string) bool { return strings.Contains(word, ".") }

// runsItsInput reports whether a command is an interpreter that was given no script file.
func runsItsInput(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok {
		return false
	}
	words := programNames(call.Args)
	at := slices.IndexFunc(words, interpreters.MatchString)
	if at >= 0 {
		return !slices.ContainsFunc(words[at+1:], func(word string) bool { return !strings.HasPrefix(word, "-") })
	}
	at = slices.Index(words, "ssh")
	return at >= 0 && at == len(words)-2 // only a host follows, so the input goes to its login shell
}
