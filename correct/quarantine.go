package correct

import (
	"strings"

	"github.com/cepd/cepd/schemas"
)

// Quarantine is why and since when every check is answered terminate.
type Quarantine struct {
	Since    int64
	Pattern  string
	Severity schemas.Severity
	Reason   string
	Operator string
}

// Quarantines are filed by agent, then session; the empty session stands for all
// of an agent's. They never expire.
type Quarantines map[string]map[string]*Quarantine

// Of returns the quarantine that holds a session, or nil.
func (q Quarantines) Of(agent, session string) *Quarantine {
	sessions := q[agent]
	if own := sessions[session]; own != nil {
		return own
	}
	return sessions[""]
}

// Add quarantines a session, and reports whether it was not already.
func (q Quarantines) Add(agent, session string, why Quarantine) bool {
	if q[agent] == nil {
		q[strings.Clone(agent)] = map[string]*Quarantine{}
	}
	if q[agent][session] != nil {
		return false
	}
	why.Pattern, why.Reason, why.Operator = strings.Clone(why.Pattern), strings.Clone(why.Reason), strings.Clone(why.Operator)
	why.Severity = schemas.Severity(strings.Clone(string(why.Severity)))
	q[agent][strings.Clone(session)] = &why
	return true
}

// Release ends a quarantine, and reports whether there was one.
func (q Quarantines) Release(agent, session string) bool {
	_, held := q[agent][session]
	if delete(q[agent], session); len(q[agent]) == 0 {
		delete(q, agent)
	}
	return held
}
