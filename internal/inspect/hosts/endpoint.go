// Package hosts reads URLs and host names the way network clients do.
// It works on spelling alone: nothing is resolved or fetched.
package hosts

import (
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

// maxHostBytes allows for a longest DNS name with every byte percent-encoded.
const maxHostBytes = 1024

// Endpoint is where a URL or a bare host leads.
type Endpoint struct {
	URL    string // as written
	Scheme string // lower case; empty if none was written
	Host   string // lower-case ASCII without a final dot, or a canonical IP address
	Port   int    // 0 if none was written

	Private    bool // this machine, a private network or a metadata service
	Loopback   bool // this machine
	Metadata   bool // a cloud's metadata service, which hands out credentials
	Contained  bool // a command in a container contacts it, so a private name is that of another container
	Unreadable bool // the host is malformed, or clients disagree on it
}

var dropBreaks = strings.NewReplacer("\t", "", "\n", "", "\r", "")

// Parse reads a URL, or a host with an optional user, port and path.
func Parse(text string) Endpoint {
	e := Endpoint{URL: text}
	rest := strings.TrimFunc(dropBreaks.Replace(text), func(r rune) bool { return r <= ' ' })
	e.Scheme, rest = cutScheme(rest)
	if e.Scheme != "" && !isWeb(e.Scheme) && (!strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "///")) {
		return e // file:///a and data:text have no host
	}
	authority := strings.TrimLeft(rest, `/\`)
	if end := strings.IndexAny(authority, "/?#"); end >= 0 {
		authority = authority[:end]
	}
	// A browser ends the authority at a backslash, and curl does not.
	if before, after, found := strings.Cut(authority, `\`); found {
		if strings.Contains(after, "@") {
			e.Unreadable = true
			other := Parse(before)
			e.Private, e.Metadata = other.Private, other.Metadata
		} else {
			authority = before
		}
	}
	host, port := cutPort(authority[strings.LastIndexByte(authority, '@')+1:])
	if port != "" {
		number, err := strconv.ParseUint(port, 10, 16)
		e.Port, e.Unreadable = int(number), e.Unreadable || err != nil
	}
	e.Host = canonical(host)
	e.Unreadable = e.Unreadable || e.Host == ""
	e.Loopback = !e.Private && isLoopback(e.Host)
	e.Metadata = e.Metadata || isMetadata(e.Host)
	e.Private = e.Private || e.Metadata || isPrivate(e.Host)
	return e
}

// HasScheme reports whether text starts like "scheme://".
func HasScheme(text string) bool {
	scheme, rest := cutScheme(text)
	return scheme != "" && strings.HasPrefix(rest, "//")
}

func isWeb(scheme string) bool {
	switch scheme {
	case "http", "https", "ws", "wss", "ftp":
		return true
	}
	return false
}

// cutScheme tells "scheme:rest" from "host:port", "user:password@host" and a bare IPv6 address.
func cutScheme(text string) (scheme, rest string) {
	colon := strings.IndexByte(text, ':')
	if colon < 1 || !isLetter(text[0]) {
		return "", text
	}
	for i := range colon {
		if !isSchemeByte(text[i]) {
			return "", text
		}
	}
	scheme, rest = strings.ToLower(text[:colon]), text[colon+1:]
	if isWeb(scheme) || strings.HasPrefix(rest, "/") {
		return scheme, rest
	}
	head, _, _ := strings.Cut(rest, "/")
	_, isAddress := parseAddress(text)
	isLogin := strings.Contains(head, "@") && scheme != "mailto"
	if isAddress || isLogin || strings.Contains(scheme, ".") || head == "" || isDigit(head[0]) {
		return "", text
	}
	return scheme, rest
}

func cutPort(hostPort string) (host, port string) {
	if inner, found := strings.CutPrefix(hostPort, "["); found {
		host, port, _ = strings.Cut(inner, "]")
		return host, strings.TrimPrefix(port, ":")
	}
	if strings.Count(hostPort, ":") > 1 {
		return hostPort, ""
	}
	host, port, _ = strings.Cut(hostPort, ":")
	return host, port
}

var lookup = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

// canonical gives the one spelling of a host, or "" if it is none.
func canonical(host string) string {
	if len(host) > maxHostBytes {
		return ""
	}
	if decoded, err := url.PathUnescape(host); err == nil {
		host = decoded
	}
	if strings.ContainsFunc(host, func(r rune) bool { return r > '~' }) {
		var err error
		if host, err = lookup.ToASCII(host); err != nil {
			return ""
		}
	}
	host = strings.TrimRight(strings.ToLower(host), ".")
	if address, ok := parseAddress(host); ok {
		return address.String()
	}
	for i := range len(host) {
		if c := host[i]; !isLetter(c) && !isDigit(c) && c != '.' && c != '-' && c != '_' {
			return ""
		}
	}
	return host
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func isSchemeByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '+' || c == '-' || c == '.'
}
