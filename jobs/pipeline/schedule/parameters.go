package schedule

import "strings"

// ReplaceParameters returns the text with each date parameter replaced by what replace
// returns for it as written, such as ${yyyymmdd}.
func (t Template) ReplaceParameters(replace func(parameter string) string) string {
	return parameter.ReplaceAllStringFunc(t.source, func(found string) string {
		if strings.HasPrefix(found, "$$") {
			return found[1:]
		}
		return replace(found)
	})
}
