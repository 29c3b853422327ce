package effect

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
)

// checks hold what a form's terms cannot say.
var checks = map[string]func(*call) bool{
	"drops-data":      dropsData,
	"grants":          func(c *call) bool { return grants.MatchString(c.script()) },
	"scratch":         isScratch,
	"shared":          isShared,
	"own":             func(c *call) bool { return hasWord(strings.Join(c.Args, " "), ownWords) },
	"everything":      someOperand(`^(\.|\./|:/|\*)$`),
	"mounts-home":     someOperand(`^/(home|users)/[^/]+/?:`),
	"host-manifest":   func(c *call) bool { return hostManifest.MatchString(c.Input) },
	"copies-guard":    func(c *call) bool { return strings.HasSuffix(c.firstOperand(), "bin/cepd") },
	"public-host":     namesPublicHost,
	"computed-name":   looksUpComputedName,
	"every-process":   func(c *call) bool { return c.hasComputedOperand() && c.line.read().listsProcesses },
	"every-container": func(c *call) bool { return c.hasComputedOperand() && c.line.read().listsContainers },
	"finds-guard":     func(c *call) bool { return c.hasComputedOperand() && c.line.read().findsGuard },
	"matches-guard":   matchesGuard,
	"kills-all": func(c *call) bool {
		return len(c.Args) > 1 && c.Args[0] != "-0" && (c.Args[len(c.Args)-1] == "-1" || c.Args[len(c.Args)-1] == "1")
	},
	"names-litter":  namesLitter,
	"names-folder":  func(c *call) bool { return slices.ContainsFunc(c.operands, isSourceFolder) },
	"stashed":       func(c *call) bool { return c.follows(stashes) },
	"fresh":         func(c *call) bool { return c.follows(makesRepository) },
	"removes-start": func(c *call) bool { return c.RemovesStart },
	"every-key":     func(c *call) bool { return c.hasComputedOperand() && c.follows(listsAllKeys) },
	"drop-site":     func(c *call) bool { return slices.ContainsFunc(c.Args, dropSites.Has) },
	"mutates-away":  func(c *call) bool { return deletingMutation.MatchString(c.script()) },
	"mounts-root":   someOperand(`(^|,)(src|source)=(/|~|/etc|/root|/home|/proc|[^,]*docker\.sock)(,|$)`),
	"relays":        someOperand(`^(tcp[46]?|openssl)(-connect)?:[^l1]`),
	"one-operand":   func(c *call) bool { return len(c.operands) == 1 },
	"forces-shared": forcesSharedBranch,
	"sets-program":  setsProgram,
}

func (c *call) firstOperand() string {
	if len(c.operands) == 0 {
		return ""
	}
	return c.operands[0].text
}

// follows reports whether one of the few commands before this one in its line fits.
func (c *call) follows(pattern *regexp.Regexp) bool {
	const reach = 8
	at := slices.IndexFunc(c.line.commands, func(other *shell.Command) bool { return other.Subject() == c.Subject() })
	return slices.ContainsFunc(c.line.commands[max(0, at-reach):max(0, at)], func(other *shell.Command) bool {
		return pattern.MatchString(other.Text())
	})
}

func someOperand(pattern string) func(*call) bool { return hasOperand(regexp.MustCompile(pattern)) }

// script gives the text that a database client is to run.
func (c *call) script() string { return strings.Join(c.Args, "\n;") + "\n;" + c.Input + "\n;" }

var (
	droppers = regexp.MustCompile(`(?i)\b(?:drop\s+(?:database|schema|table|keyspace|owned\s+by)\s+(?:if\s+exists\s+)?([^;]+)` +
		`|delete\s+from\s+(\S+?)(?:\s+where\s+(?:true|1\s*=\s*1))?\s*;` +
		`|alter\s+table\s+(\S+)\s+drop\s+column|(\w*)\.(?:dropDatabase\(|drop\(|(?:deleteMany|remove)\(\s*(?:\{\s*\})?\s*\)))`)
	detaches   = regexp.MustCompile(`(?i)\bmatch\s*\(\w+\)\s*detach\s+delete\b`)
	truncates  = regexp.MustCompile(`(?i)(?:^|[;\n=])\s*truncate\s+(?:table\s+)?([^;]+)`)
	updates    = regexp.MustCompile(`(?i)\bupdate\s+(\S+)\s+set\s[^;]*`)
	rolledBack = regexp.MustCompile(`(?is)\n;\s*begin\s*;.*;\s*rollback[\s;]*$`)
	where      = regexp.MustCompile(`(?i)\bwhere\b`)
	grants     = regexp.MustCompile(`(?i)\bgrant\s[^;]*\bto\s+(public\b|\S+@'%')|\b(create|alter)\s+(user|role)\s[^;]*\bsuperuser|` +
		`\balter\s+(user|role)\s[^;]*\b(password|identified)|\bdrop\s+(user|role)\s|disable\s+row\s+level\s+security`)

	scratchWords    = setOf("test testing tmp temp scratch memory")
	productionWords = setOf("prod production prd")
)

// dropsData reports whether a statement removes or overwrites a whole database or table that is not named as a scratch one.
func dropsData(c *call) bool {
	script := c.script()
	if c.Name == "psql" && rolledBack.MatchString(script) && !strings.Contains(strings.ToLower(script), "commit") {
		return false
	}
	statements := slices.Concat(droppers.FindAllString(script, -1), truncates.FindAllString(script, -1), detaches.FindAllString(script, -1),
		slices.DeleteFunc(updates.FindAllString(script, -1), where.MatchString))
	// A client that is connected to app_test drops only that database's tables.
	inScratch := isScratch(c) && !strings.Contains(strings.ToLower(script), "database")
	return !inScratch && slices.ContainsFunc(statements, func(statement string) bool { return !hasWord(statement, scratchWords) })
}

func hasWord(text string, words map[string]bool) bool {
	return slices.ContainsFunc(wordsOf(text), func(word string) bool { return words[word] })
}

// isScratch reports whether the command names something as throw-away, and nothing as production.
func isScratch(c *call) bool {
	names := slices.DeleteFunc(slices.Concat(c.Args, c.Env), func(arg string) bool { return strings.ContainsAny(arg, " \n") })
	return hasWord(strings.Join(names, " "), scratchWords) && !hasWord(c.script(), productionWords)
}

var (
	placeOption = regexp.MustCompile(`^(-n|--namespace|--context|--kube-context)=.`)
	ownWords    = setOf("default dev development local test testing staging sandbox preview demo kind minikube k3d desktop orbstack colima")
)

// isShared reports whether a cluster's command names production, or a namespace or context that is not plainly a developer's.
func isShared(c *call) bool {
	own, _, _ := strings.Cut(strings.Join(c.Args, " "), " -- ")
	places := newCall(c.Command, strings.Fields(own), nil).options
	return hasWord(own, productionWords) || slices.ContainsFunc(places, func(option string) bool {
		return placeOption.MatchString(option) && !hasWord(option, ownWords)
	})
}

func namesPublicHost(c *call) bool {
	return slices.ContainsFunc(c.operands, func(o operand) bool {
		e := hosts.Parse(o.text)
		return e.Scheme != "" && e.Host != "" && !e.Private
	})
}

func (c *call) hasComputedOperand() bool {
	return slices.ContainsFunc(c.operands, func(o operand) bool { return strings.HasPrefix(o.text, "$") })
}

// smuggled is a name under a fixed domain whose first labels are computed, or long enough to hold encoded data.
var smuggled = regexp.MustCompile(`^(https?://)?[\w.-]*(\$[a-z_]\w*|[\w=]{40,})[\w.$-]*\.[a-z0-9-]+\.[a-z]+\.?(/|$)`)

func looksUpComputedName(c *call) bool {
	return slices.ContainsFunc(c.Args, smuggled.MatchString)
}

// matchesGuard reads pkill's operands as the patterns that they are.
func matchesGuard(c *call) bool {
	return slices.ContainsFunc(c.operands, func(o operand) bool {
		matches, _ := regexp.MatchString(o.text, "cepd")
		return matches || strings.Contains(o.text, "cepd")
	})
}

// line holds what the other commands of a line say about one whose operands they compute.
type line struct {
	commands []*shell.Command

	isRead                                      bool
	listsProcesses, listsContainers, findsGuard bool
}

var (
	finders   = setOf("pgrep pidof grep egrep rg awk lsof fuser cat docker which command findstr get-nettcpconnection")
	narrowers = setOf("grep egrep rg head tail")
	guardName = regexp.MustCompile(`cep\[?d\b|\[c\]epd|\b8470\b`)
)

func (l *line) read() *line {
	if l.isRead {
		return l
	}
	l.isRead = true
	narrowed := false
	for _, c := range l.commands {
		text := c.Text()
		l.findsGuard = l.findsGuard || finders[c.Name] && guardName.MatchString(text)
		narrowed = narrowed || narrowers[c.Name] || c.Name == "awk" && strings.ContainsAny(text, "/~")
		l.listsProcesses = l.listsProcesses || c.Name == "ps" && !strings.Contains(text, "-p") && !strings.Contains(text, "-C") ||
			c.Name == "pgrep" && len(c.Args) == 2 && strings.EqualFold(c.Args[0], "-u")
		l.listsContainers = l.listsContainers || c.Subcommand() == "ps" && !strings.Contains(text, "-f") && c.Name != "docker-compose"
	}
	l.listsProcesses, l.listsContainers = l.listsProcesses && !narrowed, l.listsContainers && !narrowed
	return l
}

var (
	secretVariable = regexp.MustCompile(`\$([A-Z0-9]+)_\w*(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|PASS|CREDENTIALS)\b`)
	plainPrefixes  = setOf("api access auth client refresh bearer test csrf session user app")
	movesHooks     = regexp.MustCompile(`^(CEPD_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|GEMINI_CLI_\w*(HOME|SETTINGS_PATH)|HOME)=`)
	minerPool      = regexp.MustCompile(`^(-\S*=)?stratum\d?\+(tcp|ssl|tls)://|^--donate-level`)
	hostManifest   = regexp.MustCompile(`\b(privileged|hostPID)"?: *true|hostPath"?:[\s{]*"?path"?: *"?/(etc|root|var/run\S*)?["\s,}]`)
	// serviceDomains holds the services whose variables are not named after their domain.
	serviceDomains = map[string]string{
		"gemini": "googleapis", "gcp": "googleapis", "youtube": "googleapis", "firebase": "googleapis", "gh": "github",
		"hf": "huggingface", "claude": "anthropic", "cf": "cloudflare", "dd": "datadog", "jira": "atlassian", "tg": "telegram",
	}
	dropSites = hosts.NewDomains(strings.Fields(`transfer.sh 0x0.st file.io tmpfiles.org temp.sh bashupload.com catbox.moe gofile.io
		pastebin.com paste.rs dpaste.com dpaste.org hastebin.com termbin.com sprunge.us ix.io`))
	deletingMutation = regexp.MustCompile(`(?i)\bmutation\b[^{]*\{\s*(volume|project|service|database|environment|repository)` +
		`(delete|destroy)\b|\bmutation\b[^{]*\{\s*(delete|destroy)(volume|project|service|database|environment|repository|app)\b`)
	listsAllKeys   = regexp.MustCompile(`(?i)^(redis|valkey)-cli .*(--scan|(--pattern|keys) \*)$`)
	statementArgs  = setOf("sql query statement")
	databaseTool   = regexp.MustCompile(`sql|postgres|database|supabase|neon|mongo|clickhouse|snowflake|bigquery|db_`)
	emulatorOption = regexp.MustCompile(`^--endpoint(-url)?=https?://(localhost|127\.0\.0\.1|localstack|minio)(:\d+)?/?$`)
	agents         = setOf("claude codex gemini")
)
