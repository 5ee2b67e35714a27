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
	// These limit the guesses of all addresses together, since one sender can have many addresses.
	totalPerSecond = 5
	totalBurst     = 100

	// longToken is the length from which a token cannot be guessed, however fast the service answers.
	longToken = 16
	// maxEntries limits the size of each of the throttle's tables.
	maxEntries = 4096
)

// Throttle checks tokens, and slows down the addresses that send wrong ones. It is safe for concurrent use.
//
// If every correct token were accepted, guessing would still work, because the guesser would learn
// which guess was correct. If none were accepted, one guesser would lock out everyone behind the same
// proxy. So two kinds of correct token are always accepted: a long one, and one that has worked from
// that address before. Any other is refused like a wrong one while its address has no guesses left.
//
// It uses real time and not a jobs.Clock, as I/O deadlines do.
type Throttle struct {
	identify func(token string) (user string, known bool)

	mu        sync.Mutex
	addresses *simplelru.LRU[string, *allowance]
	guesses   *rate.Limiter                       // of all addresses
	wrong     *simplelru.LRU[tokenHash, bool]     // short tokens that were tried; another try reveals nothing
	accepted  *simplelru.LRU[acceptedToken, bool] // short tokens that have worked
	tallies   map[string]*tally                   // by platform
}

type tokenHash [sha256.Size]byte

type acceptedToken struct {
	address string
	hash    tokenHash
}

// allowance is how many more wrong tokens one address may send.
type allowance struct {
	failures *rate.Limiter // counts every wrong secret; over the limit, the answer is ErrThrottled
	guesses  *rate.Limiter // counts new short tokens; over the limit, they are refused even if correct
}

// NewThrottle returns a Throttle for the tokens that identify knows.
func NewThrottle(identify func(token string) (user string, known bool)) *Throttle {
	t := &Throttle{identify: identify, guesses: rate.NewLimiter(totalPerSecond, totalBurst), tallies: map[string]*tally{}}
	// These fail only for a size below 1.
	t.addresses, _ = simplelru.NewLRU[string, *allowance](maxEntries, nil)
	t.wrong, _ = simplelru.NewLRU[tokenHash, bool](maxEntries, nil)
	t.accepted, _ = simplelru.NewLRU[acceptedToken, bool](maxEntries, nil)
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
	key := acceptedToken{addressOf(r), sha256.Sum256([]byte(token))}
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, worked := t.accepted.Get(key); known && worked {
		return user, nil
	}
	left := t.allowanceOf(key.address)
	isGuess := !t.wrong.Contains(key.hash)
	if isGuess && (left.guesses.Tokens() < 1 || t.guesses.Tokens() < 1) {
		t.tallyOf(platform).add(key.address)
		return "", ErrThrottled
	}
	if known {
		t.accepted.Add(key, true)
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
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // net/http sets it, so it is valid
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
