package trino

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/jobs/warehouse"
)

var errorCodes = base.ErrorCodes[string]{
	Causes: base.Causes[string]{
		warehouse.NoTable:    {"TABLE_NOT_FOUND"},
		warehouse.NoColumn:   {"COLUMN_NOT_FOUND"},
		warehouse.NoDatabase: {"SCHEMA_NOT_FOUND", "CATALOG_NOT_FOUND"},
		warehouse.Denied:     {"PERMISSION_DENIED"},
		warehouse.BadSQL:     {"SYNTAX_ERROR"},
		warehouse.TimedOut:   {"EXCEEDED_TIME_LIMIT"},
	},
	// The cluster has lost a node, or is restarting.
	Dropped: strings.Fields(`SERVER_STARTING_UP SERVER_SHUTTING_DOWN REMOTE_HOST_GONE REMOTE_TASK_ERROR REMOTE_TASK_MISMATCH
		TOO_MANY_REQUESTS_FAILED PAGE_TRANSPORT_ERROR PAGE_TRANSPORT_TIMEOUT NO_NODES_AVAILABLE`),
}

func diagnose(err error) (d base.Diagnosis) {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return errorCodes.Diagnose(failure.ErrorName)
	}
	if failure, ok := errors.AsType[*trino.ErrQueryFailed](err); ok {
		status := failure.StatusCode
		d.LoginRefusedLate = status == http.StatusUnauthorized
		// A coordinator that has restarted no longer knows the query.
		d.Dropped = status == http.StatusNotFound || status == http.StatusGone || status >= http.StatusBadGateway
	}
	return d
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
