package batch

import (
	"regexp"
	"strings"

	"github.com/cepd/cepd/internal/inspect/windows"
)

var (
	redirection = regexp.MustCompile(`^(\d?)(>>?|<)(&\d)? *`)
	expansion   = regexp.MustCompile(`^(?:%([A-Za-z_][\w()]*)(:[^%\n]*)?%|!([A-Za-z_]\w*)(:[^!\n]*)?!|%%?(~[a-z]*)?([A-Za-z\d*]))`)
)

// line reads the text of one command, with variables expanded and carets gone, and puts its redirections in call.
func (s *scanner) line(call *windows.Call) windows.Word {
	var line windows.Word
	var text strings.Builder
	for {
		part := s.until("<>")
		line = line.Plus(part.With(""))
		text.WriteString(part.Text)
		match := s.takeMatch(redirection)
		if match == nil {
			return line.With(strings.TrimRight(text.String(), " "))
		}
		if match[3] != "" {
			continue
		}
		file := s.until("<> ")
		switch file.Text = strings.ReplaceAll(file.Text, `"`, ""); {
		case strings.EqualFold(file.Text, "con"):
		case match[2] == "<":
			call.Reads = append(call.Reads, file)
		default:
			call.Writes = append(call.Writes, file)
		}
	}
}

// until reads up to an operator or one of the stops, outside quotes.
func (s *scanner) until(stops string) (origin windows.Word) {
	var text []byte
	for quoted := false; s.text != "" && s.text[0] != '\n'; {
		c := s.text[0]
		if c == '%' || c == '!' {
			if value, expanded := s.expand(); expanded {
				origin, text = origin.Plus(value.With("")), append(text, value.Text...)
				continue
			}
		}
		if !quoted && s.endsAt(c, stops, text) {
			break
		}
		s.text = s.text[1:]
		if c == '^' && !quoted {
			if s.take("\n") || s.text == "" {
				continue
			}
			c, s.text = s.text[0], s.text[1:]
		} else if c == '"' {
			quoted = !quoted
		}
		text = append(text, c)
	}
	return origin.With(string(text))
}

func (s *scanner) endsAt(c byte, stops string, before []byte) bool {
	if '0' <= c && c <= '9' && len(before) > 0 && before[len(before)-1] == ' ' {
		return strings.HasPrefix(s.text[1:], ">") // it numbers the stream
	}
	return c == '&' || c == '|' || c == ')' && s.blocks > 0 || strings.IndexByte(stops, c) >= 0
}

// expand takes a variable, if one comes next. A value that the script gave goes back into the text, to be read as cmd reads it.
func (s *scanner) expand() (windows.Word, bool) {
	match := expansion.FindStringSubmatch(s.text)
	if match == nil {
		return windows.Word{}, false
	}
	length, name, edited := len(match[0]), strings.ToUpper(match[1]+match[3]), match[2]+match[4] != ""
	// In "%i\%x%", the first is a loop's variable.
	if match[6] != "" {
		name = "%" + match[6]
	}
	value, isSet := s.variables[name]
	switch {
	case match[6] == "0" && match[5] != "":
		value = windows.Word{Text: "./"} // the script's own folder
	case edited:
		value = windows.Word{Text: "$_", Unknown: true, Secret: s.Variable(name).Secret}
	case isSet:
	case match[6] != "" && match[5] == "" && (s.text[1:2] != "*" && length < len(s.text) && isAlphanumeric(s.text[length]) || match[6] > "9"):
		return windows.Word{}, false // as in %20 and --format=%h
	case match[6] != "":
		value = windows.Unknown()
	case name == "CD" && s.Dir() != "":
		value = windows.Word{Text: s.Dir()}
	default:
		value = s.Variable(name)
	}
	s.text = s.text[length:]
	if !s.Spend(len(value.Text)) {
		s.text = ""
	} else if isSet && strings.ContainsAny(value.Text, "&|<>^") && s.Spend(len(s.text)) {
		s.text, value.Text = strings.NewReplacer("%", "^%", "!", "^!").Replace(value.Text)+s.text, ""
	}
	return value, true
}

func isAlphanumeric(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
