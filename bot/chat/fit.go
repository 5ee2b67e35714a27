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

// ItemsExceed reports whether the items alone are longer than so many bytes. It spares the
// test that is given to Fit from rendering thousands of lines only to refuse them.
func (m Message) ItemsExceed(bytes int) bool {
	for _, item := range m.Items {
		if bytes -= len(item); bytes < 0 {
			return true
		}
	}
	return false
}
