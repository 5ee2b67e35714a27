package httpapi

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/sluicebot/sluice/bot/chat"
)

// IdempotencyKey is the header that makes a repeated request take effect only once.
const IdempotencyKey = "Idempotency-Key"

// The limits of a request, in bytes.
const (
	maxBody = 1 << 20
	maxKey  = 200
)

// readPost returns a POST's caller and body. If it cannot, it sends an error response.
func readPost(c *gin.Context) (req chat.Request, body []byte, ok bool) {
	req = request(c)
	req.ID = c.GetHeader(IdempotencyKey)
	body, err := io.ReadAll(c.Request.Body)
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		fail(c, http.StatusRequestEntityTooLarge, "the body is larger than 1 MB")
	case err != nil:
		fail(c, http.StatusBadRequest, "the body is incomplete; send it again")
	case len(req.ID) > maxKey:
		fail(c, http.StatusBadRequest, IdempotencyKey+" is longer than 200 bytes")
	}
	// Windows' editors and PowerShell start a file with a byte order mark.
	return req, bytes.TrimPrefix(body, []byte("\ufeff")), !c.IsAborted()
}
