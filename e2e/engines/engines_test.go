package engines

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/kinds/check"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

func TestMain(m *testing.M) { servers.Main(m) }

// engine is what the suite must know to set up a test on one kind of server.
type engine struct {
	name  string
	start func(testing.TB) (url string) // of a new, empty database
	types map[string]string             // where it differs from the suite's names
	// slow is a query that runs for minutes, and running lists those of the server.
	// Both have a %s for a word that marks the query.
	slow, running string
	endless       string   // a query of very many rows
	has           []string // the features that not all engines have
}

var engines = []engine{
	{
		name: "SQLite", start: sqliteFile, has: []string{"transactions", "today"},
		slow:    "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) as %s from n",
		endless: "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n",
	},
	{
		name: "PostgreSQL", start: func(t testing.TB) string { return servers.Postgres(t).URL },
		has:  []string{"transactions", "today", "NaN", "char", "real", "decimal", "instant"},
		slow: "select pg_sleep(600) as %s", running: "select pid from pg_stat_activity where state = 'active' and query like '%%as ' || '%s%%'",
		endless: "select generate_series(1, 10000000000)",
		types:   map[string]string{"double": "double precision", "instant": "timestamptz"},
	},
	{
		name: "MariaDB", start: func(t testing.TB) string { return servers.MariaDB(t).URL },
		has:  []string{"mysql", "transactions", "today", "char", "real", "decimal", "instant"},
		slow: "select count(*) as %s from seq_1_to_100000000000 where seq %% 7 = 9", running: "select id from information_schema.processlist where info like concat('%%as ', '%s%%')",
		endless: "select seq from seq_1_to_100000000000",
		types:   map[string]string{"real": "float", "timestamp": "datetime(6)", "instant": "timestamp null"},
	},
	{
		name: "ClickHouse", start: clickHouseDatabase(servers.ChDB), types: clickHouseTypes,
		has: []string{"clickhouse", "today", "NaN", "real", "decimal", "instant"},
	},
	{
		// Debian's is from 2018 and lacks much of today's SQL, but it is a real server.
		name: oldClickHouse, start: clickHouseDatabase(servers.ClickHouse), types: clickHouseTypes,
		has:  []string{"clickhouse", "NaN", "real", "instant"},
		slow: "select count() as %s from system.numbers where sleep(0.1) = 0", running: "select query_id from system.processes where query like concat('%%as ', '%s%%')",
		endless: "select number from system.numbers",
	},
}

const oldClickHouse = "ClickHouse18"

var clickHouseTypes = map[string]string{
	"int": "Int32", "bigint": "Int64", "text": "String", "varchar(40)": "String", "real": "Float32", "double": "Float64",
	"date": "Date", "instant": "DateTime", "timestamp": "DateTime('Asia/Shanghai')", "decimal(30,2)": "Decimal(30,2)",
}

func sqliteFile(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := sql.Open("sqlite", path)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	servers.Database{DB: db}.Do(t, "vacuum")
	return "sqlite:" + path
}

func clickHouseDatabase(address func(testing.TB) string) func(testing.TB) string {
	return func(t testing.TB) string {
		server := "clickhouse://" + address(t)
		name := "test" + strings.ToLower(rand.Text())
		if _, err := open(t, server).Script(t.Context(), "create database "+name); err != nil {
			t.Fatal(err)
		}
		return server + "/" + name
	}
}

// shanghai is the zone of every source. No server has it as its own.
var shanghai, _ = time.LoadLocation("Asia/Shanghai")

func open(t testing.TB, url string) warehouse.Source {
	t.Helper()
	return openAs(t, "db", url)
}

func openAs(t testing.TB, name, url string) warehouse.Source {
	t.Helper()
	loader := configs.NewLoader(&configs.Secrets{})
	scheme, _, _ := strings.Cut(url, ":")
	source := database.Open(loader.Parse("sluice.yaml", []byte("url: given")), jobs.SourceEnv{Name: name, URL: url, Scheme: scheme, Zone: shanghai})
	if err := loader.Err(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { source.Close() })
	return source.(warehouse.Source)
}

// scene is the database of one test, with helpers to fill and check it.
type scene struct {
	*testing.T
	engine
	url    string
	source warehouse.Source
	far    warehouse.Source // what rules know as the source "far"; may be nil
}

// onEach runs a test on the engines that have these features.
func onEach(t *testing.T, test func(scene), needs ...string) {
	onSome(t, func(e engine) bool { return e.hasAll(needs) }, test)
}

// streams reports whether the engine sends rows as it finds them and can stop a query.
// The HTTP front of the current ClickHouse does neither.
func (e engine) streams() bool { return e.endless != "" }

func onSome(t *testing.T, wanted func(engine) bool, test func(scene)) {
	t.Parallel()
	for _, e := range engines {
		if !wanted(e) {
			continue
		}
		t.Run(e.name, func(t *testing.T) {
			t.Parallel()
			url := e.start(t)
			test(scene{T: t, engine: e, url: url, source: open(t, url)})
		})
	}
}

func (e engine) hasAll(features []string) bool {
	return !slices.ContainsFunc(features, func(f string) bool { return !slices.Contains(e.has, f) })
}

func (e engine) isClickHouse() bool { return slices.Contains(e.has, "clickhouse") }

func (s scene) do(script string) {
	s.Helper()
	if _, err := s.source.Script(s.Context(), script); err != nil {
		s.Fatalf("%v\nin: %.500s", err, script)
	}
}

// null stands for NULL among the values of a table.
const null = "\x01"

// table makes a table of columns such as "id int", and fills it row after row.
func (s scene) table(name string, columns []string, values ...string) {
	s.Helper()
	d := s.source.Dialect()
	var defined, kinds, rows []string
	for _, column := range columns {
		at := strings.LastIndexByte(column, ' ')
		kinds = append(kinds, column[at+1:])
		defined = append(defined, d.Quote(column[:at])+" "+s.typeName(column[at+1:]))
	}
	script := "create table " + d.Quote(name) + " (" + strings.Join(defined, ", ") + ")"
	if s.isClickHouse() {
		script += " engine = Memory"
	}
	for row := range slices.Chunk(values, len(columns)) {
		literals := make([]string, len(row))
		for i, value := range row {
			literals[i] = s.literal(value, kinds[i])
		}
		rows = append(rows, "("+strings.Join(literals, ", ")+")")
	}
	for some := range slices.Chunk(rows, 2000) {
		script += "; insert into " + d.Quote(name) + " values " + strings.Join(some, ", ")
	}
	s.do(script)
}

func (s scene) typeName(kind string) string {
	name, ok := s.types[kind]
	if !ok {
		name = kind
	}
	if s.isClickHouse() {
		return "Nullable(" + name + ")"
	}
	return name
}

// literal writes a value. An instant is given as the wall clock of Shanghai.
func (s scene) literal(value, kind string) string {
	text := warehouse.TextLiteral(s.source.Dialect(), value)
	switch {
	case value == null:
		return "NULL"
	case s.name == "Trino":
		return "CAST(" + text + " AS " + s.typeName(kind) + ")"
	case !s.isClickHouse() || kind == "date" || strings.HasPrefix(s.types[kind], "String"):
		return text
	case kind == "instant" || kind == "timestamp":
		t, _ := time.ParseInLocation(time.DateTime, value, shanghai)
		return fmt.Sprint(t.Unix())
	}
	return strings.ToLower(value)
}

var slot = time.Date(2027, 1, 2, 1, 0, 0, 0, time.FixedZone("", 8*3600))

func newCheck(source warehouse.Source, spec string) (jobs.Kind, error) {
	return newKind(check.New, map[string]jobs.Source{"db": source}, spec)
}

func newKind(parse func(configs.Node, jobs.Env) jobs.Kind, sources map[string]jobs.Source, spec string) (jobs.Kind, error) {
	secrets := &configs.Secrets{}
	loader := configs.NewLoader(secrets)
	kind := parse(loader.Parse("sluice.yaml", []byte(spec)),
		jobs.Env{Job: "check", Zone: shanghai, Clock: jobs.SystemClock{}, Secrets: secrets, Sources: sources})
	return kind, loader.Err()
}

// check runs rules, given as YAML mappings, on a table. Files go to the folder it returns.
func (s scene) check(table string, rules ...string) ([]jobs.RuleResult, string) {
	s.Helper()
	sources := map[string]jobs.Source{"db": s.source}
	if s.far != nil {
		sources["far"] = s.far
	}
	kind, err := newKind(check.New, sources, fmt.Sprintf("{source: db, details: {format: csv}, tables: [{table: %q, rules: [%s]}]}", table, strings.Join(rules, ", ")))
	if err != nil {
		s.Fatal(err)
	}
	dir := s.TempDir()
	out, err := kind.Step(s.Context(), jobs.Attempt{Job: "check", Slot: slot, Now: slot, Dir: dir})
	if err != nil || len(out.Rules) < len(rules) {
		s.Fatalf("got %+v, %v", out, err)
	}
	return out.Rules, dir
}

func (s scene) rows(query string) [][]warehouse.Value {
	s.Helper()
	var rows [][]warehouse.Value
	err := s.source.Read(s.Context(), func(session warehouse.Session) (err error) {
		rows, err = warehouse.All(s.Context(), session, query)
		return err
	})
	if err != nil {
		s.Fatalf("%v\nin: %s", err, query)
	}
	return rows
}

// count is how many rows the table t has.
func (s scene) count() int64 {
	s.Helper()
	return s.rows("select count(*) from t")[0][0].Int()
}

func (s scene) await(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting for %s", what)
		}
	}
}
