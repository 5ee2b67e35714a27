package dbt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/configs"
)

// maxArguments limits the values of one test, because YAML anchors can multiply them.
const maxArguments = 100_000

// testSettings are the keys of a test that are its config rather than its arguments.
var testSettings = []string{
	"severity", "where", "limit", "warn_if", "error_if", "fail_calc", "enabled", "tags", "meta", "name", "test_name", "description",
	"store_failures", "store_failures_as", "database", "schema", "alias", "config", "arguments",
}

func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(asUTF8(file), configs.MaxFileSize+1))
	if len(data) > configs.MaxFileSize {
		return "", fmt.Errorf("%s is over %s, the limit for one file", path, configs.Size(configs.MaxFileSize))
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), err
}

// setting finds a key under `config`, where newer versions of dbt want it, or else beside it. It
// reports whether the key is present, even with a null value.
func setting(n configs.Node, key string) (configs.Node, bool) {
	for _, place := range []configs.Node{n.Key("config"), n} {
		if place.IsMap() && slices.ContainsFunc(place.Pairs(), func(p configs.Pair) bool { return p.Name == key }) {
			return place.Key(key), true
		}
	}
	return n.Key(key), false
}

func nameOf(n configs.Node) string {
	if n.Key("name").Raw() == "" {
		n.Errorf("this entry needs a `name`, as in `- name: orders`")
	}
	return n.Key("name").Raw()
}

// readProperties reads a schema.yml. The freshness limits of its sources are read only if the file
// is wanted.
func (s *projectReader) readProperties(file projectPath, wanted bool) {
	doc := s.loader.File(file.path)
	if doc.Exists() && !doc.IsMap() && wanted {
		doc.Errorf("this is not a dbt schema.yml, which has `models:` or `sources:` at its top")
	}
	for _, kind := range []Kind{Model, Seed, Snapshot} {
		for _, entry := range doc.Key(kind.plural()).Items() {
			n := s.node(kind, nameOf(entry), file)
			n.Description = entry.Key("description").Raw()
			n.settings.read(entry.Key("config"))
			if entry.Has("versions") {
				s.Doubts = append(s.Doubts, "which tables and tests the versions of "+n.Name+" have")
			}
			s.readTests("ref."+n.Name, entry, file)
		}
	}
	for _, entry := range doc.Key("data_tests").Items() {
		if n := s.nodes["test."+entry.Key("name").Raw()]; n != nil {
			n.settings.read(entry.Key("config"))
		}
	}
	for _, source := range doc.Key("sources").Items() {
		for _, entry := range source.Key("tables").Items() {
			s.readSource(source, entry, file, wanted)
		}
	}
	for _, entry := range doc.Key("unit_tests").Items() {
		if wanted {
			s.UnitTests = append(s.UnitTests, entry.Key("name").Raw())
		}
	}
}

func (s *projectReader) readSource(source, entry configs.Node, file projectPath, wanted bool) {
	n := &rawNode{file: file, Table: Table{
		Kind: Source, Name: nameOf(entry), SourceName: nameOf(source), Description: entry.Key("description").Raw(),
		Database: source.Key("database").Raw(), Identifier: entry.Key("identifier").Raw(),
	}}
	n.Schema = cmp.Or(source.Key("schema").Raw(), n.SourceName)
	id := "source." + n.FullName()
	s.add(id, n)
	for _, level := range s.levels(n) {
		n.Freshness.read(setting(level, "+freshness"))
	}
	n.LoadedAt = n.settings["loaded_at_field"]
	for _, level := range []configs.Node{source, entry} {
		n.settings.read(level.Key("config"))
		if column, written := setting(level, "loaded_at_field"); written {
			n.LoadedAt = column.Raw()
		}
		if query, _ := setting(level, "loaded_at_query"); query.Exists() {
			n.LoadedAt = ""
		}
		n.Freshness.read(setting(level, "freshness"))
	}
	if !wanted {
		n.Freshness = Freshness{}
	}
	s.readTests(id, entry, file)
}

// read applies one level's limits on top of those of the outer levels. A null removes
// them.
func (f *Freshness) read(limits configs.Node, written bool) {
	if written && !limits.Exists() {
		*f = Freshness{}
	}
	for _, pair := range limits.Pairs() {
		switch pair.Name {
		case "warn_after":
			f.WarnAfter = ageOf(pair.Value)
		case "error_after":
			f.ErrorAfter = ageOf(pair.Value)
		case "filter":
			f.Filter = pair.Value.Raw()
		}
	}
}

func ageOf(n configs.Node) Age {
	age := Age{json.Number(n.Key("count").Raw()), n.Key("period").Raw()}
	if n.IsScalar() || n.Has("count") && age.Duration() == 0 {
		n.Errorf("an age is a number and minute, hour or day, as in {count: 12, period: hour}; if it is Jinja, import the manifest.json that `dbt compile` writes")
	}
	return age
}

func (s *projectReader) readTests(table string, entry configs.Node, file projectPath) {
	add := func(owner configs.Node, column string) {
		for _, test := range slices.Concat(owner.Key("tests").Items(), owner.Key("data_tests").Items()) {
			s.pending = append(s.pending, func() { s.addTest(table, column, test, file) })
		}
	}
	for _, column := range entry.Key("columns").Items() {
		if column.Has("include") || column.Has("exclude") {
			continue
		}
		name := nameOf(column)
		if quote, _ := valueOf(column.Key("quote"), new(0)).(bool); quote {
			name = `"` + name + `"`
		}
		add(column, name)
	}
	add(entry, "")
}

func (s *projectReader) addTest(table, column string, n configs.Node, file projectPath) {
	generic, body := n.Raw(), n.Key("")
	switch {
	case n.Has("test_name"):
		generic, body = n.Key("test_name").Raw(), n
	case n.IsMap() && len(n.Pairs()) == 1:
		generic, body = n.Pairs()[0].Name, n.Pairs()[0].Value
	}
	if generic == "" || body.Exists() && !body.IsMap() {
		n.Errorf("a test is a name, or a name with its arguments indented below it")
		return
	}
	test := &rawNode{Table: Table{Kind: kindTest}, Attached: table, Column: column, file: file}
	test.Test.Name = generic
	test.Test.Arguments = map[string]any{}
	test.DependsOn.Nodes = []string{table}
	if namespace, name, ok := strings.Cut(generic, "."); ok {
		test.Test.Namespace, test.Test.Name = namespace, name
	} else if s.ownTests[generic] {
		test.Test.Namespace = cmp.Or(s.Project, "project")
	}
	values := 0
	for _, pair := range slices.Concat(body.Without(testSettings...).Pairs(), body.Key("arguments").Pairs()) {
		test.Test.Arguments[pair.Name] = valueOf(pair.Value, &values)
		if m := call.FindStringSubmatch(pair.Value.Raw()); m != nil {
			if m[1] == "ref" {
				s.node(Model, calledName(m), file) // it may be declared in a schema.yml that is not read
			}
			test.DependsOn.Nodes = append(test.DependsOn.Nodes, idOf(m))
		}
	}
	generated := test.Test.Name + "_" + s.nodes[table].Name + "_" + strings.Trim(test.column(), `"`)
	test.Name = cmp.Or(body.Key("name").Raw(), strings.TrimSuffix(generated, "_"))
	// The id is a number, because names may repeat and the tests are sorted by id.
	s.add(fmt.Sprintf("test.%08d", len(s.nodes)), test)
	test.settings.read(body)
	test.settings.read(body.Key("config"))
}

var (
	yamlTrue  = regexp.MustCompile(`(?i)^(true|yes|on)$`)
	yamlFalse = regexp.MustCompile(`(?i)^(false|no|off)$`)
	yamlFloat = regexp.MustCompile(`^[-+]?\d*\.\d*$`)
)

// valueOf returns a value as a manifest would hold it. dbt reads YAML 1.1, in which a bare
// no is false and 010 is 8.
func valueOf(n configs.Node, count *int) any {
	*count++
	if *count == maxArguments {
		n.Errorf("the test has more than %d values, which is the limit", maxArguments)
	}
	text := n.Raw()
	whole, notWhole := strconv.ParseInt(text, 0, 64)
	fraction, notFraction := strconv.ParseFloat(text, 64)
	switch {
	case !n.Exists() || *count >= maxArguments:
		return nil
	case n.IsList():
		var items []any
		for _, item := range n.Items() {
			items = append(items, valueOf(item, count))
		}
		return items
	case n.IsMap():
		return map[string]any{} // none of the supported tests takes a map
	case n.IsQuoted():
	case yamlTrue.MatchString(text):
		return true
	case yamlFalse.MatchString(text):
		return false
	case notWhole == nil:
		return whole
	case notFraction == nil && yamlFloat.MatchString(text):
		text = strconv.FormatFloat(fraction, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
	}
	return text
}
