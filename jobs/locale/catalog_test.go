package locale

import (
	"fmt"
	"go/ast"
	goparser "go/parser"
	"go/token"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/template/parse"
	"unicode"
)

var placeholder = regexp.MustCompile(`\.([a-z_0-9]+)[ }]`)

// catalogOf returns the names of the arguments of every entry of a language.
func catalogOf(t *testing.T, l Language) map[Code][]string {
	t.Helper()
	files, err := catalogs.ReadDir(string(l))
	if err != nil {
		t.Fatal(err)
	}
	all := map[Code][]string{}
	for _, file := range files {
		name := strings.TrimSuffix(file.Name(), ".yaml")
		entries, err := readFile(fileName{l, name})
		if err != nil {
			t.Fatalf("%s/%s: %v", l, file.Name(), err)
		}
		for id, e := range entries {
			var names []string
			for _, action := range regexp.MustCompile(`\{\{.*?\}\}`).FindAllString(e.message.One+e.message.Other, -1) {
				for _, match := range placeholder.FindAllStringSubmatch(action, -1) {
					names = append(names, match[1])
				}
			}
			if e.message.One != "" {
				names = append(names, "count")
			}
			all[Code(name+":"+id)] = names
		}
	}
	return all
}

// argumentsOf returns, for each entry, the arguments that either language uses.
func argumentsOf(t *testing.T) map[Code][]string {
	t.Helper()
	all := catalogOf(t, English)
	for code, names := range catalogOf(t, Chinese) {
		all[code] = append(all[code], names...)
	}
	for code, names := range all {
		slices.Sort(names)
		all[code] = slices.Compact(names)
	}
	return all
}

func TestEveryEntryRendersInBothLanguages(t *testing.T) {
	for code, names := range argumentsOf(t) {
		for _, count := range []int{1, 2} {
			var args []any
			for _, name := range names {
				args = append(args, name, count)
			}
			text := New(code, args...)
			for _, l := range []Language{English, Chinese} {
				words, err := text.render(l)
				if err != nil {
					t.Errorf("%s in %s: %v", code, l, err)
				}
				if l == English && strings.ContainsFunc(words, isChinesePunctuation) {
					t.Errorf("%s has Chinese punctuation in English: %q", code, words)
				}
			}
		}
	}
}

func isChinesePunctuation(r rune) bool { return strings.ContainsRune("，。：；（）", r) }

func TestEveryEntryIsUsedWithItsArguments(t *testing.T) {
	arguments := argumentsOf(t)
	files := map[string]bool{}
	for code := range arguments {
		file, _, _ := strings.Cut(string(code), ":")
		files[file] = true
	}
	unused := maps.Clone(arguments)
	for _, u := range usesInProduct(t) {
		if file, _, _ := strings.Cut(string(u.code), ":"); !files[file] {
			continue
		}
		delete(unused, u.code)
		want, exists := arguments[u.code]
		slices.Sort(u.args)
		if !exists {
			t.Errorf("%s: the catalog has no entry %s", u.place, u.code)
		} else if !slices.Equal(u.args, want) {
			t.Errorf("%s: %s is given the arguments %q, and its entries use %q", u.place, u.code, u.args, want)
		}
	}
	for code := range unused {
		t.Errorf("nothing uses the entry %s", code)
	}
}

// use is a string in the source that has the shape of a code, with the argument names after it.
type use struct {
	place string
	code  Code
	args  []string
}

var codeShape = regexp.MustCompile(`^[a-z_]+:[a-z0-9_]+$`)

// usesIn finds a code among the operands of one call. An operand that is no string literal is "".
func usesIn(place string, operands []string) []use {
	var uses []use
	for i, operand := range operands {
		if !codeShape.MatchString(operand) {
			continue
		}
		u := use{place: place, code: Code(operand)}
		for next := i + 1; next+1 < len(operands) && isArgumentName(operands[next]); next += 2 {
			u.args = append(u.args, operands[next])
		}
		uses = append(uses, u)
	}
	return uses
}

func isArgumentName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLower(r) && !unicode.IsDigit(r) && r != '_' })
}

func usesInProduct(t *testing.T) []use {
	t.Helper()
	var uses []use
	for _, folder := range []string{"adapters", "bot", "cmd", "jobs", "storage"} {
		err := filepath.WalkDir(filepath.Join("../..", folder), func(path string, _ fs.DirEntry, err error) error {
			switch {
			case err != nil || strings.HasSuffix(path, "_test.go") || strings.Contains(path, "testdata"):
			case strings.HasSuffix(path, ".go"):
				uses = append(uses, usesInGo(t, path)...)
			case strings.HasSuffix(path, ".html"):
				uses = append(uses, usesInPage(t, path)...)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	return uses
}

func usesInGo(t *testing.T, path string) []use {
	t.Helper()
	positions := token.NewFileSet()
	file, err := goparser.ParseFile(positions, path, nil, goparser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	var uses []use
	inCall := map[ast.Node]bool{}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			operands := make([]string, len(node.Args))
			for i, operand := range node.Args {
				operands[i] = stringLiteral(operand)
				inCall[operand] = true
			}
			if method, ok := node.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Replace" {
				break // Text.Replace looks for a code, and gives it no arguments
			}
			uses = append(uses, usesIn(positions.Position(node.Pos()).String(), operands)...)
		case *ast.BasicLit:
			if !inCall[node] {
				uses = append(uses, usesIn(positions.Position(node.Pos()).String(), []string{stringLiteral(node)})...)
			}
		}
		return true
	})
	return uses
}

func stringLiteral(e ast.Expr) string {
	literal, ok := e.(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return ""
	}
	text, _ := strconv.Unquote(literal.Value) // the file has been parsed
	return text
}

func usesInPage(t *testing.T, path string) []use {
	t.Helper()
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	trees := map[string]*parse.Tree{}
	parser := parse.New(path)
	parser.Mode = parse.SkipFuncCheck
	if _, err := parser.Parse(string(source), "", "", trees); err != nil {
		t.Fatal(err)
	}
	var uses []use
	for name, tree := range trees {
		eachCommand(tree.Root, func(command *parse.CommandNode) {
			operands := make([]string, len(command.Args))
			for i, operand := range command.Args {
				if literal, ok := operand.(*parse.StringNode); ok {
					operands[i] = literal.Text
				}
			}
			uses = append(uses, usesIn(fmt.Sprintf("%s (%s)", path, name), operands)...)
		})
	}
	return uses
}

func eachCommand(node parse.Node, visit func(*parse.CommandNode)) {
	var children []parse.Node
	switch node := node.(type) {
	case *parse.ListNode:
		if node != nil {
			children = node.Nodes
		}
	case *parse.PipeNode:
		if node != nil {
			for _, command := range node.Cmds {
				visit(command)
				children = append(children, command.Args...)
			}
		}
	case *parse.ActionNode:
		children = []parse.Node{node.Pipe}
	case *parse.TemplateNode:
		children = []parse.Node{node.Pipe}
	case *parse.IfNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.RangeNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	case *parse.WithNode:
		children = []parse.Node{node.Pipe, node.List, node.ElseList}
	}
	for _, child := range children {
		eachCommand(child, visit)
	}
}

func TestFillingInGivesTheSameWordsAsTheTemplate(t *testing.T) {
	for code, names := range argumentsOf(t) {
		var args []any
		for _, name := range names {
			args = append(args, name, "{{."+name+"}}")
		}
		text := New(code, args...)
		for _, l := range []Language{English, Chinese} {
			e, err := lookUp(l, code)
			if err != nil {
				t.Fatal(err)
			}
			if want, err := text.localize(e, l); err != nil || text.In(l) != want {
				t.Errorf("%s in %s is %q; the template gives %q, %v", code, l, text.In(l), want, err)
			}
		}
	}
}
