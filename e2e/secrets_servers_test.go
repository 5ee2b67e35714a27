package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/jackc/pgx/v5/pgproto3"
)

// parrots are servers that refuse whatever they are sent, and quote it back.
type parrots struct {
	http, ftp, smtp, postgres string // their addresses

	mu     sync.Mutex
	refuse refusal
	heard  strings.Builder
}

type refusal func(w http.ResponseWriter, r *http.Request, quote string)

// inJSON has the quote wherever one of the services would put its error.
func inJSON(status int) refusal {
	return func(w http.ResponseWriter, _ *http.Request, quote string) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(map[string]any{
			"ok": false, "error": quote, "errcode": 40058, "errmsg": quote, "code": 10001, "msg": quote, "detail": quote, "Message": quote,
		})
	}
}

var refusals = []refusal{
	func(w http.ResponseWriter, _ *http.Request, quote string) { http.Error(w, quote, http.StatusForbidden) },
	inJSON(http.StatusOK),
	inJSON(http.StatusBadRequest),
	func(w http.ResponseWriter, _ *http.Request, quote string) {
		http.Error(w, quote, http.StatusInternalServerError)
	},
	func(w http.ResponseWriter, _ *http.Request, quote string) { fmt.Fprint(w, "<html>", quote) },
	func(w http.ResponseWriter, r *http.Request, _ string) {
		http.Redirect(w, r, r.URL.String(), http.StatusTemporaryRedirect)
	},
	func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) },
}

func startParrots(t *testing.T) *parrots {
	p := &parrots{refuse: refusals[0]}
	web := httptest.NewServer(p)
	t.Cleanup(web.Close)
	p.http = strings.TrimPrefix(web.URL, "http://")
	p.ftp = listenFor(t, p.lines("220 ready", map[string]string{"USER": "331 password, please"}, "530"))
	p.smtp = listenFor(t, p.lines("220 ready", map[string]string{"EHLO": "250-parrot\r\n250 AUTH PLAIN", "NOOP": "250 ok"}, "535"))
	p.postgres = listenFor(t, p.askForPassword)
	return p
}

func (p *parrots) refuseBy(r refusal) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refuse = r
}

func (p *parrots) hear(text string) refusal {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.heard.WriteString(text + "\n")
	return p.refuse
}

func (p *parrots) allHeard() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.heard.String()
}

// ServeHTTP grants the tokens that a service asks for with its secret, which are secrets in turn.
func (p *parrots) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	// The credentials come first, since an error keeps only the start of an answer.
	quote := fmt.Sprint(r.Header.Get("Authorization"), " ", r.Header.Get("Token"), " ", r.Header.Get("X-Clickhouse-Key"), " ", r.URL, " ", string(body))
	refuse := p.hear(quote)
	switch {
	case websocket.IsWebSocketUpgrade(r):
		p.refuseSubscription(w, r)
	case r.URL.Path == "/granting/api/v2/version":
		fmt.Fprint(w, `{"version": "3.1.8"}`)
	case r.URL.Path == "/granting/auth/token", r.URL.Path == "/granting/cgi-bin/gettoken":
		fmt.Fprintf(w, `{"access_token": %q, "expires_in": 7200}`, plainMarker("granted"))
	default:
		refuse(w, r, quote)
	}
}

func (p *parrots) refuseSubscription(w http.ResponseWriter, r *http.Request) {
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	var frame struct{ Headers, Body json.RawMessage }
	if conn.ReadJSON(&frame) == nil {
		p.hear(string(frame.Body))
		_ = conn.WriteJSON(map[string]any{"headers": frame.Headers, "errcode": 40058, "errmsg": string(frame.Body)})
	}
}

// lines speaks FTP or SMTP as far as the login.
func (p *parrots) lines(greeting string, answers map[string]string, code string) func(net.Conn) {
	return func(conn net.Conn) {
		fmt.Fprint(conn, greeting, "\r\n")
		for in := bufio.NewScanner(conn); in.Scan(); {
			p.hear(in.Text())
			verb, _, _ := strings.Cut(in.Text(), " ")
			answer, known := answers[verb]
			if !known {
				answer = code + " no to " + in.Text()
			}
			fmt.Fprint(conn, answer, "\r\n")
		}
	}
}

func (p *parrots) askForPassword(conn net.Conn) {
	backend := pgproto3.NewBackend(conn, conn)
	if _, err := backend.ReceiveStartupMessage(); err != nil {
		return
	}
	backend.Send(&pgproto3.AuthenticationCleartextPassword{})
	_ = backend.Flush() // or the next read fails
	message, _ := backend.Receive()
	if login, ok := message.(*pgproto3.PasswordMessage); ok {
		p.hear(login.Password)
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "28P01", Message: "no to " + login.Password})
		_ = backend.Flush()
	}
}

func listenFor(t *testing.T, serve func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().String()
}
