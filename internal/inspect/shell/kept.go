package shell

import (
	"regexp"
	"slices"
	"strings"
)

// A secret is disclosed when it is shown or sent, and not when it goes straight to the program that needs it.
// This file follows output through substitutions, variables and pipes to tell the two apart.

// mark is a point in the reading of a line.
type mark struct{ commands, paths, endpoints, spills int }

func (r *reader) mark() mark {
	return mark{len(r.line.Commands), len(r.line.Paths), len(r.line.Endpoints), r.spills}
}

// capture is the part of a line whose output one "$(...)" takes.
type capture struct {
	from, to mark
	sentTo   []string // the hosts that get it as a login
}

// captureSet has a bit for each capture of a line. Those past its size count as shown.
type captureSet uint64

const maxCaptures = 64

// captured notes that the output of what was read since from has become a value.
func (r *reader) captured(from mark) captureSet {
	if len(r.captures) == maxCaptures {
		return 0
	}
	r.captures = append(r.captures, capture{from: from, to: r.mark()})
	return 1 << (len(r.captures) - 1)
}

// settleCaptures keeps the captures whose value nothing has shown.
func (r *reader) settleCaptures() {
	for i, c := range r.captures {
		if r.shown&(1<<i) == 0 && !r.traces {
			r.keep(c.from, c.to, c.sentTo)
		}
	}
}

// keep notes that the output of a part of the line is not shown, unless that part has another way out.
func (r *reader) keep(from, to mark, sentTo []string) {
	commands, paths := r.line.Commands[from.commands:to.commands], r.line.Paths[from.paths:to.paths]
	if from.endpoints != to.endpoints || from.spills != to.spills ||
		slices.ContainsFunc(paths, func(p Path) bool { return p.Write }) ||
		slices.ContainsFunc(commands[min(1, len(commands)):], func(c *Command) bool { return !c.filters() }) {
		return
	}
	for _, c := range commands {
		c.Kept, c.SentTo = true, sentTo
	}
	if len(sentTo) == 0 && len(commands) > 0 && (commands[0].filters() || takesSecret(commands[0])) {
		for i := range paths {
			paths[i].Handed = true
		}
	}
}

// filters reports whether all that a command reads can leave it only as its output.
func (c *Command) filters() bool { return isReadOnly(c) || c.Name == "xargs" }

var (
	assigners = setOf("export declare typeset local readonly env [ test")
	// These take an address that holds a password.
	databaseClients  = setOf("psql pgcli pg_dump pg_restore mysql mariadb mysqldump mongosh mongo redis-cli sqlite3 duckdb sqlcmd usql")
	statementOptions = setOf("-c -e -Q --command --execute --eval")
	loginOption      = regexp.MustCompile(`^(-H|-u|--header|--user|--oauth2-bearer|--[\w-]*(token|password|key|secret|literal))(=|$)`)
)

// follow notes where the captures and the secret variables among a command's arguments go.
func (r *reader) follow(c *Command, from mark) {
	var sentTo []string
	for _, e := range r.line.Endpoints[from.endpoints:] {
		if !e.Loopback {
			sentTo = append(sentTo, e.Host)
		}
	}
	for i, w := range c.words {
		if w.captures == 0 && !w.secret || assigners[c.Name] {
			continue
		}
		isLogin := loginOption.MatchString(w.text) || i > 0 && loginOption.MatchString(c.Args[i-1]) && !strings.Contains(c.Args[i-1], "=")
		isLogin = isLogin || databaseClients[c.Name] && w.text == "$_" && (i == 0 || !statementOptions[c.Args[i-1]])
		if !isLogin || c.filters() {
			r.shown |= w.captures
			if w.secret && c.Network && len(sentTo) > 0 {
				c.SendsSecret, c.SentTo = w.text, sentTo
			}
			continue
		}
		for at := range r.captures {
			if w.captures&(1<<at) != 0 && len(r.captures[at].sentTo) < maxValues {
				r.captures[at].sentTo = append(r.captures[at].sentTo, sentTo...)
			}
		}
	}
}

var (
	digesters    = setOf("wc md5sum sha1sum sha256sum sha512sum shasum cksum md5")
	secretTakers = NewList([]string{
		"* --password-stdin", "gh auth login --with-token", "gh secret set", "kubectl apply", "kubeseal", "ssh-add",
		"wrangler secret put", "vercel env add", "fly secrets import", "docker secret create",
	})
	namesOnly = regexp.MustCompile(`^(cut -d ?= -f ?1|awk -F ?= \{ ?print \$1 ?\}|sed (-[Ee] )?s/=\.[*+]\$?/[^&\\/]*/g?|jq (-r )?([.\w]+ ?\| ?)?keys|` +
		`grep -[oE]+ (-[oE] )?\^\[(\^#?=#?|[\w-]+)\][*+]=?)( |$)`)
)

// hidesInput reports whether a command shows no value of what it reads: only names, a count or a digest, or nothing.
func hidesInput(c *Command) bool {
	switch c.Name {
	case "grep", "egrep", "fgrep", "rg":
		if split(c.words, fileUses[c.Name].valued).has("-q", "-c", "-l", "--quiet", "--count", "--files-with-matches") {
			return true
		}
	case "sed", "yq":
		if split(c.words, fileUses[c.Name].valued).has("-i", "--in-place", "--inplace") {
			return !strings.Contains(strings.Join(c.Args, " "), "/dev/")
		}
	}
	return digesters[c.Name] || namesOnly.MatchString(c.Text()) && !slices.Contains(c.Args, "--complement")
}

var secretFile = regexp.MustCompile(`(^|/)(\.env(\.(local|dev|development|test|production))?|\.dev\.vars|\.netrc)$`)

// holdsSecrets reports whether a file is one in which programs expect to find secrets.
func holdsSecrets(name string) bool { return secretFile.MatchString(name) }

// takesSecret reports whether a secret that is piped into a command ends there.
func takesSecret(c *Command) bool { return hidesInput(c) || secretTakers.Names(c) }
