package sql_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/database"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	sqljob "github.com/sluicebot/sluice/jobs/kinds/sql"
	"github.com/sluicebot/sluice/jobs/watch/lineage"
)

func loadScript(t *testing.T, text string) jobs.Kind {
	t.Helper()
	secrets := &configs.Secrets{}
	loader := configs.NewLoader(secrets)
	root := loader.Parse("sluice.yaml", []byte(`
dw: {url: "sqlite:dw.db"}
sql:
  source: dw
  script: `+text))
	source := database.Open(root.Key("dw"), jobs.SourceEnv{Name: "dw", URL: "sqlite:dw.db", Scheme: "sqlite", Zone: time.UTC, Clock: jobs.SystemClock{}})
	kind := sqljob.New(root.Key("sql"), jobs.Env{Sources: map[string]jobs.Source{"dw": source}, Secrets: secrets})
	if err := loader.Err(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { source.Close() })
	return kind
}

func TestLineageKeepsDatesAndLeavesOutSecrets(t *testing.T) {
	t.Setenv("HIDDEN", "tenant_acme")
	kind := loadScript(t, "insert into ${env:HIDDEN}.t_$[yyyyMMdd-1] select * from s_${env:HIDDEN}, r where dt = '${yyyy-mm-dd}'")
	access := kind.(lineage.Accessor).Accessed()
	if got := fmt.Sprint(access.Reads, access.Writes); got != "[dw.r] [dw.t_$[yyyyMMdd-1]]" {
		t.Errorf("got %s", got)
	}
}

func TestATableThatAJobFillsAndReadsBackIsNotBlamedForItsSibling(t *testing.T) {
	const fillB = "insert into b select * from src where id not in (select id from a);"
	for name, c := range map[string]struct{ script, otherJobWrites, want string }{
		"read after it is filled":  {script: "insert into a select * from src;" + fillB, want: "dw.b"},
		"read before it is filled": {script: fillB + "insert into a select * from src;", want: "dw.b"},
		"only cleaned up":          {script: "delete from a where id is null;" + fillB, want: "dw.a"},
		"filled by others too":     {script: "insert into a select * from src;" + fillB, otherJobWrites: "dw.a", want: "dw.a"},
	} {
		t.Run(name, func(t *testing.T) {
			all := []*jobs.Job{{Name: "build", Kind: loadScript(t, c.script)}}
			if c.otherJobWrites != "" {
				all = append(all, &jobs.Job{Name: "land", Writes: []string{c.otherJobWrites}})
			}
			g := lineage.Build(lineage.Inputs{Sources: []string{"dw"}, Jobs: all})
			causeOf := g.Causes(func(n *lineage.Node) bool { return n.Name == "dw.a" || n.Name == "dw.b" })
			if got := causeOf(g.Tables("dw.b")[0]).Name; got != c.want {
				t.Errorf("b is blamed on %s, want %s", got, c.want)
			}
		})
	}
}
