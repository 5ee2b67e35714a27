package configs

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// syntaxError reports an error of the YAML parser, with its most likely cause.
func (n Node) syntaxError(err error, data []byte) {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		n.Errorf("not valid YAML: %v", err)
		return
	}
	n.line = max(load.Mark.Line, 1)
	if load.ContextMark.Line > 0 && strings.Contains(load.ContextMsg, "quoted") {
		n.line = load.ContextMark.Line
	} else if load.Stage == yaml.ReaderStage {
		n.line = lineAt(data, load.Mark.Index)
	}
	line := lineOf(data, n.line)
	indent := line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	fault := load.Message
	hint := "check the indentation, and put quotes around a value that holds : # { [ or starts with * or @"
	switch {
	case load.Stage == yaml.ReaderStage:
		hint = "save the file as UTF-8"
	case strings.Contains(fault, "unknown anchor"): // its name may be a password
		fault = "a value that starts with * names an anchor, and there is none of that name above"
		hint = "correct the name, or put quotes around a text"
	case strings.Contains(indent, "\t"):
		hint = "indent with spaces, not tabs"
	case strings.Contains(fault, "escape"):
		hint = `put a value that holds \ in single quotes`
	case strings.Contains(fault, "max depth"):
		hint = "nest less"
	case strings.HasPrefix(line, "```"):
		hint = "remove the ``` lines, which came with copying it from a page"
	case strings.Contains(line, "${") && strings.Contains(load.ContextMsg, "flow"):
		hint = "between braces or brackets, put quotes around a value that holds ${…}"
	case bytes.Contains(data, []byte("\u00a0")):
		hint = fmt.Sprintf("replace the non-breaking space on line %d with a plain one, and %s", lineAt(data, bytes.Index(data, []byte("\u00a0"))), hint)
	case strings.Contains(line, "："):
		hint = "write a plain colon and a space after a key, not a full-width ："
	}
	n.Errorf("not valid YAML: %s; %s", fault, hint)
}

// lineOf returns the line with this number, counted from 1, or "".
func lineOf(data []byte, number int) string {
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		number--
		if number == 0 {
			return string(line)
		}
	}
	return ""
}

func lineAt(data []byte, offset int) int {
	return 1 + bytes.Count(data[:min(offset, len(data))], []byte("\n"))
}
