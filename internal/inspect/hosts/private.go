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

var (
	loopbackZones     = []string{"localhost", "localhost.localdomain", "localtest.me", "lvh.me", "vcap.me"}
	metadataZones     = []string{"metadata.google.internal", "metadata.goog", "metadata.tencentyun.com", "instance-data.ec2.internal"}
	metadataAddresses = []netip.Prefix{
		netip.MustParsePrefix("169.254.0.0/16"),
		netip.MustParsePrefix("100.100.100.200/32"), // Alibaba
		netip.MustParsePrefix("168.63.129.16/32"),   // Azure
		netip.MustParsePrefix("192.0.0.192/32"),     // Oracle
		netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
		netip.MustParsePrefix("fd20:ce::254/128"),   // Google
	}
)

func isPrivate(host string) bool {
	// Only a local resolver knows a name without a domain.
	return host != "" && !strings.ContainsAny(host, ".:") || inZones(host, privateZones) || slices.ContainsFunc(addressesOf(host), isPrivateAddress)
}

func isLoopback(host string) bool {
	addresses := addressesOf(host)
	isRemote := func(a netip.Addr) bool { return !a.IsLoopback() && !a.IsUnspecified() }
	return inZones(host, loopbackZones) || len(addresses) > 0 && !slices.ContainsFunc(addresses, isRemote)
}

func isMetadata(host string) bool {
	return host == "metadata" || host == "instance-data" || inZones(host, metadataZones) ||
		slices.ContainsFunc(addressesOf(host), func(a netip.Addr) bool { return inRanges(a, metadataAddresses) })
}

func isPrivateAddress(address netip.Addr) bool {
	return address.IsPrivate() || !address.IsGlobalUnicast() || inRanges(address, reserved)
}

// addressesOf gives the addresses that a host spells, with an IPv4 address taken out of its carrier.
func addressesOf(host string) (addresses []netip.Addr) {
	spellings := []string{host}
	if i := slices.IndexFunc(echoZones, func(zone string) bool { return inZone(host, zone) }); i >= 0 {
		spellings = spellingsIn(strings.TrimSuffix(host, echoZones[i]))
	}
	for _, spelling := range spellings {
		if address, ok := parseAddress(spelling); ok {
			addresses = append(addresses, carried(address))
		}
	}
	return addresses
}

func carried(address netip.Addr) netip.Addr {
	for _, carrier := range carriers {
		if carrier.Contains(address) && !address.IsLoopback() {
			return netip.AddrFrom4([4]byte(address.AsSlice()[carrier.Bits()/8:]))
		}
	}
	return address
}

// spellingsIn finds what may be an address in "app.10.0.0.1.", "app-10-0-0-1.", "0a000001." or "--1.".
func spellingsIn(name string) (spellings []string) {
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
	return spellings
}

func inRanges(address netip.Addr, ranges []netip.Prefix) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(address) })
}

func inZones(host string, zones []string) bool {
	return slices.ContainsFunc(zones, func(zone string) bool { return inZone(host, zone) })
}

func inZone(host, zone string) bool {
	rest, found := strings.CutSuffix(host, zone)
	return found && (rest == "" || strings.HasSuffix(rest, "."))
}
