package email_test

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"math/rand"
	"net"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluicebot/sluice/adapters/chat/email"
	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/bot/people"
	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/e2e/servers"
	"github.com/sluicebot/sluice/jobs/doctor"
	"github.com/sluicebot/sluice/jobs/locale"
)

const directory = `
people: {lin: {email: lin@example.com}, wei: {email: "Wei <wei@example.com>"}, mute: {}}
groups: {data: [lin, wei]}
`

func load(section, list string) (chat.Channel, error) {
	loader := configs.NewLoader(&configs.Secrets{})
	root := loader.Parse("sluice.yaml", []byte("smtp: "+section+"\nchannel: {email: "+list+"}"+directory))
	p := email.New(root.Key("smtp"), chat.Env{Log: slog.New(slog.DiscardHandler)})
	channel := p.Channel(root.Key("channel"), people.Load(root.Key("people"), root.Key("groups")))
	return channel, loader.Err()
}

func open(t *testing.T, section, list string) chat.Channel {
	t.Helper()
	channel, err := load(section, list)
	if err != nil {
		t.Fatal(err)
	}
	return channel
}

func plain(address string) string {
	return fmt.Sprintf(`{url: "smtp://%s", from: "数据质量 <dq@example.com>"}`, address)
}

func send(ctx context.Context, channel chat.Channel, post chat.Post) error {
	for _, part := range channel.Parts(post) {
		if _, err := part.Send(ctx, ""); err != nil {
			return err
		}
	}
	return nil
}

func summary(files ...chat.File) chat.Post {
	return chat.Post{Key: "k", Files: files, Owners: []chat.Person{{Name: "lin", Email: "lin@example.com"}}, Message: chat.Message{
		Language: locale.Chinese, Tone: chat.Bad, Title: "orders_quality · 2027-01-02", Lead: []string{"通过 3 | 不通过 2 | 失败 0", "."},
		Buttons: []chat.Button{{Caption: locale.Verbatim("重跑"), Typed: "rerun orders_quality --date 2027-01-02 --attempt 1"}},
	}}
}

func write(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestSummaryAndAMailPerRule(t *testing.T) {
	server, data := servers.StartMailpit(t), make([]byte, 300_000)
	rand.New(rand.NewSource(1)).Read(data)
	rule := chat.File{
		Name: "异常明细_" + strings.Repeat("客户编号不为空", 11) + ".xlsx", Path: write(t, "rows", data),
		Subject: "【异常明细附件】客户编号不为空检测不通过", About: []string{"任务：orders_quality", "表：ods.orders"},
	}
	chart := chat.File{Name: "chart.png", Path: rule.Path, Image: true}
	gone := chat.File{Name: "b.csv", Path: rule.Path + ".gone", Subject: "b"}
	if err := send(t.Context(), open(t, plain(server.SMTP), `[owners, data, "LIN@example.com; dq@example.com"]`), summary(rule, chart, gone)); err != nil {
		t.Fatal(err)
	}
	mails := server.Wait(3)
	if m := mails[0]; m.Subject != "❌ orders_quality · 2027-01-02" || !strings.Contains(m.Text, "重跑\r\n→ rerun orders_quality --date") ||
		fmt.Sprint(m.To) != "[{ lin@example.com} { wei@example.com} { dq@example.com}]" || m.From.Name != "数据质量" || m.Attachments[0].FileName != "chart.png" {
		t.Errorf("the summary is %q from %v to %v: %q", m.Subject, m.From, m.To, m.Text)
	}
	if m := mails[1]; m.Subject != rule.Subject || !strings.Contains(m.Text, "表：ods.orders") || m.MessageID == mails[0].MessageID ||
		m.Attachments[0].FileName != rule.Name || !bytes.Equal(m.Attachments[0].Data, data) {
		t.Errorf("the rule's mail is %q with %q: %q", m.Subject, m.Attachments[0].FileName, m.Text)
	}
	for line := range strings.Lines(mails[1].Raw) {
		if len(line) > 1000 {
			t.Errorf("a line of %d bytes is over SMTP's limit", len(line))
		}
	}
	if m := mails[2]; !strings.Contains(m.Text, "b.csv 已不在磁盘上") {
		t.Errorf("got %q", m.Text)
	}
}

func TestDataAddsNoHeaderAndARetryKeepsItsID(t *testing.T) {
	server := servers.StartMailpit(t)
	for _, text := range []string{"a\r\nBcc: eve@example.com\r\nX-Evil: 1\r\n\r\n.\r\n", "=?utf-8?q?a=0D=0AX-Evil:_1?=", `a"; X-Evil="1`, strings.Repeat("x", 5000)} {
		post := summary(chat.File{Name: chat.Clip(text, 100), Path: write(t, "rows", []byte("rows")), Subject: text, About: []string{text}})
		post.Message.Tone, post.Message.Title = chat.Neutral, text
		if err := send(t.Context(), open(t, plain(server.SMTP), "owners"), post); err != nil {
			t.Fatal(err)
		}
	}
	mails := server.Wait(8)
	for i, m := range mails {
		parsed, err := mail.ReadMessage(strings.NewReader(m.Raw))
		if err != nil || parsed.Header.Get("X-Evil") != "" || len(m.Bcc) > 0 || strings.ContainsAny(m.Subject, "\r\n") || len(m.Attachments) != i%2 {
			t.Errorf("%v:\n%s", err, m.Raw)
		}
		if m.MessageID != mails[i%2].MessageID || !strings.HasSuffix(m.MessageID, "@example.com") {
			t.Errorf("mail %d has the id %s", i, m.MessageID)
		}
	}
}

func TestOneBadAddressSilencesNobody(t *testing.T) {
	server := servers.StartMailpit(t, "--smtp-allowed-recipients", "^lin@")
	if err := send(t.Context(), open(t, plain(server.SMTP), "[left@example.com, lin]"), summary()); err != nil {
		t.Fatal(err)
	}
	if m := server.Wait(1)[0]; !strings.Contains(m.Text, "未能送达 left@example.com: 550") {
		t.Errorf("got %q", m.Text)
	}
	if err := send(t.Context(), open(t, plain(server.SMTP), "left@example.com"), summary()); !errors.Is(err, chat.ErrPermanent) {
		t.Errorf("with nobody left, got %v", err)
	}
}

func TestRecipientPutOffIsTriedAgainAlone(t *testing.T) {
	server := servers.StartMailpit(t, "--smtp-max-recipients", "1")
	channel := open(t, plain(server.SMTP), "data")
	if err := send(t.Context(), channel, summary()); !errors.Is(err, chat.ErrRecipient) || errors.Is(err, chat.ErrPermanent) {
		t.Fatalf("got %v", err)
	}
	if err := send(t.Context(), channel, summary()); err != nil {
		t.Fatal(err)
	}
	if mails := server.Wait(2); !strings.Contains(mails[0].Raw, "for <lin@") || !strings.Contains(mails[1].Raw, "for <wei@") {
		t.Errorf("got %s\nand %s", mails[0].Raw, mails[1].Raw)
	}
}

func TestRefusalsAreClassified(t *testing.T) {
	server := servers.StartMailpit(t)
	channel := open(t, plain(server.SMTP), "lin")
	for _, step := range []string{"Sender", "Recipient"} {
		for code, permanent := range map[int]bool{451: false, 550: true} {
			server.Refuse(step, code)
			if err := send(t.Context(), channel, summary()); err == nil || errors.Is(err, chat.ErrPermanent) != permanent {
				t.Errorf("%s %d: got %v", step, code, err)
			}
		}
	}
	server.Refuse("", 0)
	if err := send(t.Context(), channel, summary()); err != nil || len(server.Wait(1)) != 1 {
		t.Errorf("got %v", err)
	}
}

func TestSilentServerIsLeftWhenTheContextEnds(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		if conn, err := listener.Accept(); err == nil {
			context.AfterFunc(t.Context(), func() { _ = conn.Close() })
		}
		cancel()
	}()
	if err := send(ctx, open(t, plain(listener.Addr().String()), "lin"), summary()); !errors.Is(err, net.ErrClosed) && !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// certificate writes the standard library's test certificate for 127.0.0.1, and its key.
func certificate(t *testing.T) (cert, key string) {
	server := httptest.NewTLSServer(nil)
	defer server.Close()
	der, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return write(t, "cert.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})),
		write(t, "key.pem", pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

func TestTLSAndLogin(t *testing.T) {
	cert, key := certificate(t)
	users := "--smtp-auth-file=" + write(t, "users", []byte("dq@example.com:hush-hush\n"))
	implicit := servers.StartMailpit(t, users, "--smtp-tls-cert", cert, "--smtp-tls-key", key, "--smtp-require-tls").SMTP
	upgraded := servers.StartMailpit(t, users, "--smtp-tls-cert", cert, "--smtp-tls-key", key, "--smtp-require-starttls").SMTP
	local := servers.StartMailpit(t, users, "--smtp-auth-allow-insecure").SMTP
	for _, c := range []struct{ url, more, says string }{
		{"smtps://dq@example.com@" + implicit, "password: hush-hush, ca_file: " + cert, ""},
		{"smtp://dq%40example.com:hush-hush@" + upgraded, "ca_file: " + cert, ""},
		{"smtp://" + local, "password: hush-hush, from: dq@example.com", ""},
		{"smtps://dq@example.com@" + implicit, "password: hush-wrong, ca_file: " + cert, "app password"},
		{"smtps://dq@example.com@" + implicit, "password: hush-hush", "ca_file"},
		{"smtps://dq@example.com@" + local, "password: hush-hush", "write smtp://"},
		{"smtp://dq@example.com@" + local, "password: hush-hush, starttls: true", "offers no STARTTLS"},
	} {
		err := send(t.Context(), open(t, fmt.Sprintf("{url: %q, %s}", c.url, c.more), "lin"), summary())
		if text := fmt.Sprint(err); (err == nil) != (c.says == "") || !strings.Contains(text, c.says) || strings.Contains(text, "hush") ||
			err != nil && !errors.Is(err, chat.ErrPermanent) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestDoctorLogsInAndSendsNothing(t *testing.T) {
	server := servers.StartMailpit(t, "--smtp-auth-file="+write(t, "users", []byte("dq@example.com:hush-hush\n")), "--smtp-auth-allow-insecure")
	examine := func(password string, want doctor.Level, says string) {
		t.Helper()
		section := configs.NewLoader(&configs.Secrets{}).Parse("sluice.yaml", fmt.Appendf(nil, `{url: "smtp://%s", from: dq@example.com, password: %s}`, server.SMTP, password))
		if got := email.New(section, chat.Env{}).Diagnose(t.Context()); len(got) != 1 || got[0].Level != want || !strings.Contains(got[0].Text, says) {
			t.Errorf("got %+v, want %s: %s", got, want, says)
		}
	}
	examine("hush-hush", doctor.OK, "127.0.0.1 takes mail from dq@example.com")
	examine("hush-wrong", doctor.Fail, "log in as dq@example.com")
	server.Refuse("Sender", 550)
	examine("hush-hush", doctor.Fail, "send as dq@example.com")
	if mails := server.Mails(); len(mails) > 0 {
		t.Errorf("it sent %+v", mails)
	}
}

func TestOwnersWithoutAnAddress(t *testing.T) {
	channel, post := open(t, plain("mail.example.com"), "owners"), summary()
	post.Owners = []chat.Person{{Name: "mute"}}
	if err := send(t.Context(), channel, post); !errors.Is(err, chat.ErrPermanent) || !strings.Contains(err.Error(), "mute") {
		t.Errorf("got %v", err)
	}
	if post.Owners = nil; len(channel.Parts(post)) > 0 {
		t.Error("a post that has no owners is owed to nobody")
	}
}

func TestConfigErrorsNameTheWayOut(t *testing.T) {
	good := plain("mail.example.com")
	for _, c := range []struct{ section, list, want string }{
		{"", "lin", "needs the top-level `smtp` section"},
		{"{url: mail.example.com:465}", "lin", "smtps://user@host:465"},
		{`{url: "smtp://dq:hush#hush@mail.example.com"}`, "lin", "put the password in `password`"},
		{`{url: "smtp://mail.example.com"}`, "lin", "needs `from`"},
		{`{url: "smtp://a@b.example@mail.example.com", ca_file: none.pem}`, "lin", "cannot read ca_file"},
		{good, "[]", "the list is empty"},
		{good, "owner", `did you mean "owners"`},
		{good, "mute", "mute has no valid `email`"},
		{good, `"lin@"`, "not a valid email"},
	} {
		if _, err := load(c.section, c.list); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
