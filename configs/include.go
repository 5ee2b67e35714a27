package configs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Include reads the files that a list of paths or globs names, in order and each
// once. A glob may match nothing; a plain path must exist.
func (n Node) Include() []Node {
	var files []Node
	seen := map[string]bool{filepath.Join(n.file.dir, filepath.Base(n.file.name)): true}
	for _, item := range n.Items() {
		for _, path := range item.matches() {
			if seen[path] {
				continue
			}
			seen[path] = true
			name := n.nameOf(path)
			if data, err := readLimited(path, MaxFileSize); err != nil {
				item.Errorf("cannot read %s: %v", name, err)
			} else {
				files = append(files, n.file.loader.Parse(name, data))
			}
		}
	}
	for _, item := range n.Items() {
		item.warnOfOtherExtension(seen)
	}
	return files
}

// nameOf returns a path as the user would type it.
func (n Node) nameOf(path string) string {
	if rel, err := filepath.Rel(n.file.dir, path); err == nil {
		return filepath.Join(filepath.Dir(n.file.name), rel)
	}
	return path
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, "*?[{") }

func (n Node) matches() []string {
	pattern := n.Text()
	info, err := os.Stat(n.Path(pattern))
	switch {
	case err == nil && info.IsDir():
		n.Errorf("include %q is a folder; write it as %q", pattern, filepath.Join(pattern, "*.yaml"))
		return nil
	case err == nil || !isGlob(pattern) && !errors.Is(err, fs.ErrNotExist):
		return []string{n.Path(pattern)}
	}
	paths, err := n.glob(pattern)
	report := n.Errorf
	if isGlob(pattern) {
		report = n.Warnf
	}
	if err != nil {
		n.Errorf("include %q: %v", pattern, err)
	} else if len(paths) == 0 {
		report("include %q matches no file; paths are relative to %s", pattern, n.file.dir)
	}
	return paths
}

// glob expands a pattern. Special characters in the name of the config's own folder are not treated
// as wildcards. It skips hidden files, which editors and archivers leave beside the real ones. It
// fails on a folder that cannot be read, because otherwise a reload would drop that folder's jobs.
func (n Node) glob(pattern string) ([]string, error) {
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	dir := n.Path(base)
	options := []doublestar.GlobOption{doublestar.WithFailOnIOErrors(), doublestar.WithNoHidden()}
	if strings.Contains(rest, "**") {
		options = append(options, doublestar.WithNoFollow(), doublestar.WithFilesOnly()) // links may form a cycle
	}
	paths, err := doublestar.Glob(os.DirFS(dir), rest, options...)
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	slices.Sort(paths)
	return paths, err
}

// warnOfOtherExtension warns about a .yml file that the pattern *.yaml leaves out, or the reverse.
func (n Node) warnOfOtherExtension(included map[string]bool) {
	pattern := n.Text()
	ending := filepath.Ext(pattern)
	other := map[string]string{".yaml": ".yml", ".yml": ".yaml"}[ending]
	if other == "" || !isGlob(pattern) {
		return
	}
	paths, _ := n.glob(strings.TrimSuffix(pattern, ending) + other) // matches has already reported any error
	if i := slices.IndexFunc(paths, func(path string) bool { return !included[path] }); i >= 0 {
		n.Warnf("include %q leaves out %s; if that holds jobs, end its name in %s", pattern, n.nameOf(paths[i]), ending)
	}
}
