package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/cepd/cepd/internal/inspect/filepaths"
	"github.com/cepd/cepd/internal/inspect/hosts"
)

// client says how a network program's arguments name hosts and files.
type client struct {
	operands func(*reader, *Command, arguments)
	valued   set // options whose value is neither
	hosts    set
	sends    set // options whose value may name a file to send after "@"
	reads    set
	writes   set
	fetches  bool // its output is what a host sent
}

var sshValued = setOf("-b -c -D -E -e -F -I -i -J -L -l -m -O -o -p -Q -R -S -W -w")

var clients = byName(map[string]client{
	"curl": {
		operands: (*reader).urlOperands, fetches: true,
		valued: setOf(`-A -b -C -e -E -m -P -Q -r -t -u -U -w -X -y -Y -z --request --user --user-agent --referer --cookie --max-time
			--connect-timeout --retry --retry-delay --retry-max-time --write-out --range --cacert --capath --cert --key --data-raw
			--form-string --max-redirs --limit-rate --proto --proto-redir --oauth2-bearer --noproxy --continue-at --max-filesize
			--proxy-user --aws-sigv4 --interface --ciphers --tls-max --speed-limit --speed-time --output-dir --url-query
			--resolve --connect-to --unix-socket --abstract-unix-socket`),
		hosts:  setOf("--url -x --proxy --preproxy --socks4 --socks5 --socks5-hostname --doh-url"),
		sends:  setOf("-d -F -H --data --data-binary --data-ascii --data-urlencode --json --form --header"),
		reads:  setOf("-T --upload-file -K --config --netrc-file"),
		writes: setOf("-o --output -D --dump-header -c --cookie-jar --trace --stderr"),
	},
	"wget aria2c": {
		operands: (*reader).urlOperands, fetches: true,
		valued: setOf(`-t -T -w -U -e -l -A -R -D -Q -x -s --tries --timeout --wait --user-agent --header --post-data --body-data
			--method --user --password --level --accept --reject --domains --limit-rate --referer`),
		reads:  setOf("-i --input-file --post-file --body-file"),
		writes: setOf("-O --output-document -o --output-file -a -P --directory-prefix"),
	},
	"http https xh": {operands: (*reader).httpieOperands, fetches: true, valued: setOf("-a -A -p --auth --session --timeout"), writes: setOf("-o --output")},
	"lynx w3m links iwr irm invoke-webrequest invoke-restmethod": {
		operands: (*reader).firstHost, fetches: true, hosts: setOf("-Uri"), valued: setOf("-Method -Body -Headers"), writes: setOf("-OutFile"),
	},
	"nc ncat netcat telnet": {operands: (*reader).hostAndPort, fetches: true, valued: setOf("-e -c -w -p -s -i -q -x -X --exec --sh-exec")},
	"socat":                 {operands: (*reader).socatAddresses, fetches: true},
	"ssh mosh sftp ftp":     {operands: (*reader).firstHost, valued: sshValued, hosts: setOf("-J")},
	"scp":                   {operands: (*reader).copyOperands, valued: setOf("-c -F -i -l -o -P -S"), hosts: setOf("-J")},
	"rsync":                 {operands: (*reader).copyOperands, valued: setOf("-e -f --rsh --exclude --include --filter --exclude-from --port")},

	"ping ping6 traceroute whois nmap": {operands: (*reader).firstHost, valued: setOf("-c -i -W -w -s -t -I -m -p")},
	"dig nslookup host":                {operands: (*reader).dottedHosts, valued: setOf("-t -p")},
})

// contact notes the hosts and files of a network program, and reports whether c is one.
func (r *reader) contact(c *Command) bool {
	if c.Name == "openssl" {
		for _, host := range split(c.words, connectOption).values("-connect") {
			c.Network = true
			r.reach(host)
		}
	}
	program, found := clients[c.Name]
	if !found {
		return false
	}
	endpoints := len(r.line.Endpoints)
	a := split(c.words, program.valued, program.hosts, program.sends, program.reads, program.writes)
	for _, o := range a.options {
		switch {
		case program.hosts[o.name]:
			r.reach(o.value)
		case program.sends[o.name]:
			r.touchAttachment(o.value)
		case program.reads[o.name]:
			r.touch(o.value, read|handIf(o.name == "--netrc-file"))
			if o.isOneOf([]string{"-K", "--config", "-i", "--input-file"}) {
				r.reach(word{text: "$_"}) // the file names the hosts
			}
		case program.writes[o.name]:
			r.touch(o.value, write)
			r.noteDownload(filepaths.Join(r.dir, o.value.text))
		case o.name == "--resolve" || o.name == "--connect-to":
			r.reach(o.value.with(rerouted(o.value.text)))
		case strings.HasSuffix(o.name, "unix-socket"):
			r.touch(o.value, read|write)
		}
	}
	program.operands(r, c, a)
	c.Network = len(r.line.Endpoints) > endpoints
	if c.Network && program.fetches {
		r.downloads++
	}
	return true
}

var connectOption = setOf("-connect")

// rerouted gives the host that curl's "host:port:other[:port]" really connects to.
func rerouted(rule string) string {
	parts := strings.SplitN(rule, ":", 3)
	return parts[len(parts)-1]
}

// touchAttachment reads "@file", "name=@file;type=text" and "name=<file".
func (r *reader) touchAttachment(value word) {
	name, file, found := strings.Cut(strings.Replace(value.text, "=<", "=@", 1), "@")
	if found && !strings.ContainsAny(strings.TrimSuffix(name, "="), "=:\" ") {
		file, _, _ = strings.Cut(file, ";")
		r.touch(value.with(file), read)
	}
}

func (r *reader) urlOperands(c *Command, a arguments) {
	for _, link := range a.operands {
		r.reach(link)
		if c.Name != "curl" || a.has("-O", "--remote-name") {
			name, _, _ := strings.Cut(link.text, "?")
			r.noteDownload(filepaths.Join(r.dir, path.Base(name)))
		}
	}
}

var httpMethods = setOf("GET POST PUT PATCH DELETE HEAD OPTIONS")

func (r *reader) httpieOperands(_ *Command, a arguments) {
	operands := a.operands
	if httpMethods[strings.ToUpper(a.operand(0))] {
		operands = operands[1:]
	}
	for i, operand := range operands {
		switch {
		case i > 0:
			r.touchAttachment(operand)
		case strings.HasPrefix(operand.text, ":"):
			r.reach(operand.with("localhost" + operand.text))
		default:
			r.reach(operand)
		}
	}
}

func (r *reader) firstHost(_ *Command, a arguments) {
	if len(a.operands) > 0 {
		r.reachRemote(a.operands[0])
	}
}

func (r *reader) dottedHosts(_ *Command, a arguments) {
	for _, operand := range a.operands {
		if strings.Contains(operand.text, ".") || operand.unknown {
			r.reach(operand)
		}
	}
}

func (r *reader) hostAndPort(_ *Command, a arguments) {
	if len(a.operands) == 0 || a.has("-l", "--listen") {
		return
	}
	host := a.operands[0]
	if port := a.operand(1); port != "" && strings.Trim(port, "0123456789") == "" && !strings.Contains(host.text, ":") {
		host.text += ":" + port
	}
	r.reach(host)
}

func (r *reader) socatAddresses(_ *Command, a arguments) {
	for _, operand := range a.operands {
		kind, address, _ := strings.Cut(operand.text, ":")
		address, _, _ = strings.Cut(address, ",")
		switch strings.TrimRight(strings.TrimSuffix(strings.ToLower(kind), "-connect"), "46") {
		case "tcp", "udp", "ssl", "openssl":
			r.reach(operand.with(address))
		case "file", "open", "gopen":
			r.touch(operand.with(address), read)
		}
	}
}

func (r *reader) copyOperands(_ *Command, a arguments) {
	if last := len(a.operands) - 1; last > 0 && !slices.ContainsFunc(texts(a.operands), isRemote) {
		r.copyFiles(a.operands[:last], read|tree, a.operands[last], false)
		if a.has("--delete") && strings.HasSuffix(a.operand(0), "/") && !a.has("-n", "--dry-run") {
			r.touch(a.operands[last], write|tree)
		}
		return
	}
	for i, operand := range a.operands {
		switch {
		case isRemote(operand.text):
			r.reachRemote(operand)
		case i > 0 && i == len(a.operands)-1:
			r.touch(operand, write)
		default:
			r.touch(operand, read|tree)
		}
	}
}

func (r *reader) gitRemotes(c *Command, subcommand string, a arguments) {
	endpoints := len(r.line.Endpoints)
	for i, operand := range a.operands {
		// Past the repository, "a:b" is a refspec.
		if hosts.HasScheme(operand.text) || isRemote(operand.text) && (i == 0 || strings.Contains(operand.text, "@")) {
			r.reachRemote(operand)
		} else if subcommand == "clone" && i == 0 && operand.unknown {
			r.reach(operand)
		} else if subcommand == "clone" && filepaths.IsAbs(operand.text) {
			r.touch(operand, look)
		}
	}
	c.Network = subcommand == "push" || subcommand != "remote" && len(r.line.Endpoints) > endpoints
}

// isRemote tells "[user@]host:path" and URLs from local paths.
func isRemote(text string) bool {
	host, _, found := strings.Cut(text, ":")
	return found && len(host) > 1 && !strings.Contains(host, "/")
}

var loginSchemes = setOf("ssh git git+ssh scp sftp rsync")

// reachRemote leaves out the scheme and port of a login, which is these programs' own business.
func (r *reader) reachRemote(remote word) {
	if hosts.HasScheme(remote.text) {
		if e := hosts.Parse(remote.text); loginSchemes[e.Scheme] && !e.Unreadable {
			remote.text = e.Host
		}
	} else if end := strings.Index(remote.text, "]"); end >= 0 {
		remote.text = remote.text[:end+1]
	} else if strings.Count(remote.text, ":") == 1 {
		remote.text, _, _ = strings.Cut(remote.text, ":")
	}
	r.reach(remote)
}

func isFetchable(link string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(link), ":")
	return scheme == "http" || scheme == "https" || scheme == "ftp"
}

func (r *reader) reach(link word) {
	if link.text == "" {
		return
	}
	if len(r.line.Endpoints) >= MaxCommands {
		r.exceed("URLs", MaxCommands)
		return
	}
	e := hosts.Parse(link.text)
	if e.Scheme == "file" {
		r.touch(link, read)
	}
	// A value of unknown text before the host could end the authority early.
	if before, _, found := strings.Cut(link.text, "@"); found && link.unknown && strings.Contains(before, "$") && strings.Count(before, "/") <= 2 {
		e.Unreadable = true
	}
	r.line.Endpoints = append(r.line.Endpoints, e)
}
