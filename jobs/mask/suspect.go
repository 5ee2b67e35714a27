package mask

import (
	"slices"
	"strings"
)

// Suspicion is a sign that a column holds personal data, too weak to mask it by.
type Suspicion int

// The results of Suspect.
const (
	NotSuspect              Suspicion = iota
	NameSuggestsPeople                // its name or comment may mean a person's name or address
	ValuesLookLikeNames               // most of the sampled values look like people's names
	ValuesLookLikeAddresses           // most of the sampled values look like street addresses
)

// Suspect says whether a column that is not masked may hold people's names or addresses.
// The samples are raw values of the column, and may be nil.
func Suspect(c Column, samples []string) Suspicion {
	words := splitName(c.Name)
	if slices.Equal(words, []string{"name"}) || strings.HasSuffix(c.Name, "人") {
		return NameSuggestsPeople
	}
	return NotSuspect
}
