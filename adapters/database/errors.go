package database

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// concealed makes the error of a statement safe to print. Every statement's error passes here.
func (s *source) concealed(ctx context.Context, statement string, err error) error {
	if err == nil || ctx.Err() != nil || errors.Is(err, warehouse.ErrDropped) {
		return err // not the server's answer to the statement
	}
	text := err.Error()
	if failed, ok := errors.AsType[*trino.ErrQueryFailed](err); ok && failed.Reason != nil {
		// The driver puts the whole message in quotes, where it would be taken for a value.
		text = strings.Replace(text, strconv.Quote(failed.Reason.Error()), failed.Reason.Error(), 1)
	}
	return s.exit.SQLError(err, text, statement)
}
