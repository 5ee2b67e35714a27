package people

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// Credentials returns all by which a person can prove who they are, as text that changes
// when any of it does. It reports false for a name that is no person's.
func (d *Directory) Credentials(name string) (string, bool) {
	person, known := d.people[name]
	var proofs []string
	for _, account := range d.accounts {
		proofs = append(proofs, strconv.Quote(person.IDs[account.Key]))
	}
	for hash, holder := range d.tokens {
		if holder == name {
			proofs = append(proofs, hex.EncodeToString(hash[:]))
		}
	}
	return strings.Join(proofs, " "), known
}
