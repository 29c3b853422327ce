package core

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/core/event"
)

// maxInheritedBytes bounds each part that any number of later events may inherit. Each of them is
// judged, journalled and archived with it, so without a bound tiny events could cost a megabyte apiece.
const maxInheritedBytes = 4 << 10

var (
	errInheritedUser = limitError("inherited_bytes", `"user" is over %d bytes, so later events inherit only its shortest members`, maxInheritedBytes)
	errInheritedCall = limitError("inherited_bytes",
		"the call's arguments or labels are over %d bytes, so results after its first inherit only the shortest", maxInheritedBytes)
)

// abridgeUser shortens the session's user before an event inherits it.
func (d *decider) abridgeUser(s *session, heir *event.Event) {
	if s.extra == nil || len(s.extra.user) <= maxInheritedBytes || !heir.User.Empty() {
		return
	}
	short := shortestMembers(s.extra.user)
	s.charge(len(short) - len(s.extra.user))
	s.extra.user = short
	d.out.reportLimit(heir, errInheritedUser)
}

// abridgeCall shortens a call that already has a result, before a further one inherits from it.
func (d *decider) abridgeCall(s *session, c *call, heir *event.Event) {
	if !c.isAnswered() || len(c.packed) <= maxInheritedBytes {
		return
	}
	original := &d.joined
	original.Unpack(c.packed)
	labels := shortest(original.OwnLabels)
	if len(original.Args) <= maxInheritedBytes && len(labels) == len(original.OwnLabels) {
		return
	}
	if len(original.Args) > maxInheritedBytes {
		original.Args = shortestMembers(original.Args)
	}
	original.OwnLabels = labels
	s.charge(-c.bytes())
	c.packed = d.packer.pack(original, resultUse)
	s.charge(c.bytes())
	d.out.reportLimit(heir, errInheritedCall)
}

// shortestMembers keeps what says who or what an object is about: an id or a path is short, and content is long.
func shortestMembers(object event.Object) event.Object {
	var members []string
	for name, value := range object.Members() {
		members = append(members, string(event.AppendQuoted(nil, name))+":"+string(value))
	}
	return event.Object("{" + strings.Join(shortest(members), ",") + "}")
}

// shortest returns as many of the texts as can be inherited, with a separator after each.
func shortest(texts []string) []string {
	texts = slices.SortedStableFunc(slices.Values(texts), func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	room := maxInheritedBytes - 1
	for i, text := range texts {
		if room -= len(text) + 1; room < 0 {
			return texts[:i]
		}
	}
	return texts
}
