package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/powershell"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// ParseIn reads a line in a given language. With none, the line is Bash unless it may be PowerShell:
// on Windows, some hosts run PowerShell under the name of their usual shell tool.
func ParseIn(language windows.Language, line, dir string) *Line {
	switch {
	case language == windows.PowerShell || language == windows.Cmd:
		return parseWindows(language, line, dir, scope{})
	case language == "" && len(line) <= MaxBytes && (dir == "" || filepaths.OnWindows(filepaths.Normal(dir))):
		return parseEither(line, dir)
	}
	return Parse(line, dir)
}

func parseWindows(language windows.Language, line, dir string, s scope) *Line {
	r := newReader(dir)
	r.windowsScript(language, line, s)
	return r.finish()
}

// scriptLanguage gives the language of a Windows script by its name, or "".
func scriptLanguage(name string) windows.Language {
	switch strings.ToLower(path.Ext(name)) {
	case ".ps1", ".psm1":
		return windows.PowerShell
	case ".bat", ".cmd":
		return windows.Cmd
	}
	return ""
}

var (
	powerShellAliases = strings.Fields("iex iwr irm gci gc sls ri saps spps")
	// powerShellOpening fits a statement that begins with a cmdlet, an assignment or the call operator.
	powerShellOpening = regexp.MustCompile(`(?im)\A(?:\$\w+ *=|& |` +
		`(?:add|clear|compress|copy|disable|enable|expand|export|format|get|import|initialize|invoke|move|new|out|register|remove|` +
		`rename|resolve|restart|select|set|start|stop|test|unregister|where|write)-[a-z]+(?:[ ;|)]|$))`)
	// windowsMark finds a path with backslashes, or one of cmd's switches or variables.
	windowsMark = regexp.MustCompile(`(?i)[\w.~:%]\\|%\w+%|\b(?:rd|rmdir|del|erase|format)\b[^;|&\n]* /[a-z]\b|\bformat +[a-z]:| -rec`)
	// bashEscapes would be the root of the drive to PowerShell.
	bashEscapes = strings.NewReplacer("\\\n", " ", "\\\r\n", " ", ` \;`, " ';'", ` \(`, " '('", ` \)`, " ')'")
)

// hasPowerShellMark looks only where a statement may begin, since a search of a long line is slow.
func hasPowerShellMark(bare string) bool {
	if strings.Contains(bare, "]::") || namesEnvDrive(bare, "$env:") {
		return true
	}
	for at := range len(bare) {
		begins := at == 0 || strings.IndexByte("\n;|({=", bare[at-1]) >= 0 || strings.HasSuffix(bare[:at], "&&")
		if begins && opensAsPowerShell(strings.TrimLeft(bare[at:], " ")) {
			return true
		}
	}
	return false
}

func namesEnvDrive(line, mark string) bool {
	return strings.Contains(line, "$") && strings.Contains(strings.ToLower(line), mark)
}

// opensAsPowerShell spares most statements the regular expression.
func opensAsPowerShell(statement string) bool {
	const longestVerb = len("unregister")
	end := strings.IndexAny(statement[:min(len(statement), longestVerb+1)], " -$&")
	if end < 0 {
		return false
	} else if statement[end] == ' ' {
		return slices.Contains(powerShellAliases, strings.ToLower(statement[:end]))
	}
	return (statement[end] == '-') == (end > 0) && powerShellOpening.MatchString(statement)
}

// withoutQuoted empties each pair of quotes.
func withoutQuoted(line string) string {
	var bare strings.Builder
	for {
		open := strings.IndexAny(line, `'"`)
		if open < 0 {
			return bare.String() + line
		}
		if length := strings.IndexByte(line[open+1:], line[open]); length >= 0 {
			bare.WriteString(line[:open] + "''")
			line = line[open+length+2:]
		} else {
			bare.WriteString(line[:open+1])
			line = line[open+1:]
		}
	}
}

// parseEither judges a line in both languages if it has marks of Windows, since a mark proves nothing about what will run it.
// Only the likelier language makes a line unreadable.
func parseEither(line, dir string) *Line {
	asBash := Parse(line, dir)
	bare := withoutQuoted(line)
	likely := hasPowerShellMark(bare) || namesEnvDrive(line, `"$env:`)
	possible := dir != "" && windowsMark.MatchString(bashEscapes.Replace(bare))
	if !likely && dir != "" && strings.Contains(line, `\"`) {
		_, err := parse(line)
		likely = err != nil // as with "C:\app\"
	}
	if !likely && !possible {
		return asBash
	}
	text := line
	if !likely {
		text = bashEscapes.Replace(line)
	}
	if !powershell.IsValid(text) {
		return asBash
	}
	asPowerShell := parseWindows(windows.PowerShell, text, dir, scope{quiet: !likely})
	if !likely {
		return asBash.plus(asPowerShell)
	}
	for _, c := range asBash.Commands {
		if c.Unreadable != "" && !asBash.Cut {
			c.Unreadable, c.Doubt = "", "it was read as PowerShell, and as Bash "+c.Unreadable
		}
	}
	return asPowerShell.plus(asBash)
}

func (l *Line) plus(other *Line) *Line {
	l.Commands = append(l.Commands, other.Commands...)
	l.Paths = append(l.Paths, other.Paths...)
	l.Endpoints = append(l.Endpoints, other.Endpoints...)
	l.Cut = l.Cut || other.Cut
	return l
}
