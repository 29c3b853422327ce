package shell

import (
	"regexp"
	"slices"
	"strings"
)

// owners use the key, certificate or settings files that they are given, and do not show them.
// The value holds the arguments with which one of them does show or send a file.
var owners = byName(map[string]set{
	"ssh-add ssh-keygen ssh-copy-id keytool jarsigner apksigner codesign signtool mkcert certbot cosign htpasswd git-crypt": nil,
	"direnv env-cmd foreman honcho overmind uvicorn gunicorn hypercorn http-server nginx caddy code shellcheck":             nil,
	"ansible-playbook terraform tofu sops kubeseal":                                                                         nil,

	"dotenv dotenvx":               setOf("get list -p"),
	"docker podman docker-compose": setOf("cp config"),
	"kubectl oc helm":              setOf("cp template --raw --flatten --dry-run --dry-run=client --dry-run=server"),
	"security":                     setOf("export dump-keychain"),
	"go":                           setOf("run"),
})

// ownsItsFiles reports whether a command uses the files that it names without showing them.
func ownsItsFiles(c *Command) bool {
	shows, found := owners[c.Name]
	return found && !slices.ContainsFunc(c.Args, func(arg string) bool { return shows[arg] })
}

// settingOption is one by which any program is handed its own key or settings.
var settingOption = regexp.MustCompile(
	`(?i)^--?[\w.-]*(key|cert|config|env|credential|secret|identity|pem|tls|ssl|store|state|netrc|token|account|password|auth|defaults)`)

var (
	opensslOutputs = setOf("-out -keyout")
	opensslValued  = setOf("-in -out -keyout -connect -subj -passin -passout -addext")
	// opensslPublic holds the subcommands that print nothing secret, whatever file they are given.
	opensslPublic = setOf("x509 req verify crl ca dgst s_client s_server")
)

// openssl tells making and using a key from printing it.
func (r *reader) openssl(c *Command) {
	has := func(option string) bool { return slices.Contains(c.Args, option) }
	subcommand, output := "", ""
	for i, arg := range c.Args {
		if i == 0 {
			subcommand = arg
		} else if c.Args[i-1] == "-out" {
			output = r.resolve(arg)
		}
	}
	public := opensslPublic[subcommand] || (has("-noout") || has("-pubout")) && !has("-text")
	for i := 1; i < len(c.words); i++ {
		arg, option := c.words[i], c.Args[i-1]
		switch {
		case opensslOutputs[option]:
			r.touch(arg, write)
		case option != "-in" && (opensslValued[option] || isOption(arg.text) || !looksLikePath(arg.text)):
		case public || strings.HasSuffix(option, "key"):
			r.touch(arg, read|hand)
		case output != "":
			r.touchCopy(arg, read, output)
		default:
			r.touch(arg, read)
		}
	}
}
