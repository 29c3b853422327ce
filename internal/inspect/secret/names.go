package secret

import "strings"

// secretNames are the endings, in lower case and without separators, of the
// names under which a secret is kept.
var secretNames = []struct{ ending, kind string }{
	{"password", kindPassword}, {"passwd", kindPassword}, {"passphrase", kindPassword}, {"passcode", kindPassword},
	{"pwd", kindPassword}, {"pass", kindPassword}, {"passwords", kindPassword},
	{"secret", kindSecret}, {"secretkey", kindSecret}, {"secretkeybase", kindSecret}, {"secretstring", kindSecret},
	{"apikey", kindSecret}, {"accesskey", kindSecret}, {"accountkey", kindSecret}, {"authkey", kindSecret},
	{"privatekey", kindSecret}, {"signingkey", kindSecret}, {"encryptionkey", kindSecret}, {"masterkey", kindSecret},
	{"licensekey", kindSecret}, {"subscriptionkey", kindSecret}, {"clientkeydata", kindSecret}, {"apikeys", kindSecret},
	{"token", kindSecret}, {"credential", kindSecret}, {"credentials", kindSecret}, {"auth", kindSecret},
	{"amzsignature", kindSecret},
	{"authorization", kindAuthorization}, {"cookie", kindCookie},
}

const (
	kindPassword      = "password"
	kindSecret        = "secret"
	kindAuthorization = "authorization"
	kindCookie        = "cookie"
	kindLinkToken     = "link_token" // of a link that is meant to be handed over, such as a signed download

	maxNameBytes = 64
)

// cursorNames end like a secret's name, but page through results or split text.
var cursorNames = []string{
	"pagetoken", "nexttoken", "continuationtoken", "synctoken", "progresstoken",
	"eostoken", "bostoken", "padtoken", "unktoken", "stoptoken",
}

// lastPairs holds the last two letters of every secret name: most names stop there.
var lastPairs = func() (pairs [32][32]bool) {
	for _, name := range secretNames {
		pairs[name.ending[len(name.ending)-2]&31][name.ending[len(name.ending)-1]&31] = true
	}
	return pairs
}()

// kindOfName returns the kind of secret that a key, variable or option of this
// name holds, or "".
func kindOfName(name string) string {
	n := len(name)
	if n < 3 || !lastPairs[name[n-2]&31][name[n-1]&31] || name == "PWD" || name == "OLDPWD" || name == "PASS" {
		return ""
	}
	var buffer [maxNameBytes]byte
	folded := buffer[:0]
	for i := max(0, n-maxNameBytes); i < n; i++ {
		if alnum[name[i]] {
			folded = append(folded, name[i]|0x20)
		}
	}
	ends := func(ending string) bool {
		return len(folded) >= len(ending) && string(folded[len(folded)-len(ending):]) == ending
	}
	for _, cursor := range cursorNames {
		if ends(cursor) {
			return ""
		}
	}
	for _, known := range secretNames {
		if !ends(known.ending) {
			continue
		}
		// A short ending must be a word of its own: DB_PASS and dbPass, but not bypass.
		if start := n - len(known.ending); len(known.ending) <= 4 && letter.has(name, start-1) && (upper[name[start-1]] || !upper[name[start]]) {
			continue
		}
		return known.kind
	}
	return ""
}

// standIns are what code and documentation write where a secret would be.
var standIns = strings.Fields(`none null nil true false undefined string str text bytes boolean bool number int any
	required optional hidden redacted masked empty unset example placeholder todo password secret token yes`)

// isStandIn reports whether value only names, or stands for, a secret.
func isStandIn(value string) bool {
	if isFiller(value) || strings.HasPrefix(value, markerStart) {
		return true
	}
	for _, opening := range []string{"${", "$(", "{", "<", "%(", "%s", "$env:"} {
		if strings.HasPrefix(value, opening) {
			return true
		}
	}
	if rest := strings.TrimRight(value[1:], ".:"); (value[0] == '$' || value[0] == '%') && !digit.has(rest, 0) &&
		urlSafe.count(rest) == len(strings.TrimSuffix(rest, "%")) && (strings.ToUpper(rest) == rest || digit.count(rest) == 0) {
		return true
	}
	for _, word := range standIns {
		if strings.EqualFold(value, word) {
			return true
		}
	}
	return len(value) > 5 && strings.EqualFold(value[:4], "your") && !looksRandom(value)
}
