package chat

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sluicebot/sluice/configs"
)

// Owners is the word in a list of recipients that stands for Post.Owners.
const Owners = "owners"

// AddressKind is one way to reach a person, such as by mail.
type AddressKind struct {
	Key     string // the key under `people` that holds the address
	Example string
	Of      func(Person) string
	// Parse returns an address in its plain form, and whether the text is an address. It is nil if
	// an address cannot be told from a mistyped name. A list can then only name people.
	Parse func(string) (string, bool)
}

var (
	phoneNumber  = regexp.MustCompile(`^\+?\d{5,15}$`)
	phoneSpacing = strings.NewReplacer(" ", "", "-", "", "(", "", ")", "", "\u00a0", "")
)

// ByPhone reaches people by SMS. A number may be written with spaces and dashes.
var ByPhone = AddressKind{
	Key: "phone", Example: "13800000000", Of: func(p Person) string { return p.Phone },
	Parse: func(text string) (string, bool) {
		number := phoneSpacing.Replace(text)
		return number, phoneNumber.MatchString(number)
	},
}

// Recipients is a channel's list of owners, people, groups and addresses.
type Recipients struct {
	kind      AddressKind
	owners    bool
	addresses []string
}

// Recipients reads a list of recipients. A missing list means the owners.
func (r AddressKind) Recipients(list configs.Node, people People) Recipients {
	to := Recipients{kind: r, owners: !list.Exists()}
	if list.Exists() && len(list.Items()) == 0 {
		list.Errorf("the list is empty; name %s, a person, a group or one such as %s", Owners, r.Example)
	}
	for _, item := range list.Items() {
		for name := range strings.FieldsFuncSeq(item.Text(), func(c rune) bool { return strings.ContainsRune(",;，；", c) }) {
			to.add(item, strings.TrimSpace(name), people)
		}
	}
	return to
}

func (to *Recipients) add(item configs.Node, name string, people People) {
	members, named := people.Named(name)
	address, isAddress := to.kind.parse(name)
	switch {
	case name == "":
	case name == Owners:
		to.owners = true
	case named:
		found, without := to.kind.addresses(members)
		to.addresses = append(to.addresses, found...)
		report := item.Warnf // the rest of a group can still be reached
		if len(found) == 0 {
			report = item.Errorf
		}
		if len(without) > 0 {
			report("%s has no valid `%s`; add one such as %s under `people`", strings.Join(without, ", "), to.kind.Key, to.kind.Example)
		}
	case isAddress && to.kind.Parse != nil:
		to.addresses = append(to.addresses, address)
	case strings.ContainsAny(name, "@+") && to.kind.Parse != nil:
		item.Errorf("%q is not a valid %s; write one such as %s", name, to.kind.Key, to.kind.Example)
	default:
		item.Unknown("person", name, append(people.Names(), Owners))
	}
}

// For returns a post's addresses, each once. A post without owners may have none. It is an error if
// a post has owners and nobody can be reached.
func (to Recipients) For(post Post) ([]string, error) {
	var found, without []string
	if to.owners {
		found, without = to.kind.addresses(post.Owners)
	}
	var all []string
	for _, address := range slices.Concat(found, to.addresses) {
		if !slices.ContainsFunc(all, func(other string) bool { return strings.EqualFold(address, other) }) {
			all = append(all, address)
		}
	}
	if len(all) == 0 && len(without) > 0 {
		return nil, Permanent("no owner has a valid `%s`; add one under `people` for %s", to.kind.Key, strings.Join(without, ", "))
	}
	return all, nil
}

func (r AddressKind) addresses(people []Person) (found, without []string) {
	for _, person := range people {
		if address, ok := r.parse(r.Of(person)); ok {
			found = append(found, address)
		} else {
			without = append(without, person.Name)
		}
	}
	return found, without
}

func (r AddressKind) parse(text string) (string, bool) {
	if r.Parse == nil {
		return text, text != ""
	}
	return r.Parse(text)
}

// Person is someone in `people`.
type Person struct {
	Name  string
	Email string
	Phone string
	IDs   map[string]string // the person's id on each platform, by Account.Key
}

// Account is a kind of user id, which a platform declares and a person may have.
type Account struct {
	// Key is the key under `people` that holds the id. It is also the Origin.Platform of commands
	// sent with that id.
	Key     string
	AnyCase bool   // ids that differ only in letter case are the same
	Or      string // the Key of another Account, whose ids the platform may send instead
}
