package mask

import (
	"slices"
	"strings"

	"github.com/sluicebot/sluice/jobs/warehouse"
)

// phrase is the words of a name. In English and in Chinese, the last word says what the thing
// is and those before it say whose: a borrower's phone is personal, and a phone's brand is not.
type phrase []word

// finding is the personal attribute that a phrase names. The zero value means none.
type finding struct {
	attribute meaning
	weak      bool // a bare role, `account` or `pass`: if it is a number, it is a key or a count
	textual   bool // if it is a number, it is a warehouse's key: session_key
	countable bool // it ends in `num`, which also means a count
	loose     bool // unknown words follow the attribute, so they may be what the phrase is about
}

func readPhrase(name string) phrase { return phrase(readWords(name)).headLast() }

// headLast turns "name of borrower" into "borrower name", and "name in English" into "name".
func (p phrase) headLast() phrase {
	for i := 1; i < len(p)-1; i++ {
		if p[i].text == "in" && p[i-1].is(nameWord|personName) || p[i].text == "during" && p[i-1].text == "contact" {
			return p[:i].headLast()
		}
	}
	at := slices.IndexFunc(p, func(w word) bool { return w.text == "of" })
	if at < 0 {
		return p
	}
	return slices.Concat(p[at+1:].headLast(), p[:at])
}

// head returns the last word that says something.
func (p phrase) head() word {
	for _, w := range slices.Backward(p) {
		if !w.is(filler) {
			return w
		}
	}
	return word{}
}

func (p phrase) has(m meaning) bool {
	return slices.ContainsFunc(p, func(w word) bool { return w.is(m) })
}

// isFlagOrCount reports whether the phrase names a flag or a count, such as has_email or 是否本人.
func (p phrase) isFlagOrCount() bool {
	if len(p) > 1 && (p[0].text == "use" || p[0].text == "no") && (p.has(person|role|personName) || p.head().is(nameWord)) {
		return false // use_user_name
	}
	return len(p) > 1 && p[0].is(question) || slices.ContainsFunc(p, func(w word) bool { return w.text == "是否" })
}

// find returns the last personal attribute of the phrase, unless the words after it only describe it.
func (p phrase) find() finding {
	if p.isFlagOrCount() {
		return finding{}
	}
	if found := p.findReversed(); found.attribute != 0 {
		return found
	}
	for i := len(p) - 1; i >= 0; i-- {
		found := p.attributeAt(i)
		if found.attribute == 0 {
			continue
		}
		found.countable = p[len(p)-1].text == "num"
		for _, w := range p[i+1:] {
			switch {
			case w.is(filler | numbering):
			case found.attribute == birth && w.is(calendar):
			case found.attribute == secret && !found.weak && hasWord("code key answer 答案 内容", w.text):
			case found.attribute == address && hasWord("desc description 描述", w.text):
			case found.attribute == personName && p[i].text == "nameasper": // the document that spells it follows
			case found.attribute == personName && !found.weak && w.is(nameWord): // 姓名/名称
			case found.attribute == document && w.is(machine): // the address of its scan
			case found.attribute == secret && w.text == "history":
			case strings.HasSuffix(p[i].text, "webhook") && w.isURL(): // its key is part of its address
			case found.attribute != secret && hasWord("settings configs encoding", w.text):
				return finding{}
			case found.weak || w.is(about|key|calendar|nameWord|machine) || strings.HasSuffix(w.text, "s") && w.meaning == 0:
				return finding{}
			default:
				found.loose = true
			}
		}
		return found
	}
	return finding{}
}

// findReversed reads a name that puts the general word first, as key_private and name_given do.
func (p phrase) findReversed() finding {
	if len(p) < 2 || !hasWord("name key", p[len(p)-2].text) {
		return finding{}
	}
	joined, _ := lookUp(p[len(p)-1].text + p[len(p)-2].text)
	return finding{attribute: joined.meaning & (personName | secret), textual: true}
}

// services are what a program logs in to.
const services = "smtp imap ftp sftp ssh ldap db database jdbc mysql proxy api"

// homes are the words that make `add` an address.
const homes = "home office permanent present current postal mailing residential resi"

// attributeAt returns the attribute that one word names, given the words around it.
func (p phrase) attributeAt(i int) finding {
	w := p[i]
	before, after := p[:i], p[i+1:]
	owner := before.head()
	ofPerson := owner.is(person|role|doer) || i > 0 && p[i-1].is(person|role)
	isLast := after.head() == word{}
	beforeNumber := len(after) > 0 && after[0].is(numbering)
	switch {
	case w.is(address):
		return addressOf(owner)
	case w.is(secret):
		return finding{attribute: secret, weak: w.is(weakSecret), textual: strings.HasSuffix(w.text, "key")}
	case w.is(phone | mail | document | personName | birth):
		return finding{attribute: w.meaning & (phone | mail | document | personName | birth)}
	case w.is(nameWord) && (ofPerson || isLast && (w.text == "xm" || w.text == "名字" && owner == word{})):
		// xm is also the initials of 项目, a project, which other words follow.
		return finding{attribute: personName}
	case w.is(nameWord) && (owner.is(action|editor) || owner.is(account|document) && !before.has(ledger)):
		return finding{attribute: personName}
	case w.is(nameWord) && owner.text == "act" && before.has(payment|person|role):
		return finding{attribute: personName}
	case w.is(account) && !before.has(ledger):
		return finding{attribute: document, weak: !beforeNumber && !ofPerson && !owner.is(payment) && w.text != "账号"}
	case beforeNumber && (w.is(numbered) || w.text == "identification" && (ofPerson || owner == word{})):
		return finding{attribute: document}
	case beforeNumber && ofPerson && w.isGeneralDocument():
		return finding{attribute: document}
	case w.is(weakDocument) && isLast || len(p) == 1 && hasWord("card identity alipay", w.text):
		return finding{attribute: document, weak: true}
	case p.isCredentialAt(i):
		return finding{attribute: secret, textual: true}
	case isLast && i > 0 && w.isDocumentOf(p[i-1]):
		return finding{attribute: document, weak: true}
	case w.is(workplace) && (isLast || after.isBareName()) && owner.text != "with": // time_with_employer
		return finding{attribute: personName}
	case isLast && hasWord("caller callee", w.text) && !owner.is(machine):
		return finding{attribute: phone}
	case isLast && hasWord("to from", w.text) && owner.is(message):
		return finding{attribute: mail}
	case w.text == "号码" && (i == 0 || ofPerson):
		return finding{attribute: phone}
	case w.is(weakContact) && isLast && (ofPerson || owner.is(payment) && (w.text == "zh" || w.text == "card")):
		return finding{attribute: document}
	case w.is(weakAddress) && isLast && (ofPerson || i > 0 && hasWord(homes, p[i-1].text)):
		return finding{attribute: address}
	case isLast && ofPerson && hasWord("signature 签章 签字", w.text), isLast && i > 0 && w.isInChargeOf(p[i-1]):
		return finding{attribute: personName, weak: true}
	case w.is(weakSecret) && (i == 0 || ofPerson || p[i-1].is(system|account|payment|mail)) && (i > 0 || w.text != "mm"):
		return finding{attribute: secret, weak: true}
	case isLast && (w.is(person) || w.is(role) && !w.is(quantity) && owner.is(payment)):
		return finding{attribute: personName, weak: true}
	case isLast && (w.text == "login" && i == 0 || hasWord("user login", w.text) && hasWord(services, owner.text)):
		return finding{attribute: personName, weak: true}
	case isLast && w.is(jobTitle) && !owner.is(machine|system) && owner.text != "package":
		return finding{attribute: personName, weak: true}
	case w.is(person|role) && isLast && before.isBareName(): // nam_cust_full
		return finding{attribute: personName}
	}
	return finding{}
}

// isCredentialAt reports whether a general word, such as key or hash, means a credential beside its
// neighbour.
func (p phrase) isCredentialAt(i int) bool {
	switch p[i].text {
	case "key":
		return i > 0 && (p[i-1].is(keyed) || hasWord("iv transaction", p[i-1].text) || p[0].text == "encrypted")
	case "hash":
		return i > 0 && hasWord("access api session recovery verify verification activation confirm confirmation remember", p[i-1].text)
	case "webhook":
		return i == len(p)-1 || p[i+1].isURL()
	}
	return false
}

func (w word) isURL() bool { return hasWord("url uri link", w.text) }

// isDocumentOf reports whether the word means a tax or licence number after this owner. It does in
// company_vat, but not in shipping_vat.
func (w word) isDocumentOf(owner word) bool {
	switch w.text {
	case "vat", "gst":
		return hasWord("company business customer client buyer seller supplier vendor", owner.text)
	case "license", "licence":
		return owner.is(person|role) || hasWord("vehicle car my opposite", owner.text)
	case "ss":
		return owner.is(person | role)
	}
	return false
}

// isInChargeOf reports whether the word means the person who owns or leads this thing. It does in
// company_owner, but not in table_owner.
func (w word) isInChargeOf(owned word) bool {
	return hasWord("owner head leader", w.text) && hasWord("company business shop store branch department dept team family household", owned.text)
}

// isGeneralDocument reports whether the word is a general one for a document, which means an identity
// document only after a person.
func (w word) isGeneralDocument() bool { return hasWord("doc docs document documents", w.text) }

func addressOf(owner word) finding {
	switch {
	case owner.is(mail):
		return finding{attribute: mail}
	case owner.is(machine):
		return finding{}
	}
	return finding{attribute: address}
}

// kind says how a column of this class is masked. If the type cannot hold the attribute, the column
// is a related flag, count or date, and is not masked.
func (f finding) kind(class warehouse.Class) Kind {
	switch {
	case f.attribute == 0 || class == warehouse.Bool:
		return Ordinary
	case class.IsTime() && f.attribute != birth:
		return Ordinary
	case class.IsNumber() && (f.weak || f.textual || f.loose || f.attribute&(mail|personName|address) != 0):
		return Ordinary
	case f.attribute&(secret|birth) != 0:
		return Hidden
	case f.attribute&(personName|address) != 0:
		return Identity
	}
	return Contact
}

// isReference reports whether the phrase names an order number or an amount.
func (p phrase) isReference(class warehouse.Class) bool {
	if len(p) == 0 {
		return false
	}
	last := p[len(p)-1]
	if len(p) == 1 && last.text == "id" {
		return class.IsNumber()
	}
	if len(p) > 1 && (last.is(numbering|key) || last.text == "ref") {
		last = p[len(p)-2]
	}
	return last.is(reference)
}

// isNameOfThing reports whether the phrase is the name of something other than a person, such as
// 银行名称.
func (p phrase) isNameOfThing() bool {
	owner, isName := p.ownerOfName()
	return isName && owner.has(notPerson)
}

// isBareName reports whether the phrase means "name" without saying whose.
func (p phrase) isBareName() bool {
	return p.head().is(nameWord) && !slices.ContainsFunc(p, func(w word) bool { return !w.is(nameWord | filler) })
}
