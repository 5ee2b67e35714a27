// Package session tracks who is signed in to the console, and issues the one-time codes of
// sign-in links. It stores only hashes, so nobody can sign in with a copy of the store. It also
// limits the rate of wrong tokens.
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
	// Life is how long a session lasts. It is long, so that the link in an alert seldom asks for a sign-in.
	Life = 30 * configs.Day
	// CodeLife is how long a sign-in link works.
	CodeLife = 10 * time.Minute
	// maxCodes is how many of one person's links work at the same time. One is not enough, because
	// a platform may deliver `login` twice and show only the first answer.
	maxCodes = 5
)

// Record is what is stored of a session.
type Record struct {
	User    string
	Proof   string // a hash of the session's secret and the credentials that the user had at sign-in
	Expires time.Time
	// Fingerprint is another hash of those credentials, which can be checked without the session's
	// secret. It is empty in a record of the store's format 1.
	Fingerprint string
}

// Store is what sessions need from storage.
type Store interface {
	AddSession(id string, r Record, now time.Time) error
	Session(id string) (Record, bool, error)
	DropSession(id string) error
	// ReviseSessions calls revise with each session. It saves the session if revise returns true, and deletes it if not.
	ReviseSessions(revise func(*Record) bool) error
}

// Manager holds the sessions and the codes. It is safe for concurrent use. A user is
// the User of a chat.Request from the console.
type Manager struct {
	Store Store
	Clock jobs.Clock
	// Credentials returns a user's ids and tokens, or false for an unknown user. When they change,
	// for example because a leaked token was replaced, the user's sessions and codes stop working.
	Credentials func(user string) (string, bool)
	// Key is a secret that is not in the store. Without it, a fingerprint would let anyone with
	// a backup test guesses of a token. When it changes, every session ends.
	Key string

	mu    sync.Mutex
	codes map[string][]Record // by user; they are lost at a restart
}

// Derive returns an HMAC for one purpose. Only the holder of the secret can compute it, and it does not reveal the secret.
func Derive(secret, purpose string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(purpose))
	return hex.EncodeToString(mac.Sum(nil))
}

func idOf(secret string) string { return Derive(secret, "id") }

func (m *Manager) record(secret, user string, life time.Duration) Record {
	credentials, _ := m.Credentials(user)
	return Record{
		User:        user,
		Proof:       Derive(secret, "proof "+credentials),
		Expires:     m.Clock.Now().Add(life),
		Fingerprint: m.fingerprint(credentials),
	}
}

func (m *Manager) fingerprint(credentials string) string {
	return Derive(m.Key, "fingerprint "+credentials)
}

// EndOutdated deletes the sessions and codes of users whose credentials have changed. They are
// refused anyway, but would work again if the change were undone. Call it whenever
// the results of Credentials may have changed.
func (m *Manager) EndOutdated() error {
	current := func(r *Record) bool {
		credentials, known := m.Credentials(r.User)
		r.Fingerprint = cmp.Or(r.Fingerprint, m.fingerprint(credentials))
		return known && r.Fingerprint == m.fingerprint(credentials)
	}
	m.mu.Lock()
	for user, records := range m.codes {
		m.codes[user] = slices.DeleteFunc(records, func(r Record) bool { return !current(&r) })
	}
	m.mu.Unlock()
	if err := m.Store.ReviseSessions(current); err != nil {
		return fmt.Errorf("end outdated sessions: %w", err)
	}
	return nil
}

func (m *Manager) isValid(secret string, r Record) bool {
	credentials, known := m.Credentials(r.User)
	return known && m.Clock.Now().Before(r.Expires) && hmac.Equal([]byte(r.Proof), []byte(Derive(secret, "proof "+credentials)))
}

// Open starts a session, and returns its secret.
func (m *Manager) Open(user string) (string, error) {
	secret := rand.Text()
	return secret, m.Store.AddSession(idOf(secret), m.record(secret, user, Life), m.Clock.Now())
}

// User returns the user of the session with this secret.
func (m *Manager) User(secret string) (string, bool, error) {
	r, found, err := m.Store.Session(idOf(secret))
	if !found || err != nil || !m.isValid(secret, r) {
		return "", false, err
	}
	return r.User, true, nil
}

// Close ends a session.
func (m *Manager) Close(secret string) error { return m.Store.DropSession(idOf(secret)) }

// Invite returns a code that signs a user in once.
func (m *Manager) Invite(user string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.codes == nil {
		m.codes = map[string][]Record{}
	}
	code := rand.Text()
	earlier := m.codes[user]
	m.codes[user] = append(earlier[max(len(earlier)-maxCodes+1, 0):], m.record(code, user, CodeLife))
	return code
}

// Peek returns the user that a code would sign in. It does not use the code up, because chat
// clients and link scanners fetch a link before the person does.
func (m *Manager) Peek(code string) (string, bool) { return m.find(code, false) }

// Redeem returns the user that a code signs in, and uses the code up.
func (m *Manager) Redeem(code string) (string, bool) { return m.find(code, true) }

func (m *Manager) find(code string, spend bool) (string, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for user, records := range m.codes {
		if i := slices.IndexFunc(records, func(r Record) bool { return m.isValid(code, r) }); i >= 0 {
			if spend {
				m.codes[user] = slices.Delete(records, i, i+1)
			}
			return user, true
		}
	}
	return "", false
}
