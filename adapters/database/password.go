package database

import (
	"regexp"
	"strings"

	"github.com/sluicebot/sluice/adapters/database/base"
	"github.com/sluicebot/sluice/adapters/database/sqlserver"
)

// secretPattern matches what may be a secret in the rest of a URL: a parameter, or the password in
// oracle:thin:user/password@host.
var secretPattern = regexp.MustCompile(`(?i)pass|pwd|secret|token|credential|:thin:[^@]`)

// CutPassword removes the password from scheme://user:password@host. It reports false if the rest
// may still contain a secret. Then the whole URL must be treated as one.
func CutPassword(address string) (rest, password string, ok bool) {
	scheme, after, _ := strings.Cut(address, "//")
	// In JDBC's host:1433;password=p@ss, the @ is part of the password.
	if at := base.CredentialsEnd(after); at >= 0 && !sqlserver.JDBCAddress.MatchString("//"+after) {
		user, written, _ := strings.Cut(after[:at], ":")
		address, password = scheme+"//"+user+after[at:], base.Unescaped(written)
	}
	return address, password, !secretPattern.MatchString(address)
}
