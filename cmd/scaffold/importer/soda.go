package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/cmd/scaffold/draft"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// Limits on what is read of Soda's.
const (
	MaxSodaFiles  = 100_000
	MaxSodaChecks = 200_000 // after `for each` has multiplied them
)

type sodaImport struct {
	*Result
	engine
	Options
	variables map[string]string
	columns   map[[2]string][]configs.Pair // `configurations for`, by table and column
	filters   map[[2]string]string         // of the file being read, by table and name
	jobs      map[string]*draft.Job
	checks    int
}

var (
	// A dataset's name, and perhaps that of its filter.
	sodaHeader   = regexp.MustCompile(`^(checks for|filter|configurations for|for each dataset|for each table)\s+(.+?)(?:\s+\[(.+)\])?$`)
	sodaVariable = regexp.MustCompile(`\$\{\s*([A-Za-z_]\w*)\s*\}`)
	sodaJinja    = regexp.MustCompile(`\$\{|\{%`)
)

// Soda imports a file of SodaCL, or a folder of them. Each dataset becomes a check.
func Soda(path string, o Options) (*Result, error) {
	paths, err := yamlFiles(path)
	if err != nil {
		return nil, err
	}
	s := &sodaImport{
		Result: newResult("checks", "Imported from Soda. A table may be empty, as it may there; remove allow_empty to hold an empty one back."),
		engine: engineOf(o.Dialect, ""), Options: o,
		variables: map[string]string{}, columns: map[[2]string][]configs.Pair{}, jobs: map[string]*draft.Job{},
	}
	s.reserve(o)
	s.File.Vars = o.Vars
	loader := configs.NewLoader(&configs.Secrets{})
	files := mapped(paths, loader.File)
	for i, file := range files {
		if file.Exists() && !file.IsMap() {
			file.Errorf("this is no SodaCL, which has sections such as `checks for orders:`")
			files[i] = file.Key("")
		}
		s.readShared(files[i])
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
	if s.checks > MaxSodaChecks {
		return nil, fmt.Errorf("there are over %d checks, the limit; import the files in parts", MaxSodaChecks)
	}
	s.start(o)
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
		switch seen++; {
		case err != nil:
			return err
		case seen > MaxSodaFiles:
			return fmt.Errorf("%s holds over %d files, the limit; name the folder of the checks", root, MaxSodaFiles)
		case entry.IsDir() && path != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".yml", ".yaml"}, strings.ToLower(filepath.Ext(path))):
			paths = append(paths, filepath.Join(root, path))
		}
		return nil
	})
	return paths, err
}

func header(name string) (kind, table, filter string) {
	if m := sodaHeader.FindStringSubmatch(strings.TrimSpace(name)); m != nil {
		return m[1], m[2], m[3]
	}
	return strings.TrimSpace(name), "", ""
}

// readShared reads what holds in every file of a scan.
func (s *sodaImport) readShared(file configs.Node) {
	for _, section := range file.Pairs() {
		switch kind, table, _ := header(section.Name); kind {
		case "variables":
			for _, pair := range section.Value.Pairs() {
				s.variables[pair.Name] = pair.Value.Raw()
			}
		case "configurations for":
			for _, pair := range section.Value.Pairs() {
				key, column, _ := strings.Cut(pair.Name, " for ")
				pair.Name, column = strings.TrimSpace(key), strings.TrimSpace(column)
				s.columns[[2]string{table, column}] = append(s.columns[[2]string{table, column}], pair)
			}
		}
	}
}

func (s *sodaImport) readFile(file configs.Node) {
	s.filters = map[[2]string]string{}
	for _, section := range file.Pairs() {
		if kind, table, name := header(section.Name); kind == "filter" {
			s.filters[[2]string{table, name}] = strings.TrimSpace(section.Value.Key("where").Raw())
		}
	}
	if file.Has("dataset") {
		s.note(LeftOut, file.Position(), "it is a data contract, and only SodaCL is read")
		return
	}
	for _, section := range file.Pairs() {
		switch kind, table, filter := header(section.Name); kind {
		case "variables", "configurations for", "filter":
		case "checks for", "checks":
			s.readChecks(section.Value, table, filter, "")
		case "for each dataset", "for each table":
			s.readForEach(section, table)
		default:
			s.note(LeftOut, section.Key.Position()+": "+section.Name, "the section holds no checks that have a rule here")
		}
	}
}

func (s *sodaImport) readForEach(section configs.Pair, alias string) {
	var tables []string
	excluded := map[string]bool{}
	for _, item := range slices.Concat(section.Value.Key("datasets").Items(), section.Value.Key("tables").Items()) {
		name, exclude := strings.CutPrefix(strings.TrimPrefix(item.Raw(), "include "), "exclude ")
		if _, table, found := strings.Cut(name, "."); found { // here Soda reads the first part as the data source
			name = table
		}
		switch wild := strings.ContainsAny(name, "%*"); {
		case wild && exclude:
			s.note(Different, item.Position()+": "+item.Raw(), "a pattern excludes nothing here; remove the jobs that it would")
		case wild:
			s.note(LeftOut, item.Position()+": "+item.Raw(), "a pattern of datasets needs the database; list them, or have `watch` cover the schema")
		case exclude:
			excluded[strings.ToLower(name)] = true
		case strings.TrimSpace(name) == "":
			item.Errorf("a dataset is a table's name")
		default:
			tables = append(tables, name)
		}
	}
	for _, table := range tables {
		if !excluded[strings.ToLower(table)] && s.checks <= MaxSodaChecks {
			s.readChecks(section.Value.Key("checks"), table, "", alias)
		}
	}
}

// resolve fills in variables. In SQL, one of --var stays a variable, so it can be a date.
func (s *sodaImport) resolve(text string, inSQL bool, own map[string]string) (string, error) {
	var err error
	if sodaJinja.MatchString(sodaVariable.ReplaceAllString(text, "")) {
		err = errors.New("it has Jinja other than a plain ${NAME}, which only Soda can fill in")
	}
	text = sodaVariable.ReplaceAllStringFunc(text, func(found string) string {
		name := sodaVariable.FindStringSubmatch(found)[1]
		if _, given := s.Vars[name]; given && inSQL {
			return "${" + name + "}"
		}
		for _, values := range []map[string]string{own, s.Vars, s.variables} {
			if value, ok := values[name]; ok && !sodaJinja.MatchString(value) {
				return value
			}
		}
		err = fmt.Errorf("it needs the variable %s; import with --var %[1]s=VALUE, where a date such as '${yyyy-mm-dd}' may stand", name)
		return found
	})
	return text, err
}

// dataset returns the rows of a table that one of its filters keeps.
func (s *sodaImport) dataset(table, filter string) (scope, error) {
	where := s.filters[[2]string{table, filter}]
	if filter == "" {
		where = ""
	} else if where == "" {
		return scope{}, fmt.Errorf("its file has no `filter %s [%s]` with a `where`", table, filter)
	}
	where, whereErr := s.resolve(where, true, nil)
	if table == "" {
		return scope{}, nil
	}
	table, err := s.resolve(table, true, nil)
	if err = cmp.Or(err, whereErr); err != nil {
		return scope{}, err
	}
	name, err := warehouse.ParseName(table)
	if len(name) == 1 && s.Schema != "" {
		table = s.Schema + "." + table
	}
	return scope{relation: relation{table, table}, filter: strings.TrimSpace(where)}, err
}

func (s *sodaImport) readChecks(checks configs.Node, table, filter, alias string) {
	if checks.Exists() && !checks.IsList() {
		checks.Errorf("checks are a list; start each with `- `")
		return
	}
	for _, item := range checks.Items() {
		if s.checks++; s.checks > MaxSodaChecks {
			return
		}
		c := &sodaCheck{in: s, table: table, line: item.Raw(), body: item.Key(""), own: map[string]string{alias: table}, used: map[string]bool{}}
		if item.IsMap() && len(item.Pairs()) == 1 {
			c.line, c.body = item.Pairs()[0].Name, item.Pairs()[0].Value
		}
		if c.line == "" || c.body.Exists() && !c.body.IsMap() {
			item.Errorf("a check is one line, or a line that ends in a colon with its keys indented below it")
			continue
		}
		if c.line == "attributes" {
			continue
		}
		c.item = item.Position() + ": " + c.line
		if c.scope, c.err = s.dataset(table, filter); alias != "" {
			c.item += " (" + table + ")"
		}
		if rules := c.rules(); c.err != nil {
			s.note(LeftOut, c.item, c.err.Error())
		} else {
			s.add(c, s.label(rules, c.item, c.title()))
		}
	}
}

func (s *sodaImport) add(c *sodaCheck, rules []draft.Rule) {
	job := s.jobs[c.table]
	if job == nil {
		job = &draft.Job{Name: s.jobName(cmp.Or(c.table, "checks"))}
		s.jobs[c.table], s.Jobs = job, append(s.Jobs, job)
	}
	if c.table == "" {
		job.Rules = append(job.Rules, rules...)
		return
	}
	i := slices.IndexFunc(job.Tables, func(t *draft.Table) bool { return t.Where == c.filter })
	if i < 0 {
		i, job.Tables = len(job.Tables), append(job.Tables, &draft.Table{Name: c.name, Where: c.filter, AllowEmpty: true})
	}
	job.Tables[i].Rules = append(job.Tables[i].Rules, rules...)
}
