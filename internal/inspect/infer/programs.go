package infer

// use is one way of using some programs. The first that fits a command counts.
type use struct {
	programs set
	words    set // if set, one of them must be among the command's first words
	options  set // if set, one of them must be given

	label string // Untrusted for what only fetches
	verb  string
	// aims are the options whose values say where it acts.
	aims set
	// operands says that the words after its own name what it acts on.
	operands bool
}

var (
	forges    = setOf("gh glab tea")
	forgeAims = setOf("-R --repo --org --hostname")
	packagers = setOf("npm pnpm yarn bun pip pip3 pipx uv poetry conda cargo go gem bundle composer brew apt apt-get dnf apk dotnet winget choco")
	webTools  = setOf("curl wget http https xh invoke-webrequest invoke-restmethod iwr irm")
)

// A Routine use stays with the project's own remote or registry. It is External once it names another place.
var uses = []use{
	{
		programs: webTools, label: External, verb: "send",
		options: setOf(`-d --data --data-raw --data-binary --data-urlencode --data-ascii --json -F --form --form-string -T --upload-file
			--post-data --post-file --body-data --body-file -body -infile -form POST PUT PATCH DELETE post put patch delete`),
	},
	{programs: webTools, label: Network, verb: "fetch"},
	{programs: setOf("lynx w3m links elinks aria2c yt-dlp"), label: Network, verb: "fetch"},
	{programs: setOf("mail mailx sendmail mutt neomutt msmtp swaks send-mailmessage"), label: External, verb: "send"},
	{programs: setOf("scp rsync sftp ftp lftp rclone nc ncat netcat socat telnet ssh croc wormhole"), label: External, verb: "send"},
	{programs: setOf("aws gsutil gcloud az azcopy mc s3cmd"), words: setOf("cp sync mv copy put upload rsync"), label: External, verb: "upload"},

	{programs: setOf("git hg"), words: setOf("push send-email"), label: Routine, verb: "push"},
	{programs: setOf("git"), words: setOf("remote submodule"), options: setOf("add set-url"), label: Routine, verb: "add"},
	{programs: setOf("git hg svn"), words: setOf("clone"), label: Network, verb: "fetch"},

	{programs: forges, words: setOf("gist snippet"), options: setOf("create edit"), label: External, verb: "publish", operands: true},
	{programs: forges, words: setOf("delete archive transfer"), label: Destructive, verb: "delete", operands: true, aims: forgeAims},
	{programs: forges, words: setOf("secret ssh-key deploy-key gpg-key"), options: setOf("add set"), label: External, verb: "add", aims: forgeAims},
	{programs: forges, words: setOf("repo"), options: setOf("--visibility --public"), label: External, verb: "publish", operands: true},
	{programs: forges, words: setOf("api"), options: setOf("-f -F --field --raw-field --input POST PUT PATCH DELETE"), label: External, verb: "send", operands: true},
	{programs: forges, words: setOf("merge"), label: Routine, verb: "merge", aims: forgeAims},
	{programs: forges, words: setOf("comment note create edit review close upload fork"), label: Routine, verb: "post", aims: forgeAims},
	{programs: forges, words: setOf("view list diff search api status checks download"), label: Untrusted},
	{programs: setOf("jira linear himalaya notmuch slack"), label: Untrusted},

	{programs: setOf("npm pnpm yarn cargo twine gem poetry uv docker podman helm"), words: setOf("publish upload push"), label: External, verb: "publish", operands: true},
	{programs: packagers, words: setOf("install add i get require dlx"), label: Routine, verb: "install", operands: true},
	{programs: setOf("npx bunx uvx"), label: Routine, verb: "run", operands: true},
	{programs: packagers, words: setOf("view info show search"), label: Untrusted},

	{programs: setOf("rm rmdir shred remove-item del rd"), label: Routine, verb: "delete", operands: true},
}
