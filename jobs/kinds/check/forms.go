package check

import (
	"regexp"
	"sync"
)

// Forms returns the shape of each value of a format rule's `is`, check digits aside.
var Forms = sync.OnceValue(func() map[string]*regexp.Regexp {
	shapes := map[string]*regexp.Regexp{}
	for name, f := range forms {
		shapes[name] = regexp.MustCompile(f.regex().String())
	}
	return shapes
})
