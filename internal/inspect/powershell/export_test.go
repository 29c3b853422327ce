package powershell

// The tables, for tests that need package shell, which imports this one.
var (
	Cmdlets = cmdlets
	Aliases = aliases
)
