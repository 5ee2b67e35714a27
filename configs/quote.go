package configs

import (
	"regexp"
	"strconv"
)

var (
	plainWord = regexp.MustCompile(`^[\pL_][\pL\pN_.]*$`)
	keyword   = regexp.MustCompile(`(?i)^(null|true|false|yes|no|on|off|y|n)$`)
)

// Quote returns a YAML value that reads back as exactly this text, with nothing filled in.
func Quote(text string) string {
	if plainWord.MatchString(text) && !keyword.MatchString(text) {
		return text
	}
	return strconv.Quote(escape.Replace(text)) // every Go escape is also valid in YAML
}
