package main

import "github.com/alecthomas/kong"

// commands is the table of subcommands, in the order of the help.
// Each is a kong struct whose Run method may take a context.Context.
type commands struct {
	Version kong.VersionFlag `env:"-" help:"Print the version."`

	Serve      serveCommand      `cmd:"" group:"Run" help:"Run the daemon: judge events, send verdicts and commands, archive everything."`
	Clickhouse clickhouseCommand `cmd:"" group:"Run" help:"Install the local ClickHouse, or show how to reach it."`

	Scan    scanCommand    `cmd:"" group:"Guard an agent" help:"Report what would have been stopped in the coding agents' logs on this machine."`
	Guard   laptopCommand  `cmd:"" group:"Guard an agent" help:"Guard this machine's coding agents: install their hooks, and keep a daemon running."`
	Doctor  doctorCommand  `cmd:"" group:"Guard an agent" help:"Prove that each coding agent here is guarded, or say why it is not."`
	Hook    hookCommand    `cmd:"" group:"Guard an agent" help:"Guard Claude Code, Codex or Gemini CLI through its hooks."`
	Gateway gatewayCommand `cmd:"" group:"Guard an agent" help:"Stand before a model's API, and check the tool calls in its answers."`
	MCP     mcpCommand     `cmd:"" group:"Guard an agent" help:"Stand before an MCP server, and check its tool calls."`
	Run     runCommand     `cmd:"" group:"Guard an agent" help:"Run an agent or a tool within limits, so that terminate really ends it."`
	Prompt  promptCommand  `cmd:"" group:"Guard an agent" help:"Print a role's rules as a section of a system prompt."`

	Init     initCommand     `cmd:"" group:"Write patterns" help:"Write a starter folder of patterns, with tests and an editor's schema."`
	Lint     lintCommand     `cmd:"" group:"Write patterns" help:"Check pattern files, and show every error and warning."`
	Test     testCommand     `cmd:"" group:"Write patterns" help:"Run the tests in pattern files."`
	Replay   replayCommand   `cmd:"" group:"Write patterns" help:"Run patterns over recorded events, an exported log or chat transcripts."`
	Explain  explainCommand  `cmd:"" group:"Write patterns" help:"Say why a pattern did or did not match in a recorded session."`
	Tools    toolsCommand    `cmd:"" group:"Write patterns" help:"Show the labels that recorded tools were given or inferred, and write those as YAML to correct."`
	Backtest backtestCommand `cmd:"" group:"Write patterns" help:"Show what a candidate would have done differently with the archived events."`
	Draft    draftCommand    `cmd:"" group:"Write patterns" help:"Have a language model write a pattern with tests, and submit it as a proposal."`

	Sessions  sessionsCommand  `cmd:"" group:"Operate" help:"List, terminate and release sessions."`
	Approvals approvalsCommand `cmd:"" group:"Operate" help:"List, approve and refuse the checks that wait for a person."`
	Patterns  patternsCommand  `cmd:"" group:"Operate" help:"List the patterns in force, with their stages, matches and errors."`
	Proposals proposalsCommand `cmd:"" group:"Operate" help:"Submit, list and reject proposed patterns."`
	Autonomy  autonomyCommand  `cmd:"" group:"Operate" help:"Show or set how far agents' proposals go unattended."`
	Rollout   rolloutCommand   `cmd:"" group:"Operate" help:"Move a proposal or a pattern to shadow, a canary or enforced."`
	Rollback  rollbackCommand  `cmd:"" group:"Operate" help:"Undo a rollout in one step."`
	History   historyCommand   `cmd:"" group:"Operate" help:"List a pattern's versions, compare two, or go back to one."`
	Alerts    alertsCommand    `cmd:"" group:"Operate" help:"List and test the webhooks that alerts go to."`
	Creds     credsCommand     `cmd:"" group:"Operate" help:"Issue, list and revoke the tokens of agents and operators."`
	Audit     auditCommand     `cmd:"" group:"Operate" help:"Query the archive, in SQL or with a named report."`
	Ledger    ledgerCommand    `cmd:"" group:"Operate" help:"List, export and verify the record of every change."`
	Erase     eraseCommand     `cmd:"" group:"Operate" help:"Erase one user's data from the archive, and say what else still holds it."`
	Export    exportCommand    `cmd:"" group:"Operate" help:"Write a stretch of the log, or an archived session, for replay and explain."`
}
