//go:build unix

package runner

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/cepd/cepd/internal/inspect/secret"
)

// secretNames are sought in a name whose words are joined and enclosed by underscores. So
// PGPASSWORD, APIKEY and GH_TOKEN hold one, while KEYBOARD and TOKENIZERS_PARALLELISM do not.
var secretNames = []string{
	"SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CONNECTION_STRING", "CONNECTIONSTRING",
	"KEY_", "KEYS_", "TOKEN_", "AUTH_", "AUTHORIZATION_", "BEARER_", "COOKIE_", "WEBHOOK_",
	"_PASS_", "_PWD_", "_PW_", "_PAT_", "_CREDS_", "_DSN_", "_JWT_",
}

// Scrub returns an environment without the variables whose name or value marks a
// secret, and the names that it removed. keep holds names, or globs of them.
func Scrub(environment, keep []string) (kept, removed []string) {
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		wanted := slices.ContainsFunc(keep, func(glob string) bool {
			fits, _ := path.Match(glob, name) // a malformed glob keeps nothing
			return fits
		})
		if !wanted && (namesSecret(name) || len(secret.Find(value, secret.Credentials)) > 0) {
			removed = append(removed, name)
		} else {
			kept = append(kept, variable)
		}
	}
	return kept, removed
}

func namesSecret(name string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
	joined := "_" + strings.Join(words, "_") + "_"
	return name != "PWD" && slices.ContainsFunc(secretNames, func(part string) bool { return strings.Contains(joined, part) })
}
