package mask

import (
	"slices"
	"strings"
)

// flagOf finds the password after a flag, such as -p, that means a password only to the given
// programs.
func flagOf(programs ...string) detector {
	const longestCommand = 200
	return func(text string, start, after int) span {
		line := text[max(start-longestCommand, 0):start]
		if !strings.HasSuffix(line, " ") {
			return span{}
		}
		line = line[strings.LastIndexAny(line, "\n;|&")+1:]
		if !slices.ContainsFunc(programs, func(program string) bool { return strings.Contains(line, program) }) {
			return span{}
		}
		return nextWord(text, start, after)
	}
}
