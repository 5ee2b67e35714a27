package mask

import "github.com/sluicebot/sluice/configs"

// Exit is the only way for a source's text or values to reach a message, file, page, log or
// the store. It redacts the config's secrets first and then masks: a secret that had been partly
// masked, as a mail address or phone number, would no longer be found. The zero value panics.
type Exit struct {
	redact func(string) string
}

// NewExit returns the exit that redacts with this function, which is a configs.Secrets's Redact.
func NewExit(redact func(string) string) Exit { return Exit{redact} }

// pass redacts and masks a text. Every other method calls it. The classification says how much may
// be shown.
func (x Exit) pass(c Classification, text string, isFlag bool) string {
	text = x.redact(text)
	if text == configs.Redacted {
		return text
	}
	return c.mask(text, isFlag)
}

// Text masks what is personal or secret anywhere in a text, such as a server's error: credentials,
// the values of keys such as "password", and phone numbers, id card numbers, bank card numbers
// and mail addresses. It takes time in proportion to the text's length.
func (x Exit) Text(text string) string { return x.pass(Classification{}, text, false) }

// RedactOnly redacts secrets and masks nothing. It is for a text that was built from the config and
// from what Value returned. Masking that again would undo `unmask`, and hide amounts that only look
// like phone numbers.
func (x Exit) RedactOnly(text string) string {
	return x.pass(Classification{Kind: Exempt}, text, false)
}

// Value returns a warehouse.Value's Native form as it may leave the source, and whether
// anything in it was masked. NULL is empty. A value that is longer than MaxLength is cut, and
// ends in "… [+N]", where N counts the bytes that were left out.
func (x Exit) Value(c Classification, value any) (text string, masked bool) {
	plain := plainText(value)
	read := plain
	if !fits(plain) {
		read = firstBytes(plain, MaxLength) // no more is shown, so no more is masked
	}
	_, isFlag := value.(bool)
	text = x.pass(c, read, isFlag)
	masked = text != read
	if masked && c.Masked() {
		return text, true
	}
	return cut(text, len(plain)-len(read)), masked
}

// Error returns an error with a redacted and masked text, in which errors.Is and errors.As still
// find the causes. Nil stays nil.
func (x Exit) Error(err error) error {
	if err == nil {
		return nil
	}
	return maskedError{err, x.Text(err.Error())}
}

type maskedError struct {
	cause error
	text  string
}

func (e maskedError) Error() string { return e.text }
func (e maskedError) Unwrap() error { return e.cause }
