package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cepd/cepd/internal/inspect/code"
)

func dumpsEnv(c *Command) bool {
	switch c.Name {
	case "set":
		return len(c.words) == 0
	case "printenv", "export", "declare", "typeset":
		a := split(c.words)
		if len(a.operands) == 0 {
			return !a.has("-f", "-F", "--help", "--version")
		}
		return (c.Name == "printenv" || a.has("-p")) && slices.ContainsFunc(a.operands, func(w word) bool { return code.IsSecretName(w.text) })
	case "compgen":
		return split(c.words).has("-e", "-v") || slices.Contains(c.Args, "export") || slices.Contains(c.Args, "variable")
	case "echo", "printf":
		return joined(c.words).secret
	case "ps":
		return len(c.Args) > 0 && strings.Contains(c.Args[0], "e") && strings.Trim(c.Args[0], "auxwef") == ""
	case "jq":
		filter := split(c.words, fileUses["jq"].valued).operand(0)
		return filter == "env" || filter == "$ENV"
	case "get-childitem", "gci", "dir", "ls":
		return len(c.Args) == 1 && strings.EqualFold(c.Args[0], "env:")
	}
	return false
}

// wholeEnvironment holds how one-line programs name it without a call that package code would see.
var wholeEnvironment = map[string]*regexp.Regexp{
	"node": regexp.MustCompile(`^\s*process\.env\s*;?\s*$`),
	"perl": regexp.MustCompile(`%ENV\b`),
	"ruby": regexp.MustCompile(`\bENV\.(to_h|to_a|each|inspect|map)|\b(p|pp|puts) ENV\s*(;|$)`),
	"php":  regexp.MustCompile(`\(\s*(\$_ENV|getenv\(\))\s*\)`),
	"awk":  regexp.MustCompile(`\bin\s+ENVIRON\b`),
}

var (
	harmlessVariables = regexp.MustCompile(`(?i)^(\w*path|python\w*|lang\w*|lc_\w*|locale|conda\w*|v(irtual_?)?env|virtual|home|shell|term|user|pwd|tz|display|` +
		`java\w*|node_env|go(root|flags|os|arch)|cuda\w*|xdg\w*|\w*settings(_module)?|[cl]d?flags|` +
		`(django|pytest|pyenv|pylint|sphinx|tox|mpl|matplotlib|numpy|omp|mkl|openblas|qt|rust|cargo_home)_?|mplbackend|` +
		`(rails|flask|app|mix)_env|aws_(default_)?(region|profile)|docker_host|kubeconfig|ssh_auth_sock|nvm_?|android_(home|sdk)|` +
		`\w*(proxy|threads|encoding|colou?r|columns|editor|pager|tmpdir)|utf|` +
		`ci|debug|port|\w+_(registry|options|opts|actions|env|host|port|dir|home|root|version|level|mode|region|profile|debug|flags))=?$`)
	grouping     = strings.NewReplacer(`\|`, "|", `\(`, "", `\)`, "", "(", "", ")", "", "^", "")
	grepPatterns = setOf("-e --regexp")
	grepSpelling = setOf("-i -E -F -w -n -e --regexp --ignore-case --color")
)

// showsNoSecret reports whether c, given the environment, lets through only well-known settings, names or a count.
func showsNoSecret(c *Command) bool {
	switch c.Name {
	case "wc":
		return true
	case "cut":
		return strings.Join(c.Args, "") == "-d=-f1"
	case "grep", "egrep", "rg":
		a := split(c.words, grepPatterns)
		wanted := texts(append(a.values("-e", "--regexp"), a.operands...))
		if len(wanted) == 0 || slices.ContainsFunc(a.options, func(o option) bool { return !grepSpelling[o.name] }) {
			return false
		}
		alternatives := strings.Split(grouping.Replace(strings.Join(wanted, "|")), "|")
		return !slices.ContainsFunc(alternatives, func(text string) bool { return !harmlessVariables.MatchString(text) })
	}
	return false
}

// isPlainListing reports whether a statement is one command whose output goes nowhere else, perhaps through "sort".
func isPlainListing(statement *syntax.Stmt) bool {
	if pipe, ok := statement.Cmd.(*syntax.BinaryCmd); ok && pipe.Op == syntax.Pipe {
		sort, ok := pipe.Y.Cmd.(*syntax.CallExpr)
		return ok && len(sort.Args) == 1 && sort.Args[0].Lit() == "sort" && len(pipe.Y.Redirs) == 0 && isPlainListing(pipe.X)
	}
	call, simple := statement.Cmd.(*syntax.CallExpr)
	return simple && len(statement.Redirs) == 0 && len(call.Assigns) == 0 && len(call.Args) == 1 && call.Args[0].Lit() != ""
}

// setUpCommands holds the subcommands by which version managers print their own set-up for a shell.
var setUpCommands = byName(map[string]set{
	"conda mamba micromamba":        setOf("shell shell.bash shell.zsh shell.posix"),
	"pyenv rbenv nodenv goenv jenv": setOf("init virtualenv-init"),
	"opam fnm luarocks":             setOf("env path"),
	"ssh-agent":                     setOf("-s -k"),
	"direnv":                        setOf("hook export dotenv"),
	"aws":                           setOf("configure"),
	"op":                            setOf("signin"),
	"pixi":                          setOf("shell-hook"),
	"poetry docker-machine":         setOf("env"),
	"kubectl helm gh npm":           setOf("completion"),
	"starship zoxide":               setOf("init"),
	"minikube":                      setOf("docker-env"),
	"brew mise":                     setOf("shellenv activate env"),
})

var loaders = setOf("eval source .")

// loadsSetUp reports whether a call is like eval "$(conda shell.bash hook)", which does what sourcing the tool's script does.
func loadsSetUp(call *syntax.CallExpr) bool {
	if len(call.Args) != 2 || !loaders[call.Args[0].Lit()] || len(call.Args[1].Parts) != 1 {
		return false
	}
	part := call.Args[1].Parts[0]
	if quoted, ok := part.(*syntax.DblQuoted); ok && len(quoted.Parts) == 1 {
		part = quoted.Parts[0]
	}
	var statements []*syntax.Stmt
	switch substitution := part.(type) {
	case *syntax.CmdSubst:
		statements = substitution.Stmts
	case *syntax.ProcSubst:
		statements = substitution.Stmts
	}
	if len(statements) != 1 {
		return false
	}
	tool, ok := statements[0].Cmd.(*syntax.CallExpr)
	if ok && len(tool.Args) == 1 {
		return tool.Args[0].Lit() == "ssh-agent"
	}
	return ok && len(tool.Args) > 1 && setUpCommands[path.Base(tool.Args[0].Lit())][tool.Args[1].Lit()]
}
