package files

import (
	"io/fs"
	"strings"
)

// index answers requests for single names from a folder's listing.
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

// lookUp returns errAskAlone for a name that is listed in another case, because only the server
// knows whether its names are case-sensitive.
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
