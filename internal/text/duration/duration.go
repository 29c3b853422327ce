// Package duration reads lengths of time as people write them: 30s, 30 s, 1h30m, 7 days.
package duration

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	day = 24 * time.Hour
	// Longest is the most that Parse accepts.
	Longest = 3650 * day
)

var (
	part  = regexp.MustCompile(`^(\d+(?:\.\d*)?|\.\d+)\s*([A-Za-z]*)\s*`)
	units = map[string]time.Duration{
		"ms": time.Millisecond, "msec": time.Millisecond, "millisecond": time.Millisecond,
		"s": time.Second, "sec": time.Second, "second": time.Second,
		"m": time.Minute, "min": time.Minute, "minute": time.Minute,
		"h": time.Hour, "hr": time.Hour, "hour": time.Hour,
		"d": day, "day": day, "w": 7 * day, "week": 7 * day,
	}
)

// Parse reads a duration that is not negative.
func Parse(text string) (time.Duration, error) {
	rest := strings.Join(strings.Fields(text), " ")
	if rest == "0" {
		return 0, nil
	}
	total := 0.0
	for first := true; first || rest != ""; first = false {
		parts := part.FindStringSubmatch(rest)
		if parts == nil {
			return 0, fmt.Errorf("%.40q is not a duration such as 30s or 1h30m", text)
		}
		name := strings.ToLower(parts[2])
		unit, known := units[name]
		if !known && len(name) > 2 {
			unit, known = units[strings.TrimSuffix(name, "s")]
		}
		if !known {
			return 0, fmt.Errorf("%.40q needs one of the units ms, s, m, h or d, as in %.20ss", text, parts[1])
		}
		amount, _ := strconv.ParseFloat(parts[1], 64) // too many digits give an infinity
		total, rest = total+amount*float64(unit), rest[len(parts[0]):]
	}
	if total > float64(Longest) {
		return 0, fmt.Errorf("%.40q is longer than the limit of %dd", text, Longest/day)
	}
	return time.Duration(math.Round(total)), nil
}
