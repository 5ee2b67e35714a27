package script_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/sluicebot/sluice/adapters/sqldb"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/lineage"
	"github.com/sluicebot/sluice/jobs/script"
)

func TestLineageKeepsDatesAndLeavesOutSecrets(t *testing.T) {
	t.Setenv("HIDDEN", "tenant_acme")
	secrets := &configs.Secrets{}
	loader := configs.NewLoader(secrets)
	root := loader.Parse("sluice.yaml", []byte(`
dw: {url: "sqlite:dw.db"}
sql:
  source: dw
  script: insert into ${env:HIDDEN}.t_$[yyyyMMdd-1] select * from s_${env:HIDDEN}, r where dt = '${yyyy-mm-dd}'`))
	source := sqldb.Open(root.Key("dw"), jobs.SourceEnv{Name: "dw", URL: "sqlite:dw.db", Scheme: "sqlite", Zone: time.UTC, Clock: jobs.SystemClock{}})
	kind := script.New(root.Key("sql"), jobs.Env{Sources: map[string]jobs.Source{"dw": source}, Secrets: secrets})
	if err := loader.Err(); err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	reads, writes := kind.(lineage.Accessor).Accessed()
	if got := fmt.Sprint(reads, writes); got != "[dw.r] [dw.t_$[yyyyMMdd-1]]" {
		t.Errorf("got %s", got)
	}
}
