package transcript

import "github.com/cepd/cepd/schemas"

// Chat reads one conversation as it happens, a message at a time. Its zero value is ready.
type Chat struct{ session session }

// Read returns the events of the next message, without agent, session, id or time.
func (c *Chat) Read(message map[string]any) ([]schemas.Event, error) {
	c.session.messages++
	return c.session.convert(message)
}

// Text returns the text of a message's content.
func Text(content any) string { return flatten(content) }

// Tokens returns the tokens that a response says it used.
func Tokens(response map[string]any) int64 { return tokens(response) }
