package rule

import (
	"fmt"
	"time"

	"github.com/cepd/cepd/internal/core/event"
)

// Audience is the events that a list or value is changed for. Each field that is given must fit; all are globs.
type Audience struct {
	Agents, Roles, Users, Teams, Envs []string
	Until                             time.Time // zero for ever
}

// Includes reports whether the event is among them. One that lacks a field fits no glob for it.
func (a *Audience) Includes(e *event.Event) bool {
	fits := func(globs []string, name string) bool { return len(globs) == 0 || name != "" && Fits(globs, name) }
	return (a.Until.IsZero() || e.Time < a.Until.UnixNano()) && fits(a.Agents, e.Agent) && fits(a.Roles, e.Role) && fits(a.Envs, e.Env) &&
		fits(a.Users, e.User.Get("id").Text()) && fits(a.Teams, e.User.Get("team").Text())
}

func (a *Audience) String() string {
	return fmt.Sprintf("%q %q %q %q %q %d", a.Agents, a.Roles, a.Users, a.Teams, a.Envs, a.Until.Unix())
}
