package correct

import (
	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/core/state"
	"github.com/cepd/cepd/schemas"
)

// Commands reports whether a match is one that becomes a command. A check has
// its verdict, so there only what ends or diverts the run does.
func Commands(match *schemas.Outcome, answered bool) bool {
	weakest := schemas.Warn
	if answered {
		weakest = schemas.Redirect
	}
	return match.Mode == schemas.Enforce && match.Action.AtLeast(weakest)
}

// cooldown is a pattern's last command for a key.
type cooldown struct {
	sent     int64
	strength int
}

// Withholds reports whether the pattern's cooldown for the key withholds a command
// now. If not, the command starts a new one.
func Withholds(space *state.Space, key *state.Key, p *rule.Pattern, now int64) bool {
	last, _ := key.Part(p.CooldownID()).(*cooldown)
	strength := p.Then.Action.Strength()
	if last == nil {
		last = new(cooldown)
	} else if now < last.sent+int64(p.Cooldown) && strength <= last.strength {
		return true
	}
	*last = cooldown{now, strength}
	space.Keep(key, p.CooldownID(), last, now+int64(p.Cooldown))
	return false
}

func (*cooldown) Release() {}

func (*cooldown) Fetch(bool) uint64 { return 0 }

func (c *cooldown) Encode(w *state.Encoder) {
	w.Int(c.sent)
	w.Int(int64(c.strength))
}

// ReadCooldown reads a cooldown from a snapshot.
func ReadCooldown(r *state.Decoder) state.Part { return &cooldown{r.Int(), int(r.Int())} }
