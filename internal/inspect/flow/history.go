package flow

import "slices"

// Speaker says whose a step of a job's history is.
type Speaker string

// The speakers.
const (
	BySetup    Speaker = "setup"    // the start of the user's own session, such as a system prompt
	ByUser     Speaker = "user"     // an input of that session
	ByApprover Speaker = "approved" // the values of a call that a person approved
	ByAgent    Speaker = "agent"    // an input that is not the user's
	ByCall     Speaker = "call"     // a call that gave a result
)

// Step is something that was said or done in a job. It holds nothing of a result.
type Step struct {
	Number  int // from 1
	Speaker Speaker
	Tool    string
	Text    string // the words, or a call's arguments; not masked
	Others  bool   // others may have written the call's result
	Private bool
}

// Appearance is a step, or the result of one, that held a value.
type Appearance struct {
	Step    int
	Place   Place
	Request bool // in a sentence that tells its reader to do something
	Echo    bool // the agent had passed the value to a tool, so the result may only repeat it
}

// History returns the job's steps, oldest first.
func (m *Memory) History() (steps []Step) {
	for i, s := range m.steps() {
		step := Step{Number: i + 1, Speaker: s.speaker(), Text: s.Text}
		if step.Speaker == ByCall {
			step.Tool, step.Text = s.Tool, s.Args
			step.Others, step.Private = s.byOthers(), s.is(private) || s.is(Inferred(private))
		}
		steps = append(steps, step)
	}
	return steps
}

// UserSpokeAt returns the position of the user's latest input, or 0.
func (m *Memory) UserSpokeAt() uint64 {
	for _, s := range slices.Backward(m.all()) {
		if s.speaker() == ByUser {
			return s.Position
		}
	}
	return 0
}

// Appearances returns where a value stood, by the numbers of History.
func (m *Memory) Appearances(value string) (found []Appearance) {
	steps := m.steps()
	for _, sighting := range m.Sightings(value) {
		at := Appearance{slices.Index(steps, sighting.from) + 1, sighting.Place, sighting.Request, sighting.Echo}
		if !slices.Contains(found, at) {
			found = append(found, at)
		}
	}
	return found
}

func (m *Memory) steps() []*source {
	return slices.DeleteFunc(slices.Clone(m.all()), func(s *source) bool { return s.Form == Definition })
}

func (s *source) speaker() Speaker {
	switch {
	case !s.User:
		return ByCall
	case !s.fromUser():
		return ByAgent
	case s.Form == Setup:
		return BySetup
	case s.Form == Approval:
		return ByApprover
	}
	return ByUser
}
