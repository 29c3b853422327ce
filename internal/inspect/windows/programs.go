package windows

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/hosts"
)

// program says how to read a program's arguments.
type program struct {
	valued  string // the switches whose value is the next argument
	explain func(arguments) Meaning
}

// programs holds those whose names mean the same in every shell. One with no explain is only named by the pack's lists.
var programs = ByName(map[string]program{
	"powershell powershell_ise":           {explain: func(a arguments) Meaning { return powerShell(a.all, false) }},
	"pwsh pwsh-preview":                   {explain: func(a arguments) Meaning { return powerShell(a.all, true) }},
	"cmd":                                 {explain: commandProcessor},
	"wsl":                                 {explain: subsystem},
	"runas":                               {explain: runAs},
	"gsudo elevate psexec psexec64 nsudo": {explain: elevate},
	"forfiles":                            {"p m c d", forFiles},
	"conhost":                             {explain: func(a arguments) Meaning { return starts(afterOptions(a.all)) }},

	"xcopy":                 {explain: copies},
	"robocopy":              {explain: robocopy},
	"findstr":               {explain: findText},
	"fc comp":               {explain: func(a arguments) Meaning { return like("cmp", a.operands) }},
	"sdelete sdelete64":     {"p", deletes},
	"icacls cacls":          {explain: accessRights},
	"takeown":               {"f d s u p", takeOwnership},
	"attrib":                {explain: attributes},
	"certutil":              {explain: certUtil},
	"bitsadmin":             {"priority", backgroundTransfer},
	"esentutl":              {"y d", func(a arguments) Meaning { return like("cp", a.values("y", "d")) }},
	"mshta wscript cscript": {explain: func(a arguments) Meaning { return scriptHost(a.between(0, 1)) }},
	"msiexec":               {"i package a p", func(a arguments) Meaning { return Meaning{Executes: a.values("i", "package", "a", "p")} }},
	"regsvr32":              {explain: func(a arguments) Meaning { return scriptHost(append(a.values("i"), a.operands...)) }},
	"rundll32":              {explain: runLibrary},

	"reg":           {"v t d s", registry},
	"regedit":       {explain: func(a arguments) Meaning { return Meaning{Executes: a.operands} }},
	"setx":          {explain: setPermanently},
	"schtasks":      {"tn tr sc st mo ru rp rl d s u p fo xml", scheduledTask},
	"taskkill":      {"im pid fi s u p", killTasks},
	"tskill pskill": {explain: func(a arguments) Meaning { return Kill(a.operands, nil) }},
	"wmic":          {explain: management},
	"netsh":         {explain: networkShell},

	"tasklist systeminfo ipconfig getmac driverquery chcp": {explain: reads},

	`sc net net1 vssadmin wbadmin bcdedit wevtutil auditpol cmdkey vaultcmd cipher fsutil manage-bde reagentc dism ntdsutil
		procdump procdump64 mpcmdrun fltmc diskshadow`: {},
})

// IsProgram reports whether Explain knows a program.
func IsProgram(path string) bool {
	_, found := programs[ProgramName(path)]
	return found
}

// Explain says what one of Windows's own programs does, and gives nil for any other.
func Explain(words []Word) *Meaning { return explainFrom(programs, words) }

func explainFrom(table map[string]program, words []Word) *Meaning {
	name := ProgramName(words[0].Text)
	p, found := table[name]
	if !found {
		return nil
	}
	a := readArguments(words[1:], p.valued)
	var meaning Meaning
	if p.explain != nil {
		meaning = p.explain(a)
	} else {
		meaning.Reads = slices.DeleteFunc(a.from(0), func(w Word) bool { return !strings.ContainsAny(w.Text, `/\.`) })
	}
	if meaning.Plain == nil {
		meaning.Plain = a.plain(name)
	}
	return &meaning
}

func like(command string, operands []Word) Meaning {
	return Meaning{Like: Command(command, Operands(operands)...)}
}

func reads(arguments) Meaning { return Meaning{ReadOnly: true} }

func robocopy(a arguments) Meaning {
	if len(a.operands) < 2 || a.has("l") {
		return Meaning{ReadOnly: true, Looks: a.between(0, 2)}
	}
	source, target := a.operands[0], a.operands[1]
	var files []Word
	for _, arg := range a.all[slices.Index(a.all, target)+1:] {
		if strings.HasPrefix(arg.Text, "/") { // names after a switch are those that it excludes
			break
		}
		files = append(files, Inside(source, arg))
	}
	if len(files) == 0 {
		files = []Word{source}
	}
	meaning := like("cp -r", append(files, target))
	if a.has("mov", "move") {
		meaning = like("mv", append(files, target))
	}
	if a.has("mir", "purge") { // it deletes what the source lacks
		meaning.Starts = []Start{{Words: Delete([]Word{target}, true)}}
	}
	return meaning
}

func findText(a arguments) Meaning {
	patterns, files := a.values("c", "g"), a.operands
	if len(patterns) == 0 {
		patterns, files = a.between(0, 1), a.from(1)
	}
	search := Command("grep -e", Join(patterns, "|"))
	if a.has("v") {
		search = append(search, Word{Text: "-v"})
	}
	return Meaning{Like: append(search, Operands(files)...), Reads: a.values("g", "f")}
}

func accessRights(a arguments) Meaning {
	if !a.has("grant", "deny", "remove", "reset", "setowner", "inheritance", "restore", "setintegritylevel", "g", "p", "d", "r") {
		return Meaning{ReadOnly: true, Looks: a.between(0, 1)}
	}
	if a.has("t") {
		return like("chmod -R u+w", a.between(0, 1))
	}
	return like("chmod u+w", a.between(0, 1))
}

func takeOwnership(a arguments) Meaning {
	if a.has("r") {
		return like("chown -R user", a.values("f"))
	}
	return like("chown user", a.values("f"))
}

func attributes(a arguments) Meaning {
	files := slices.DeleteFunc(a.from(0), func(w Word) bool { return strings.HasPrefix(w.Text, "+") })
	if len(files) == len(a.all) {
		return Meaning{ReadOnly: true, Looks: files}
	}
	return like("chmod u+w", files)
}

// Fetch gives the command that fetches addresses, and saves them in the files if there are any.
func Fetch(links, files []Word) []Word {
	fetch := Command("curl")
	for _, file := range files {
		fetch = append(fetch, Word{Text: "-o"}, file)
	}
	return append(fetch, links...)
}

func isLink(w Word) bool { return hosts.HasScheme(w.Text) }

func certUtil(a arguments) Meaning {
	switch at := slices.IndexFunc(a.operands, isLink); {
	case at >= 0 && at == len(a.operands)-1:
		return Meaning{Like: Command("curl -O", a.operands[at])}
	case at >= 0:
		return Meaning{Like: Fetch(a.between(at, at+1), a.between(at+1, at+2))}
	case a.has("hashfile"):
		return like("sha256sum", a.between(0, 1))
	case a.has("encode", "decode", "encodehex", "decodehex"):
		return Meaning{Reads: a.between(0, 1), Writes: a.between(1, 2)}
	}
	return Meaning{Reads: a.operands}
}

func backgroundTransfer(a arguments) Meaning {
	switch at := slices.IndexFunc(a.operands, isLink); {
	case at < 0:
		return Meaning{}
	case a.has("upload"):
		return Meaning{Like: append(Command("curl", a.operands[at], Word{Text: "-T"}), a.from(at+1)...)}
	default:
		return Meaning{Like: Fetch(a.between(at, at+1), a.between(at+1, at+2))}
	}
}

var inlineScript = regexp.MustCompile(`(?i)^(javascript|vbscript|about):`)

func scriptHost(scripts []Word) Meaning {
	if slices.ContainsFunc(scripts, func(w Word) bool { return inlineScript.MatchString(w.Text) }) {
		return Meaning{Unreadable: "its script is neither PowerShell nor cmd"}
	}
	return Meaning{Executes: scripts}
}

func runLibrary(a arguments) Meaning {
	all := Join(a.operands, " ")
	parts := SplitPlainly(all.With(strings.ReplaceAll(all.Text, ",", " ")))
	if len(parts) == 0 {
		return Meaning{}
	}
	meaning := scriptHost(parts[:1])
	parts[0].Text = strings.TrimSuffix(ProgramName(parts[0].Text), ".dll")
	meaning.Plain = arguments{operands: parts}.plain("rundll32")
	return meaning
}

func scheduledTask(a arguments) Meaning {
	meaning := Meaning{ReadOnly: a.has("query") || len(a.all) == 0}
	for _, line := range a.values("tr") {
		meaning.Starts = append(meaning.Starts, Start{Cmd, []Word{line}})
	}
	return meaning
}

// Kill explains ending processes by name, where "*" is all of them, or else by id.
func Kill(names, ids []Word) Meaning {
	if len(names) == 0 {
		return like("kill", ids)
	}
	kill := Command("killall")
	for _, name := range names {
		text := ProgramName(name.Text)
		if strings.Trim(text, "*.?") == "" {
			return Meaning{Like: Command("kill -9 -1")}
		}
		if strings.Trim(text, "0123456789") == "" {
			kill[0].Text = "kill"
		}
		kill = append(kill, name.With(strings.Trim(text, "*")))
	}
	return Meaning{Like: kill}
}

var narrowFilter = regexp.MustCompile(`(?i)^\s*(imagename|pid|windowtitle|services|modules)\s+eq\s+(\S.*)$`)

func killTasks(a arguments) Meaning {
	names, ids := a.values("im"), a.values("pid")
	for _, filter := range a.values("fi") {
		match := narrowFilter.FindStringSubmatch(filter.Text)
		if match != nil && strings.EqualFold(match[1], "imagename") {
			names = []Word{filter.With(match[2])}
		} else if match != nil && match[2] != "*" {
			return Kill(nil, []Word{Unknown()})
		}
	}
	if len(names)+len(ids) == 0 && a.has("fi") {
		names = Command("*")
	}
	meaning := Kill(names, ids)
	if len(names) > 0 && a.has("f") && meaning.Like[0].Text == "killall" {
		meaning.Like = slices.Insert(meaning.Like, 1, Word{Text: "-9"})
	}
	return meaning
}

var processName = regexp.MustCompile(`(?i)\bname\s*(?:=|like)\s*['"]?([^'"\s]+)`)

func management(a arguments) Meaning {
	has := func(verb string) bool {
		return slices.ContainsFunc(a.operands, func(w Word) bool { return strings.EqualFold(w.Text, verb) })
	}
	var meaning Meaning
	switch isProcess := has("process") || has("win32_process"); {
	case isProcess && has("create"):
		meaning.Starts = []Start{{Cmd, a.from(len(a.operands) - 1)}}
	case isProcess && (has("delete") || has("terminate")):
		meaning = Kill(Command("*"), nil)
		if match := processName.FindStringSubmatch(Join(a.operands, " ").Text); match != nil {
			meaning = Kill([]Word{{Text: strings.ReplaceAll(match[1], "%", "*")}}, nil)
		} else if has("where") || len(a.operands) > 2 && !has("call") {
			meaning = Kill(nil, []Word{Unknown()})
		}
	default:
		meaning.ReadOnly = !has("call") && !has("delete") && !has("set") && !has("create") && !a.has("output", "append")
		meaning.DumpsEnv = has("environment")
	}
	meaning.Executes = slices.DeleteFunc(a.values("format"), func(w Word) bool { return !isLink(w) })
	// A list names the class and the verb, between which a condition may stand.
	meaning.Plain = Command("wmic " + a.verb(0))
	for _, verb := range []string{"delete", "call", "set", "create"} {
		if has(verb) {
			meaning.Plain = append(meaning.Plain, Word{Text: verb})
		}
	}
	return meaning
}

func networkShell(a arguments) Meaning {
	plain := a.plain("netsh")
	if slices.Contains(plain, Word{Text: "key=clear"}) {
		return Meaning{Plain: append(plain, Word{Text: "--key"})}
	}
	return Meaning{ReadOnly: slices.Contains(plain, Word{Text: "show"})}
}
