package windows

import (
	"encoding/base64"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

func starts(command []Word) Meaning {
	return Meaning{ReadOnly: true, Starts: []Start{{Words: command}}}
}

func runs(language Language, script Word) Meaning {
	return Meaning{ReadOnly: true, Starts: []Start{{language, []Word{script}}}}
}

// powerShellValued holds the shortest spelling of each of PowerShell's own options that takes a value.
var powerShellValued = map[string]string{
	"executionpolicy": "ex", "ep": "ep", "windowstyle": "w", "workingdirectory": "wo", "wd": "wd", "inputformat": "inp", "if": "if",
	"outputformat": "o", "of": "of", "version": "v", "configurationname": "config", "configurationfile": "configurationf",
	"settingsfile": "settings", "psconsolefile": "ps", "custompipename": "cus", "encodedarguments": "encodeda", "ea": "ea",
}

func takesValue(option string) bool {
	for name, shortest := range powerShellValued {
		if strings.HasPrefix(name, option) && strings.HasPrefix(option, shortest) {
			return true
		}
	}
	return false
}

var dashes = strings.NewReplacer("–", "-", "—", "-", "―", "-")

// powerShell reads the arguments of PowerShell itself. With no option, pwsh takes a file and powershell a script.
func powerShell(args []Word, takesFile bool) Meaning {
	for i := 0; i < len(args); i++ {
		match := oneSwitch.FindStringSubmatch(dashes.Replace(args[i].Text))
		if match == nil {
			return powerShellScript(args[i:], takesFile)
		}
		switch option, rest := strings.ToLower(match[1]), args[i+1:]; {
		case len(rest) == 0 && (option == "v" || option == "version" || option == "help" || option == "?"):
			return Meaning{ReadOnly: true}
		case len(rest) == 0:
		case strings.HasPrefix("command", option):
			return powerShellScript(rest, false)
		case option == "cwa" || option == "commandwithargs":
			return powerShellScript(rest[:1], false)
		case strings.HasPrefix("file", option):
			return powerShellScript(rest, true)
		case option == "ec" || strings.HasPrefix("encodedcommand", option):
			return encodedScript(rest[0])
		case takesValue(option):
			i++
		}
	}
	return Meaning{RunsText: PowerShell}
}

func powerShellScript(args []Word, isFile bool) Meaning {
	switch {
	case args[0].Text == "-":
		return Meaning{RunsText: PowerShell}
	case isFile && !strings.ContainsAny(args[0].Text, ";|(") && (!strings.Contains(args[0].Text, " ") || strings.HasSuffix(args[0].Text, ".ps1")):
		return Meaning{Executes: args[:1], Reads: slices.DeleteFunc(slices.Clone(args[1:]), func(w Word) bool { return !strings.Contains(w.Text, ".") })}
	}
	return runs(PowerShell, Join(args, " "))
}

func encodedScript(encoded Word) Meaning {
	data, err := base64.StdEncoding.DecodeString(strings.ReplaceAll(encoded.Text, " ", ""))
	if err != nil || len(data)%2 == 1 {
		return Meaning{Unreadable: "its encoded script cannot be decoded", RunsDownload: encoded.Download}
	}
	return runs(PowerShell, encoded.With(FromUTF16(data)))
}

// FromUTF16 decodes little-endian text.
func FromUTF16(data []byte) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

var (
	// RunSwitch finds cmd's /c, which other switches may precede and the script follow, with no space between.
	RunSwitch     = regexp.MustCompile(`(?i)^(?:\s*//?[adefqstuvxy](?::\w+)?)*\s*//?[ckr]`)
	quotedProgram = regexp.MustCompile(`(?i)^"[^"&<>()@^|]*\.(exe|bat|cmd)"[^"]*$`)
)

func commandProcessor(a arguments) Meaning {
	for i, arg := range a.all {
		if found := RunSwitch.FindString(arg.Text); found != "" {
			rest := a.all[i+1:]
			if attached := arg.Text[len(found):]; attached != "" {
				rest = append([]Word{arg.With(attached)}, rest...)
			}
			return runs(Cmd, withoutOuterQuotes(commandLine(rest), len(rest) == 1))
		}
	}
	return Meaning{RunsText: Cmd}
}

// withoutOuterQuotes drops the first and the last quote of a script that starts with one, as cmd /c does.
// The quotes of a single argument are gone already, unless they were doubled.
func withoutOuterQuotes(script Word, single bool) Word {
	text := strings.TrimSpace(script.Text)
	last := strings.LastIndexByte(text, '"')
	if last < 1 || text[0] != '"' || quotedProgram.MatchString(text) || single && text[1] != '"' && last < len(text)-1 {
		return script
	}
	return script.With(text[1:last] + text[last+1:])
}

func subsystem(a arguments) Meaning {
	args, asRoot := a.all, false
	var meaning Meaning
	for len(args) > 0 && meaning.Starts == nil {
		switch option := args[0].Text; option {
		case "~":
			args = args[1:]
		case "-d", "--distribution", "--distribution-id", "--cd", "--shell-type", "-u", "--user":
			asRoot = asRoot || (option == "-u" || option == "--user") && len(args) > 1 && args[1].Text == "root"
			args = args[min(2, len(args)):]
		case "-e", "--exec":
			meaning = starts(args[1:])
		case "--":
			meaning = runs(Bash, commandLine(args[1:]))
		case "--system":
			args, asRoot = args[1:], true
		case "-l", "--list", "--status", "-v", "--version", "--help":
			return Meaning{ReadOnly: true}
		default:
			if strings.HasPrefix(option, "-") { // it manages the distributions
				return Meaning{}
			}
			meaning = runs(Bash, commandLine(args))
		}
	}
	if meaning.Starts == nil {
		meaning.RunsText = Bash
	}
	if asRoot {
		meaning.Like = Command("sudo")
	}
	return meaning
}

func runAs(a arguments) Meaning {
	return Meaning{Like: Command("sudo"), Starts: []Start{{Cmd, []Word{commandLine(a.operands)}}}}
}

func elevate(a arguments) Meaning {
	return Meaning{Like: Command("sudo"), Starts: []Start{{Cmd, []Word{commandLine(afterOptions(a.all))}}}}
}

// afterOptions also passes the name of a remote computer.
func afterOptions(args []Word) []Word {
	for len(args) > 0 && (oneSwitch.MatchString(args[0].Text) || strings.HasPrefix(args[0].Text, `\\`)) {
		args = args[1:]
	}
	return args
}

var foundFile = regexp.MustCompile(`(?i)@(path|file|relpath)`)

func forFiles(a arguments) Meaning {
	found := Inside(Join(a.values("p"), ""), Word{Text: "*"})
	if masks := a.values("m"); len(masks) > 0 {
		found = Inside(Join(a.values("p"), ""), masks[0])
	}
	script := Join(a.values("c"), " ")
	if len(found.Text) < 260 { // Windows's own limit, which keeps the script small
		script.Text = foundFile.ReplaceAllLiteralString(script.Text, `"`+found.Text+`"`)
	}
	meaning := runs(Cmd, script)
	meaning.Looks = a.values("p")
	return meaning
}

// Open explains starting a program, or opening a document or an address with whatever handles it.
func Open(command []Word) Meaning {
	if len(command) > 0 && isLink(command[0]) {
		return Meaning{Like: Command("xdg-open", command[0])}
	}
	return starts(command)
}
