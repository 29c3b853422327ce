package schemas

import (
	"fmt"
	"net/url"
	"strings"
)

// EventSubject is where an agent publishes a session's events.
func EventSubject(agent, session string) string { return sessionSubject("events", agent, session) }

// VerdictSubject is where the answers to a session's checks arrive.
func VerdictSubject(agent, session string) string { return sessionSubject("verdicts", agent, session) }

// ControlSubject is where a session's commands arrive.
func ControlSubject(agent, session string) string { return sessionSubject("control", agent, session) }

// MatchSubject is where a pattern's matches are announced. The dots of a pattern
// id stay dots, so that "cep.matches.exfil.>" follows a family.
func MatchSubject(pattern string) string { return "cep.matches." + pattern }

func sessionSubject(stream, agent, session string) string {
	return "cep." + stream + "." + EscapeToken(agent) + "." + EscapeToken(session)
}

// EscapeToken makes a name one subject token: each byte outside A-Za-z0-9_- becomes %XX.
func EscapeToken(name string) string {
	if !strings.ContainsFunc(name, needsEscape) {
		return name
	}
	const hex = "0123456789ABCDEF"
	token := make([]byte, 0, 3*len(name))
	for _, b := range []byte(name) {
		if needsEscape(rune(b)) {
			token = append(token, '%', hex[b>>4], hex[b&15])
		} else {
			token = append(token, b)
		}
	}
	return string(token)
}

// UnescapeToken reverses EscapeToken. It refuses any other spelling of a name,
// so that one name has one subject.
func UnescapeToken(token string) (string, error) {
	name, err := url.PathUnescape(token)
	if err != nil || EscapeToken(name) != token {
		return "", fmt.Errorf("subject token %q must write exactly the bytes outside A-Za-z0-9_- as upper-case %%XX", token)
	}
	return name, nil
}

func needsEscape(r rune) bool {
	plain := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-'
	return !plain
}
