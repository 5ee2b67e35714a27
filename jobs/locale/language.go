package locale

import "github.com/sluicebot/sluice/configs"

// Language is one that Sluice has a catalog for. The zero value is English.
type Language string

// The values of `language`.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Language) UnmarshalText(text []byte) error { return configs.OneOf(l, text, English, Chinese) }

// Say renders a catalog entry in this language. The arguments are as for New.
func (l Language) Say(code Code, args ...any) string { return New(code, args...).In(l) }
