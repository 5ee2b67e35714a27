package large

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluicebot/sluice/e2e/harness"
)

// ProcessorTime is how much a process has used, on Linux. Unlike a wait, it changes
// little with a machine's other work.
func ProcessorTime(b *testing.B, pid int) time.Duration {
	var used unix.Timespec
	if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil { // the id that clock_getcpuclockid(3) gives
		b.Fatal(err)
	}
	return time.Duration(used.Nano())
}

// Median sorts the values.
func Median[T cmp.Ordered](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}

// SignIn returns a browser that is signed in to the console.
func SignIn(b *testing.B, s *harness.Sluice, token string) *http.Client {
	jar, _ := cookiejar.New(nil)
	client := &http.Client{Jar: jar}
	res, err := client.PostForm(s.URL+"/login", url.Values{"token": {token}})
	if err != nil {
		b.Fatal(err)
	}
	res.Body.Close()
	return client
}
