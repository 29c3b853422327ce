package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	vitalFolders = setOf(`/ ~ /bin /boot /dev /etc /home /lib /lib64 /opt /proc /root /sbin /srv /sys /usr /usr/bin /usr/lib /var /var/lib
		/Applications /Library /System /Users C:/ C:/windows C:/users`)
	setUIDMode = regexp.MustCompile(`^0?[4-7][0-7]{3}$|(^|,)([ugoa]*[ua][ugoa]*)?[+=][rwxXt]*s`)
)

// riskOf judges a command by its arguments and the paths that it touches.
func riskOf(c *Command, paths []Path) Risk {
	if slices.ContainsFunc(paths, func(p Path) bool { return p.Write && p.Tree && isVital(p) }) {
		return WipesSystem
	}
	switch c.Name {
	case "chmod":
		if setUIDMode.MatchString(split(c.words).operand(0)) {
			return SetsUID
		}
	case "nc", "ncat", "netcat":
		if split(c.words).has("-e", "-c", "--exec", "--sh-exec") {
			return RemoteShell
		}
	case "socat":
		for _, arg := range c.Args {
			if kind, _, _ := strings.Cut(strings.ToLower(arg), ":"); kind == "exec" || kind == "system" {
				return RemoteShell
			}
		}
	case "iex", "invoke-expression":
		return RunsDownload
	}
	return ""
}

func isVital(p Path) bool {
	name := p.Name
	if path.Base(name) == "*" {
		if name = path.Dir(name); name == "C:" {
			return true
		}
	}
	return vitalFolders[name] || path.Dir(name) == "/home" || path.Dir(name) == "/Users"
}

func dumpsEnv(c *Command) bool {
	switch c.Name {
	case "set":
		return len(c.words) == 0
	case "printenv", "export", "declare", "typeset":
		a := split(c.words)
		if len(a.operands) == 0 {
			return !a.has("-f", "-F", "--help", "--version")
		}
		return (c.Name == "printenv" || a.has("-p")) && slices.ContainsFunc(a.operands, func(w word) bool { return isSecretName(w.text) })
	case "echo", "printf":
		return joined(c.words).secret
	case "ps":
		return len(c.Args) > 0 && strings.Contains(c.Args[0], "e") && strings.Trim(c.Args[0], "auxwef") == ""
	case "jq":
		filter := split(c.words, fileUses["jq"].valued).operand(0)
		return filter == "env" || filter == "$ENV"
	case "get-childitem", "gci", "dir", "ls":
		return len(c.Args) == 1 && strings.EqualFold(c.Args[0], "env:")
	}
	return false
}

var secretEndings = []string{"_KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "CREDENTIALS"}

// isSecretName goes by the convention that the environment's variables are in capitals.
func isSecretName(variable string) bool {
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(variable, ending) })
}

var harmlessVariables = regexp.MustCompile(`(?i)^\^?(\w*path|python\w*|lang\w*|lc_\w*|locale|conda\w*|v(irtual_?)?env|virtual|home|shell|term|user|pwd|tz|display|` +
	`java\w*|node_env|go(root|flags|os|arch)|cuda\w*|xdg\w*|\w*settings_module|[cl]d?flags)=?$`)

// picksHarmlessVariables reports whether c is a grep that lets through only well-known settings, as in "env | grep PATH".
func picksHarmlessVariables(c *Command) bool {
	if c.Name != "grep" && c.Name != "egrep" && c.Name != "rg" {
		return false
	}
	a := split(c.words)
	if len(a.operands) != 1 || slices.ContainsFunc(a.options, func(o option) bool { return o.name != "-i" && o.name != "-E" && o.name != "-e" }) {
		return false
	}
	for alternative := range strings.SplitSeq(strings.ReplaceAll(a.operand(0), `\|`, "|"), "|") {
		if !harmlessVariables.MatchString(alternative) {
			return false
		}
	}
	return true
}
