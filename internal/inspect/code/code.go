// Package code finds what a short program says it will do: delete files, use the network,
// open files, start commands. It reads names and literals in Python, JavaScript and their
// kin, follows Python's imports, and runs nothing; a name computed at run time escapes it.
package code

import (
	"slices"
	"strings"
)

// maxArgumentTokens bounds how far the arguments of one call are read.
const maxArgumentTokens = 64

// ComputedURL stands for a URL that is no literal.
const ComputedURL = "$url"

// Findings are what a program was seen to do.
type Findings struct {
	Deletions []string // the distinct calls that delete files
	Requests  []string // the distinct calls that use the network
	URLs      []string // for each such call that takes a URL: the literal, or ComputedURL
	Files     []File
	Named     []string   // files that it loads as settings, or names without opening them
	Commands  [][]string // a shell line alone, or a program and its arguments
	Trees     []string   // the folders that it deletes with all that is in them
	DumpsEnv  bool

	HandsOverInput bool // it gives its own input and output to another program, as a remote shell does
}

// inspection gathers Findings.
type inspection struct {
	Findings
	paths paths
}

// File is a file that a program names in a literal.
type File struct {
	Name  string
	Write bool
}

func set(names string) map[string]bool {
	members := map[string]bool{}
	for member := range strings.FieldsSeq(names) {
		members[member] = true
	}
	return members
}

var (
	deleters = set(`os.remove os.removedirs os.Remove os.RemoveAll fs.rm fs.promises.rm fsp.rm fs.remove Deno.remove
		File.delete Files.delete FileUtils.rm FileUtils.rm_r FileUtils.rm_f file.remove`)
	deletingMethods = set("unlink unlinkSync rmtree rmdir rmdirSync rmSync removeSync rimraf rm_rf remove_tree send2trash")
	treeDeleters    = set("rmtree rm rmSync removeSync rimraf rm_rf rm_r remove_tree RemoveAll")
	fetchers        = set(`fetch axios got http.get https.get http.request https.request http.Get http.Post
		urlopen urlretrieve Net.HTTP.get URI.open download.file`)
	httpClients = set("requests httpx aiohttp axios urllib3 superagent")
	httpVerbs   = set("get post put patch delete head options")
	connectors  = set(`socket.socket socket.create_connection asyncio.open_connection net.connect net.createConnection
		net.Socket net.Dial tls.connect dgram.createSocket XMLHttpRequest WebSocket TCPSocket.new`)
	networkModules = []string{
		"urllib.request.", "urllib2.", "http.client.", "ftplib.", "smtplib.", "telnetlib.", "paramiko.", "pycurl.", "websockets.",
	}
	starters = set(`system popen exec execSync execFile execFileSync spawn spawnSync shell_exec os.system os.popen os.execvp
		os.execlp pty.spawn exec.Command`)
	openers  = set("open readFile readFileSync createReadStream read_csv dotenv_values ReadFile file_get_contents")
	writers  = set("writeFile writeFileSync appendFile appendFileSync createWriteStream WriteFile file_put_contents")
	copiers  = set("shutil.copy shutil.copy2 shutil.copyfile shutil.move os.rename os.replace copyFile copyFileSync renameSync")
	printers = set("print pprint log dumps stringify puts")
)

var (
	databaseDrivers = []string{"psycopg", "psycopg2", "asyncpg", "pymysql", "MySQLdb", "mysql.connector", "pyodbc"}
	// sameAsCommand holds the library calls that are judged as the command which does the same.
	sameAsCommand = map[string][]string{
		"delete_bucket":       {"aws", "s3api", "delete-bucket"},
		"terminate_instances": {"aws", "ec2", "terminate-instances"},
		"delete_db_instance":  {"aws", "rds", "delete-db-instance"},
		"delete_db_cluster":   {"aws", "rds", "delete-db-cluster"},
		"delete_stack":        {"aws", "cloudformation", "delete-stack"},
		"dropDatabase":        {"mongosh", "--eval", "db.dropDatabase()"},
	}
)

// Inspect reads a program's source.
func Inspect(source string) Findings {
	f := inspection{paths: paths{}}
	tokens := tokenize(source)
	imported := map[string]string{}
	for i, t := range tokens {
		if t.kind != name {
			continue
		}
		if t.text == "import" {
			noteImports(imported, tokens, i)
		}
		if i+2 < len(tokens) && tokens[i+1].is("=") {
			f.paths.assign(t.text, tokens[i+2:])
		}
		if t.text == "in" {
			f.DumpsEnv = f.DumpsEnv || printsEachVariable(tokens[i+1:])
		}
		if i+1 == len(tokens) || !tokens[i+1].is("(") || i > 0 && (tokens[i-1].is("def") || tokens[i-1].is("function")) {
			continue
		}
		called := t.text
		if head, _, _ := strings.Cut(called, "."); imported[head] != "" {
			called = imported[head] + called[len(head):]
		} else if head == "" && i >= 4 && tokens[i-2].kind == literal && (tokens[i-4].is("require") || tokens[i-4].is("__import__")) {
			called = strings.TrimPrefix(tokens[i-2].text, "node:") + called
		}
		args := arguments(tokens[i+2:])
		variable, _, _ := strings.Cut(t.text, ".")
		switch method := lastName(called); {
		case method == "Path" || homes[called]:
			f.notePath(f.paths.read(tokens[i:]), tokens[i:])
		case f.paths[variable] != "" && (pathWriters[method] || pathReaders[method]):
			f.Files = append(f.Files, File{f.paths[variable], pathWriters[method] || opensToWrite(tokens[i+1:i+2+len(args)])})
			continue
		case lastName(called) == "execute" && usesDatabaseServer(imported) && len(args) > 0 && args[0].kind == literal:
			f.Commands = append(f.Commands, []string{"psql", "-c", args[0].text})
		}
		f.noteCall(called, args)
	}
	return f.Findings
}

func usesDatabaseServer(imported map[string]string) bool {
	return slices.ContainsFunc(databaseDrivers, func(driver string) bool { return imported[driver] != "" })
}

// noteImports reads "import a as b, c" and "from m import a as b, c" around the token at.
func noteImports(imported map[string]string, tokens []token, at int) {
	module := ""
	if at >= 2 && tokens[at-2].is("from") {
		module = tokens[at-1].text + "."
	}
	rest := tokens[at+1 : min(len(tokens), at+maxArgumentTokens)]
	for i := 0; i < len(rest) && !rest[i].is("\n") && !rest[i].is(";"); i++ {
		if rest[i].kind != name {
			continue
		}
		full := module + rest[i].text
		if i+2 < len(rest) && rest[i+1].is("as") {
			i += 2
		}
		imported[rest[i].text] = full
	}
}

// arguments gives the tokens up to the parenthesis that closes a call.
func arguments(tokens []token) []token {
	for len(tokens) > 0 && tokens[0].is("\n") {
		tokens = tokens[1:]
	}
	tokens = tokens[:min(len(tokens), maxArgumentTokens)]
	depth := 0
	for i, t := range tokens {
		if t.is("(") {
			depth++
		} else if t.is(")") {
			if depth--; depth < 0 {
				return tokens[:i]
			}
		}
	}
	return tokens
}

func (f *inspection) noteCall(called string, args []token) {
	module, _, _ := strings.Cut(called, ".")
	method := called[strings.LastIndexByte(called, '.')+1:]
	f.HandsOverInput = f.HandsOverInput || called == "pty.spawn" || called == "os.dup2" && slices.ContainsFunc(args, isInputDescriptor)
	switch {
	case deleters[called] || deletingMethods[method]:
		f.Deletions = appendNew(f.Deletions, called)
		f.noteFile(args, true)
		if name := f.paths.read(args); name != "" && treeDeleters[method] {
			f.Trees = append(f.Trees, name)
		}
	case fetchers[called] || method == "urlopen" || method == "urlretrieve" || httpClients[module] && httpVerbs[method]:
		f.Requests = appendNew(f.Requests, called)
		f.DumpsEnv = f.DumpsEnv || isWholeEnvironment(args)
		if len(args) > 0 && args[0].kind == literal {
			f.URLs = append(f.URLs, args[0].text)
		} else {
			f.URLs = append(f.URLs, ComputedURL)
		}
	case connectors[called] || httpClients[module] && module != called && !strings.Contains(called, ".util") && isClient(method) ||
		slices.ContainsFunc(networkModules, func(prefix string) bool { return strings.HasPrefix(called, prefix) }):
		f.Requests = appendNew(f.Requests, called)
	case starters[called] || module == "subprocess" || module == "child_process":
		if command := commandOf(args); len(command) > 0 {
			f.Commands = append(f.Commands, command)
		}
	case openers[method] || writers[method]:
		f.noteFile(args, writers[method] || method == "open" && opensToWrite(args))
	case method == "load_dotenv":
		f.noteNamed(f.paths.read(args))
	case sameAsCommand[method] != nil:
		f.Commands = append(f.Commands, sameAsCommand[method])
	case copiers[called] || copiers[method]:
		f.noteFile(args, false)
		if at := slices.IndexFunc(args, func(t token) bool { return t.is(",") }); at >= 0 {
			f.noteFile(args[at+1:], true)
		}
	case printers[method]:
		f.DumpsEnv = f.DumpsEnv || isWholeEnvironment(args) || isSecretVariable(args)
		if len(args) > 2 && lastName(args[0].text) == "dotenv_values" && args[2].is(")") && (len(args) == 3 || args[3].is(",")) {
			f.Files = append(f.Files, File{Name: ".env"})
		}
	}
}

func isInputDescriptor(t token) bool { return t.is("0") }

func isClient(method string) bool {
	return method == "request" || method == "stream" || method == "create" ||
		strings.HasSuffix(method, "ession") || strings.HasSuffix(method, "Client") || strings.HasSuffix(method, "Manager")
}

// noteFile notes the file that a call's first argument names.
func (f *inspection) noteFile(args []token, write bool) {
	if name := f.paths.read(args); name != "" {
		f.Files = append(f.Files, File{name, write})
	}
}

func opensToWrite(args []token) bool {
	return len(args) > 1 && slices.ContainsFunc(args[1:], func(t token) bool {
		return t.kind == literal && len(t.text) <= 3 && strings.ContainsAny(t.text, "wax+") && strings.Trim(t.text, "rwaxbt+") == ""
	})
}

// commandOf gives the literals that open a call's arguments, in a list or not.
func commandOf(args []token) []string {
	var words []string
	for _, t := range args {
		if t.kind == literal {
			words = append(words, t.text)
		} else if !t.is("[") && !t.is(",") && !t.is("\n") {
			break
		}
	}
	return words
}

func isWholeEnvironment(args []token) bool {
	for i, t := range args {
		if t.is("os.environ") || t.is("process.env") || t.is("os.environ.items") || t.is("os.environ.copy") {
			picksOne := i+1 < len(args) && args[i+1].is("[") || i > 0 && args[i-1].is("in") ||
				i+3 < len(args) && args[i+3].is(".get")
			if !picksOne {
				return true
			}
		}
	}
	return false
}

// isSecretVariable reports whether an argument is just the value of an environment variable with a secret's name.
func isSecretVariable(args []token) bool {
	for i, t := range args {
		variable, length := "", 1
		if name, found := strings.CutPrefix(t.text, "process.env."); found {
			variable = name
		} else if (t.is("os.environ") || t.is("os.environ.get") || t.is("os.getenv")) && i+2 < len(args) {
			variable, length = args[i+2].text, 4
		}
		standsAlone := (i == 0 || args[i-1].is(",")) && (i+length >= len(args) || args[i+length].is(","))
		if standsAlone && t.kind == name && IsSecretName(variable) {
			return true
		}
	}
	return false
}

var secretEndings = []string{"_KEY", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "_PASS", "CREDENTIALS"}

// IsSecretName goes by the convention that the environment's variables are in capitals.
func IsSecretName(variable string) bool {
	return slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(variable, ending) })
}

// printsEachVariable reads what follows "in", as in "for k, v in os.environ.items(): print(k, v)".
func printsEachVariable(tokens []token) bool {
	if len(tokens) < 6 || !tokens[0].is("os.environ.items") || !tokens[3].is(":") {
		return false
	}
	return tokens[4].is("print") || tokens[4].is("\n") && tokens[5].is("print")
}

// appendNew keeps a few names: they serve a message, and one is enough for a verdict.
func appendNew(names []string, name string) []string {
	if len(names) >= 16 || slices.Contains(names, name) {
		return names
	}
	return append(names, name)
}
