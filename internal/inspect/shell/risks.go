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

var socketClients = setOf("nc ncat netcat telnet openssl socat")

// markRemoteShell finds, in the two sides of a pipe, a shell that is given no script and answers to a socket.
func markRemoteShell(left, right []*Command) {
	if len(left) == 0 || len(right) == 0 || !socketClients[right[0].Name] {
		return
	}
	if c := left[len(left)-1]; shells[c.Name] && len(split(c.words).operands) == 0 {
		c.Risk = RemoteShell
	}
}

// removesStart reports whether deleting the paths takes the whole folder in which the line starts.
func (r *reader) removesStart(paths []Path) bool {
	return filepaths.IsAbs(r.startDir) && !IsDisposable(r.startDir) && slices.ContainsFunc(paths, func(p Path) bool {
		return p.Write && p.Tree && strings.HasPrefix(r.startDir+"/", strings.TrimSuffix(p.Name, "/*")+"/")
	})
}

var disposable = regexp.MustCompile(
	`(?i)(^|[/._-])(te?mp|scratch|sandbox|build|dist|out(put)?|target|obj|cache|coverage|gen(erated)?|logs?|snapshots?|node_modules)([/._-]|$)`)

// IsDisposable reports whether a path's name says that it holds temporary files, or what a build makes.
func IsDisposable(name string) bool { return disposable.MatchString(name) }
