package files

import (
	"io/fs"
	"strings"
)

// index answers for single names from a folder's listing.
type index struct {
	entries map[string]entry // by name in lower case
	err     error
}

func newIndex(listing answer) *index {
	x := &index{make(map[string]entry, len(listing.entries)), listing.err}
	for _, e := range listing.entries {
		x.entries[strings.ToLower(e.name)] = e
	}
	return x
}

// lookUp leaves to the server whether a name in another case is the same name.
func (x *index) lookUp(name string) answer {
	switch e, listed := x.entries[strings.ToLower(name)]; {
	case listed && e.name == name && e.kind != unresolved:
		return answer{entry: e}
	case !listed && x.err == nil:
		return answer{err: fs.ErrNotExist}
	case missing(x.err):
		return answer{err: x.err}
	}
	return answer{err: errAskAlone}
}
