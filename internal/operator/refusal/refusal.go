// Package refusal has the errors that are the asker's to mend, by their HTTP status.
package refusal

import (
	"fmt"
	"net/http"
)

// The kinds of refusal.
const (
	Invalid   = http.StatusBadRequest
	Forbidden = http.StatusForbidden
	NotFound  = http.StatusNotFound
	Conflict  = http.StatusConflict
	TooLarge  = http.StatusRequestEntityTooLarge
	TooMany   = http.StatusTooManyRequests
)

// Error is a request that was understood and not carried out.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// New returns an Error.
func New(status int, format string, args ...any) error {
	return &Error{status, fmt.Sprintf(format, args...)}
}
