// Package people maps each platform's user ids to people, and holds their grants.
package people

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

// Admin is the name shown for the holder of the service's own token, who has every right.
const Admin = "admin"

// minToken is the shortest token that is not easily guessed over HTTP.
const minToken = 8

// Directory is the config's `people` and `groups`.
type Directory struct {
	people   map[string]chat.Person
	groups   map[string][]chat.Person
	ids      map[identity]string
	accounts []chat.Account
	tokens   map[[sha256.Size]byte]string // hashed, so that the time of a lookup reveals nothing about a token
}

type identity struct{ platform, id string }

type personSpec struct {
	Email string         `yaml:"email"`
	Phone string         `yaml:"phone"`
	Token configs.Secret `yaml:"token"`
}

// Load reads `people` and `groups`. A person may have one id for each of the accounts.
func Load(people, groups configs.Node, accounts ...chat.Account) *Directory {
	d := &Directory{
		people: map[string]chat.Person{}, groups: map[string][]chat.Person{},
		accounts: accounts, ids: map[identity]string{}, tokens: map[[sha256.Size]byte]string{},
	}
	for _, pair := range people.Pairs() {
		d.addPerson(pair)
	}
	// d.groups stays empty until the end, so that a group cannot contain another group.
	members := map[string][]chat.Person{}
	for _, pair := range groups.Pairs() {
		if _, taken := d.people[pair.Name]; taken || pair.Name == "owners" {
			pair.Key.Errorf("%q cannot name a group, since it is taken; choose another name", pair.Name)
		}
		members[pair.Name] = d.Resolve(pair.Value)
	}
	d.groups = members
	return d
}

func (d *Directory) addPerson(pair configs.Pair) {
	var spec personSpec
	ids := d.decode(pair.Value, &spec)
	if pair.Name == "owners" {
		pair.Key.Errorf(`"owners" stands for a job's owners; choose another name`)
	}
	d.people[pair.Name] = chat.Person{Name: pair.Name, Email: spec.Email, Phone: spec.Phone, IDs: ids}
	for platform, id := range ids {
		if strings.ContainsAny(id, "<>|& \t\r\n") || strings.HasPrefix(id, "@") || strings.EqualFold(id, "all") {
			pair.Value.Key(platform).Errorf("%q is not a user id; type `whoami` to the bot to learn it", id)
		}
		if other, taken := d.ids[d.identity(platform, id)]; taken {
			pair.Value.Key(platform).Errorf("this id is also %s's; give each person their own", other)
		}
		d.ids[d.identity(platform, id)] = pair.Name
	}
	if spec.Token == "" {
		return
	}
	hash := sha256.Sum256([]byte(spec.Token))
	if other, taken := d.tokens[hash]; taken {
		pair.Value.Key("token").Errorf("this token is also %s's; give each person their own", other)
	} else if len(spec.Token) < minToken {
		pair.Value.Key("token").Errorf("a token needs at least %d characters; make one with `openssl rand -hex 24`", minToken)
	}
	d.tokens[hash] = pair.Name
}

// decode reads a person into spec, and returns their platform ids. The ids are decoded into a struct
// that is built at run time, so that their keys appear in typo suggestions and in the config's schema.
func (d *Directory) decode(n configs.Node, spec *personSpec) map[string]string {
	fields := make([]reflect.StructField, len(d.accounts))
	for i, account := range d.accounts {
		fields[i] = reflect.StructField{
			Name: fmt.Sprint("ID", i),
			Type: reflect.TypeFor[string](),
			Tag:  reflect.StructTag(fmt.Sprintf("yaml:%q", account.Key)),
		}
	}
	read := reflect.New(reflect.StructOf(fields))
	n.Decode(read.Interface(), spec)
	ids := map[string]string{}
	for i, account := range d.accounts {
		if id := read.Elem().Field(i).String(); id != "" {
			ids[account.Key] = id
		}
	}
	return ids
}

func (d *Directory) account(key string) chat.Account {
	if i := slices.IndexFunc(d.accounts, func(a chat.Account) bool { return a.Key == key }); i >= 0 {
		return d.accounts[i]
	}
	return chat.Account{}
}

func (d *Directory) identity(platform, id string) identity {
	if d.account(platform).AnyCase {
		id = strings.ToLower(id)
	}
	return identity{platform, id}
}

// Named implements chat.People.
func (d *Directory) Named(name string) ([]chat.Person, bool) {
	if person, ok := d.people[name]; ok {
		return []chat.Person{person}, true
	}
	members, ok := d.groups[name]
	return members, ok
}

// Names implements chat.People.
func (d *Directory) Names() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(d.people)), maps.Keys(d.groups))
}

// Resolve reads a list of people and groups, and returns each person once.
func (d *Directory) Resolve(list configs.Node) []chat.Person {
	var all []chat.Person
	for _, item := range list.Items() {
		found, ok := d.Named(item.Text())
		if !ok {
			item.Unknown("person", item.Text(), d.Names())
		}
		for _, person := range found {
			if !slices.ContainsFunc(all, func(other chat.Person) bool { return other.Name == person.Name }) {
				all = append(all, person)
			}
		}
	}
	return all
}

// Persons returns the people of these names, such as a job's owners.
func (d *Directory) Persons(names []string) []chat.Person {
	var all []chat.Person
	for _, name := range names {
		if person, ok := d.people[name]; ok {
			all = append(all, person)
		}
	}
	return all
}

// Identify returns the name of the person with this id on a platform.
func (d *Directory) Identify(platform, id string) (string, bool) {
	name, ok := d.ids[d.identity(platform, id)]
	if other := d.account(platform).Or; !ok && other != "" {
		return d.Identify(other, id)
	}
	return name, ok
}

// ByToken returns the name of the person who holds an API token.
func (d *Directory) ByToken(token string) (string, bool) {
	name, ok := d.tokens[sha256.Sum256([]byte(token))]
	return name, ok
}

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
