package wecom

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestCallsAreClassifiedAndHideTheURL(t *testing.T) {
	for name, c := range map[string]struct {
		serve     http.HandlerFunc
		permanent bool
		want      string
	}{
		"a redirect is not followed": {http.RedirectHandler("/elsewhere", http.StatusFound).ServeHTTP, true, "HTTP 302"},
		"a wrong address":            {http.NotFound, true, "HTTP 404"},
		"JSON without an errcode":    {func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") }, false, "no errcode"},
		"an endless body":            {func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, 2<<20)) }, false, "too large"},
	} {
		server := httptest.NewServer(c.serve)
		_, err := apiPost(t.Context(), server.URL+"/send?key=hush", markdownPayload("x"))
		server.Close()
		if err == nil || isPermanent(err) != c.permanent || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCallToASilentServerEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	}))
	defer server.Close()
	_, err := apiGet(ctx, server.URL+"/gettoken?corpsecret=hush")
	if !errors.Is(err, context.Canceled) || isPermanent(err) || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}
