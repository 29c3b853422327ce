package event

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// timeLayouts follow RFC 3339 as programs commonly bend it. A time without a zone is UTC.
var timeLayouts = []string{
	"2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
	"2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 UTC",
	"2006-01-02T15:04:05 -0700 MST", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", "20060102T150405Z0700",
}

func (s *scanner) time() int64 {
	var text string
	if s.peek() == '"' {
		text = s.string()
	} else if s.is('0', "time", "text or a number") {
		number := s.number()
		const firstMillis, lastMillis = 1e11, lastSecond * 1e3
		if millis, ok := number.smallWhole(); ok && millis >= firstMillis && millis <= lastMillis {
			return millis * 1e6
		}
		text = string(number)
	}
	if text == "" {
		return 0
	}
	nanos, err := ParseTime(text)
	if err != nil {
		s.refuse("%w", err)
	}
	return nanos
}

// ParseTime reads RFC 3339 or a Unix time, whose size tells its unit, as Unix nanoseconds.
func ParseTime(text string) (int64, error) {
	if len(text) > 10 && text[10] == 'T' {
		if parsed, err := time.Parse(time.RFC3339, text); err == nil {
			return inRange(parsed, text)
		}
	}
	if number, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
		return unixTime(number, text)
	}
	tidy := strings.Replace(strings.ToUpper(strings.TrimSpace(text)), "/", "-", 2)
	if len(tidy) > 10 && tidy[10] == ' ' {
		tidy = tidy[:10] + "T" + tidy[11:]
	}
	for _, layout := range timeLayouts {
		if parsed, err := time.Parse(layout, tidy); err == nil {
			return inRange(parsed, text)
		}
	}
	return 0, fmt.Errorf(`"time" is %.60q: write RFC 3339, such as 2026-01-05T09:00:00Z, or Unix seconds or milliseconds`, text)
}

// lastSecond is in the year 2200, so that adding any window to a time cannot overflow.
const lastSecond = 7_258_118_400

func inRange(parsed time.Time, text string) (int64, error) {
	if parsed.IsZero() {
		return 0, nil
	}
	if seconds := parsed.Unix(); seconds < 0 || seconds > lastSecond {
		return 0, errTimeRange(text)
	}
	return parsed.UnixNano(), nil
}

func unixTime(number float64, text string) (int64, error) {
	microsPerUnit := 1e6
	for number*microsPerUnit >= 1e17 && microsPerUnit >= 1 {
		microsPerUnit /= 1e3
	}
	micros := math.Round(number * microsPerUnit)
	if !(micros >= 0 && micros <= lastSecond*1e6) {
		return 0, errTimeRange(text)
	}
	return int64(micros) * 1e3, nil
}

func errTimeRange(text string) error {
	return fmt.Errorf(`"time" is %.60q, which is not between 1970 and 2200`, text)
}
