package importer

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
)

const (
	maxSodaFiles  = 100_000
	maxSodaChecks = 200_000 // after `for each` has multiplied them
)

type sodaImport struct {
	*Result
	options   Options
	engine    engine
	variables map[string]string
	settings  map[[3]string][]configs.Node // from `configurations for`, by table, column and key
	filters   map[sodaHeader]string        // of the file that is being read
	jobs      map[string]*draft.Job        // by table
	checks    int
}

// Soda imports a file of SodaCL, or a folder of them. Each dataset becomes a check.
func Soda(path string, o Options) (*Result, error) {
	paths, err := yamlFiles(path)
	if err != nil {
		return nil, err
	}
	s := &sodaImport{
		Result:  &Result{File: draft.New("Imported from Soda."+emptyTablesPass, o.After), unit: "checks"},
		options: o, engine: engineOf(o.Dialect, ""),
		variables: map[string]string{}, settings: map[[3]string][]configs.Node{}, jobs: map[string]*draft.Job{},
	}
	s.Vars = o.Vars
	loader := configs.NewLoader(&configs.Secrets{})
	files := mapped(paths, loader.File)
	for _, file := range files {
		s.readShared(file)
	}
	for _, file := range files {
		s.readFile(file)
	}
	if err := loader.Err(); err != nil {
		return nil, err
	}
	for _, warning := range loader.Warnings() {
		s.note(Advice, fmt.Sprintf("%s:%d", warning.File, warning.Line), warning.Message)
	}
	if s.checks > maxSodaChecks {
		return nil, fmt.Errorf("there are more than %d checks, which is the limit; import the files in parts", maxSodaChecks)
	}
	s.applyOptions(o)
	return s.Result, nil
}

func yamlFiles(root string) (paths []string, err error) {
	if info, err := os.Stat(root); err != nil {
		return nil, fmt.Errorf("%w; name a file of checks, or a folder of them", err)
	} else if !info.IsDir() {
		return []string{root}, nil
	}
	seen := 0
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		seen++
		switch {
		case err != nil:
			return err
		case seen > maxSodaFiles:
			return fmt.Errorf("%s has more than %d files, which is the limit; name the folder that holds the checks", root, maxSodaFiles)
		case entry.IsDir() && path != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case !entry.IsDir() && isYAML(path):
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	return paths, err
}

// sodaHeader is the name of a section, such as `checks for orders [daily]`.
type sodaHeader struct{ kind, table, filter string }

var headerPattern = regexp.MustCompile(`^(checks for|filter|configurations for|for each dataset|for each table)\s+(.+?)(?:\s+\[(.+)\])?$`)

func headerOf(section configs.Pair) sodaHeader {
	name := strings.TrimSpace(section.Name)
	if m := headerPattern.FindStringSubmatch(name); m != nil {
		return sodaHeader{m[1], m[2], m[3]}
	}
	return sodaHeader{kind: name}
}

// readShared reads the sections that apply to all the files.
func (s *sodaImport) readShared(file configs.Node) {
	if file.Exists() && !file.IsMap() {
		file.Errorf("this is not SodaCL, which has sections such as `checks for orders:`")
		return
	}
	for _, section := range file.Pairs() {
		switch header := headerOf(section); header.kind {
		case "variables":
			for _, pair := range section.Value.Pairs() {
				s.variables[pair.Name] = pair.Value.Raw()
			}
		case "configurations for":
			for _, pair := range section.Value.Pairs() {
				name, column, _ := strings.Cut(pair.Name, " for ")
				key := [3]string{header.table, strings.TrimSpace(column), strings.TrimSpace(name)}
				s.settings[key] = append(s.settings[key], pair.Value)
			}
		}
	}
}

func (s *sodaImport) readFile(file configs.Node) {
	if file.Has("dataset") {
		s.note(LeftOut, file.Position(), "it is a data contract, and only SodaCL can be imported")
		return
	}
	if !file.IsMap() {
		return
	}
	s.filters = map[sodaHeader]string{}
	for _, section := range file.Pairs() {
		s.filters[headerOf(section)] = strings.TrimSpace(section.Value.Key("where").Raw())
	}
	for _, section := range file.Pairs() {
		switch header := headerOf(section); header.kind {
		case "variables", "configurations for", "filter":
		case "checks for", "checks":
			s.readChecks(section.Value, header.table, header.filter, "")
		case "for each dataset", "for each table":
			s.readForEach(section.Value, header.table)
		default:
			s.note(LeftOut, section.Key.Position()+": "+section.Name, "the section has no checks that Sluice can convert")
		}
	}
}

func (s *sodaImport) readForEach(section configs.Node, alias string) {
	var tables []string
	excluded := map[string]bool{}
	for _, item := range slices.Concat(section.Key("datasets").Items(), section.Key("tables").Items()) {
		name, exclude := strings.CutPrefix(strings.TrimPrefix(item.Raw(), "include "), "exclude ")
		name = name[strings.Index(name, ".")+1:] // here, Soda reads the part before a dot as the data source
		place := item.Position() + ": " + item.Raw()
		switch pattern := strings.ContainsAny(name, "%*"); {
		case pattern && exclude:
			s.note(Different, place, "a pattern cannot exclude datasets in an import; remove the jobs that it matches")
		case pattern:
			s.note(LeftOut, place, "only the database knows which datasets match a pattern; list them, or use `watch` for the schema")
		case exclude:
			excluded[strings.ToLower(name)] = true
		case strings.TrimSpace(name) == "":
			item.Errorf("a dataset must be the name of a table")
		default:
			tables = append(tables, name)
		}
	}
	for _, table := range tables {
		if !excluded[strings.ToLower(table)] && s.checks <= maxSodaChecks {
			s.readChecks(section.Key("checks"), table, "", alias)
		}
	}
}

// readChecks converts a list of checks. Under `for each`, alias is the variable that names the table.
func (s *sodaImport) readChecks(checks configs.Node, table, filter, alias string) {
	if checks.Exists() && !checks.IsList() {
		checks.Errorf("checks must be a list; start each one with `- `")
		return
	}
	for _, item := range checks.Items() {
		s.checks++
		line, body := item.Raw(), item.Key("")
		if item.IsMap() && len(item.Pairs()) == 1 {
			line, body = item.Pairs()[0].Name, item.Pairs()[0].Value
		}
		if line == "" || body.Exists() && !body.IsMap() {
			item.Errorf("a check must be one line, or a line that ends in a colon with its keys indented below it")
			continue
		}
		if line == "attributes" || s.checks > maxSodaChecks {
			continue
		}
		c := &sodaCheck{conversion: s.convert(s.engine, item.Position()+": "+line), scan: s, table: table, alias: alias, body: body}
		if alias != "" {
			c.item += " (" + table + ")"
		}
		c.scope = c.dataset(table, filter)
		rules := c.finish(c.rules(line), cmp.Or(c.givenName(), line))
		if rules == nil {
			continue
		}
		if s.jobs[table] == nil {
			s.jobs[table] = s.Add(validName(cmp.Or(table, "checks")))
		}
		c.addRules(s.jobs[table], rules)
	}
}
