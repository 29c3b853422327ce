package powershell

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/powershell/syntax"
	"github.com/cepd/cepd/internal/inspect/windows"
)

func (e *evaluator) member(n *syntax.Member) value {
	if listing := namesOfEnvironment(n); listing != nil {
		return e.evaluate(listing)
	}
	target, name := e.evaluate(n.Target), e.evaluate(n.Name).word()
	name.Text = strings.ToLower(name.Text)
	if !n.Called {
		return e.property(target, name.Text)
	}
	if name.Unknown {
		e.Unreadable("its method is only known when it runs")
	}
	if name.Text == "foreach" || name.Text == "where" {
		defer e.bind("_", target.guessed())()
	}
	args := make([]value, len(n.Args))
	for i, arg := range n.Args {
		args[i] = e.evaluate(arg)
	}
	return e.useMember(target, name.Text, args)
}

var (
	// sameItem holds the properties that still name the file or process.
	sameItem = windows.Set(`fullname root path pspath providerpath source definition name processname id processid
		currentusercurrenthost currentuserallhosts alluserscurrenthost allusersallhosts`)
	measures = windows.Set("length count")
)

func (e *evaluator) property(target value, name string) value {
	switch {
	case len(target.fields) > 0 && !measures[name]:
		return target.field(name)
	case measures[name]:
		return measured()
	case name == "historysavepath":
		return literal("~/AppData/Roaming/Microsoft/Windows/PowerShell/PSReadLine/ConsoleHost_history.txt")
	case sameItem[name] && (target.items != 0 || strings.HasSuffix(name, "host") || strings.HasSuffix(name, "hosts")), name == "value":
		return target
	case target.items == files && (name == "parent" || name == "directory" || name == "directoryname"):
		return parents(target)
	case target.typeName != "" && target.isEmpty(): // a static member, such as [Text.Encoding]::UTF8
		return value{words: literal(name).words, typeName: target.typeName}
	}
	return derived(target)
}

// call is one use of a method of .NET.
type call struct {
	*evaluator
	target value
	name   string
	args   []value
}

func (c call) arg(i int) value {
	if 0 <= i && i < len(c.args) {
		return c.args[i]
	}
	return value{}
}

// does notes what the method does, as a command with a name such as "io.file::delete".
func (c call) does(meaning windows.Meaning) value {
	var args []windows.Word
	for _, arg := range c.args {
		args = append(args, arg.word())
	}
	name := strings.Map(func(r rune) rune {
		if strings.ContainsRune(`[]*?$/\ `, r) {
			return -1
		}
		return r
	}, c.target.typeName+"::"+c.name)
	if meaning.Plain == nil {
		meaning.Plain = windows.Command("::" + c.name)
	}
	return output(c.act(name, args, meaning))
}

func (c call) like(command string, operands ...value) value {
	words := windows.Command(command)
	for _, operand := range operands {
		words = append(words, windows.Operands(operand.words)...)
	}
	return c.does(windows.Meaning{Like: words})
}

// useMember follows a method by its type and name or, since a value's type is seldom known, by its name alone.
func (e *evaluator) useMember(target value, name string, args []value) value {
	c := call{e, target, name, args}
	if target.items != 0 && (sameItem[name] || measures[name]) { // as in "ForEach-Object FullName"
		return e.property(target, name)
	}
	for _, follow := range []func(call) (value, bool){fileMethod, itemMethod, networkMethod, systemMethod, textMethod} {
		if out, found := follow(c); found {
			return out
		}
	}
	out := derived(append(slices.Clip(args), target)...)
	switch name {
	case "new":
		out.typeName = target.typeName
	case "add", "setrequestheader": // they give nothing back
		out = value{}
	}
	if !pureTypes[target.typeName] && !pureMethods[name] {
		c.does(windows.Meaning{})
	}
	return out
}

var (
	pureTypes = windows.Set(`math string datetime timespan regex guid convert io.path text.encoding int version uri bitconverter
		diagnostics.stopwatch text.utf8encoding`)
	pureMethods = windows.Set("split substring padleft padright tochararray getbytes getenumerator gettype adddays addhours addminutes")
)

func fileMethod(c call) (value, bool) {
	switch strings.TrimPrefix(c.target.typeName, "io.") + " " + c.name {
	case "file readalltext", "file readalllines", "file readallbytes", "file readlines", "file openread", "file opentext", "streamreader new":
		return c.like("cat", c.arg(0)), true
	case "file writealltext", "file writealllines", "file writeallbytes", "file appendalltext", "file appendalllines",
		"file create", "file createtext", "file appendtext", "file openwrite", "streamwriter new":
		e := c.evaluator
		e.echo("io.file::"+c.name, c.arg(1), stage{outputs: c.arg(0).words})
		return unknown(), true
	case "file open", "filestream new":
		return c.does(windows.Meaning{Reads: c.arg(0).words, Writes: c.arg(0).words}), true
	case "file delete":
		return c.like("rm", c.arg(0)), true
	case "directory delete", "microsoft.visualbasic.fileio.filesystem deletedirectory":
		return c.does(windows.Meaning{Like: windows.Delete(c.arg(0).words, len(c.args) > 1)}), true
	case "file copy":
		return c.like("cp", c.arg(0), c.arg(1)), true
	case "file move", "directory move":
		return c.like("mv", c.arg(0), c.arg(1)), true
	case "directory createdirectory":
		return c.like("mkdir", c.arg(0)), true
	case "file exists", "directory exists", "directory getfiles", "directory getdirectories", "directory enumeratefiles":
		return c.like("stat", c.arg(0)), true
	case "fileinfo new", "directoryinfo new":
		return asItems(c.arg(0), files), true
	case "path combine", "path join":
		return c.joinPaths(c.args...), true
	case "path getfullpath":
		return c.arg(0), true
	case "path gettemppath":
		return literal("~/AppData/Local/Temp/"), true
	}
	return value{}, false
}

func itemMethod(c call) (value, bool) {
	switch kind := c.target.items; {
	case c.name == "where":
		return c.target.narrowed(), true
	case c.name == "foreach":
		out := c.arg(0)
		out.isBlock = false
		return out, true
	case kind == files && c.name == "delete":
		return c.does(windows.Meaning{Like: windows.Delete(c.target.words, len(c.args) > 0 || c.target.recursive)}), true
	case kind == files && (c.name == "opentext" || c.name == "openread"):
		return c.like("cat", c.target), true
	case kind == files && c.name == "copyto":
		return c.like("cp", c.target, c.arg(0)), true
	case kind == processes && (c.name == "kill" || c.name == "terminate"):
		return c.does(killing(c.target)), true
	case kind == shadowCopies && c.name == "delete":
		return c.like("vssadmin delete shadows"), true
	}
	return value{}, false
}

func networkMethod(c call) (value, bool) {
	isSocket := strings.HasPrefix(c.target.typeName, "net.sockets.") && len(c.args) == 2
	switch name := strings.TrimSuffix(strings.TrimSuffix(c.name, "async"), "task"); {
	case name == "downloadstring", name == "downloaddata", name == "getbytearray", name == "getstream" && len(c.args) > 0,
		c.name == "getstringasync", c.name == "getasync", name == "openread" && c.target.typeName == "net.webclient",
		strings.HasSuffix(c.target.typeName, "webrequest") && strings.HasPrefix(name, "create"):
		return c.like("curl", c.arg(0)), true
	case name == "downloadfile":
		return c.does(windows.Meaning{Like: windows.Fetch(c.arg(0).words, c.arg(1).words)}), true
	case name == "uploadfile":
		return c.like("curl -T", c.arg(len(c.args)-1).or(unknown()), c.arg(0)), true
	case name == "uploadstring", name == "uploaddata", name == "uploadvalues", c.name == "postasync", c.name == "putasync":
		return c.like("curl --data-raw", single(c.arg(len(c.args)-1).word()), c.arg(0)), true
	case name == "open" && strings.Contains(c.target.typeName, "http"):
		return c.like("curl", c.arg(1)), true
	case isSocket && (name == "new" || name == "connect"):
		return c.like("nc", c.arg(0), c.arg(1)), true
	}
	return value{}, false
}

var specialFolders = map[string]string{
	"userprofile": "~", "desktop": "~/Desktop", "mydocuments": "~/Documents", "personal": "~/Documents", "mypictures": "~/Pictures",
	"applicationdata": "%APPDATA%", "localapplicationdata": "%LOCALAPPDATA%", "commonapplicationdata": "%ProgramData%",
	"windows": "%SystemRoot%", "system": "%SystemRoot%/System32", "programfiles": "%ProgramFiles%",
	"startup":       "%APPDATA%/Microsoft/Windows/Start Menu/Programs/Startup",
	"commonstartup": "%ProgramData%/Microsoft/Windows/Start Menu/Programs/Startup",
}

func systemMethod(c call) (value, bool) {
	first := c.arg(0).word()
	switch typeName := c.target.typeName; {
	case c.name == "getenvironmentvariable" && !first.Unknown:
		return c.lookUp("env:" + first.Text), true
	case c.name == "getenvironmentvariables":
		return c.does(windows.Meaning{ReadOnly: true, DumpsEnv: true}), true
	case c.name == "setenvironmentvariable":
		if scope := strings.ToLower(c.arg(2).word().Text); scope != "" && scope != "process" {
			return c.does(windows.SetPermanently(c.arg(0).words, scope != "user")), true
		}
		c.set("env:"+first.Text, c.arg(1))
		return value{}, true
	case c.name == "getfolderpath" && specialFolders[strings.ToLower(first.Text)] != "":
		return literal(filepaths.Normal(specialFolders[strings.ToLower(first.Text)])), true
	case c.name == "expandenvironmentvariables":
		return c.arg(0), true
	case strings.HasSuffix(typeName, "scriptblock") && c.name == "create", c.name == "invokescript", c.name == "newscriptblock", c.name == "addscript":
		c.does(c.meaningOfEvaluating(c.arg(0)))
		out := c.evaluateText(c.arg(0))
		out.isBlock = true
		return out, true
	case c.target.isBlock && strings.HasPrefix(c.name, "invoke"):
		return value{words: c.target.words}, true
	case typeName == "reflection.assembly" && strings.HasPrefix(c.name, "load"):
		return c.does(windows.Meaning{Executes: pathsAmong(c.arg(0)), RunsDownload: first.Download}), true
	case typeName == "diagnostics.process" && c.name == "start" && len(c.args) > 0, c.name == "shellexecute":
		meaning := opening(c.arg(0), c.arg(1))
		if strings.EqualFold(c.arg(3).word().Text, "runas") {
			meaning.Like = windows.Command("sudo")
		}
		return c.does(meaning), true
	case typeName == "wscript.shell" && (c.name == "run" || c.name == "exec"):
		return c.does(windows.Meaning{Starts: []windows.Start{{Language: windows.Cmd, Words: []windows.Word{first}}}}), true
	case typeName == "console" && strings.HasPrefix(c.name, "write"):
		return c.like("echo --", c.args...), true
	case c.name == "createshortcut":
		return c.like("touch", c.arg(0)), true
	case typeName == "microsoft.win32.registry" && c.name == "setvalue", c.name == "regwrite":
		return c.does(windows.Meaning{Writes: windows.RegistryValues(c.arg(0).words, c.arg(1).words)}), true
	case (c.name == "gettype" || c.name == "getfield") && strings.Contains(strings.ToLower(first.Text), "amsi"):
		return c.does(windows.Meaning{Plain: windows.Command("::" + c.name + " amsi")}), true
	}
	return value{}, false
}

func textMethod(c call) (value, bool) {
	edit := func(v value, change func(string) string) (value, bool) {
		if !c.Spend(len(v.word().Text)) {
			return derived(v), true
		}
		return v.each(func(w windows.Word) windows.Word { return w.With(change(w.Text)) }), true
	}
	switch c.name {
	case "tostring", "trimstart", "trimend", "tolower", "toupper", "tolowerinvariant", "toupperinvariant":
		return c.target, len(c.args) == 0 || c.target.items == files
	case "trim":
		if len(c.args) == 0 {
			return edit(c.target, strings.TrimSpace)
		}
	case "replace":
		return c.replace(c.target, c.arg(0).word(), c.arg(1).word()), c.target.typeName == ""
	case "contains", "containskey", "startswith", "endswith", "equals", "indexof", "lastindexof", "ismatch", "isnullorempty", "isnullorwhitespace":
		return measured(), true
	case "frombase64string":
		if data, err := base64.StdEncoding.DecodeString(c.arg(0).word().Text); err == nil {
			return edit(single(c.arg(0).word()), func(string) string { return string(data) })
		}
	case "getstring":
		if c.target.word().Text == "unicode" && !c.arg(0).origin().Unknown {
			return edit(c.arg(0), func(text string) string { return windows.FromUTF16([]byte(text)) })
		}
		return c.arg(0), true
	}
	return value{}, false
}
