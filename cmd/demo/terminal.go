package demo

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/sluicebot/sluice/bot/chat"
	"github.com/sluicebot/sluice/configs"
)

// terminal shows what a group would see.
type terminal struct {
	mu      sync.Mutex
	out     io.Writer
	buttons []string // the command of every button shown; they are numbered from 1
	posts   chan chat.Post
}

func (t *terminal) showPost(room string, post chat.Post) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.print("#"+room, post.Message, post.Files)
	select {
	case t.posts <- post:
	default: // the story has ended, so nobody reads the posts
	}
}

// print must be called with the lock held.
func (t *terminal) print(heading string, m chat.Message, files []chat.File) {
	lines := strings.Split(m.Plain(), "\n")
	for _, file := range files {
		lines = append(lines, fmt.Sprintf("📎 %s (%s)", file.Path, configs.Size(file.Size)))
	}
	var buttons []string
	for _, b := range m.ShownButtons() {
		t.buttons = append(t.buttons, b.Command)
		buttons = append(buttons, fmt.Sprintf("[%d %s]", len(t.buttons), b.Label))
	}
	if buttons != nil {
		lines = append(lines, strings.Join(buttons, " "))
	}
	fmt.Fprintln(t.out, " ", heading)
	for _, line := range lines {
		fmt.Fprintln(t.out, "  │", chat.OneLine(line))
	}
	fmt.Fprintln(t.out)
}

// button returns the command of the button with this number, or "".
func (t *terminal) button(number string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n, err := strconv.Atoi(number); err == nil && n >= 1 && n <= len(t.buttons) {
		return t.buttons[n-1]
	}
	return ""
}
