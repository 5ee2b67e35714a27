package people

import (
	"encoding/hex"
	"strconv"
	"strings"
)

// Credentials returns a person's platform ids and token hash as one string, which changes when
// any of them changes. It reports false if no person has this name.
func (d *Directory) Credentials(name string) (string, bool) {
	person, known := d.people[name]
	var credentials []string
	for _, account := range d.accounts {
		credentials = append(credentials, strconv.Quote(person.IDs[account.Key]))
	}
	for hash, holder := range d.tokens {
		if holder == name {
			credentials = append(credentials, hex.EncodeToString(hash[:]))
		}
	}
	return strings.Join(credentials, " "), known
}
