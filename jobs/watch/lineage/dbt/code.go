package dbt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// HasJinja reports whether a text has a part that only dbt can fill in.
func HasJinja(text string) bool { return jinja.MatchString(text) }

var (
	jinja        = regexp.MustCompile(`\{\{|\{%|^\s*(?:var|env_var)\(.*\)\s*$`)
	jinjaComment = regexp.MustCompile(`(?s)\{#.*?#\}`)
	configCall   = regexp.MustCompile(`(?s)\{\{-?\s*config\((.*?)\)\s*-?\}\}`)
	configKey    = regexp.MustCompile(`(\w+)\s*=\s*(?:'([^']*)'\s*(?:,|$)|"([^"]*)"\s*(?:,|$)|(\w+)\s*(?:,|$)|[^,]*)`)
	configEntry  = regexp.MustCompile(`['"](\w+)['"]\s*:\s*(?:'([^']*)'\s*[,}]|"([^"]*)"\s*[,}]|(\w+)\s*[,}]|\{[^{}]*\}|[^,]*)`)
	testMacro    = regexp.MustCompile(`\{%-?\s*(?:test\s+|macro\s+(?:\w+__)?test_)(\w+)`)
	snapshotTag  = regexp.MustCompile(`\{%-?\s*snapshot\s+(\w+)`)
	wholeCall    = regexp.MustCompile(`\{\{-?\s*` + call.String() + `\s*\)\s*-?\}\}`)
)

func (s *projectReader) readMacros(file projectPath) error {
	code, err := readText(file.path)
	for _, m := range testMacro.FindAllStringSubmatch(jinjaComment.ReplaceAllString(code, ""), -1) {
		s.ownTests[m[1]] = true
	}
	return err
}

func (s *projectReader) readCode(kind, name string, file projectPath) error {
	code, err := readText(file.path)
	if err != nil {
		return err
	}
	code = jinjaComment.ReplaceAllString(code, "")
	if m := snapshotTag.FindStringSubmatch(code); m != nil {
		name = m[1]
	}
	var node *rawNode
	var set settings
	if kind == "test" {
		node = &rawNode{Type: kind, Name: name, file: file.path}
		set = s.inherited(slices.Concat(file.folders, []string{name}), "tests", "data_tests")
		s.nodes["test."+name] = node
		s.singular[name] = set
		s.pending = append(s.pending, func() { s.finishSingular(node, set, code) })
	} else {
		node = s.table(kind, name, file)
		set = s.made["made."+name]
	}
	for _, config := range configCall.FindAllStringSubmatch(code, -1) {
		keys := configKey
		if strings.HasPrefix(strings.TrimSpace(config[1]), "{") { // config({"severity": "warn"})
			keys = configEntry
		}
		for _, m := range keys.FindAllStringSubmatch(config[1], -1) {
			// The key is also set with a + in front, so that a schema.yml cannot override it.
			set[m[1]] = cmp.Or(m[2], m[3], m[4], "{{ "+m[0]+" }}")
			set["+"+m[1]] = set[m[1]]
		}
	}
	for _, m := range call.FindAllStringSubmatch(code, -1) {
		node.DependsOn.Nodes = append(node.DependsOn.Nodes, idOf(m))
	}
	return nil
}

// idOf returns the id of the node that is named in a match of the pattern call.
func idOf(m []string) string {
	if m[1] == "source" {
		return "source." + m[2] + "." + m[3]
	}
	return "made." + cmp.Or(m[3], m[2])
}

func (s *projectReader) finishSingular(test *rawNode, set settings, code string) {
	s.configureTest(test, set)
	code = wholeCall.ReplaceAllStringFunc(configCall.ReplaceAllString(code, ""), func(text string) string {
		id := idOf(call.FindStringSubmatch(text))
		if s.nodes[id] == nil || tableOf(s.nodes[id]) == nil {
			return text
		}
		return tableOf(s.nodes[id]).Dotted()
	})
	if !HasJinja(code) {
		test.Code = code
	}
}
