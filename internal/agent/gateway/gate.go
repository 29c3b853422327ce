package gateway

import (
	"regexp"
	"strings"

	"github.com/cepd/cepd/internal/inspect/secret"
)

const (
	// lookBack is how much of the text that has passed may name what follows as a secret.
	lookBack = 512
	// maxHeldBytes of doubtful text close the gate, so that it is not scanned over and over.
	maxHeldBytes = 8 << 10
)

// endings would complete a secret whose start stands at the end of a text.
var endings = []string{"", `x7Kq2Lm9Zp4Rt8Vw`, `x7Kq2Lm9Zp4Rt8Vw"`, `x7Kq2Lm9Zp4Rt8Vw'`}

// undecided matches an end of text that the next bytes could make a secret.
var undecided = regexp.MustCompile(`(?:` + strings.Join([]string{
	`[!-~]+`,                              // a word; scripts without spaces are not held
	`[!-~]*[=:][^\s]{0,128}`,              // a value in any script
	`\d[\d -]{0,40}`,                      // a card's groups
	`-----BEGIN [^\n]{0,80}`,              // the first line of a key
	`(?s:-----BEGIN [^\n]*PRIVATE KEY.*)`, // and all after it
}, "|") + `)\z`)

func findSecrets(text string) []secret.Finding {
	return secret.Find(text, secret.Credentials|secret.Cards)
}

// gate says how much of a growing text can hold no secret, whatever follows. It masks
// nothing: from a secret on it holds the text, and the daemon's verdict decides.
type gate struct {
	text   strings.Builder
	safe   int
	closed bool
	ended  bool // a block has, so more text starts a line
}

// add appends to the text, and returns where the addition starts.
func (g *gate) add(more string) int {
	if g.ended && g.text.Len() > 0 {
		g.text.WriteString("\n")
	}
	g.ended = false
	start := g.text.Len()
	g.text.WriteString(more)
	g.advance("")
	return start
}

func (g *gate) endBlock() {
	g.ended = true
	g.advance("\n")
}

func (g *gate) advance(next string) {
	text := g.text.String()
	if g.closed = g.closed || len(text)-g.safe > maxHeldBytes; g.closed {
		return
	}
	limit := len(text)
	if found := undecided.FindStringIndex(text[g.safe:] + next); found != nil {
		limit = min(limit, g.safe+found[0])
	}
	decided := limit
	from := max(0, g.safe-lookBack)
	for _, ending := range endings {
		for _, f := range findSecrets(text[from:] + next + ending) {
			if from+f.End > g.safe {
				limit = min(limit, from+f.Start)
				g.closed = g.closed || from+f.End < decided // no more text can undo it
			}
		}
	}
	g.safe = max(g.safe, limit)
}
