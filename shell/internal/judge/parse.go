package judge

import (
	"errors"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"safesh/internal/bounded"
)

var errUnreadable = errors.New("the parser cannot follow this text")

// Parse reads a command, unless it is too large or bash might read it otherwise.
func Parse(text string) (*syntax.File, error) {
	// To the parser a carriage return is blank, and to bash a letter.
	if len(text) > bounded.MaxBytes || strings.Contains(text, "\r") {
		return nil, errUnreadable
	}
	return bounded.Parse(text + "\n")
}

// WordEnds are the characters that an unquoted word cannot hold.
const WordEnds = " \t\n;&|()<>`\"'\\"
