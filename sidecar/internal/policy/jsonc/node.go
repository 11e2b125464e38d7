// Package jsonc reads JSON as people save it, with comments, trailing commas and
// any Unicode encoding, into a tree in which every key and value knows its place.
package jsonc

import (
	"unicode/utf8"
)

// Position counts lines and characters from 1. The zero value stands for the whole file.
type Position struct{ Line, Column int }

// Kind is the JSON type of a node.
type Kind int

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	Array
	Object
)

// Node is one JSON value.
type Node struct {
	Kind Kind
	At   Position
	// Text is a string's content, or any other scalar as it was written.
	Text string
	// Raw is a string as it was written, without its quotes.
	Raw   string
	Items []*Node
	// Members keeps their order, and any repeated names.
	Members []Member
}

// Member is one key of an object with its value.
type Member struct {
	Name  string
	At    Position
	Value *Node
}

// Error says why a text is not JSON, and what to do about it.
type Error struct {
	At            Position
	Message, Hint string
}

// cursor turns ascending offsets into positions, in one pass over the text.
type cursor struct {
	text         []byte
	offset       int
	line, column int
}

func (c *cursor) advance(offset int) Position {
	for ; c.offset < min(offset, len(c.text)); c.offset++ {
		if b := c.text[c.offset]; b == '\n' {
			c.line, c.column = c.line+1, 0
		} else if utf8.RuneStart(b) {
			c.column++
		}
	}
	return Position{Line: c.line + 1, Column: c.column + 1}
}

func errorAt(text []byte, offset int, message, hint string) *Error {
	return &Error{At: (&cursor{text: text}).advance(offset), Message: message, Hint: hint}
}
