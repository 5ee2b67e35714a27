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

// endpoint is a callback URL. It serves only what WeCom signed a moment ago.
type endpoint struct {
	sealer    sealer
	desk      desk
	unmarshal func([]byte, any) error
	serve     func(w http.ResponseWriter, r *http.Request, message []byte)
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	sealed, code, err := e.sealed(w, r)
	var message []byte
	if err == nil {
		code = http.StatusUnauthorized
		message, err = e.open(r, sealed)
	}
	switch {
	case err != nil:
		e.desk.Refuse(w, r, code, err)
	case r.Method == http.MethodGet:
		// An admin is saving the URL, and WeCom wants its own text back.
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = w.Write(message)
	default:
		e.serve(w, r, withoutControls(message))
	}
}

// sealed returns the encrypted text of a request, or the status to refuse it with.
func (e *endpoint) sealed(w http.ResponseWriter, r *http.Request) (string, int, error) {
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
		return "", http.StatusRequestEntityTooLarge, errors.New("the body is larger than any of WeCom's")
	}
	var envelope struct {
		Sealed string `json:"encrypt" xml:"Encrypt"`
	}
	if err != nil || e.unmarshal(body, &envelope) != nil {
		return "", http.StatusBadRequest, errors.New("the body is not a callback of this kind; the bot's URL ends in /wecom/bot and the app's in /wecom/app")
	}
	return envelope.Sealed, 0, nil
}

func (e *endpoint) open(r *http.Request, sealed string) ([]byte, error) {
	query := r.URL.Query()
	if !e.sealer.verify(query.Get("msg_signature"), query.Get("timestamp"), query.Get("nonce"), sealed) {
		return nil, errors.New("the signature is wrong; check `token`")
	}
	if r.Method == http.MethodGet {
		return e.echo(sealed)
	}
	seconds, err := strconv.ParseInt(query.Get("timestamp"), 10, 64)
	if err != nil || time.Since(time.Unix(seconds, 0)).Abs() > maxCallbackAge {
		return nil, errors.New("the timestamp is more than five minutes off; check this machine's clock")
	}
	return e.sealer.open(sealed)
}

// echo opens the text of WeCom's check of the URL, whatever its age, since it changes nothing.
// A callback is signed the same way, and must not be read out to whoever sends a copy as a check.
func (e *endpoint) echo(sealed string) ([]byte, error) {
	text, err := e.sealer.open(sealed)
	if bytes.Contains(bytes.ToLower(text), []byte("msgtype")) {
		return nil, errors.New("this is a callback, which comes by POST")
	}
	return text, err
}
