package mask

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// columnsByTable lists the names that are personal only in a table of a certain subject.
var columnsByTable = []struct {
	subject   meaning
	attribute meaning
	names     string
}{
	{person | role, personName, "first last middle given family alias aka login 姓"},
	{person | role, secret, "answer pass pw"},
	{person | role | address, address, "line add suite house building bldg apartment flat door road landmark"},
	{address, address, "detail details full apt room"},
	{person | role | card, document, "document doc ss"},
	{person | role, document, "card ic nic nid cell ph"},
	{document | phone | mail | account | card, document, "no num nbr number hm 号码"},
	{message, mail, "to from cc target destination dest number"},
	{card | account, personName, "owner"},
}

// recogniseByTable judges a column whose own name and comment do not say whose it is.
func recogniseByTable(c Column, named phrase) Classification {
	if c.Table == nil || len(named) == 0 || named.isFlagOrCount() {
		return Classification{}
	}
	subject := subjectOfTable(c.Table)
	byTable := finding{attribute: named.attributeIn(subject), weak: true}
	if kind := byTable.kind(c.Class); kind != Ordinary {
		return Classification{Kind: kind, Reason: ByTable}
	}
	if named.isVendorKey(subject, c.Table) && !c.Class.IsNumber() {
		return Classification{Kind: Hidden, Reason: ByTable}
	}
	if (finding{attribute: personName}).kind(c.Class) == Ordinary {
		return Classification{}
	}
	return recogniseByNeighbour(c, named, subject)
}

// recogniseByNeighbour judges a name whose owner is missing or is an unknown word.
func recogniseByNeighbour(c Column, named phrase, subject word) Classification {
	owner, isName := named.ownerOfName()
	var shows func(warehouse.Column) bool
	switch {
	case named[len(named)-1].text == "user":
		shows = func(n warehouse.Column) bool { return attributeOf(n, named[:len(named)-1]) == secret }
	case !isName || owner.has(notPerson) || len(owner) == 0 && subject.is(thing):
		return Classification{}
	case len(owner) == 0:
		shows = showsPerson
	default:
		// A comment would have said so if the name were a person's.
		isUnexplained := c.Comment == "" && owner.head().meaning == 0 && !subject.is(thing)
		shows = func(n warehouse.Column) bool {
			return attributeOf(n, owner)&(phone|mail|document|birth|address) != 0 || isUnexplained && showsPerson(n)
		}
	}
	if at := slices.IndexFunc(c.Table.Columns, shows); at >= 0 {
		return Classification{Kind: Identity, Reason: ByNeighbour, Source: c.Table.Columns[at].Name}
	}
	return Classification{}
}

// subjectOfTable returns the word that says what a table's rows are: cust in ods_cust_base_info_df.
func subjectOfTable(table *warehouse.Table) word {
	name, err := warehouse.ParseName(table.SQL)
	if err != nil {
		return word{}
	}
	words := readPhrase(name[len(name)-1])
	for i, w := range slices.Backward(words) {
		switch {
		case w.is(filler|tableSuffix) && w.text != "stores": // which is a verb only in a comment
		case w.is(role) && i > 0 && words[i-1].is(machine): // oauth_client
			return word{}
		case w.isGeneralDocument() && i > 0 && singular(words[i-1]).is(person|role|card): // customer_documents
			return word{w.text, card}
		case w.meaning&^doer == 0:
			return singular(w)
		default:
			return w
		}
	}
	return word{}
}

func singular(plural word) word {
	for _, ending := range []string{"s", "es"} {
		if found, known := lookUp(strings.TrimSuffix(plural.text, ending)); known {
			return found
		}
	}
	return guess(strings.TrimSuffix(plural.text, "s"))
}

// attributeIn returns what the name of a column means in a table of this subject, or 0.
func (p phrase) attributeIn(subject word) meaning {
	if owner, isName := p.ownerOfName(); isName {
		isUnowned := len(owner) == 0 || len(owner) == 1 && (owner[0].mayBeInitials() || hasWord("parent common bill log", owner[0].text))
		if isUnowned && subject.is(person|role|address|doer) {
			return personName
		}
		return 0
	}
	if attribute := p.codeIn(subject); attribute != 0 {
		return attribute
	}
	// Each country has its own initials for its tax and insurance numbers: nssf_no.
	if len(p) == 2 && p[0].isAcronym() && hasWord("no nr num number", p[1].text) && subject.is(person|role) {
		return document
	}
	if len(p) > 1 && p[0].mayBeInitials() && !p[1].is(numbering) {
		p = p[1:]
	}
	if slices.ContainsFunc(p[1:], func(w word) bool { return !w.is(filler|numbering) && len(w.text) > 1 }) {
		return 0
	}
	for _, entry := range columnsByTable {
		if subject.is(entry.subject) && hasWord(entry.names, p[0].text) {
			return entry.attribute
		}
	}
	return 0
}

// codeIn reads the names that are plain keys or codes in most tables.
func (p phrase) codeIn(subject word) meaning {
	name := p[0].text
	for _, w := range p[1:] {
		if !w.is(filler) {
			name += "_" + w.text
		}
	}
	switch name {
	case "hash", "code", "user_code", "device_code":
		if hasWord("reset verification verify authorization otp captcha", subject.text) {
			return secret
		}
	case "key":
		if hasWord("api auth token oauth", subject.text) {
			return secret
		}
	case "registration", "registration_no", "registration_number", "reg_no", "reg_number":
		if hasWord("vehicle car", subject.text) {
			return document
		}
	case "licence", "license":
		if subject.is(person | role) {
			return document
		}
	case "transfer_code":
		if subject.text == "domain" {
			return secret
		}
	case "tax_code":
		if subject.is(person|role) || hasWord("company companies branch supplier vendor", subject.text) {
			return document
		}
	case "document_key":
		if subject.is(card) || hasWord("identifier identifiers", subject.text) {
			return document
		}
	}
	return 0
}

// isKeyOfTransaction tells the key of a row in a warehouse from a payment gateway's credential,
// both of which are named transaction_key.
func (p phrase) isKeyOfTransaction(table *warehouse.Table) bool {
	if table == nil || len(p) < 2 || p[len(p)-2].text != "transaction" || p[len(p)-1].text != "key" {
		return false
	}
	isModelled := slices.ContainsFunc(splitName(table.SQL), func(piece string) bool { return hasWord("fact fct dim", piece) })
	return isModelled || subjectOfTable(table).is(reference)
}

// mayBeInitials reports whether a word is a short prefix, as in sname and eec_name, which usually
// abbreviates the table's name.
func (w word) mayBeInitials() bool {
	return isLetter(w.text[0]) && (len(w.text) == 1 || w.meaning == 0 && len(w.text) <= 3)
}

// isAcronym reports whether a word is unknown, and is short or has no vowel after its first letter.
func (w word) isAcronym() bool {
	return w.meaning == 0 && isLetter(w.text[0]) && len(w.text) >= 3 && (len(w.text) == 3 || !hasVowel(w.text[1:]))
}

// isVendorKey reports whether the phrase is a name such as youdun_key in a table of settings. No
// list could hold every vendor, so any unknown word counts, unless the table holds key-value pairs.
func (p phrase) isVendorKey(subject word, table *warehouse.Table) bool {
	if len(p) < 2 || p[len(p)-1].text != "key" || !subject.is(settings) {
		return false
	}
	if _, known := dictionary().meanings[p[0].text]; known {
		return false
	}
	return !slices.ContainsFunc(table.Columns, func(c warehouse.Column) bool { return strings.Contains(strings.ToLower(c.Name), "val") })
}

// ownerOfName reports whether a phrase is the name of something, and returns the words that say of what.
func (p phrase) ownerOfName() (owner phrase, isName bool) {
	owner = slices.DeleteFunc(slices.Clone(p), func(w word) bool { return w.is(filler|nameWord) && !w.is(thing) })
	return owner, p.head().is(nameWord)
}

// attributeOf returns the attribute of this owner that a column holds, or 0: phone, for gh_mobile and gh.
func attributeOf(c warehouse.Column, owner phrase) meaning {
	// Reading a name is what takes time in a wide table.
	if len(owner) > 0 && !strings.Contains(strings.ToLower(c.Name), owner[0].text) {
		return 0
	}
	rest := slices.DeleteFunc(readPhrase(c.Name), func(w word) bool { return w.is(filler) })
	if len(rest) <= len(owner) || !slices.Equal(rest[:len(owner)], owner) {
		return 0
	}
	rest = rest[len(owner):]
	found := rest.find()
	isDoubtful := found.loose || found.weak && found.attribute != secret
	if isDoubtful || found.kind(c.Class) == Ordinary || rest[:len(rest)-1].has(person|role) && rest[0].text != "contact" {
		return 0
	}
	return found.attribute
}

// showsPerson reports whether a column suggests that the rows of its table describe people.
func showsPerson(c warehouse.Column) bool {
	return hasWord("gender sex 性别", strings.ToLower(c.Name)) || attributeOf(c, nil)&(phone|mail|document|birth) != 0
}
