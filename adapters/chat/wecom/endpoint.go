package wecom

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	maxCallbackBytes = 1 << 20
	maxCallbackAge   = 5 * time.Minute
)

// endpoint is a callback URL. It accepts only requests that WeCom signed recently.
type endpoint struct {
	crypter   crypter
	responder responder
	unmarshal func([]byte, any) error
	serve     func(w http.ResponseWriter, r *http.Request, message []byte)
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	encrypted, code, err := e.readEncrypted(w, r)
	var message []byte
	if err == nil {
		code = http.StatusUnauthorized
		message, err = e.verifyAndDecrypt(r, encrypted)
	}
	switch {
	case err != nil:
		e.responder.Refuse(w, r, code, err)
	case r.Method == http.MethodGet:
		// An admin is saving the URL, and WeCom checks that it gets its own text back.
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write(message)
	default:
		e.serve(w, r, withoutControls(message))
	}
}

// readEncrypted returns the encrypted text of a request, or the status to refuse it with.
func (e *endpoint) readEncrypted(w http.ResponseWriter, r *http.Request) (string, int, error) {
	if r.Method == http.MethodGet {
		// A proxy that decodes the query turns base64's + into a space.
		return strings.ReplaceAll(r.URL.Query().Get("echostr"), " ", "+"), 0, nil
	}
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		return "", http.StatusMethodNotAllowed, errors.New("only GET and POST are served")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxCallbackBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return "", http.StatusRequestEntityTooLarge, errors.New("the body is too large to be a WeCom callback")
	}
	var envelope struct {
		Encrypted string `json:"encrypt" xml:"Encrypt"`
	}
	if err != nil || e.unmarshal(body, &envelope) != nil {
		return "", http.StatusBadRequest, errors.New("the body is not a callback of this kind; the bot's URL ends in /wecom/bot and the app's in /wecom/app")
	}
	return envelope.Encrypted, 0, nil
}

func (e *endpoint) verifyAndDecrypt(r *http.Request, encrypted string) ([]byte, error) {
	query := r.URL.Query()
	if !e.crypter.verify(query.Get("msg_signature"), query.Get("timestamp"), query.Get("nonce"), encrypted) {
		return nil, errors.New("the signature is wrong; check `token`")
	}
	if r.Method == http.MethodGet {
		return e.echo(encrypted)
	}
	seconds, err := strconv.ParseInt(query.Get("timestamp"), 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > maxCallbackAge {
		return nil, errors.New("the timestamp is more than five minutes off; check this machine's clock")
	}
	return e.crypter.decrypt(encrypted)
}

// echo decrypts the text with which WeCom verifies the URL. Its age does not matter, because it
// changes nothing. A callback is signed in the same way, so echo must refuse one. Otherwise anyone
// with a copy of a callback could have it decrypted.
func (e *endpoint) echo(encrypted string) ([]byte, error) {
	text, err := e.crypter.decrypt(encrypted)
	if bytes.Contains(bytes.ToLower(text), []byte("msgtype")) {
		return nil, errors.New("this is a callback, which comes by POST")
	}
	return text, err
}
