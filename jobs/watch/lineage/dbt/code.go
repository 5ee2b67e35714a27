package dbt

import (
	"cmp"
	"regexp"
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

// readCode reads a file of SQL or Python. For kindMacro, it only notes which generic tests the file defines.
func (s *projectReader) readCode(kind Kind, name string, file projectPath) error {
	code, err := readText(file.path)
	if err != nil {
		return err
	}
	code = jinjaComment.ReplaceAllString(code, "")
	if kind == kindMacro {
		for _, m := range testMacro.FindAllStringSubmatch(code, -1) {
			s.ownTests[m[1]] = true
		}
		return nil
	}
	if m := snapshotTag.FindStringSubmatch(code); m != nil {
		name = m[1]
	}
	node := s.node(kind, name, file)
	if kind == kindTest {
		node.Code = configCall.ReplaceAllString(code, "")
	}
	for _, config := range configCall.FindAllStringSubmatch(code, -1) {
		keys := configKey
		if strings.HasPrefix(strings.TrimSpace(config[1]), "{") { // config({"severity": "warn"})
			keys = configEntry
		}
		for _, m := range keys.FindAllStringSubmatch(config[1], -1) {
			// The key is also set with a + in front, so that a schema.yml cannot override it.
			node.settings[m[1]] = cmp.Or(m[2], m[3], m[4], "{{ "+m[0]+" }}")
			node.settings["+"+m[1]] = node.settings[m[1]]
		}
	}
	for _, m := range call.FindAllStringSubmatch(code, -1) {
		node.DependsOn.Nodes = append(node.DependsOn.Nodes, idOf(m))
	}
	return nil
}

// idOf returns the id of the node that is named in a match of the pattern call.
func idOf(m []string) string { return m[1] + "." + calledName(m) }

// compile fills in the tables that a singular test names. It returns an empty string if other Jinja is left.
func (s *projectReader) compile(code string) string {
	code = wholeCall.ReplaceAllStringFunc(code, func(text string) string {
		n := s.nodes[idOf(call.FindStringSubmatch(text))]
		if n.table() == nil {
			return text
		}
		return strings.TrimPrefix(n.Schema+"."+n.identifier(), ".")
	})
	if HasJinja(code) {
		return ""
	}
	return code
}
