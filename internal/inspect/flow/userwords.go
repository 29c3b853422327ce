package flow

// UserMessages returns what the user has said, oldest first.
func (m *Memory) UserMessages() (messages []string) {
	for _, s := range m.all() {
		if s.fromUser() && s.Form != Approval {
			messages = append(messages, s.Text)
		}
	}
	return messages
}
