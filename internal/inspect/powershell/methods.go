package powershell

import (
	"encoding/base64"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/windows"
)

// Each of these follows one family of .NET's methods, and reports whether the call is among them.

func fileMethod(c call) (value, bool) {
	switch strings.TrimPrefix(c.target.typeName, "io.") + " " + c.name {
	case "file readalltext", "file readalllines", "file readallbytes", "file readlines", "file openread", "file opentext", "streamreader new",
		"scripting.filesystemobject opentextfile":
		return c.like("cat", c.arg(0)), true
	case "file writealltext", "file writealllines", "file writeallbytes", "file appendalltext", "file appendalllines",
		"file create", "file createtext", "file appendtext", "file openwrite", "streamwriter new":
		c.echo("io.file::"+c.name, c.arg(1), stage{outputs: c.arg(0).words})
		return unknown(), true
	case "file open", "filestream new":
		return c.does(windows.Meaning{Reads: c.arg(0).words, Writes: c.arg(0).words}), true
	case "file delete", "scripting.filesystemobject deletefile":
		return c.like("rm", c.arg(0)), true
	case "directory delete", "microsoft.visualbasic.fileio.filesystem deletedirectory":
		return c.does(windows.Meaning{Like: windows.Delete(c.arg(0).words, len(c.args) > 1)}), true
	case "scripting.filesystemobject deletefolder":
		return c.like("rm -r", c.arg(0)), true
	case "file copy", "scripting.filesystemobject copyfile":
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

var hives = map[string]string{"currentuser": "HKCU", "localmachine": "HKLM", "classesroot": "HKCR", "users": "HKU"}

func registryMethod(c call) (value, bool) {
	const registry = "microsoft.win32.registry"
	key, args := c.target, c.args
	switch hive := hives[key.word().Text]; {
	case c.name == "regwrite", key.typeName == registry && key.isEmpty() && len(args) > 0: // the key is the first argument
		key, args = c.arg(0), args[min(1, len(args)):]
	case key.typeName != registry:
		return value{}, false
	case hive != "":
		key = literal(hive)
	}
	name := call{args: args}.arg(0)
	switch c.name {
	case "opensubkey", "createsubkey":
		key = c.joinPaths(key, name)
		key.typeName = registry
		return key, true
	case "getvalue":
		return c.does(windows.ReadRegistry(windows.RegistryValues(key.words, name.words))), true
	case "setvalue", "deletevalue", "deletesubkey", "deletesubkeytree", "regwrite":
		return c.does(windows.Meaning{Writes: windows.RegistryValues(key.words, name.words)}), true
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
