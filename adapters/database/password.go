package database

import (
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/adapters/database/sqlserver"
)

// secretish finds what may be a secret in the rest of a URL: a parameter, or the password
// of oracle:thin:user/password@host.
var secretish = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|:thin:[^@]`)

// CutPassword takes the password out of scheme://user:password@host. It reports false if
// what is left may still hold a secret, so that the whole URL must be kept as one.
func CutPassword(address string) (rest, password string, ok bool) {
	scheme, after, _ := strings.Cut(address, "//")
	// In JDBC's host:1433;password=p@ss the @ is no end of credentials.
	if at := base.CredentialsEnd(after); at >= 0 && !sqlserver.JDBCAddress.MatchString("//"+after) {
		user, written, _ := strings.Cut(after[:at], ":")
		address, password = scheme+"//"+user+after[at:], base.Unescaped(written)
	}
	return address, password, !secretish.MatchString(address)
}
