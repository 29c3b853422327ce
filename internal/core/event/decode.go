package event

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/zeebo/xxh3"

	"github.com/cepd/cepd/schemas"
)

// Limits on an event's lists.
const (
	MaxLabels = 256
	MaxCalls  = 1024
)

// maxTokens keeps a session's total from overflowing.
const maxTokens = 1 << 40

// Decode reads an event in place, so data must not change afterwards. If the event
// is invalid, e keeps what could be read, so that a check can still be answered.
func (e *Event) Decode(data []byte) error {
	text := strings.TrimPrefix(unsafe.String(unsafe.SliceData(data), len(data)), "\ufeff")
	s := scanner{text: text}
	e.read(&s)
	if len(data) > schemas.MaxEventBytes {
		return fmt.Errorf("the event has %d bytes, over the limit of %d", len(data), schemas.MaxEventBytes)
	}
	if s.brokenUTF8 {
		s = scanner{text: strings.ToValidUTF8(text, "\ufffd")}
		e.read(&s)
	}
	switch {
	case s.err != nil:
		return s.err
	case e.Agent == "":
		return errors.New(`"agent" is missing or empty`)
	case e.Session == "":
		return errors.New(`"session" is missing or empty`)
	case e.Kind == 0:
		return errors.New(`"kind" is missing`)
	case strings.HasPrefix(e.ID, "@"):
		return errors.New(`"id" must not start with "@", which marks the ids that cepd gives`)
	}
	return nil
}

func (e *Event) read(s *scanner) {
	*e = Event{OwnLabels: e.OwnLabels[:0], Calls: e.Calls[:0]}
	if s.peek() != '{' {
		if s.value(0); !s.broken {
			s.refuse("an event must be a JSON object")
		}
		return
	}
	var seen uint32
	var unknown keySet
	for more := s.open('}'); more; more = s.more('}') {
		key := s.key()
		field, hash := e.readField(s, key)
		switch {
		case field == 0:
			field = s.distinct(&unknown, key)
		case seen&(1<<field) != 0:
			s.refuse("the key %q appears twice", key)
		default:
			seen |= 1 << field
		}
		if hash != hashNull {
			e.Content += Mix(field, hash)
		}
	}
	if s.peek(); s.at < len(s.text) {
		s.expected("the end of the event")
	}
}

// readField returns the field's number, 0 if it is unknown, and the hash of its
// value: hashNull if that is empty, or has no part in telling a retry.
func (e *Event) readField(s *scanner, key string) (field, hash uint64) {
	switch key {
	case "id":
		e.ID = s.name(key)
		return 1, hashNull
	case "agent":
		e.Agent = s.name(key)
		return 2, hashNull
	case "session":
		e.Session = s.name(key)
		return 3, hashNull
	case "time":
		e.ClaimedTime = s.time()
		return 4, hashNull
	case "kind":
		e.Kind = s.kind()
		return 5, uint64(e.Kind)
	case "check":
		// What is not plainly false is taken for a check, so that it is answered.
		if e.Check = s.peek() != 'f' && s.peek() != 'n' || e.Check; !s.is('t', key, "true or false") {
			return 6, hashNull
		}
		s.literal("true")
		return 6, hashTrue
	case "tool":
		e.Tool = s.name(key)
		return 7, hashText(e.Tool)
	case "call_id":
		e.CallID = s.name(key)
		return 8, hashText(e.CallID)
	case "args":
		e.Args, hash = s.objectField(key, 1)
		return 9, hash
	case "calls":
		return 10, e.readCalls(s)
	case "text":
		e.Text = s.textField(key)
		return 11, hashText(e.Text)
	case "error":
		e.Error = s.textField(key)
		return 12, hashText(e.Error)
	case "size":
		e.Size = s.count(key)
		return 13, uint64(e.Size)
	case "labels":
		return 14, e.readLabels(s)
	case "role":
		e.Role = s.name(key)
		return 15, hashText(e.Role)
	case "user":
		e.User, hash = s.objectField(key, 1)
		return 16, hash
	case "env":
		e.Env = s.name(key)
		return 17, hashText(e.Env)
	case "root":
		e.Root = s.name(key)
		return 18, hashText(e.Root)
	case "usage":
		e.readUsage(s)
		return 19, uint64(e.Tokens) ^ math.Float64bits(e.Cost)
	case "attrs":
		e.Attrs, hash = s.objectField(key, 1)
		return 20, hash
	case "tools":
		return 0, e.readTools(s)
	}
	return 0, s.value(1)
}

// readTools takes only a list: released clients may send anything under this name, which was free.
func (e *Event) readTools(s *scanner) (hash uint64) {
	isList, start := s.peek() == '[', s.at
	if hash = s.value(1); isList && !s.broken {
		e.Tools = Value(s.text[start:s.at])
	}
	return hash
}

func hashText(text string) uint64 {
	if text == "" {
		return hashNull
	}
	return xxh3.HashString(text)
}

// is reports whether the value at the cursor has the wanted Type. If not it passes
// over the value, and refuses any but null (or false, where true was wanted).
func (s *scanner) is(want byte, key, description string) bool {
	c := s.peek()
	if c == want || want == '0' && (c == '-' || c-'0' < 10) {
		return true
	}
	start := s.at
	if s.value(1); !s.broken && c != 'n' && (c != 'f' || want != 't') {
		s.refuse("%q must be %s, not %.40s", key, description, s.text[start:s.at])
	}
	return false
}

func (s *scanner) textField(key string) string {
	if !s.is('"', key, "text") {
		return ""
	}
	return s.string()
}

func (s *scanner) name(key string) string {
	if s.peek() != '"' {
		return s.textField(key)
	}
	name := s.string()
	if len(name) > schemas.MaxNameBytes {
		s.refuse("%q has %d bytes, over the limit of %d", key, len(name), schemas.MaxNameBytes)
		return ""
	}
	return name
}

func (s *scanner) kind() Kind {
	name := s.name("kind")
	kind := KindNamed(name) &^ Match
	if kind == 0 && name != "" {
		s.refuse("unknown kind %.40q: use one of %s", name, strings.Join(KindNames[:Match.Index()], ", "))
	}
	return kind
}

func (s *scanner) objectField(key string, depth int) (Object, uint64) {
	if !s.is('{', key, "an object") {
		return "", hashNull
	}
	start := s.at
	hash := s.value(depth)
	if s.broken {
		return "", hashNull
	}
	return Object(s.text[start:s.at]), hash - hashObject
}

func (s *scanner) count(key string) int64 {
	if !s.is('0', key, "a number") {
		return 0
	}
	number := s.number()
	count, _, isWhole := number.Number()
	if !isWhole || count < 0 || count > maxTokens {
		s.refuse("%q must be a whole number, not negative and at most 2^40, but is %.40s", key, number)
		return 0
	}
	return count
}

func (e *Event) readLabels(s *scanner) (hash uint64) {
	if !s.is('[', "labels", "a list of text") {
		return hashNull
	}
	for more := s.open(']'); more; more = s.more(']') {
		switch label := s.name("labels[]"); {
		case label == "" || slices.Contains(e.OwnLabels, label):
		case len(e.OwnLabels) == MaxLabels:
			s.refuse("more labels than the limit of %d", MaxLabels)
		default:
			e.OwnLabels = append(e.OwnLabels, label)
			hash += xxh3.HashString(label)
		}
	}
	return hash
}

func (e *Event) readCalls(s *scanner) (hash uint64) {
	if !s.is('[', "calls", "a list of calls") {
		return hashNull
	}
	for more := s.open(']'); more; more = s.more(']') {
		if !s.is('{', "calls[]", "an object") {
			continue
		}
		var call Call
		var keys keySet
		var argsHash uint64
		for more := s.open('}'); more; more = s.more('}') {
			key := s.key()
			switch s.distinct(&keys, key); key {
			case "tool":
				call.Tool = s.name("calls[].tool")
			case "args":
				call.Args, argsHash = s.objectField("calls[].args", 3)
			default:
				s.value(3)
			}
		}
		if len(e.Calls) == MaxCalls {
			s.refuse("more calls than the limit of %d", MaxCalls)
			continue
		}
		e.Calls = append(e.Calls, call)
		hash = Mix(hash, Mix(hashText(call.Tool), argsHash))
	}
	return hash
}

func (e *Event) readUsage(s *scanner) {
	if !s.is('{', "usage", "an object") {
		return
	}
	var keys keySet
	for more := s.open('}'); more; more = s.more('}') {
		key := s.key()
		switch s.distinct(&keys, key); {
		case key == "tokens":
			e.Tokens = s.count("usage.tokens")
		case key != "cost":
			s.value(2)
		case s.is('0', "usage.cost", "a number"):
			number := s.number()
			if _, e.Cost, _ = number.Number(); e.Cost < 0 || e.Cost > maxTokens {
				s.refuse(`"usage.cost" must not be negative or over 2^40, but is %.40s`, number)
				e.Cost = 0
			}
		}
	}
}
