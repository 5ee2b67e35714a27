package locale

import (
	"fmt"
	"slices"
)

// Sprintf formats wording that is not in the catalog yet.
func (l Language) Sprintf(en, zh string, args ...any) string {
	args = slices.Clone(args)
	for i, arg := range args {
		if text, ok := arg.(Text); ok {
			args[i] = text.In(l)
		}
	}
	if l == Chinese {
		return fmt.Sprintf(zh, args...)
	}
	return fmt.Sprintf(en, args...)
}

// Textf holds wording that is not in the catalog yet.
func Textf(en, zh string, args ...any) Text {
	return Pair(English.Sprintf(en, zh, args...), Chinese.Sprintf(en, zh, args...))
}

// Pair holds finished wording that is not in the catalog yet.
func Pair(en, zh string) Text { return record{En: en, Zh: zh}.text() }
