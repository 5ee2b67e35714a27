package chat

import (
	"context"
	"log/slog"
	"strings"
	"testing"
)

func TestAnAnswerThatPanicsIsLogged(t *testing.T) {
	var log strings.Builder
	responder := NewResponder(Env{Log: slog.New(slog.NewTextHandler(&log, nil))})
	responder.Go(func(context.Context) error { panic("a planted fault") })
	responder.Wait(t.Context())
	if got := log.String(); !strings.Contains(got, "a planted fault") || !strings.Contains(got, "responder_test.go") {
		t.Errorf("the log has %q", got)
	}
}
