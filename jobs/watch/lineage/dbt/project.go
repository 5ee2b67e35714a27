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

// kindMacro stands for the folders of macros.
const kindMacro Kind = "macro"

// projectReader reads a project from its source files.
type projectReader struct {
	Manifest
	loader  *configs.Loader
	project configs.Node // dbt_project.yml, which may not exist
	schema  string       // the schema of the dbt target
	nodes   nodes

	properties []projectPath   // the YAML files, which are read after the code
	pending    []func()        // adds the generic tests, after all tables have been read
	ownTests   map[string]bool // the generic tests that the project defines, which may replace those of dbt
	files      int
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
	s := &projectReader{loader: configs.NewLoader(&configs.Secrets{}), schema: schema, nodes: nodes{}, ownTests: map[string]bool{}}
	if root, inProject := projectRoot(path); inProject {
		err = s.readProject(root)
	} else if info.IsDir() {
		err = s.walk(path, "")
	}
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && !slices.ContainsFunc(s.properties, func(f projectPath) bool { return f.under(path) }) {
		s.properties = append(s.properties, projectPath{path: path})
	}
	for _, file := range s.properties {
		s.readProperties(file, file.under(path))
	}
	for _, add := range s.pending {
		add()
	}
	for _, n := range s.nodes {
		s.configure(n)
	}
	for id, n := range s.nodes {
		n.Code = s.compile(n.Code)
		if n.Kind == kindTest && !n.file.under(path) {
			delete(s.nodes, id)
		}
	}
	s.nodes.addTo(&s.Manifest)
	slices.Sort(s.Doubts)
	s.Doubts = slices.Compact(s.Doubts)
	return &s.Manifest, s.loader.Err()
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

// readProject reads dbt_project.yml and the code, and finds the YAML files.
func (s *projectReader) readProject(root string) error {
	s.project = s.loader.File(filepath.Join(root, ProjectFile))
	s.Project = s.project.Key("name").Raw()
	for _, kind := range []Kind{Model, Seed, Snapshot, kindTest, kindMacro} {
		dirs := s.project.Key(string(kind) + "-paths").Items()
		if len(dirs) == 0 {
			dirs = append(dirs, configs.Node{})
		}
		for _, dir := range dirs {
			if err := s.walk(filepath.Join(root, cmp.Or(dir.Raw(), kind.plural())), kind); err != nil {
				return err
			}
		}
	}
	return nil
}

// plural returns the name of a kind's default folder, and of its section in YAML files.
func (k Kind) plural() string { return string(k) + "s" }

// walk reads a folder of resources of one kind. If kind is empty, it only finds the YAML files.
func (s *projectReader) walk(dir string, kind Kind) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(rel string, entry fs.DirEntry, err error) error {
		s.files++
		if s.files > MaxFiles {
			return fmt.Errorf("the project has more than %d files, which is the limit; name its manifest.json instead", MaxFiles)
		}
		switch {
		case rel == "." && errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("in %s: %w", dir, err)
		case entry.IsDir() && (rel != "." && entry.Name()[0] == '.' || kind == kindTest && rel == "fixtures"):
			return fs.SkipDir
		case entry.IsDir() || entry.Name()[0] == '.':
			return nil
		}
		parts := strings.Split(rel, "/")
		ext := strings.ToLower(filepath.Ext(rel))
		file := projectPath{filepath.Join(dir, rel), parts[:len(parts)-1]}
		name := entry.Name()[:len(entry.Name())-len(ext)]
		switch macros := kind == kindMacro || kind == kindTest && parts[0] == "generic"; {
		case macros && ext == ".sql":
			return s.readCode(kindMacro, name, file)
		case macros:
		case ext == ".yml" || ext == ".yaml":
			s.properties = append(s.properties, file)
		case ext == ".csv" && kind == Seed:
			s.node(kind, name, file)
		case (ext == ".sql" || ext == ".py") && kind != "" && kind != Seed:
			return s.readCode(kind, name, file)
		}
		return nil
	})
}

// node returns a model, seed, snapshot or singular test, and adds it if it is new.
func (s *projectReader) node(kind Kind, name string, file projectPath) *rawNode {
	id := "ref." + name // ref() does not say whether it means a model, a seed or a snapshot
	if kind == kindTest {
		id = "test." + name
	}
	if s.nodes[id] == nil {
		s.add(id, &rawNode{Table: Table{Kind: kind, Name: name}, file: file})
	}
	return s.nodes[id]
}

// add adds a node, with the settings that dbt_project.yml has for it.
func (s *projectReader) add(id string, n *rawNode) {
	s.nodes[id] = n
	n.settings = settings{}
	for _, level := range s.levels(n) {
		n.settings.read(level)
	}
}

// levels returns the levels of dbt_project.yml that apply to a node, outermost first.
func (s *projectReader) levels(n *rawNode) (levels []configs.Node) {
	path := append([]string{s.Project}, n.file.folders...)
	if n.Kind == Source {
		path = append(path, n.SourceName)
	}
	for _, prefix := range []string{"", "data_"} { // dbt 1.8 renamed `tests` to `data_tests`
		levels = append(levels, s.project.Key(prefix+n.Kind.plural()))
		for _, part := range append(path, n.Name) {
			levels = append(levels, levels[len(levels)-1].Key(part))
		}
	}
	return levels
}

// read copies a mapping's single values, except for those that were set in the code.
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

// configure applies a node's settings. A node counts as enabled unless it is certainly disabled.
func (s *projectReader) configure(n *rawNode) {
	set := n.settings
	if HasJinja(set["enabled"]) {
		s.Doubts = append(s.Doubts, "whether "+n.FullName()+" is enabled")
	}
	n.Config = rawConfig{
		TestConfig: TestConfig{set["severity"], set["where"], set["warn_if"], set["error_if"], set["fail_calc"]},
		Enabled:    new(!yamlFalse.MatchString(set["enabled"])), Materialized: set["materialized"], Limit: set["limit"],
	}
	if n.Kind == Source || n.Kind == kindTest {
		return
	}
	n.Alias = set["alias"]
	n.Schema = cmp.Or(set["target_schema"], s.schema)
	n.Database = cmp.Or(set["target_database"], set["database"])
	if set["target_schema"] == "" && set["schema"] != "" && s.schema != "" {
		n.Schema += "_" + set["schema"]
		s.Doubts = append(s.Doubts, "whether the schema is "+n.Schema+", which is the name that dbt's default generate_schema_name gives")
	}
}
