package email

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/textproto"
	"slices"
	"strings"
	"time"

	"github.com/wneessen/go-mail"
	"github.com/wneessen/go-mail/smtp"

	"github.com/sluicebot/sluice/bot/chat"
)

const (
	greetTimeout = 20 * time.Second
	sendTimeout  = 3 * time.Minute
)

// tooLarge is the SMTP code for a mail over the server's size limit.
const tooLarge = 552

// send delivers a letter or, if the server finds its files too large, its text alone.
func (p *Platform) send(ctx context.Context, l letter, to []string) error {
	err := p.deliver(ctx, l, to)
	if codeOf(err) == tooLarge && len(l.files) > 0 {
		l.files = nil
		l.lines = append(slices.Clip(l.lines), l.language.Say("chat:file_too_large"))
		err = p.deliver(ctx, l, to)
	}
	if codeOf(err) >= 500 {
		return chat.Permanent("%w", err)
	}
	return err
}

// deliver speaks SMTP step by step, because the library's Send fails for everyone when one address
// is refused. One colleague who has left would then stop all mail to the list.
func (p *Platform) deliver(ctx context.Context, l letter, to []string) error {
	ctx, hangUp := context.WithTimeout(ctx, sendTimeout)
	defer hangUp()
	client, err := p.server.connect(ctx)
	if err != nil {
		return err
	}
	defer client.Quit() //nolint:errcheck // the server has taken the mail, or said why not
	if err := client.Mail(angled(p.from.Address)); err != nil {
		return fmt.Errorf("send as %s, which `from` names: %w", p.from.Address, err)
	}
	earlier, _ := p.delivered.Load(l.id)
	delivered, _ := earlier.([]string)
	e := address(client, to, delivered)
	if len(e.accepted) > 0 {
		if err := p.write(client, l, to, e.refused); err != nil {
			return err
		}
		delivered = slices.Concat(delivered, e.accepted)
	}
	switch {
	case e.deferred != nil && len(delivered) > 0:
		p.delivered.Store(l.id, delivered)
		return fmt.Errorf("%w: %w", chat.ErrRecipient, e.deferred)
	case e.deferred != nil:
		return e.deferred
	case len(delivered) == 0:
		return errors.Join(e.refused...)
	}
	p.delivered.Delete(l.id)
	return nil
}

// envelope is the server's answer for each recipient.
type envelope struct {
	accepted []string
	refused  []error
	deferred error // set if a recipient must be tried again
}

func address(client *smtp.Client, to, delivered []string) (e envelope) {
	for _, recipient := range to {
		if slices.Contains(delivered, recipient) {
			continue
		}
		switch err := client.Rcpt(angled(recipient)); {
		case err == nil:
			e.accepted = append(e.accepted, recipient)
		case codeOf(err) >= 500:
			e.refused = append(e.refused, fmt.Errorf("%s: %w", recipient, err))
		default:
			e.deferred = fmt.Errorf("%s: %w", recipient, err)
		}
	}
	return e
}

// write sends the mail's content, with a line for each recipient that was refused.
func (p *Platform) write(client *smtp.Client, l letter, to []string, refused []error) error {
	for _, err := range refused {
		p.log.Warn("the mail server refused a recipient", "error", err)
		l.lines = append(slices.Clip(l.lines), l.language.Say("chat:not_delivered", "recipient", chat.OneLine(err.Error())))
	}
	msg, err := p.compose(l, to)
	if err != nil {
		return err
	}
	w, err := client.Data()
	if err == nil {
		_, err = msg.WriteTo(w)
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		_ = client.Close() // otherwise QUIT would complete a half-written mail
		return fmt.Errorf("send the mail: %w", err)
	}
	return nil
}

// connect returns a connection that is logged in, and closed when the context ends.
func (s server) connect(ctx context.Context) (*smtp.Client, error) {
	policy := mail.NoTLS
	if s.startTLS && !s.implicit {
		policy = mail.TLSMandatory
	}
	dialer, err := mail.NewClient(s.host, mail.WithPort(s.port), mail.WithTimeout(greetTimeout),
		mail.WithTLSPolicy(policy), mail.WithTLSConfig(s.tls),
		mail.WithDialContextFunc(func(dialing context.Context, network, address string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialing, network, address)
			if err != nil {
				return nil, err
			}
			// The library ignores the context once it has connected, and leaves a failed connection
			// open.
			context.AfterFunc(ctx, func() { _ = conn.Close() })
			if s.implicit {
				return tls.Client(conn, s.tls), nil
			}
			return conn, nil
		}))
	if err != nil {
		return nil, chat.Permanent("set up SMTP: %w", err)
	}
	client, err := dialer.DialToSMTPClientWithContext(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	if err := s.logIn(client); err != nil {
		return nil, err
	}
	return client, client.UpdateDeadline(sendTimeout)
}

func (s server) explain(err error) error {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case untrusted:
		return chat.Permanent("connect to %s: %w; if it is the right server, name its issuer's certificate under `ca_file`", s.host, err)
	case notTLS:
		return chat.Permanent("%s does not start with TLS on port %d; write smtp:// in `url`", s.host, s.port)
	case strings.Contains(err.Error(), "does not support STARTTLS"):
		return chat.Permanent("%s offers no STARTTLS; use smtps://, or set `starttls: false` to send in the clear", s.host)
	default:
		return fmt.Errorf("connect to %s: %w", s.host, err)
	}
}

// logIn chooses the mechanism itself. The library's choice allows no password on an unencrypted
// connection, not even to a relay on this machine.
func (s server) logIn(client *smtp.Client) error {
	if s.password == "" {
		return nil
	}
	_, offered := client.Extension("AUTH")
	var auth smtp.Auth
	switch mechanisms := strings.Fields(strings.ToUpper(offered)); {
	case slices.Contains(mechanisms, "PLAIN"):
		auth = smtp.PlainAuth("", s.user, string(s.password), s.host, true)
	case slices.Contains(mechanisms, "LOGIN"):
		auth = smtp.LoginAuth(s.user, string(s.password), s.host, true)
	case slices.Contains(mechanisms, "CRAM-MD5"):
		auth = smtp.CRAMMD5Auth(s.user, string(s.password))
	default:
		return chat.Permanent("%s offers no login by password here; turn TLS on, or remove `password`", s.host)
	}
	if err := client.Auth(auth); err != nil {
		return fmt.Errorf("log in as %s, for which many providers want an app password: %w", s.user, err)
	}
	return nil
}

func angled(address string) string { return (&netmail.Address{Address: address}).String() }

func codeOf(err error) int {
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return reply.Code
	}
	return 0
}
