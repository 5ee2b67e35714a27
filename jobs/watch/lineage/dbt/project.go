package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
)

// ProjectFile marks a project's folder.
const ProjectFile = "dbt_project.yml"

// MaxFiles is the most files that a project's folders may hold.
const MaxFiles = 100_000

// projectReader reads a project from its source files.
type projectReader struct {
	loader  *configs.Loader
	project configs.Node // dbt_project.yml, which may not exist
	name    string
	schema  string // the schema of the dbt target
	nodes   map[string]*rawNode
	made    map[string]settings // the settings of each model, seed and snapshot

	singular  map[string]settings // the settings of each singular test
	pending   []func()            // adds the tests, after all tables have been read
	ownTests  map[string]bool     // the generic tests that the project defines, which may replace those of dbt
	doubts    []string
	unitTests []string
	files     int
}

// settings is a node's config, each value from the most specific place that sets it.
type settings map[string]string

// ReadSources reads a project that is not compiled. path is its folder or one schema.yml, whose
// surrounding project is read too if there is one. schema is that of the dbt target, and may be
// empty. The only Jinja that it understands is ref(), source() and config().
func ReadSources(path, schema string) (*Manifest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	s := &projectReader{
		loader: configs.NewLoader(&configs.Secrets{}), schema: schema,
		nodes: map[string]*rawNode{}, made: map[string]settings{}, singular: map[string]settings{}, ownTests: map[string]bool{},
	}
	root, inProject := projectRoot(path)
	var properties []projectPath
	if inProject {
		s.project = s.loader.File(filepath.Join(root, ProjectFile))
		s.name = s.project.Key("name").Raw()
		properties, err = s.readFolders(root)
	} else if info.IsDir() {
		properties, err = s.walk(path, "", nil)
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && !slices.ContainsFunc(properties, func(f projectPath) bool { return f.under(path) }) {
		properties = append(properties, projectPath{path: path})
	}
	for _, file := range properties {
		s.readProperties(file, file.under(path))
	}
	for id, set := range s.made {
		s.configure(s.nodes[id], set)
	}
	for _, add := range s.pending {
		add()
	}
	if err := s.loader.Err(); err != nil {
		return nil, err
	}
	for id, node := range s.nodes {
		if node.Type == "test" && !(projectPath{path: node.file}).under(path) {
			delete(s.nodes, id)
		}
	}
	m := assemble(s.nodes)
	slices.Sort(s.doubts)
	m.Project = s.name
	m.Doubts = slices.Compact(s.doubts)
	m.UnitTests = s.unitTests
	return m, nil
}

func projectRoot(path string) (string, bool) {
	for dir := filepath.Clean(path); ; dir = filepath.Join(dir, "..") {
		if _, err := os.Stat(filepath.Join(dir, ProjectFile)); err == nil {
			return dir, true
		}
		if abs, err := filepath.Abs(dir); err != nil || abs == filepath.Dir(abs) {
			return "", false
		}
	}
}

// projectPath is a file, with the folders between it and the path that dbt_project.yml names.
type projectPath struct {
	path    string
	folders []string
}

func (f projectPath) under(path string) bool {
	own, _ := filepath.Abs(f.path)
	other, _ := filepath.Abs(path)
	return own == other || strings.HasPrefix(own, other+string(filepath.Separator))
}

// readFolders reads the SQL, and returns the YAML files.
func (s *projectReader) readFolders(root string) (properties []projectPath, err error) {
	for _, kind := range []string{"model", "seed", "snapshot", "test", "macro"} {
		dirs := rawTexts(s.project.Key(kind + "-paths"))
		if len(dirs) == 0 {
			dirs = []string{kind + "s"}
		}
		for _, dir := range dirs {
			if properties, err = s.walk(filepath.Join(root, dir), kind, properties); err != nil {
				return nil, err
			}
		}
	}
	return properties, nil
}

func (s *projectReader) walk(dir, kind string, properties []projectPath) ([]projectPath, error) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(rel string, entry fs.DirEntry, err error) error {
		s.files++
		if s.files > MaxFiles {
			return fmt.Errorf("the project has over %d files, the limit; name its manifest.json instead", MaxFiles)
		}
		switch {
		case rel == "." && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("in %s: %w", dir, err)
		case entry.IsDir() && (rel != "." && entry.Name()[0] == '.' || kind == "test" && rel == "fixtures"):
			return fs.SkipDir
		case entry.IsDir() || entry.Name()[0] == '.':
			return nil
		}
		parts := strings.Split(rel, "/")
		ext := strings.ToLower(filepath.Ext(rel))
		file := projectPath{filepath.Join(dir, rel), parts[:len(parts)-1]}
		name := entry.Name()[:len(entry.Name())-len(ext)]
		switch macros := kind == "macro" || kind == "test" && parts[0] == "generic"; {
		case macros && ext == ".sql":
			return s.readMacros(file)
		case macros:
		case ext == ".yml" || ext == ".yaml":
			properties = append(properties, file)
		case ext == ".csv" && kind == "seed":
			s.table(kind, name, file)
		case (ext == ".sql" || ext == ".py") && kind != "" && kind != "seed":
			return s.readCode(kind, name, file)
		}
		return nil
	})
	return properties, err
}

// table returns a model, seed or snapshot, and adds it if it is new.
func (s *projectReader) table(kind, name string, file projectPath) *rawNode {
	id := "made." + name // ref() does not say which of the three it means
	if s.nodes[id] == nil {
		s.nodes[id] = &rawNode{Type: kind, Name: name}
		s.made[id] = s.inherited(slices.Concat(file.folders, []string{name}), kind+"s")
	}
	return s.nodes[id]
}

// inherited returns what dbt_project.yml sets for a path under the project's name.
func (s *projectReader) inherited(path []string, sections ...string) settings {
	set := settings{}
	for _, section := range sections {
		for _, level := range s.levels(path, section) {
			set.read(level)
		}
	}
	return set
}

// levels returns the levels of a section of dbt_project.yml that lead to a path, outermost first.
func (s *projectReader) levels(path []string, section string) []configs.Node {
	levels := []configs.Node{s.project.Key(section)}
	for _, part := range slices.Concat([]string{s.name}, path) {
		levels = append(levels, levels[len(levels)-1].Key(part))
	}
	return levels
}

func (set settings) read(n configs.Node) {
	if !n.IsMap() {
		return
	}
	for _, pair := range n.Pairs() {
		if name := strings.TrimPrefix(pair.Name, "+"); pair.Value.IsScalar() && set["+"+name] == "" {
			set[name] = pair.Value.Raw()
		}
	}
}

// enabled returns false only if the node is certainly disabled.
func (s *projectReader) enabled(set settings, what string) *bool {
	if HasJinja(set["enabled"]) {
		s.doubts = append(s.doubts, "whether "+what+" is enabled")
	}
	return new(!slices.Contains([]string{"false", "no", "off"}, strings.ToLower(set["enabled"])))
}

func (s *projectReader) configure(n *rawNode, set settings) {
	n.Config.Enabled = s.enabled(set, n.Name)
	n.Config.Materialized = set["materialized"]
	n.Alias = set["alias"]
	n.Schema = s.schema
	n.Database = cmp.Or(set["target_database"], set["database"])
	if set["target_schema"] != "" {
		n.Schema = set["target_schema"]
	} else if custom := set["schema"]; custom != "" && s.schema != "" {
		n.Schema += "_" + custom
		s.doubts = append(s.doubts, "whether the schema is "+n.Schema+", as dbt's own generate_schema_name has it")
	}
}

func (s *projectReader) configureTest(test *rawNode, set settings) {
	c := &test.Config
	c.Enabled = s.enabled(set, test.Name)
	c.Severity = set["severity"]
	c.Where = set["where"]
	c.WarnIf = set["warn_if"]
	c.ErrorIf = set["error_if"]
	c.FailCalc = set["fail_calc"]
	if set["limit"] != "" {
		c.Limit = quoted(set["limit"])
	}
}
