package files

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// raw returns the full path of a name, in the server's encoding.
func (s *Source) raw(name string) string {
	encoded, _ := s.charset.NewEncoder().String(path.Join(s.base, name)) // Find has checked that it can be encoded
	return encoded
}

// readName decodes a listed name, and reports whether it was in the source's encoding.
func (s *Source) readName(raw string) (name string, ok bool) {
	name, _ = s.charset.NewDecoder().String(raw) // invalid bytes become U+FFFD
	again, err := s.charset.NewEncoder().String(name)
	return name, err == nil && again == raw && utf8.ValidString(name)
}

func hasNonASCII(text string) bool { return utf8.RuneCountInString(text) != len(text) }

// matches also accepts a name that equals the pattern. Whoever writes report[1].csv most likely
// means exactly that name.
func matches(pattern, name string) bool {
	ok, _ := path.Match(pattern, name)
	return ok || name == pattern
}

// checkEncoding looks for signs that the server's names are in another encoding than the source's,
// in which case the file would never be found. It ignores a folder that cannot be listed.
func (f *finder) checkEncoding(ctx context.Context, name string) {
	parts := strings.SplitAfter(name, "/")
	i := slices.IndexFunc(parts, hasNonASCII)
	if i < 0 || f.server.busy() {
		return
	}
	dir := path.Clean(strings.Join(parts[:i], ""))
	f.filter(dir, strings.TrimSuffix(parts[i], "/"), f.ask(ctx, request{op: opList, dir: f.raw(dir)}).entries)
}

// filter returns the entries whose decoded names match. As in a shell, a wildcard skips names that
// start with a dot, which are often unfinished uploads.
func (f *finder) filter(dir, pattern string, entries []entry) (matched []entry) {
	for _, e := range entries {
		raw := e.name
		name, readable := f.readName(raw)
		e.name = name
		if strings.HasPrefix(e.name, ".") && !strings.HasPrefix(pattern, ".") {
			continue
		}
		switch match := matches(pattern, e.name); {
		case match && (readable || e.name == raw || e.kind == regular): // its name can be sent back to the server, or no further request is needed
			matched = append(matched, e)
		case match, hasNonASCII(pattern) && (!readable || matches(pattern, raw)):
			f.encodingErr = fmt.Errorf("%s has names that are not in the source's `encoding`; set it to the server's, such as gbk or utf-8", dir)
		}
	}
	return matched
}
