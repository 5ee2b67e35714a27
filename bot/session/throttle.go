package session

import (
	"crypto/sha256"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"
)

// The reasons why a token or a link's code is refused.
var (
	ErrWrong     = errors.New("the token or code is wrong")
	ErrThrottled = errors.New("too many wrong tokens have come from this address")
)

const (
	// RetryAfter is how soon a throttled address gets another try.
	RetryAfter = time.Second
	// addressBurst is how many wrong tokens an address may send at once.
	addressBurst = 10
	// These limit the guesses of all addresses together, since one sender can have many.
	totalPerSecond = 5
	totalBurst     = 100

	// longToken is the length from which a token cannot be guessed at any speed that the service can answer at.
	longToken = 16
	// remembered bounds each of the throttle's tables.
	remembered = 4096
)

// Throttle checks tokens, and slows down whoever sends wrong ones. It is safe for concurrent use.
//
// A throttle that lets every right token through stops no guessing, since the guesser still
// learns which one was right. One that lets none through locks out everyone behind the same
// proxy. So two kinds of right token are never held up: a long one, and one that has worked from
// that address before. Any other is refused like a wrong one while its address has no guesses left.
//
// It keeps real time, like every deadline of I/O.
type Throttle struct {
	identify func(token string) (user string, known bool)

	mu        sync.Mutex
	addresses *simplelru.LRU[string, *allowance]
	guesses   *rate.Limiter                       // of all addresses
	wrong     *simplelru.LRU[tokenHash, bool]     // short tokens that were tried; another try reveals nothing
	familiar  *simplelru.LRU[familiarToken, bool] // short tokens that have worked
	tallies   map[string]*tally                   // by platform
}

type tokenHash [sha256.Size]byte

type familiarToken struct {
	address string
	hash    tokenHash
}

// allowance is what is left to one address.
type allowance struct {
	failures *rate.Limiter // anything wrong; past it, the answer says to slow down
	guesses  *rate.Limiter // new short tokens; past it, they are not checked
}

// NewThrottle returns a Throttle for the tokens that identify knows.
func NewThrottle(identify func(token string) (user string, known bool)) *Throttle {
	t := &Throttle{identify: identify, guesses: rate.NewLimiter(totalPerSecond, totalBurst), tallies: map[string]*tally{}}
	// These fail only for a size below 1.
	t.addresses, _ = simplelru.NewLRU[string, *allowance](remembered, nil)
	t.wrong, _ = simplelru.NewLRU[tokenHash, bool](remembered, nil)
	t.familiar, _ = simplelru.NewLRU[familiarToken, bool](remembered, nil)
	return t
}

// Identify returns the user who holds a token that came with a request to a platform. The
// error is ErrWrong or ErrThrottled.
func (t *Throttle) Identify(platform string, r *http.Request, token string) (string, error) {
	user, known := t.identify(token)
	if len(token) >= longToken {
		if known {
			return user, nil
		}
		return "", t.Refuse(platform, r)
	}
	key := familiarToken{addressOf(r), sha256.Sum256([]byte(token))}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, worked := t.familiar.Get(key); known && worked {
		return user, nil
	}
	left := t.allowanceOf(key.address)
	isGuess := !t.wrong.Contains(key.hash)
	if isGuess && (left.guesses.Tokens() < 1 || t.guesses.Tokens() < 1) {
		t.tallyOf(platform).add(key.address)
		return "", ErrThrottled
	}
	if known {
		t.familiar.Add(key, true)
		return user, nil
	}
	if isGuess {
		left.guesses.Allow()
		t.guesses.Allow()
		t.wrong.Add(key.hash, true)
	}
	return "", t.refuse(platform, key.address)
}

// Refuse counts a wrong secret that is too long to guess, such as a link's code, and returns
// ErrWrong or ErrThrottled.
func (t *Throttle) Refuse(platform string, r *http.Request) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.refuse(platform, addressOf(r))
}

func (t *Throttle) refuse(platform, address string) error {
	t.tallyOf(platform).add(address)
	if t.allowanceOf(address).failures.Allow() {
		return ErrWrong
	}
	return ErrThrottled
}

func (t *Throttle) allowanceOf(address string) *allowance {
	left, known := t.addresses.Get(address)
	if !known {
		left = &allowance{
			failures: rate.NewLimiter(rate.Every(RetryAfter), addressBurst),
			guesses:  rate.NewLimiter(rate.Every(RetryAfter), addressBurst),
		}
		t.addresses.Add(address, left)
	}
	return left
}

// addressOf returns where a request came from. A peer on this machine or a private network
// may be a proxy, which puts its client last in X-Forwarded-For.
func addressOf(r *http.Request) string {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // the server's own value
	address := peer.Addr().Unmap()
	if address.IsLoopback() || address.IsPrivate() {
		hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
		if client, err := netip.ParseAddr(strings.TrimSpace(hops[len(hops)-1])); err == nil {
			address = client.Unmap().WithZone("")
		}
	}
	if address.Is6() && !address.IsLoopback() {
		// One client usually has a whole network of this size.
		return netip.PrefixFrom(address, 64).Masked().String()
	}
	return address.String()
}
