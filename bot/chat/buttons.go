package chat

// WithButtonsWithin returns the message with those of its buttons, first ones first, whose
// sizes add up to at most room. Fit cuts no button, since half a command is useless, so
// they must leave it room for the news.
func (m Message) WithButtonsWithin(room int, size func(Button) int) Message {
	var kept []Button
	for _, b := range m.Buttons {
		if needed := size(b); needed <= room {
			kept, room = append(kept, b), room-needed
		}
	}
	m.Buttons = kept
	return m
}
