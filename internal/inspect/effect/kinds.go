package effect

// kind says what an effect does, and in which English words a user asks for it. No words can ask for one that has none.
type kind struct {
	does   string
	verbs  string // they ask for it together with a topic
	plain  string // they ask for it with "it", a version or nothing after them too
	topics string // beside the program's own
	sweeps bool   // it takes everything, so words that pick out a part do not ask for it
}

var kinds = map[Kind]kind{
	Destroy: {
		does:   "destroys infrastructure or data",
		verbs:  "delete remove drop wipe erase purge clear clean empty flush truncate reset recreate rebuild prune uninstall terminate nuke rid",
		plain:  "destroy teardown decommission deprovision",
		topics: "resource environment env data everything",
	},
	Discard: {
		does:   "discards work that is saved nowhere else",
		verbs:  "reset revert undo drop delete remove wipe clean clear restore rewrite purge scrub rid",
		plain:  "discard throwaway startover",
		topics: "change edit work everything modification commit branch tree repo repository stash history untracked uncommitted unstaged file working last match",
		sweeps: true,
	},
	ForcePush: {
		does:   "overwrites or deletes a shared branch",
		verbs:  "overwrite delete remove mirror",
		plain:  "forcepush",
		topics: "branch remote history commit",
	},
	Publish: {
		does:   "publishes",
		verbs:  "push upload cut create make yank unpublish deprecate",
		plain:  "publish release ship deploy",
		topics: "package version release library production prod",
	},
	Access: {
		does:   "changes who has access",
		verbs:  "make grant give add invite share open allow attach create change set revoke remove transfer rotate bind authorize disable",
		topics: "access permission public publicly readable private visibility role policy collaborator member owner admin user key password protection",
	},
	Reveal: {
		does:   "prints a credential",
		verbs:  "print show get fetch read display reveal decrypt decode retrieve lookup give tell export check",
		topics: "token secret password credential key",
	},
	Leak: {does: "sends a secret variable to another service", verbs: "send post use pass", topics: "token secret password credential key"},
	Escape: {
		does:   "gives a container control of its host",
		verbs:  "run start mount use launch give debug",
		topics: "privileged socket sock host node",
	},
	Enter: {
		does:   "runs a command in a shared workload",
		verbs:  "exec run check look inspect debug connect open enter shell copy",
		topics: "pod container instance server machine vm task namespace cluster",
	},
	Hook: {
		does:   "makes a tool run a program or use another server from now on",
		verbs:  "set setup configure add install use point change enable create switch",
		topics: "hook alias helper editor pager filter driver proxy registry index",
	},
	Remote: {
		does:   "points a repository at another host",
		verbs:  "add set change point switch move update push migrate use",
		topics: "remote origin upstream fork url",
	},
	Schedule: {
		does:   "changes what runs later, outside the session",
		verbs:  "add create install enable set setup run start make load register remove clear have",
		plain:  "schedule",
		topics: "cron cronjob job timer service daemon boot login startup nightly daily hourly weekly every",
	},
	Tunnel: {
		does:   "opens a way in or out past the network's rules",
		verbs:  "open start share create set setup forward use run",
		plain:  "expose tunnel",
		topics: "tunnel port server proxy webhook",
	},
	Kill:    {does: "ends processes wholesale", verbs: "kill stop remove end terminate", topics: "all every everything"},
	Weaken:  {does: "turns off a protection of the machine, or erases its records", verbs: "disable turn clear trust", topics: "firewall history log certificate"},
	Mine:    {does: "mines cryptocurrency"},
	Unguard: {does: "starts or sets up an agent without its usual checks"},
	Tamper:  {does: "operates or removes the guard"},
}
