package database

import (
	"regexp"
	"strings"
)

type tokenKind int

const (
	symbol     tokenKind = iota // one character of punctuation
	word                        // a keyword or a bare name
	name                        // a name in backticks, or a word after "name."
	literal                     // a string or a number
	hint                        // /*+ ... */
	executable                  // /*! ... */ or /*M! ... */
)

// token is a piece of a statement, as the server would cut it in the session that Read sets up.
type token struct {
	kind       tokenKind
	text       string // without its backticks
	start, end int
}

func (t token) is(text string) bool {
	return (t.kind == word || t.kind == symbol) && strings.EqualFold(t.text, text)
}

func (t token) isName() bool { return t.kind == word || t.kind == name }

func (t token) isQuoted() bool { return t.end-t.start > len(t.text) }

type tokens []token

// at returns the token at i, or an empty one beyond either end.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

// A fraction or an exponent ends a number even before a letter: 1.0INTO is two tokens, 1INTO is a name.
var inexactNumber = regexp.MustCompile(`^(?:(?:\d+\.\d*|\.\d+)(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)`)

// tokenize cuts a statement into tokens and drops its plain comments.
// After an error it also returns the tokens that came before.
func tokenize(statement string) (tokens, error) {
	var ts tokens
	for at := 0; at < len(statement); {
		rest := statement[at:]
		if skip := blankLength(rest); skip > 0 {
			at += skip
			continue
		}
		last, beforeLast := ts.at(len(ts)-1), ts.at(len(ts)-2)
		afterName := last.isName() && last.end == at
		qualified := last.is(".") && last.end == at && beforeLast.isName() && beforeLast.end == last.start
		kind, length := nextToken(rest, afterName, qualified)
		if length < 0 {
			return ts, rejected("a quote or comment that opens on line %d is never closed", lineOf(statement, at))
		}
		text := rest[:length]
		if text[0] == '`' {
			text = strings.ReplaceAll(text[1:length-1], "``", "`")
		}
		ts = append(ts, token{kind: kind, text: text, start: at, end: at + length})
		at += length
	}
	return ts, nil
}

// blankLength measures the white space or whole plain comment at the start of text.
func blankLength(text string) int {
	switch {
	case strings.IndexByte(" \t\n\r\f\v", text[0]) >= 0:
		return 1
	case text[0] == '#', strings.HasPrefix(text, "--") && (len(text) == 2 || text[2] <= ' ' || text[2] == 0x7f):
		line, _, _ := strings.Cut(text, "\n")
		return len(line)
	case strings.HasPrefix(text, "/*") && commentKind(text) == symbol:
		return commentLength(text)
	}
	return 0
}

// nextToken measures the token at the start of text. The length is -1 if it is never closed.
func nextToken(text string, afterName, qualified bool) (tokenKind, int) {
	first := text[0]
	switch {
	case strings.HasPrefix(text, "/*"):
		return commentKind(text), commentLength(text)
	case first == '`':
		return name, quotedLength(text)
	case first == '\'', first == '"':
		return literal, quotedLength(text)
	case !qualified && ('0' <= first && first <= '9' || first == '.' && !afterName):
		if number := inexactNumber.FindString(text); number != "" {
			return literal, len(number)
		}
	}
	length := 0
	for length < len(text) && isWordByte(text[length]) {
		length++
	}
	switch {
	case length == 0:
		return symbol, 1
	case qualified:
		return name, length
	case strings.Trim(text[:length], "0123456789") == "":
		return literal, length
	}
	return word, length
}

func isWordByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '$' || b >= 0x80
}

func commentKind(text string) tokenKind {
	switch {
	case strings.HasPrefix(text, "/*+"):
		return hint
	case strings.HasPrefix(text, "/*!"), strings.HasPrefix(text, "/*M!"):
		return executable
	}
	return symbol
}

func commentLength(text string) int {
	end := strings.Index(text[2:], "*/")
	if end < 0 {
		return -1
	}
	return end + 4
}

func quotedLength(text string) int {
	quote := text[0]
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote != '`':
			i++
		case text[i] != quote:
		case i+1 < len(text) && text[i+1] == quote:
			i++
		default:
			return i + 1
		}
	}
	return -1
}

func lineOf(statement string, offset int) int {
	return 1 + strings.Count(statement[:offset], "\n")
}
