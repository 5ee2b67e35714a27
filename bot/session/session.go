// Package session knows who is signed in to the console, and hands out the one-time
// codes of sign-in links. It keeps only hashes, so neither the store nor a backup of
// it lets anyone in. It also throttles wrong tokens.
package session

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluicebot/sluice/configs"
	"github.com/sluicebot/sluice/jobs"
)

const (
	// Life is how long a session lasts: long enough that an alert's link seldom asks for a sign-in.
	Life = 30 * configs.Day
	// CodeLife is how long a sign-in link works.
	CodeLife = 10 * time.Minute
	// maxCodes is how many of one person's links work at once. One would not do: a
	// platform may deliver `login` twice and show only the first answer.
	maxCodes = 5
)

// Record is what is stored of a session.
type Record struct {
	User    string
	Proof   string // ties it to the credentials that the user had
	Expires time.Time
	// Fingerprint stands for those credentials too, and can be checked without the session's
	// secret. It is empty in a record of the store's format 1.
	Fingerprint string
}

// Store is all that sessions need from storage.
type Store interface {
	AddSession(id string, r Record, now time.Time) error
	Session(id string) (Record, bool, error)
	DropSession(id string) error
	// ReviseSessions stores each session as revise leaves it, or forgets it if that returns false.
	ReviseSessions(revise func(*Record) bool) error
}

// Keeper holds the sessions and the codes. It is safe for concurrent use. A user is
// the User of a chat.Request from the console.
type Keeper struct {
	Store Store
	Clock jobs.Clock
	// Credentials returns all that identifies a user, or false for one who is not known.
	// When that changes, as when a leaked token is replaced, their sessions and codes end.
	Credentials func(user string) (string, bool)
	// Key is a secret that is not in the store. Without it, a fingerprint would let whoever has
	// a backup test guesses at a token. When it changes, every session ends.
	Key string

	mu    sync.Mutex
	codes map[string][]Record // by user; a restart voids them
}

// Derive returns a value that only the holder of a secret can know, and that gives nothing of it away.
func Derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

func idOf(secret string) string { return Derive(secret, "id") }

func (k *Keeper) record(secret, user string, life time.Duration) Record {
	credentials, _ := k.Credentials(user)
	return Record{User: user, Proof: Derive(secret, "proof "+credentials), Expires: k.Clock.Now().Add(life), Fingerprint: k.fingerprint(credentials)}
}

func (k *Keeper) fingerprint(credentials string) string {
	return Derive(k.Key, "fingerprint "+credentials)
}

// EndOutdated forgets the sessions and codes of users whose credentials have changed. They are
// refused anyway, but would work again if the change were undone. Call it whenever
// Credentials may give other answers.
func (k *Keeper) EndOutdated() error {
	current := func(r *Record) bool {
		credentials, known := k.Credentials(r.User)
		r.Fingerprint = cmp.Or(r.Fingerprint, k.fingerprint(credentials))
		return known && r.Fingerprint == k.fingerprint(credentials)
	}
	k.mu.Lock()
	for user, records := range k.codes {
		k.codes[user] = slices.DeleteFunc(records, func(r Record) bool { return !current(&r) })
	}
	k.mu.Unlock()
	if err := k.Store.ReviseSessions(current); err != nil {
		return fmt.Errorf("end outdated sessions: %w", err)
	}
	return nil
}

func (k *Keeper) holds(secret string, r Record) bool {
	credentials, known := k.Credentials(r.User)
	return known && k.Clock.Now().Before(r.Expires) && hmac.Equal([]byte(r.Proof), []byte(Derive(secret, "proof "+credentials)))
}

// Open starts a session, and returns its secret.
func (k *Keeper) Open(user string) (string, error) {
	secret := rand.Text()
	return secret, k.Store.AddSession(idOf(secret), k.record(secret, user, Life), k.Clock.Now())
}

// User returns whose session a secret is.
func (k *Keeper) User(secret string) (string, bool, error) {
	r, found, err := k.Store.Session(idOf(secret))
	if !found || err != nil || !k.holds(secret, r) {
		return "", false, err
	}
	return r.User, true, nil
}

// Close ends a session.
func (k *Keeper) Close(secret string) error { return k.Store.DropSession(idOf(secret)) }

// Invite returns a code that signs a user in once.
func (k *Keeper) Invite(user string) string {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.codes == nil {
		k.codes = map[string][]Record{}
	}
	code, earlier := rand.Text(), k.codes[user]
	k.codes[user] = append(earlier[max(len(earlier)-maxCodes+1, 0):], k.record(code, user, CodeLife))
	return code
}

// Peek returns whom a code would sign in, and leaves it working: chat clients and link
// scanners fetch a link before the person does.
func (k *Keeper) Peek(code string) (string, bool) { return k.find(code, false) }

// Redeem is Peek, and uses the code up.
func (k *Keeper) Redeem(code string) (string, bool) { return k.find(code, true) }

func (k *Keeper) find(code string, spend bool) (string, bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for user, records := range k.codes {
		if i := slices.IndexFunc(records, func(r Record) bool { return k.holds(code, r) }); i >= 0 {
			if spend {
				k.codes[user] = slices.Delete(records, i, i+1)
			}
			return user, true
		}
	}
	return "", false
}
