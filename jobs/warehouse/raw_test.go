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
	adapters/sqldb/ jobs/warehouse/ jobs/mask/
	jobs/monitor/result.go jobs/monitor/wording.go jobs/suggest/sample.go jobs/wait/ready.go
	jobs/quality/bounds.go jobs/quality/cluster.go jobs/quality/columns.go jobs/quality/doctor.go
	jobs/quality/extremes.go jobs/quality/formula.go
	jobs/quality/freshness.go jobs/quality/groups.go jobs/quality/measure.go jobs/quality/newest.go
	jobs/quality/reconcile.go jobs/quality/rows.go jobs/quality/shown.go jobs/quality/sink.go
`)

// otherRaw lists the folders in which Raw is the method of a config's node.
var otherRaw = strings.Fields("configs/ cmd/importer/ jobs/dbt/")

func TestOnlyAFewFilesReadAValuesText(t *testing.T) {
	const root = "../.."
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		name := strings.TrimPrefix(filepath.ToSlash(path), root+"/")
		listed := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") ||
			slices.ContainsFunc(slices.Concat(mayReadValues, otherRaw), listed) {
			return err
		}
		positions := gotoken.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for n := range ast.Preorder(file) {
			if method, ok := n.(*ast.SelectorExpr); ok && (method.Sel.Name == "Raw" || method.Sel.Name == "Native") {
				t.Errorf("%s calls %s, which skips masking; show a value through mask.Exit", positions.Position(n.Pos()), method.Sel.Name)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
