package warehouse

import (
	"go/ast"
	"go/parser"
	gotoken "go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayReadValues lists the folders and files that may get at a value's text. Before you add
// one, make sure that the text only goes into a comparison, into SQL, or to mask.Exit.
var mayReadValues = strings.Fields(`
	adapters/database/ jobs/warehouse/ jobs/mask/
	jobs/kinds/monitor/result.go jobs/kinds/monitor/template.go cmd/scaffold/suggest/sample.go jobs/kinds/wait/ready.go
	jobs/kinds/check/cluster.go jobs/kinds/check/doctor_masking.go jobs/kinds/check/fetch.go
	jobs/kinds/check/masking.go jobs/kinds/check/offenders.go jobs/kinds/check/sink.go
	jobs/rules/bounds.go jobs/rules/columns.go jobs/rules/formula.go jobs/rules/freshness.go jobs/rules/measure.go jobs/rules/metric.go
	jobs/rules/newest.go jobs/rules/reconcile.go jobs/rules/spool/spool.go jobs/rules/values.go jobs/rules/wording.go
`)

// otherRaw lists the folders and files in which Raw belongs to a config's node, to parsed JSON or to a fake's message.
var otherRaw = strings.Fields("configs/ cmd/scaffold/importer/ jobs/watch/lineage/dbt/ jobs/locale/json.go e2e/")

// maySkipMasking lists the files that may say that a text has been masked already.
var maySkipMasking = strings.Fields(`
	jobs/kind.go jobs/mask/ jobs/pipeline/runner/mask.go jobs/kinds/monitor/monitor.go
	jobs/kinds/check/doctor_masking.go jobs/kinds/check/run.go jobs/kinds/check/masking.go
`)

func TestOnlyAFewFilesReadAValuesText(t *testing.T) {
	confine(t, slices.Concat(mayReadValues, otherRaw), "Raw", "RawTexts", "Native")
}

func TestOnlyAFewFilesMaySkipMasking(t *testing.T) {
	confine(t, maySkipMasking, "MaskedByColumn", "RedactOnly", "Exempt")
}

// confine fails for each use of the names in product code outside the allowed folders and files.
func confine(t *testing.T, allowed []string, names ...string) {
	const root = "../.."
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), root+"/")
		listed := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") || slices.ContainsFunc(allowed, listed) {
			return err
		}
		positions := gotoken.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for n := range ast.Preorder(file) {
			var used ast.Expr
			switch n := n.(type) {
			case *ast.SelectorExpr:
				used = n.Sel
			case *ast.KeyValueExpr:
				used = n.Key
			}
			if id, ok := used.(*ast.Ident); ok && slices.Contains(names, id.Name) {
				t.Errorf("%s uses %s, which skips masking; show a value through mask.Exit", positions.Position(n.Pos()), id.Name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
