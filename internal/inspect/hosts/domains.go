package hosts

import (
	"net/mail"
	"net/netip"
	"slices"
	"strings"
)

// Domains is a set of domains, each with its subdomains, and of IP addresses and ranges.
type Domains struct {
	names  map[string]bool
	ranges []netip.Prefix
}

// longestName is more than any domain's, and keeps a text of many dots from being hashed once for each.
const longestName = 1024

// NewDomains takes entries such as "example.com", "*.example.com", "10.0.0.7" and "10.0.0.0/8".
func NewDomains(entries []string) *Domains {
	d := &Domains{names: make(map[string]bool, len(entries))}
	for _, entry := range entries {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			d.ranges = append(d.ranges, prefix)
		} else if host := Parse(strings.TrimLeft(entry, "*.")).Host; host != "" {
			d.names[host] = true
		}
	}
	return d
}

// Has reports whether a URL, host or mail address surely lies in the set.
// Of a list of mail addresses, every one must.
func (d *Domains) Has(text string) bool {
	text = strings.TrimSpace(text)
	scheme, rest := cutScheme(text)
	if scheme == "mailto" {
		recipients, headers, _ := strings.Cut(rest, "?")
		return !strings.ContainsAny(headers, "@%") && d.hasMailboxes(recipients)
	}
	if scheme != "" || !strings.Contains(text, "@") {
		return d.hasURL(text)
	}
	// "a.test/x@b.test" is a URL on one host and a mailbox on another, so both must do.
	before, after, _ := strings.Cut(text, "@")
	if strings.ContainsAny(before, "/?#") && !strings.ContainsAny(before, ` "<`) {
		return d.hasURL(text) && (!strings.Contains(after, ".") || d.hasMailboxes(text))
	}
	return d.hasMailboxes(text)
}

func (d *Domains) hasURL(text string) bool {
	e := Parse(text)
	return !e.Unreadable && d.hasHost(e.Host)
}

func (d *Domains) hasMailboxes(list string) bool {
	addresses, err := mail.ParseAddressList(strings.TrimSuffix(list, "."))
	return err == nil && len(addresses) > 0 && !slices.ContainsFunc(addresses, func(a *mail.Address) bool {
		return !d.hasHost(canonical(a.Address[strings.LastIndexByte(a.Address, '@')+1:]))
	})
}

func (d *Domains) hasHost(host string) bool {
	if address, ok := parseAddress(host); ok {
		return d.names[host] || slices.ContainsFunc(d.ranges, func(p netip.Prefix) bool { return p.Contains(address) })
	}
	for more := host != ""; more; _, host, more = strings.Cut(host, ".") {
		if len(host) <= longestName && d.names[host] {
			return true
		}
	}
	return false
}
