package bus

import (
	"context"
	"fmt"
	"log/slog"
	"regexp"

	"github.com/cepd/cepd/internal/access/dial"
)

// serverLog passes the server's messages on to slog.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l *serverLog) Tracef(string, ...any)           {}
func (l *serverLog) Debugf(string, ...any)           {}
func (l *serverLog) Noticef(format string, v ...any) { l.write(slog.LevelDebug, format, v) }
func (l *serverLog) Warnf(format string, v ...any)   { l.write(slog.LevelWarn, format, v) }
func (l *serverLog) Errorf(format string, v ...any)  { l.write(slog.LevelError, format, v) }

func (l *serverLog) Fatalf(format string, v ...any) {
	l.write(slog.LevelError, format, v)
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

// A parser error quotes the client's bytes, which may be its credentials.
var tokenSecret = regexp.MustCompile(`(` + dial.TokenPrefix + `[a-z0-9]+\.)[A-Z0-9]+`)

func (l *serverLog) write(level slog.Level, format string, v []any) {
	l.log.Log(context.Background(), level, tokenSecret.ReplaceAllString(fmt.Sprintf(format, v...), "$1***"))
}
