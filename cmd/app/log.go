package app

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/mask"
)

// NewLog returns a structured logger that prints no secret.
func NewLog(w io.Writer, level slog.Level, secrets *configs.Secrets) *slog.Logger {
	return slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{
		Level: level,
		// Redact before the handler quotes the value, because quoting could change how a secret is
		// spelled.
		ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			_, isError := a.Value.Any().(error)
			kind := a.Value.Kind()
			if isError || a.Key == "panic" { // these may quote a source
				a.Value = slog.StringValue(mask.NewExit(secrets.Redact).Text(fmt.Sprint(a.Value.Any())))
			} else if kind == slog.KindString || kind == slog.KindAny {
				a.Value = slog.StringValue(secrets.Redact(fmt.Sprint(a.Value.Any())))
			}
			return a
		},
	}))
}
