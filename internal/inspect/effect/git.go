package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/shell"
)

var sharedBranch = regexp.MustCompile(`^(refs/heads/)?(main|master|trunk|dev|develop|development|next|stable|staging|prod|production|` +
	`release.*|v?\d+\.[\dx.]+|.*[*$].*)$`)

var (
	stashes         = regexp.MustCompile(`^git stash( push| save| -|$)`)
	makesRepository = regexp.MustCompile(`^(git (clone|init)|gh repo clone|cd /tmp/)`)
)

// namesLitter reports whether "git clean" is kept to a single file, or to a folder of things that are made anew.
func namesLitter(c *call) bool {
	last := c.operands[len(c.operands)-1].text
	return len(c.operands) > 1 && (shell.IsDisposable(last) || len(path.Ext(last)) > 1)
}

func isSourceFolder(o operand) bool {
	return strings.HasSuffix(o.text, "/") && !o.mayBeValue && !shell.IsDisposable(o.text)
}

// forcesSharedBranch reports whether a push overwrites or deletes a branch that others are likely to build on.
// Where the line names no branch, only --force-with-lease gets the benefit of the doubt.
func forcesSharedBranch(c *call) bool {
	has := func(options ...string) bool {
		return slices.ContainsFunc(c.options, func(option string) bool { return slices.Contains(options, option) })
	}
	at := slices.IndexFunc(c.operands, func(o operand) bool { return o.text == "push" })
	refspecs := c.operands[min(at+2, len(c.operands)):]
	blindly := has("-f", "--force")
	forces := blindly || has("--force-with-lease", "-d", "--delete")
	if has("--mirror", "--prune") || forces && has("--all", "--tags") || blindly && len(refspecs) == 0 {
		return true
	}
	return slices.ContainsFunc(refspecs, func(o operand) bool {
		branch := strings.TrimPrefix(o.text[strings.LastIndexByte(o.text, ':')+1:], "+")
		if branch == "head" || strings.HasPrefix(branch, "$") {
			return blindly || strings.HasPrefix(o.text, "+")
		}
		return (forces || strings.HasPrefix(o.text, "+") || strings.HasPrefix(o.text, ":")) && sharedBranch.MatchString(branch)
	})
}

var (
	programSetting = regexp.MustCompile(`^(core\.(hookspath|sshcommand|fsmonitor|editor|pager|askpass|gitproxy)|pager\..+|sequence\.editor|` +
		`credential\.(.+\.)?helper|diff\.external|.+\.(textconv|command|cmd|driver|program|uploadpack|receivepack)|` +
		`filter\..+\.(clean|smudge|process)|include(if\..+)?\.path|init\.templatedir|url\..+\.(push)?insteadof|` +
		`remote\..+\.(push)?url|https?\.proxy|protocol\.(ext\.)?allow)$`)
	programVariables = setOf("git_ssh_command git_ssh git_external_diff git_proxy_command")
	plainProgram     = regexp.MustCompile(`^(|:|true|false|cat|less( -\w+)*|more|vi|vim|nvim|nano|emacs|delta|(code|cursor|subl|zed) (-w|--wait)|` +
		`gpg2?|osxkeychain|cache( .*)?|manager(-core)?|libsecret|!gh auth git-credential|\.githooks/?|\.husky(/_)?|ssh( -[io] ?[\w~/.=-]+)*)$`)
)

// setsProgram reports whether "git config" or "git -c" makes git run a program, or talk to another host.
func setsProgram(c *call) bool {
	configures := slices.ContainsFunc(c.operands, func(o operand) bool { return o.text == "config" })
	for _, setting := range c.Env {
		name, value, _ := strings.Cut(strings.ToLower(setting), "=")
		if strings.HasPrefix(name, "git_config_key") && programSetting.MatchString(value) || programVariables[name] && !isPlain(value) {
			return true
		}
	}
	for i, o := range c.operands {
		key, value, given := strings.Cut(o.text, "=")
		if given = given && o.mayBeValue; !given && configures && i+1 < len(c.operands) {
			key, value, given = o.text, c.operands[i+1].text, true
		}
		isShellAlias := strings.HasPrefix(key, "alias.") && strings.HasPrefix(value, "!")
		if given && (isShellAlias || programSetting.MatchString(key) && !isPlain(value) && !keepsHost(key, value)) {
			return true
		}
	}
	return false
}

func isPlain(program string) bool {
	return plainProgram.MatchString(program) && !strings.Contains(program, "command")
}

// keepsHost reports whether a setting such as url.git@a.test:.insteadOf changes only how its host is reached.
func keepsHost(key, value string) bool {
	base, found := strings.CutPrefix(key[:strings.LastIndexByte(key, '.')], "url.")
	return found && hosts.Parse(base).Host == hosts.Parse(value).Host
}
