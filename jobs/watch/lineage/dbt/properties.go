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

func rawTexts(list configs.Node) (texts []string) {
	for _, item := range list.Items() {
		texts = append(texts, item.Raw())
	}
	return texts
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
	for _, kind := range []string{"model", "seed", "snapshot"} {
		for _, entry := range doc.Key(kind + "s").Items() {
			name := nameOf(entry)
			s.table(kind, name, file).Description = entry.Key("description").Raw()
			s.made["made."+name].read(entry.Key("config"))
			if entry.Has("versions") {
				s.doubts = append(s.doubts, "which tables and tests the versions of "+name+" have")
			}
			s.readTests("made."+name, entry, file)
		}
	}
	for _, entry := range doc.Key("data_tests").Items() {
		if set := s.singular[entry.Key("name").Raw()]; set != nil {
			set.read(entry.Key("config"))
		}
	}
	for _, source := range doc.Key("sources").Items() {
		for _, entry := range source.Key("tables").Items() {
			s.readSource(source, entry, file, wanted)
		}
	}
	for _, entry := range doc.Key("unit_tests").Items() {
		if wanted {
			s.unitTests = append(s.unitTests, entry.Key("name").Raw())
		}
	}
}

func (s *projectReader) readSource(source, entry configs.Node, file projectPath, wanted bool) {
	n := &rawNode{
		Type: string(Source), Name: nameOf(entry), SourceName: nameOf(source), Description: entry.Key("description").Raw(),
		Database: source.Key("database").Raw(), Identifier: entry.Key("identifier").Raw(),
	}
	n.Schema = cmp.Or(source.Key("schema").Raw(), n.SourceName)
	path := slices.Concat(file.folders, []string{n.SourceName, n.Name})
	set := s.inherited(path, "sources")
	for _, level := range s.levels(path, "sources") {
		n.readFreshness(setting(level, "+freshness"))
	}
	n.LoadedAt = set["loaded_at_field"]
	for _, level := range []configs.Node{source, entry} {
		set.read(level.Key("config"))
		if column, written := setting(level, "loaded_at_field"); written {
			n.LoadedAt = column.Raw()
		}
		if query, _ := setting(level, "loaded_at_query"); query.Exists() {
			n.LoadedAt = ""
		}
		n.readFreshness(setting(level, "freshness"))
	}
	if !wanted {
		n.Freshness = rawNode{}.Freshness
	}
	id := "source." + n.SourceName + "." + n.Name
	n.Config.Enabled = s.enabled(set, n.SourceName+"."+n.Name)
	s.nodes[id] = n
	s.readTests(id, entry, file)
}

// readFreshness applies one level's limits on top of those of the outer levels. A null removes
// them.
func (n *rawNode) readFreshness(limits configs.Node, written bool) {
	if written && !limits.Exists() {
		n.Freshness = rawNode{}.Freshness
	}
	for _, pair := range limits.Pairs() {
		switch pair.Name {
		case "warn_after":
			n.Freshness.WarnAfter = ageOf(pair.Value)
		case "error_after":
			n.Freshness.ErrorAfter = ageOf(pair.Value)
		case "filter":
			n.Freshness.Filter = pair.Value.Raw()
		}
	}
}

func ageOf(n configs.Node) rawAge {
	age := rawAge{json.Number(n.Key("count").Raw()), n.Key("period").Raw()}
	if n.IsScalar() || n.Has("count") && age.duration() == 0 {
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
		if string(asJSON(column.Key("quote"), new(0))) == "true" {
			add(column, `"`+name+`"`)
		} else {
			add(column, name)
		}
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
	test := &rawNode{Type: "test", Attached: table, Column: column, file: file.path}
	test.Test.Name = generic
	test.Test.Arguments = map[string]json.RawMessage{}
	test.DependsOn.Nodes = []string{table}
	if namespace, name, ok := strings.Cut(generic, "."); ok {
		test.Test.Namespace, test.Test.Name = namespace, name
	} else if s.ownTests[generic] {
		test.Test.Namespace = cmp.Or(s.name, "project")
	}
	values := 0
	for _, pair := range slices.Concat(body.Without(testSettings...).Pairs(), body.Key("arguments").Pairs()) {
		test.Test.Arguments[pair.Name] = asJSON(pair.Value, &values)
		if m := call.FindStringSubmatch(pair.Value.Raw()); m != nil {
			if m[1] == "ref" {
				s.table("model", cmp.Or(m[3], m[2]), file) // one schema.yml may name the models of another
				s.configure(s.nodes[idOf(m)], s.made[idOf(m)])
			}
			test.DependsOn.Nodes = append(test.DependsOn.Nodes, idOf(m))
		}
	}
	on := s.nodes[table]
	column = strings.Trim(cmp.Or(column, scalar(test.Test.Arguments["column_name"])), `"`)
	test.Name = cmp.Or(body.Key("name").Raw(), strings.TrimSuffix(test.Test.Name+"_"+on.Name+"_"+column, "_"))
	set := s.inherited(slices.Concat(file.folders, []string{test.Name}), "tests", "data_tests")
	set.read(body)
	set.read(body.Key("config"))
	s.configureTest(test, set)
	// The id is a number, because names may repeat and the tests are sorted by id.
	s.nodes[fmt.Sprintf("test.%08d", len(s.nodes))] = test
}

var (
	yamlBools = map[string]string{"true": "true", "yes": "true", "on": "true", "false": "false", "no": "false", "off": "false"}
	yamlFloat = regexp.MustCompile(`^[-+]?\d*\.\d*$`)
)

func quoted(text string) json.RawMessage {
	data, _ := json.Marshal(text) // a string cannot fail
	return data
}

// asJSON returns a value as a manifest would hold it. dbt reads YAML 1.1, in which a bare
// no is false and 010 is 8.
func asJSON(n configs.Node, count *int) json.RawMessage {
	*count++
	if *count == maxArguments {
		n.Errorf("the test has over %d values, the limit", maxArguments)
	}
	text := n.Raw()
	whole, notWhole := strconv.ParseInt(text, 0, 64)
	fraction, notFraction := strconv.ParseFloat(text, 64)
	switch {
	case !n.Exists() || *count >= maxArguments:
		return json.RawMessage("null")
	case n.IsList():
		items := []json.RawMessage{}
		for _, item := range n.Items() {
			items = append(items, asJSON(item, count))
		}
		data, _ := json.Marshal(items) // each is JSON
		return data
	case n.IsMap():
		return json.RawMessage("{}") // none of the supported tests takes a map
	case n.IsQuoted():
	case yamlBools[strings.ToLower(text)] != "":
		return json.RawMessage(yamlBools[strings.ToLower(text)])
	case notWhole == nil:
		return strconv.AppendInt(nil, whole, 10)
	case notFraction == nil && yamlFloat.MatchString(text):
		digits := strconv.FormatFloat(fraction, 'f', -1, 64)
		if !strings.Contains(digits, ".") {
			digits += ".0"
		}
		return json.RawMessage(digits)
	}
	return quoted(text)
}
