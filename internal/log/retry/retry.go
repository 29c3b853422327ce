// Package retry repeats what fails while NATS, ClickHouse or the disk is away.
package retry

import (
	"context"
	"errors"
	"time"
)

const (
	firstPause = 50 * time.Millisecond
	lastPause  = time.Second

	// Request is how long one request to NATS may take. It is short because a
	// request sent to a server that has just died is never answered.
	Request = 2 * time.Second
)

type finalError struct{ error }

func (f finalError) Unwrap() error { return f.error }

// Final marks an error that no retry can cure.
func Final(err error) error { return finalError{err} }

// IsFinal reports whether err was marked by Final.
func IsFinal(err error) bool {
	_, final := errors.AsType[finalError](err)
	return final
}

// Do calls try until it succeeds, its error is Final, or ctx ends. It tells
// report of each result, so that a nil there means that the trouble is over.
func Do(ctx context.Context, report func(error), try func() error) error {
	for pause := firstPause; ctx.Err() == nil; pause = min(2*pause, lastPause) {
		err := try()
		if err != nil && ctx.Err() != nil {
			break
		}
		if IsFinal(err) {
			return err
		}
		report(err)
		if err == nil {
			return nil
		}
		Sleep(ctx, pause)
	}
	return context.Cause(ctx)
}

// Requests is Do with a deadline of Request on each try.
func Requests(ctx context.Context, report func(error), try func(context.Context) error) error {
	return Do(ctx, report, func() error {
		ctx, cancel := context.WithTimeout(ctx, Request)
		defer cancel()
		return try(ctx)
	})
}

// Sleep waits for d, and reports whether ctx outlived it.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
