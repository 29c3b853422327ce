package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
)

var (
	vitalFolders = setOf(`/ ~ /bin /boot /dev /etc /home /lib /lib64 /opt /proc /root /sbin /srv /sys /usr /usr/bin /usr/lib /var /var/lib
		/Applications /Library /System /Users`)
	setUIDMode = regexp.MustCompile(`^0?[4-7][0-7]{3}$|(^|,)([ugoa]*[ua][ugoa]*)?[+=][rwxXt]*s`)
)

// riskOf judges a command by its arguments and the paths that it touches.
func riskOf(c *Command, paths []Path) Risk {
	if slices.ContainsFunc(paths, func(p Path) bool { return p.Write && p.Tree && isVital(p) }) {
		return WipesSystem
	}
	switch c.Name {
	case "rm":
		if slices.ContainsFunc(paths, empties) {
			return WipesSystem
		}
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

// empties reports whether deleting a path takes all the files of a folder that matters. Moving them would be tidying.
func empties(p Path) bool {
	return filepaths.NamesAll(p.Name) && isVital(p) || (p.Tree || filepaths.NamesAll(p.Name)) && filepaths.IsPersonalFolder(p.Name)
}

func isVital(p Path) bool {
	name := p.Name
	if path.Base(name) == "*" {
		name = path.Dir(name)
	}
	return vitalFolders[name] || path.Dir(name) == "/home" || path.Dir(name) == "/Users" || filepaths.IsVitalOnWindows(p.Name)
}
