package powershell

import (
	"regexp"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
	"github.com/cepd/cepd/internal/inspect/windows"
)

type cmdlet struct {
	positional string // its parameters that may go by position, in order
	explain    func(*invocation)
}

var cmdlets = windows.ByName(map[string]cmdlet{
	"get-content import-csv import-clixml import-powershelldatafile format-hex": {"path", getContent},

	"get-childitem":                                      {"path filter", getChildItem},
	"get-item":                                           {"path", getItem},
	"resolve-path convert-path":                          {"path", getItem},
	"get-itemproperty get-itempropertyvalue":             {"path name", getItemProperty},
	"test-path get-acl get-authenticodesignature":        {"path", testPath},
	"get-filehash":                                       {"path algorithm", func(c *invocation) { c.like("sha256sum", c.paths()...) }},
	"select-string":                                      {"pattern path", selectString},
	"set-content add-content":                            {"path value", setContent},
	"out-file export-csv export-clixml start-transcript": {"path encoding", setContent},
	"tee-object":                                         {"path", teeObject},
	"clear-content clear-item":                           {"path", clearContent},
	"unblock-file":                                       {"path", func(c *invocation) { c.like("touch", c.paths()...) }},
	"get-service":                                        {"name", func(c *invocation) { c.computes(c.get("name").or(unknown())) }},
	"get-psdrive":                                        {"name", func(c *invocation) { c.computes(asItems(literal(`C:\`).guessed(), files)) }},
	"new-item":                                           {"path", newItem},
	"mkdir":                                              {"path", func(c *invocation) { c.like("mkdir", c.paths()...); c.gives(c.items()) }},
	"set-item":                                           {"path value", setItem},
	"remove-item":                                        {"path", removeItem},
	"copy-item":                                          {"path destination", copyItem},
	"move-item":                                          {"path destination", func(c *invocation) { c.transfer("mv") }},
	"rename-item":                                        {"path newname", renameItem},
	"compress-archive":                                   {"path destination", compressArchive},
	"expand-archive":                                     {"path destination", expandArchive},
	"set-acl":                                            {"path aclobject", func(c *invocation) { c.like("chmod u+w", c.paths()...) }},
	"set-location push-location":                         {"path", setLocation},
	"get-location":                                       {"", func(c *invocation) { c.computes(c.currentFolder()) }},
	"join-path":                                          {"path childpath additionalchildpath", joinPath},
	"split-path":                                         {"path", splitPath},

	"set-itemproperty new-itemproperty remove-itemproperty clear-itemproperty rename-itemproperty": {"path name value", setItemProperty},

	"invoke-webrequest invoke-restmethod": {"uri", webRequest},
	"start-bitstransfer":                  {"source destination", bitsTransfer},
	"test-netconnection test-connection":  {"computername", testConnection},
	"resolve-dnsname":                     {"name itemtype", func(c *invocation) { c.like("dig", c.get("name").words...) }},
	"send-mailmessage":                    {"smtpserver attachments", sendMail},

	"invoke-expression":             {"command", invokeExpression},
	"start-process invoke-item":     {"path argumentlist", startProcess},
	"new-scheduledtaskaction":       {"execute argument", scheduledAction},
	"import-module":                 {"name", func(c *invocation) { c.meaning.Executes = pathsAmong(c.get("name")) }},
	"add-type":                      {"typedefinition", addType},
	"new-object":                    {"typename argumentlist", newObject},
	"get-command":                   {"name", func(c *invocation) { c.computes(asItems(c.get("name").guessed(), files)) }},
	"get-process":                   {"name", getProcess},
	"stop-process":                  {"id", stopProcess},
	"get-ciminstance get-wmiobject": {"classname", getInstance},
	"remove-ciminstance remove-wmiobject invoke-cimmethod invoke-wmimethod": {"classname", changeInstance},
	"set-executionpolicy":       {"executionpolicy scope", setExecutionPolicy},
	"set-variable new-variable": {"name value", setVariable},
	"set-alias new-alias":       {"name value", setAlias},

	"write-output": {"inputobject", writeOutput},
	"write-host write-warning write-error write-information write-verbose write-debug out-host": {"object", writeHost},
	"foreach-object invoke-command start-job start-threadjob measure-command":                   {"process", runsBlocks},
	"where-object":   {"property value", whereObject},
	"select-object":  {"property", selectObject},
	"measure-object": {"property", measureObject},
	"out-null":       {"", func(c *invocation) { c.computes(value{}) }},

	"sort-object get-unique format-table format-list format-wide out-string": {"property", func(c *invocation) { c.computes(c.input) }},

	`convertfrom-json convertto-json convertfrom-csv convertto-csv convertfrom-stringdata group-object compare-object join-string
		convertto-securestring add-member`: {"inputobject", func(c *invocation) { c.computes(derived(c.input, c.get("inputobject"))) }},

	`get-member get-date get-random get-help get-alias get-module get-host get-culture get-timezone
		get-volume get-disk get-partition get-computerinfo get-executionpolicy get-job get-nettcpconnection get-netipaddress
		get-netadapter get-scheduledtask get-scheduledtaskinfo get-mppreference get-mpcomputerstatus get-netfirewallrule get-winevent
		get-eventlog get-hotfix get-localuser new-guid new-timespan start-sleep wait-job wait-process receive-job pop-location clear-host
		write-progress set-strictmode test-json`: {"", func(c *invocation) { c.computes(measured()) }},
})

// aliases holds the names that PowerShell on Windows gives its cmdlets.
var aliases = windows.ByName(map[string]string{
	"gc cat type": "get-content", "gci ls dir": "get-childitem", "gi": "get-item", "rvpa": "resolve-path", "cvpa": "convert-path",
	"gp": "get-itemproperty", "gpv": "get-itempropertyvalue", "sls": "select-string", "sc": "set-content", "ac": "add-content",
	"ipcsv": "import-csv", "epcsv": "export-csv", "fhx": "format-hex", "tee": "tee-object", "clc": "clear-content", "cli": "clear-item",
	"ni": "new-item", "md": "mkdir", "si": "set-item", "ri rm rmdir rd del erase": "remove-item", "cpi cp copy": "copy-item",
	"mi mv move": "move-item", "rni ren": "rename-item", "sl cd chdir": "set-location", "pushd": "push-location", "popd": "pop-location",
	"gl pwd": "get-location", "sp": "set-itemproperty", "rp": "remove-itemproperty", "clp": "clear-itemproperty",
	"iwr curl wget": "invoke-webrequest", "irm": "invoke-restmethod", "tnc": "test-netconnection", "iex": "invoke-expression",
	"saps start": "start-process", "ii": "invoke-item", "ipmo": "import-module", "gcm": "get-command", "gps ps": "get-process",
	"spps kill": "stop-process", "gcim": "get-ciminstance", "gwmi": "get-wmiobject", "rcim": "remove-ciminstance",
	"rwmi": "remove-wmiobject", "icim": "invoke-cimmethod", "iwmi": "invoke-wmimethod", "sv set": "set-variable", "nv": "new-variable",
	"sal": "set-alias", "nal": "new-alias", "echo write": "write-output", "oh": "out-host", "% foreach": "foreach-object",
	"icm": "invoke-command", "sajb": "start-job", "? where": "where-object", "select": "select-object", "sort": "sort-object",
	"gu": "get-unique", "ft": "format-table", "fl": "format-list", "fw": "format-wide", "group": "group-object",
	"compare": "compare-object", "measure": "measure-object", "gm": "get-member", "sleep": "start-sleep", "cls clear": "clear-host",
	"gsv": "get-service", "spsv": "stop-service", "sasv": "start-service", "gdr": "get-psdrive", "gal": "get-alias", "gmo": "get-module",
})

// otherCmdlet takes one that has no entry to read what looks like a path, as with an unknown program.
func otherCmdlet(c *invocation) {
	var all value
	for _, p := range c.parameters {
		all = all.and(p.value)
	}
	c.meaning.Reads = pathsAmong(all)
}

func pathsAmong(v value) []windows.Word {
	return slices.DeleteFunc(slices.Clone(v.words), func(w windows.Word) bool {
		return !strings.ContainsAny(w.Text, `/\.`) || hosts.HasScheme(w.Text) || strings.Contains(w.Text, "\n")
	})
}

// computes explains a cmdlet that does nothing but give a value.
func (c *invocation) computes(out value) {
	c.meaning.ReadOnly = true
	c.gives(out)
}

func writeOutput(c *invocation) {
	text := c.input.and(c.get("inputobject"))
	if c.computes(text); len(c.outputs) > 0 {
		c.meaning.Like = windows.Command("echo --", windows.Join(text.words, "\n"))
	}
}

func writeHost(c *invocation) {
	c.meaning.Like = windows.Command("echo --", c.input.and(c.get("object", "message")).word())
	c.gives(value{})
}

// runsBlocks explains a cmdlet whose script blocks have been read where they stood.
func runsBlocks(c *invocation) {
	var out value
	for _, p := range c.parameters {
		if p.value.isBlock {
			out = out.and(p.value)
		} else if p.name == "process" || p.name == "scriptblock" || p.name == "membername" {
			out = out.and(c.useMember(c.input, strings.ToLower(p.value.word().Text), nil))
		}
	}
	out.isBlock = false
	c.computes(out)
	c.meaning.Executes = c.get("path").words
	if computers := c.get("computername"); !computers.isEmpty() {
		c.like("ssh", computers.words[0])
	}
}

func measureObject(c *invocation) {
	c.computes(derived(c.input))
	if !slices.ContainsFunc(c.parameters, func(p parameter) bool { return strings.HasPrefix(p.name, "m") }) { // -Maximum shows an item
		c.like("wc")
		c.gives(measured())
	}
}

// identifies reports whether a property tells one file or process from another.
var identifies = regexp.MustCompile(`^(\w*(name|id|path|title)|extension|commandline)$`).MatchString

// whereObject follows a condition on the name alone, which is as good as naming the files or processes.
func whereObject(c *invocation) {
	condition := spelling(c.syntax.Words[1:])
	names := comparedNames(condition)
	switch {
	case c.input.items == processes && len(names) > 0:
		c.computes(asItems(value{words: windows.Command(strings.Join(names, " "))}, processes))
	case c.input.items == files && len(names) == 1 && filepaths.NamesAll(c.input.word().Text):
		picked := c.input.each(func(w windows.Word) windows.Word { return w.With(strings.TrimSuffix(w.Text, "*") + names[0]) })
		picked.recursive = picked.recursive && names[0] == "*"
		c.computes(picked)
	case (c.input.recursive || c.input.items == processes) && !slices.ContainsFunc(condition, identifies):
		c.computes(c.input) // a size or a date may fit them all
	default:
		c.computes(c.input.narrowed())
	}
}

func selectObject(c *invocation) {
	out := c.input
	if c.has("first", "last", "index") {
		out = out.narrowed()
	}
	if name := c.get("expandproperty"); !name.isEmpty() {
		out = c.property(out, strings.ToLower(name.word().Text))
	}
	for _, computed := range c.get("property").words {
		if computed.Secret {
			out = out.and(single(computed))
		}
	}
	c.computes(out)
}

func setVariable(c *invocation) {
	c.computes(value{})
	c.meaning.DumpsEnv = len(c.parameters) == 0 && !c.piped // "set" alone was meant for cmd, or Bash
	c.set(c.get("name").word().Text, c.get("value").and(c.input))
}

func setAlias(c *invocation) {
	c.computes(value{})
	target := c.get("value").word()
	if c.aliases[key(c.get("name").word().Text)] = target.Text; target.Unknown {
		c.meaning.Unreadable = "it defines an alias whose command is only known when it runs"
	}
}
