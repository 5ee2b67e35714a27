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

// sources is a project being read from the files that people write.
type sources struct {
	loader    *configs.Loader
	project   configs.Node // dbt_project.yml, which may not exist
	name      string
	schema    string // the target's
	nodes     map[string]*rawNode
	made      map[string]settings // of each model, seed and snapshot
	singular  map[string]settings // of each singular test
	pending   []func()            // tests, which need every table first
	ownTests  map[string]bool     // the generic tests that the project defines, perhaps in place of dbt's
	doubts    []string
	unitTests []string
	files     int
}

// settings is a node's config, each value from the most specific place that sets it.
type settings map[string]string

// ReadSources reads a project that is not compiled: its folder, or one schema.yml with
// the project around it, if there is one. The schema, which may be empty, is the
// target's. Of Jinja it understands ref(), source() and config().
func ReadSources(path, schema string) (*Manifest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	s := &sources{loader: configs.NewLoader(&configs.Secrets{}), schema: schema, nodes: map[string]*rawNode{}, made: map[string]settings{}, singular: map[string]settings{}, ownTests: map[string]bool{}}
	root, inProject := projectAbove(path)
	var properties []found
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
	if !info.IsDir() && !slices.ContainsFunc(properties, func(f found) bool { return f.under(path) }) {
		properties = append(properties, found{path: path})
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
		if node.Type == "test" && !(found{path: node.file}).under(path) {
			delete(s.nodes, id)
		}
	}
	m := assemble(s.nodes)
	slices.Sort(s.doubts)
	m.Project, m.Doubts, m.UnitTests = s.name, slices.Compact(s.doubts), s.unitTests
	return m, nil
}

func projectAbove(path string) (string, bool) {
	for dir := filepath.Clean(path); ; dir = filepath.Join(dir, "..") {
		if _, err := os.Stat(filepath.Join(dir, ProjectFile)); err == nil {
			return dir, true
		}
		if abs, err := filepath.Abs(dir); err != nil || abs == filepath.Dir(abs) {
			return "", false
		}
	}
}

// found is a file, with the folders between it and the one that the project names.
type found struct {
	path    string
	folders []string
}

func (f found) under(path string) bool {
	own, _ := filepath.Abs(f.path)
	other, _ := filepath.Abs(path)
	return own == other || strings.HasPrefix(own, other+string(filepath.Separator))
}

// readFolders reads the SQL, and returns the YAML files.
func (s *sources) readFolders(root string) (properties []found, err error) {
	for _, kind := range []string{"model", "seed", "snapshot", "test", "macro"} {
		dirs := raws(s.project.Key(kind + "-paths"))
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

func (s *sources) walk(dir, kind string, properties []found) ([]found, error) {
	err := fs.WalkDir(os.DirFS(dir), ".", func(rel string, entry fs.DirEntry, err error) error {
		if s.files++; s.files > MaxFiles {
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
		parts, ext := strings.Split(rel, "/"), strings.ToLower(filepath.Ext(rel))
		file, name := found{filepath.Join(dir, rel), parts[:len(parts)-1]}, entry.Name()[:len(entry.Name())-len(ext)]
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

// table returns a model, seed or snapshot, which it makes if need be.
func (s *sources) table(kind, name string, file found) *rawNode {
	id := "made." + name // ref() does not say which of the three it means
	if s.nodes[id] == nil {
		s.nodes[id] = &rawNode{Type: kind, Name: name}
		s.made[id] = s.inherited(slices.Concat(file.folders, []string{name}), kind+"s")
	}
	return s.nodes[id]
}

// inherited returns what dbt_project.yml sets for a path below the project's name.
func (s *sources) inherited(path []string, sections ...string) settings {
	set := settings{}
	for _, section := range sections {
		for _, level := range s.along(path, section) {
			set.read(level)
		}
	}
	return set
}

// along returns the levels of a section of dbt_project.yml that lead to a path, outermost first.
func (s *sources) along(path []string, section string) []configs.Node {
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

// enabled is false only for what is surely off.
func (s *sources) enabled(set settings, what string) *bool {
	if HasJinja(set["enabled"]) {
		s.doubts = append(s.doubts, "whether "+what+" is enabled")
	}
	return new(!slices.Contains([]string{"false", "no", "off"}, strings.ToLower(set["enabled"])))
}

func (s *sources) configure(n *rawNode, set settings) {
	n.Config.Enabled, n.Config.Materialized, n.Alias, n.Schema = s.enabled(set, n.Name), set["materialized"], set["alias"], s.schema
	n.Database = cmp.Or(set["target_database"], set["database"])
	if custom := set["schema"]; set["target_schema"] != "" {
		n.Schema = set["target_schema"]
	} else if custom != "" && s.schema != "" {
		n.Schema += "_" + custom
		s.doubts = append(s.doubts, "whether the schema is "+n.Schema+", as dbt's own generate_schema_name has it")
	}
}

func (s *sources) configureTest(test *rawNode, set settings) {
	c := &test.Config
	c.Enabled, c.Severity, c.Where = s.enabled(set, test.Name), set["severity"], set["where"]
	c.WarnIf, c.ErrorIf, c.FailCalc = set["warn_if"], set["error_if"], set["fail_calc"]
	if set["limit"] != "" {
		c.Limit = quoted(set["limit"])
	}
}
