// Package email sends messages and their files by SMTP.
package email

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log/slog"
	netmail "net/mail"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs/doctor"
)

// ChannelKeys are the keys of a `channels` entry that make it a mail channel.
var ChannelKeys = configs.Keys[channelSpec]()

type spec struct {
	URL      string         `yaml:"url,required"`
	Password configs.Secret `yaml:"password"`
	From     string         `yaml:"from"`
	StartTLS *bool          `yaml:"starttls"`
	CAFile   string         `yaml:"ca_file"`
	MaxFile  configs.Size   `yaml:"max_file"`
}

type channelSpec struct {
	Email configs.Node `yaml:"email,required"`
}

// defaultMaxFile stays under the 20 MB that many servers accept, after base64 has made it a third
// larger.
const defaultMaxFile = 14 << 20

// Platform is one SMTP server. It implements chat.Platform.
type Platform struct {
	configured bool
	server     server
	from       *netmail.Address
	maxFile    int64
	log        *slog.Logger

	// delivered lists, by Message-ID, who already has a mail that was deferred for others.
	delivered sync.Map
}

// server is how to reach and log in to the SMTP server.
type server struct {
	host     string
	port     int
	user     string
	password configs.Secret
	implicit bool // TLS from the first byte
	startTLS bool // upgrade to TLS before sending anything
	tls      *tls.Config
}

// New reads the config's `smtp` section, which may be absent.
func New(section configs.Node, env chat.Env) *Platform {
	s := spec{MaxFile: defaultMaxFile}
	p := &Platform{configured: section.Exists(), log: env.Log}
	if !p.configured || !section.Decode(&s) {
		return p
	}
	p.server = s.server(section)
	p.maxFile = int64(s.MaxFile)
	var err error
	if p.from, err = netmail.ParseAddress(cmp.Or(s.From, p.server.user)); err != nil {
		section.Key("from").Errorf("smtp needs `from`, an address such as dq@example.com or \"Sluice <dq@example.com>\"")
		return p
	}
	if p.server.password != "" {
		p.server.user = cmp.Or(p.server.user, p.from.Address)
	}
	return p
}

func (s spec) server(section configs.Node) server {
	u, err := url.Parse(strings.TrimSpace(s.URL))
	if err != nil || u.Hostname() == "" || strings.Contains(u.Path+u.RawQuery+u.Fragment, "@") || u.Scheme != "smtp" && u.Scheme != "smtps" {
		section.Key("url").Errorf("url must look like smtps://user@host:465 or smtp://user@host:587; put the password in `password`")
		return server{}
	}
	inURL, _ := u.User.Password()
	section.Conceal(inURL)
	srv := server{host: u.Hostname(), user: u.User.Username(), password: cmp.Or(s.Password, configs.Secret(inURL))}
	srv.implicit = u.Scheme == "smtps" || u.Port() == "465"
	defaultPort := "25"
	if srv.implicit {
		defaultPort = "465"
	} else if srv.password != "" {
		defaultPort = "587"
	}
	if srv.port, err = strconv.Atoi(cmp.Or(u.Port(), defaultPort)); err != nil || srv.port < 1 || srv.port > 65535 {
		section.Key("url").Errorf("the port must be between 1 and 65535")
	}
	// Mail contains rows of data, so it crosses a network unencrypted only if the config says so.
	srv.startTLS = !isLocal(srv.host) || s.CAFile != ""
	if s.StartTLS != nil {
		srv.startTLS = *s.StartTLS
	}
	srv.tls = &tls.Config{ServerName: srv.host, MinVersion: tls.VersionTLS12, RootCAs: s.authorities(section.Key("ca_file"))}
	return srv
}

func (s spec) authorities(at configs.Node) *x509.CertPool {
	if s.CAFile == "" {
		return nil
	}
	pool := x509.NewCertPool()
	if pem, err := os.ReadFile(at.Path(s.CAFile)); err != nil {
		at.Errorf("cannot read ca_file: %v", err)
	} else if !pool.AppendCertsFromPEM(pem) {
		at.Errorf("ca_file holds no certificate; it must be PEM, which starts with -----BEGIN CERTIFICATE-----")
	}
	return pool
}

func isLocal(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}

var byMail = chat.AddressKind{
	Key: "email", Example: "lin@example.com", Of: func(p chat.Person) string { return p.Email },
	Parse: func(text string) (string, bool) {
		parsed, err := netmail.ParseAddress(text)
		if err != nil {
			return "", false
		}
		return parsed.Address, true
	},
}

// Channel implements chat.Platform.
func (p *Platform) Channel(node configs.Node, people chat.People) chat.Channel {
	var s channelSpec
	node.Decode(&s)
	if !p.configured {
		s.Email.Errorf("this channel needs the top-level `smtp` section; add it, with url and from")
	}
	return &channel{p, byMail.Recipients(s.Email, people)}
}

// Diagnose implements doctor.Diagnoser. It logs in and names the sender, and sends nothing.
func (p *Platform) Diagnose(ctx context.Context) []doctor.Finding {
	if !p.configured {
		return nil
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	client, err := p.server.connect(ctx)
	if err == nil {
		defer client.Quit() //nolint:errcheck // the result is already known
		if err = client.Mail(angled(p.from.Address)); err != nil {
			err = fmt.Errorf("send as %s: %w", p.from.Address, err)
		}
	}
	return doctor.Outcome(err, p.server.host+" takes mail from "+p.from.Address, "check url, password and from under smtp")
}

// Diagnose implements doctor.Diagnoser. The platform checks the server once for all its channels.
func (*channel) Diagnose(context.Context) []doctor.Finding { return nil }
