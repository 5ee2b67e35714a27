package base

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
	"github.com/sluicebot/sluice/jobs/mask"
)

const (
	defaultMaxQueries = 4
	maxQueriesLimit   = 256
)

type spec struct {
	URL        configs.Node   `yaml:"url,required"`
	User       string         `yaml:"user"`
	Password   configs.Secret `yaml:"password"`
	MaxQueries int            `yaml:"max_queries"`
	Timezone   string         `yaml:"timezone"`
}

// Settings is a source's config, as an engine receives it.
type Settings struct {
	Node     configs.Node // the `url` key, which resolves relative paths and conceals secrets
	Scheme   string
	Rest     string // the URL after "scheme:"
	user     string // the `user` key
	password string // the `password` key
	Zone     *time.Location
}

// Open reads a database's entry under `sources`, and does not connect. It returns a
// warehouse.Source, or nil after reporting a problem.
func Open(n configs.Node, env jobs.SourceEnv, newEngine Constructor) jobs.Source {
	s := spec{MaxQueries: defaultMaxQueries}
	ok := n.Decode(&s)
	if s.MaxQueries < 1 || s.MaxQueries > maxQueriesLimit {
		n.Key("max_queries").Errorf("max_queries must be from 1 to %d", maxQueriesLimit)
		ok = false
	}
	zone := cmp.Or(env.Zone, time.UTC)
	if s.Timezone != "" {
		named, err := time.LoadLocation(strings.TrimSpace(s.Timezone))
		if err != nil {
			n.Key("timezone").Errorf("unknown timezone %q; use a name such as Asia/Shanghai or UTC", s.Timezone)
			ok = false
		}
		zone = cmp.Or(named, zone)
	}
	address := strings.TrimSpace(env.URL)
	if prefix, after, _ := strings.Cut(address, ":"); strings.EqualFold(prefix, "jdbc") {
		address = after
	}
	_, rest, _ := strings.Cut(address, ":")
	e, err := newEngine(Settings{
		Node: s.URL, Scheme: env.Scheme, Rest: rest, Zone: zone,
		user: strings.TrimSpace(s.User), password: string(s.Password),
	})
	if err != nil {
		s.URL.Errorf("url: %v", err)
	}
	if err != nil || !ok {
		return nil
	}
	return newSource(env.Name, e, s.MaxQueries, zone, env.Clock, mask.NewExit(n.Redact))
}

// URL parses scheme://user:password@host/path?query. The password needs no escaping, even if it has
// @, # or /. The `user` and `password` keys, and JDBC's parameters of those names, end up in the
// result's User. An error never quotes the URL.
func (s Settings) URL() (*url.URL, error) {
	malformed := errors.New("write it as " + s.Scheme + "://user@host:port/database, and the password under `password`")
	rest, ok := strings.CutPrefix(s.Rest, "//")
	if !ok {
		return nil, malformed
	}
	var user, password string
	if at := CredentialsEnd(rest); at >= 0 {
		user, password, _ = strings.Cut(rest[:at], ":")
		rest = rest[at+1:]
	}
	rest, parameters, _ := strings.Cut(rest, "?")
	query := url.Values{}
	for parameter := range strings.SplitSeq(parameters, "&") {
		switch key, value, _ := strings.Cut(parameter, "="); key {
		case "":
		case "user":
			user = value
		case "password":
			password = value
		default:
			query.Add(key, Unescaped(value))
		}
	}
	s.Node.Conceal(password)
	s.Node.Conceal(Unescaped(password))
	u, err := url.Parse(s.Scheme + "://" + rest)
	if err != nil || u.Fragment != "" {
		return nil, malformed
	}
	u.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	user = cmp.Or(s.user, Unescaped(user))
	password = cmp.Or(s.password, Unescaped(password))
	if password != "" {
		u.User = url.UserPassword(user, password)
	} else if user != "" {
		u.User = url.User(user)
	}
	return u, nil
}

// CredentialsEnd returns the index of the @ before the host, or -1. It is the last @ that is not in
// a parameter's value.
func CredentialsEnd(rest string) int {
	for at := strings.LastIndexByte(rest, '@'); at >= 0; at = strings.LastIndexByte(rest[:at], '@') {
		before, parameters, _ := strings.Cut(rest[:at], "?")
		if _, err := url.Parse("//" + before[strings.LastIndexByte(before, '@')+1:]); err != nil || !strings.Contains(parameters, "=") {
			return at
		}
	}
	return -1
}

// Unescaped decodes escapes such as %40. If the text has a % that starts no escape, it is returned
// unchanged.
func Unescaped(text string) string {
	if decoded, err := url.PathUnescape(text); err == nil {
		return decoded
	}
	return text
}

// ZoneName returns a zone's IANA name, or "" if it is the machine's zone and has no name.
func ZoneName(zone *time.Location) string {
	if name := zone.String(); name != "Local" && !strings.HasPrefix(name, "/") {
		return name
	}
	path, _ := os.Readlink("/etc/localtime")
	_, name, _ := strings.Cut(path, "zoneinfo/")
	return name
}

// ZoneOrOffset returns a zone's IANA name or, if it has none, its present offset such as +08:00.
func ZoneOrOffset(zone *time.Location) string {
	return cmp.Or(ZoneName(zone), time.Now().In(zone).Format("-07:00"))
}

// HostPort returns a URL's host and port.
func HostPort(u *url.URL, defaultPort string) (string, error) {
	switch {
	case u.Hostname() == "":
		return "", fmt.Errorf("name the server, as in %s://user@host:%s/database", u.Scheme, defaultPort)
	case u.Port() == "":
		return net.JoinHostPort(u.Hostname(), defaultPort), nil
	}
	return u.Host, nil
}

// TakeParameter removes a parameter that may be written under several names, in any
// letter case, and returns its value.
func TakeParameter(parameters url.Values, names ...string) (value string) {
	for key := range parameters {
		for _, name := range names {
			if strings.EqualFold(key, name) {
				value = parameters.Get(key)
				parameters.Del(key)
			}
		}
	}
	return value
}

// IsTrue reports whether a parameter's value is "true", "1" or the like.
func IsTrue(value string) bool {
	yes, _ := strconv.ParseBool(value)
	return yes
}
