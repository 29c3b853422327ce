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
	{"amzsignature", kindSecret}, {"appkey", kindSecret},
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
	pairs['u'&31]['e'&31] = true // "value", whose name stands before it
	return pairs
}()

// kindOfName returns the kind of secret that a key, variable or option of this
// name holds, or "".
func kindOfName(name string) string {
	if kind := kindOfEnglishName(name); kind != "" {
		return kind
	}
	return kindOfForeignLabel(name)
}

func kindOfEnglishName(name string) string {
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

// nameBefore returns the name that ends at text[end], and the kind of secret that it holds, if any.
func nameBefore(text string, end int) (name, kind string) {
	if end < 3 || !lastPairs[text[end-2]&31][text[end-1]&31] {
		return "", kindOfForeignLabel(text[:end])
	}
	start := urlSafe.skipBack(text, end, maxNameBytes)
	name = text[start:end]
	switch {
	case strings.EqualFold(name, "value"):
		return name, announcedKind(text, start)
	case isAmong(name, secondWords) && start > 1 && text[start-1] == ' ':
		name = text[urlSafe.skipBack(text, start-1, maxNameBytes):end]
	}
	if kind = kindOfEnglishName(name); kind == "" {
		kind = kindOfForeignLabel(text[:end])
	}
	return name, kind
}

// secondWords name a secret only with the word before them: API Key.
var secondWords = []string{"key", "keys", "phrase"}

// captionVerbs begin the keys of a user interface's texts: showPassword, invalid_token.
var captionVerbs = strings.Fields("show hide forgot forgotten reset change enter confirm repeat retype invalid wrong incorrect remember toggle")

func isCaption(name string) bool {
	return name != "" && isAmong(name[:wordEnd(name, 0)], captionVerbs)
}
