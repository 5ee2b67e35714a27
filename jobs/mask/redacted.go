package mask

// Text masks a text of the config whose secrets have been redacted already. A source's text goes through Exit.
func Text(text string) string { return maskText(text, false, maxDecodings) }
