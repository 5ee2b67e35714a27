package files

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// raw returns a path as the server knows it.
func (s *Source) raw(name string) string {
	encoded, _ := s.charset.NewEncoder().String(path.Join(s.base, name)) // Find has tried it
	return encoded
}

// readName decodes a listed name, and reports whether it was in the source's encoding.
func (s *Source) readName(raw string) (name string, ok bool) {
	name, _ = s.charset.NewDecoder().String(raw) // bad bytes become U+FFFD
	again, err := s.charset.NewEncoder().String(name)
	return name, err == nil && again == raw && utf8.ValidString(name)
}

func beyondASCII(text string) bool { return utf8.RuneCountInString(text) != len(text) }

// matches takes a name such as report[1].csv as it is written too, which is most likely what is meant.
func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok || name == pattern
}

func errEncoding(dir string) error {
	return fmt.Errorf("%s has names that are not in the source's `encoding`; set it to the server's, such as gbk or utf-8", dir)
}

// checkEncoding looks for a sign that a name was asked for in another encoding than the
// server's, which would hide it for good. A folder that cannot be listed gives none.
func (f *finder) checkEncoding(ctx context.Context, name string) {
	parts := strings.SplitAfter(name, "/")
	i := slices.IndexFunc(parts, beyondASCII)
	if i < 0 || f.server.busy() {
		return
	}
	dir := path.Clean(strings.Join(parts[:i], ""))
	f.sift(dir, strings.TrimSuffix(parts[i], "/"), f.ask(ctx, request{op: opList, dir: f.raw(dir)}).entries)
}

// sift returns the entries that match, by their decoded names. As in a shell, a wildcard
// skips names that start with a dot, which is how unfinished uploads are often hidden.
func (f *finder) sift(dir, pattern string, entries []entry) (matched []entry) {
	for _, e := range entries {
		raw, readable := e.name, false
		if e.name, readable = f.readName(raw); strings.HasPrefix(e.name, ".") && !strings.HasPrefix(pattern, ".") {
			continue
		}
		switch match := matches(pattern, e.name); {
		case match && (readable || e.name == raw || e.kind == regular): // it can be asked about, or need not be
			matched = append(matched, e)
		case match, beyondASCII(pattern) && (!readable || matches(pattern, raw)):
			f.misread = errEncoding(dir)
		}
	}
	return matched
}
