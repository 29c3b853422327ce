package hosts

import (
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// parseAddress reads an IP address in any spelling that inet_aton or a browser takes.
func parseAddress(host string) (netip.Addr, bool) {
	if strings.Contains(host, ":") {
		address, err := netip.ParseAddr(host)
		return address.WithZone("").Unmap(), err == nil
	}
	if host == "" || !isDigit(host[0]) || strings.Count(host, ".") > 3 {
		return netip.Addr{}, false
	}
	parts := strings.Split(host, ".")
	var value uint64
	for i, part := range parts {
		// The last number fills all the bytes that remain, so 127.1 is 127.0.0.1.
		bits := 8
		if i == len(parts)-1 {
			bits = 32 - 8*i
		}
		number, ok := parseNumber(part, bits)
		if !ok {
			return netip.Addr{}, false
		}
		value = value<<bits | number
	}
	return netip.AddrFrom4([4]byte{byte(value >> 24), byte(value >> 16), byte(value >> 8), byte(value)}), true
}

func parseNumber(text string, bits int) (uint64, bool) {
	base := 10
	if digits, found := strings.CutPrefix(text, "0x"); found {
		text, base = "0"+digits, 16
	} else if strings.HasPrefix(text, "0") {
		base = 8
	}
	number, err := strconv.ParseUint(text, base, bits)
	return number, err == nil
}

var (
	// reserved holds what netip counts as global and the internet does not route.
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),
		netip.MustParsePrefix("100.64.0.0/10"),
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("64:ff9b:1::/48"),
		netip.MustParsePrefix("fec0::/10"),
	}
	// carriers are IPv6 ranges whose prefix is followed by an IPv4 address.
	carriers = []netip.Prefix{
		netip.MustParsePrefix("::/96"),
		netip.MustParsePrefix("::ffff:0:0:0/96"),
		netip.MustParsePrefix("64:ff9b::/96"),
		netip.MustParsePrefix("2002::/16"),
	}
	privateZones = []string{
		"localhost", "localdomain", "local", "internal", "intranet", "lan", "home", "corp", "home.arpa", "svc",
		"metadata.goog", "localtest.me", "lvh.me", "vcap.me",
	}
	// echoZones answer with the address that is spelt in the name.
	echoZones = []string{"nip.io", "sslip.io", "xip.io", "traefik.me"}
)

func isPrivate(host string) bool {
	if address, ok := parseAddress(host); ok {
		return isPrivateAddress(address)
	}
	if host != "" && !strings.Contains(host, ".") {
		return true // only a local resolver knows a name without a domain
	}
	holds := func(zone string) bool { return inZone(host, zone) }
	if i := slices.IndexFunc(echoZones, holds); i >= 0 {
		return spellsPrivateAddress(strings.TrimSuffix(host, echoZones[i]))
	}
	return slices.ContainsFunc(privateZones, holds)
}

func isPrivateAddress(address netip.Addr) bool {
	for _, carrier := range carriers {
		if carrier.Contains(address) {
			return isPrivateAddress(netip.AddrFrom4([4]byte(address.AsSlice()[carrier.Bits()/8:])))
		}
	}
	return address.IsPrivate() || !address.IsGlobalUnicast() ||
		slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(address) })
}

// spellsPrivateAddress finds one in "app.10.0.0.1.", "app-10-0-0-1.", "0a000001." or "--1.".
func spellsPrivateAddress(name string) bool {
	var spellings []string
	for label := range strings.SplitSeq(name, ".") {
		if strings.Contains(label, "--") {
			spellings = append(spellings, strings.ReplaceAll(label, "-", ":"))
		}
	}
	parts := strings.FieldsFunc(name, func(r rune) bool { return r == '.' || r == '-' })
	for i, part := range parts {
		if len(part) == 8 {
			spellings = append(spellings, "0x"+part)
		}
		if i+4 <= len(parts) {
			spellings = append(spellings, strings.Join(parts[i:i+4], "."))
		}
	}
	return slices.ContainsFunc(spellings, func(spelling string) bool {
		address, ok := parseAddress(spelling)
		return ok && isPrivateAddress(address)
	})
}

func inZone(host, zone string) bool {
	rest, found := strings.CutSuffix(host, zone)
	return found && (rest == "" || strings.HasSuffix(rest, "."))
}
