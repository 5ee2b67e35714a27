package servers

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// Mailpit is a real SMTP server that keeps what it is sent.
type Mailpit struct {
	SMTP string // host:port
	t    testing.TB
	api  string
}

// Mail is one that arrived, as Mailpit decoded it.
type Mail struct {
	ID, MessageID, Subject, Text, Username string

	From        MailAddress
	To, Cc, Bcc []MailAddress
	Attachments []MailAttachment
	Raw         string    `json:"-"`
	Arrived     time.Time `json:"-"`
}

// MailAddress is a sender or recipient.
type MailAddress struct{ Name, Address string }

// MailAttachment is a file in a Mail.
type MailAttachment struct {
	PartID, FileName, ContentType string
	Data                          []byte `json:"-"`
}

// StartMailpit starts a server for this test, with any further flags.
func StartMailpit(t testing.TB, flags ...string) *Mailpit {
	t.Helper()
	program, account := Find(t, "mailpit"), Account{}
	smtpPort, apiPort := FreePort(t), FreePort(t)
	m := &Mailpit{SMTP: fmt.Sprint("127.0.0.1:", smtpPort), t: t, api: fmt.Sprint("http://127.0.0.1:", apiPort, "/api/v1/")}
	dir := account.TempDir(t, "mailpit")
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	cmd := account.Command(dir, program, append([]string{
		"--listen", fmt.Sprint("127.0.0.1:", apiPort), "--smtp", m.SMTP, "--database", dir + "/mail.db",
		"--disable-version-check", "--smtp-disable-rdns", "--smtp-strict-rfc-headers", "--enable-chaos",
	}, flags...)...)
	t.Cleanup(Start(t, cmd, syscall.SIGKILL, func() error {
		if err := Listening(apiPort)(); err != nil {
			return err
		}
		return Listening(smtpPort)()
	}))
	return m
}

// Refuse answers every Sender, Recipient or Authentication with an SMTP code, until it is given zero.
func (m *Mailpit) Refuse(step string, code int) {
	m.t.Helper()
	body := fmt.Sprintf(`{%q: {"ErrorCode": %d, "Probability": 100}}`, step, code)
	if code == 0 {
		body = "{}"
	}
	m.call(http.MethodPut, "chaos", body)
}

// Mails returns what has arrived, oldest first.
func (m *Mailpit) Mails() []Mail {
	m.t.Helper()
	var list struct {
		Messages []struct {
			ID      string
			Created time.Time
		}
	}
	m.decode("messages?limit=1000", &list)
	var mails []Mail
	for _, entry := range slices.Backward(list.Messages) {
		mail := Mail{Arrived: entry.Created, Raw: string(m.call(http.MethodGet, "message/"+entry.ID+"/raw", ""))}
		m.decode("message/"+entry.ID, &mail)
		for i, file := range mail.Attachments {
			mail.Attachments[i].Data = m.call(http.MethodGet, "message/"+entry.ID+"/part/"+file.PartID, "")
		}
		mails = append(mails, mail)
	}
	return mails
}

// Take is Mails for a test that gets many: it removes those that it returns.
func (m *Mailpit) Take() []Mail {
	m.t.Helper()
	mails := m.Mails()
	var taken struct{ IDs []string }
	for _, mail := range mails {
		taken.IDs = append(taken.IDs, mail.ID)
	}
	if len(mails) > 0 { // no ids would mean all
		body, _ := json.Marshal(taken) // strings cannot fail
		m.call(http.MethodDelete, "messages", string(body))
	}
	return mails
}

// Wait returns all the mails once there are at least n.
func (m *Mailpit) Wait(n int) []Mail {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if mails := m.Mails(); len(mails) >= n {
			return mails
		} else if time.Now().After(deadline) {
			m.t.Fatalf("%d mails arrived, want %d", len(mails), n)
		}
	}
}

func (m *Mailpit) decode(path string, into any) {
	m.t.Helper()
	if err := json.Unmarshal(m.call(http.MethodGet, path, ""), into); err != nil {
		m.t.Fatal(err)
	}
}

func (m *Mailpit) call(method, path, body string) []byte {
	m.t.Helper()
	req, err := http.NewRequestWithContext(m.t.Context(), method, m.api+path, strings.NewReader(body))
	if err != nil {
		m.t.Fatal(err)
	}
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		m.t.Fatal(err)
	}
	defer res.Body.Close()
	answer, err := io.ReadAll(res.Body)
	if err != nil || res.StatusCode != http.StatusOK {
		m.t.Fatalf("Mailpit's %s: HTTP %d %s %v", path, res.StatusCode, answer, err)
	}
	return answer
}
