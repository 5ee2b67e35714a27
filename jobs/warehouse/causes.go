package warehouse

import (
	"github.com/sluicebot/sluice/jobs/locale"
)

// The causes that a database's errors carry as a *jobs.Caused.
const (
	NoTable            locale.Code = "error:no_table"
	NoColumn           locale.Code = "error:no_column"
	NoDatabase         locale.Code = "error:no_database"
	BadLogin           locale.Code = "error:bad_login"
	Denied             locale.Code = "error:denied"
	BadSQL             locale.Code = "error:bad_sql"
	TimedOut           locale.Code = "error:timed_out"
	Locked             locale.Code = "error:locked"
	Reloading          locale.Code = "error:reloading"
	TooManyConnections locale.Code = "error:crowded"
	ConnectionRefused  locale.Code = "error:refused"
	UnknownHost        locale.Code = "error:unknown_host"
	Disconnected       locale.Code = "error:disconnected"
)
