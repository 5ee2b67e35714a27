package lineage

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/watch/lineage/dbt"
)

type check struct {
	jobs.Kind
	tables []Checked
}

func (check) Traits() jobs.Traits  { return jobs.Traits{Pool: "dw"} }
func (c check) Checked() []Checked { return c.tables }

func dw(schema, table string) Name { return Name{Source: "dw", Schema: schema, Table: table} }

func all(from *Node, next Direction) []Step {
	steps, _ := Walk(from, next, math.MaxInt, math.MaxInt)
	return steps
}

func format(steps []Step) string {
	var names []string
	for _, s := range steps {
		names = append(names, s.Name)
	}
	return strings.Join(names, " ")
}

func TestEveryKindOfEdgeJoinsOneGraph(t *testing.T) {
	manifest, err := dbt.ReadFile("dbt/testdata/manifest.json")
	if err != nil {
		t.Fatal(err)
	}
	g := Build(Inputs{
		Sources: []string{"dw"},
		Tables:  []Name{dw("ods", "raw_orders"), dw("mart", "fct_orders")},
		Links:   append(FromDBT(manifest, "dw"), Link{dw("mart", "fct_orders"), dw("mart", "v_orders")}),
		Jobs: []*jobs.Job{
			{Name: "load", Writes: []string{"ODS.Raw_Orders"}},
			{Name: "quality", Kind: check{tables: []Checked{{"dw", "mart.v_orders"}}}},
			{Name: "export", After: []jobs.Dependency{{Job: "quality"}, {Job: "export"}}, Writes: []string{"dw.out.file"}},
			{Name: "mail", Reads: []string{"file"}},
		},
	})
	want := "dw.ods.raw_orders dw.mart.fct_orders dw.mart.v_orders quality export dw.out.file mail"
	if got := format(all(g.Job("load"), Downstream)); got != want {
		t.Errorf("downstream of load: %s\nwant: %s", got, want)
	}
	if steps, more := Walk(g.Job("mail"), Upstream, 2, 10); format(steps) != "dw.out.file export" || !more {
		t.Errorf("two steps upstream of mail: %s, more %t", format(steps), more)
	}
	if steps, more := Walk(g.Job("load"), Downstream, 10, 1); len(steps) != 1 || !more {
		t.Errorf("one node downstream of load: %s, more %t", format(steps), more)
	}
}

func TestAnAmbiguousNameIsNotGuessed(t *testing.T) {
	dev := Name{Source: "dev", Schema: "ods", Table: "orders"}
	g := Build(Inputs{
		Sources: []string{"dw", "dev"}, Tables: []Name{dw("ods", "orders"), dev, dw("ods", "a.b")},
		Jobs: []*jobs.Job{{Name: "shell", Writes: []string{"ods.orders"}}, {Name: "sql", Kind: check{}, Reads: []string{"orders"}}},
	})
	if up := g.Table(dev).Upstream; len(up) > 0 || len(g.Table(dw("ods", "orders")).Upstream) > 0 {
		t.Errorf("a job with no source was joined to one of two tables: %v", up)
	}
	if got := format(all(g.Job("sql"), Upstream)); got != "dw.ods.orders" {
		t.Errorf("a job of the source dw reads %s", got)
	}
	for _, node := range g.Nodes() {
		if found := g.Tables(node.Name); node.Job == nil && (len(found) != 1 || found[0] != node) {
			t.Errorf("%s does not find itself: %v", node.Name, found)
		}
	}
}

func TestWhoMayViewANode(t *testing.T) {
	schema, reader := &jobs.Job{Name: "dw.hr"}, &jobs.Job{Name: "report", Reads: []string{"dw.hr.pay", "dw.ods.orders"}}
	g := Build(Inputs{Sources: []string{"dw"}, Jobs: []*jobs.Job{reader}, SchemaOf: func(n Name) jobs.Owned {
		return map[string]jobs.Owned{"hr": schema}[n.Schema]
	}})
	isReader := func(job jobs.Owned) bool { return job == reader }
	if g.Table(dw("hr", "pay")).VisibleTo(isReader) || !g.Table(dw("ods", "orders")).VisibleTo(isReader) {
		t.Error("a watched table is its schema's alone, and any other is its jobs'")
	}
}

func random(r *rand.Rand, tables, jobCount, reach int) Inputs {
	in := Inputs{Sources: []string{"dw"}}
	for i := range tables {
		in.Tables = append(in.Tables, dw("ods", fmt.Sprint("t", i)))
	}
	for i := range jobCount {
		written := r.IntN(tables)
		read := func() string { return fmt.Sprint("ods.t", min(r.IntN(written+reach), tables-1)) }
		in.Jobs = append(in.Jobs, &jobs.Job{Name: fmt.Sprint("j", i), Reads: []string{read(), read()}, Writes: []string{fmt.Sprint("ods.t", written)}})
	}
	return in
}

// A cause is failing and is upstream. Any failing node upstream of the cause is in a cycle with it.
func TestCausesAreRootsEvenAmongCycles(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		g := Build(random(r, 12, 8, 3))
		failing := map[*Node]bool{}
		for range 4 {
			failing[g.Nodes()[r.IntN(len(g.Nodes()))]] = true
		}
		upstream := func(n *Node) (nodes []*Node) {
			for _, s := range append(all(n, Upstream), Step{Node: n}) {
				if failing[s.Node] {
					nodes = append(nodes, s.Node)
				}
			}
			return nodes
		}
		causeOf := g.Causes(func(n *Node) bool { return failing[n] })
		for _, node := range g.Nodes() {
			cause := causeOf(node)
			if cause == nil && len(upstream(node)) == 0 {
				continue
			}
			if !slices.Contains(upstream(node), cause) {
				t.Fatalf("%s is blamed on %v", node.Name, cause)
			}
			for _, higher := range upstream(cause) {
				if !slices.Contains(upstream(higher), cause) {
					t.Fatalf("%s has the cause %s, although %s is further upstream", node.Name, cause.Name, higher.Name)
				}
			}
		}
	}
}

func BenchmarkLarge(b *testing.B) {
	in := random(rand.New(rand.NewPCG(1, 2)), 10_000, 15_000, 1)
	g := Build(in)
	b.Run("build", func(b *testing.B) {
		for b.Loop() {
			Build(in)
		}
	})
	b.Run("neighbourhood", func(b *testing.B) {
		for b.Loop() {
			Walk(g.Nodes()[0], Downstream, 3, 200)
		}
	})
	b.Run("causes", func(b *testing.B) {
		for b.Loop() {
			g.Causes(func(n *Node) bool { return n.Job == nil })
		}
	})
}
