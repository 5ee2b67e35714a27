package trino

import (
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/locale"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

// causes maps the server's error codes to their causes.
var causes = map[string]locale.Code{
	"TABLE_NOT_FOUND":     warehouse.NoTable,
	"COLUMN_NOT_FOUND":    warehouse.NoColumn,
	"SCHEMA_NOT_FOUND":    warehouse.NoDatabase,
	"CATALOG_NOT_FOUND":   warehouse.NoDatabase,
	"PERMISSION_DENIED":   warehouse.Denied,
	"SYNTAX_ERROR":        warehouse.BadSQL,
	"EXCEEDED_TIME_LIMIT": warehouse.TimedOut,
}

func (*engine) Diagnose(err error) base.Diagnosis {
	failure, ok := errors.AsType[*trino.ErrTrino](err)
	if !ok {
		return base.Diagnosis{}
	}
	return base.Diagnosis{
		Code:  failure.ErrorName,
		Cause: causes[failure.ErrorName],
	}
}

func (*engine) Dropped(err error) bool {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return slices.Contains(nodeFailures, failure.ErrorName)
	}
	// A coordinator that restarted no longer knows the query.
	failure, ok := errors.AsType[*trino.ErrQueryFailed](err)
	return ok && (failure.StatusCode == http.StatusNotFound || failure.StatusCode == http.StatusGone || failure.StatusCode >= http.StatusBadGateway)
}

// nodeFailures are the errors of a cluster that lost a node, or is restarting.
var nodeFailures = []string{
	"SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN", "REMOTE_HOST_GONE", "REMOTE_TASK_ERROR", "REMOTE_TASK_MISMATCH",
	"TOO_MANY_REQUESTS_FAILED", "PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "NO_NODES_AVAILABLE",
}

// LoginRefused implements base.StatementAuthenticator.
func (*engine) LoginRefused(err error) bool {
	failure, ok := errors.AsType[*trino.ErrQueryFailed](err)
	return ok && failure.StatusCode == http.StatusUnauthorized
}

// simplifyError removes what the driver adds to the server's message: the prefix
// "query failed (200 OK)", and quotes, which masking would take for those of a value.
func simplifyError(err error) error {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return failure
	}
	if failure, ok := errors.AsType[*trino.ErrQueryFailed](err); ok && failure.Reason != nil {
		return unquotedError{err, failure.Reason.Error()}
	}
	return err
}

// unquotedError prints an error without the quotes around its reason.
type unquotedError struct {
	err    error
	reason string
}

func (e unquotedError) Unwrap() error { return e.err }

func (e unquotedError) Error() string {
	return strings.Replace(e.err.Error(), strconv.Quote(e.reason), e.reason, 1)
}
