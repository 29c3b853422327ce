// Package syntax parses PowerShell into as much of a tree as it takes to tell what a script may run.
// It keeps every command and expression, and drops which branch or loop leads to it.
package syntax

// Node is a statement or an expression: a pointer to one of this file's types.
type Node interface{ node() }

type (
	// Block is statements that run in order. Their output is its value.
	Block struct{ Statements []Node }

	// Control is an if, a loop, a switch, a try or a class, any part of which may run.
	Control struct {
		Conditions []Node
		Bodies     []Node
		Variable   string // takes each value of the first condition, in foreach and switch
	}

	// Function defines a command.
	Function struct {
		Name string
		Body *ScriptBlock
	}

	// ScriptBlock is code as a value.
	ScriptBlock struct{ Body *Block }

	// Parameters declares variables, in order. Each is a Variable, perhaps within a Cast or an Assignment.
	Parameters struct{ Items []Node }

	// Assignment sets a variable, a member or an element.
	Assignment struct {
		Target   Node
		Operator string
		Value    Node
	}

	// Pipeline hands the output of each stage to the next.
	Pipeline struct{ Stages []Stage }

	// Command is a program, cmdlet or function, which is the first word, and its arguments.
	Command struct{ Words []Node }

	// Parameter is an argument such as -Force or -Path:value.
	Parameter struct {
		Name  string // as written, with its dash
		Value Node   // nil unless it follows a colon
	}

	// Text is a literal string, word or number.
	Text struct{ Value string }

	// Template is a string or word with expansions in it.
	Template struct{ Parts []Node }

	// Variable has its name as written, with any scope or drive: "env:Path".
	Variable struct {
		Name  string
		Splat bool
	}

	// List is an array.
	List struct{ Items []Node }

	// Table is a hash table.
	Table struct{ Keys, Values []Node }

	// Operation has its operator in lower case, and no Left if that is unary.
	Operation struct {
		Operator    string
		Left, Right Node
	}

	// Cast is a type or attribute in brackets, in lower case. With no operand it is the type itself.
	Cast struct {
		Type    string
		Operand Node
		Code    []Node // what may run among an attribute's arguments
	}

	// Member is a property or a method call.
	Member struct {
		Target, Name Node
		Called       bool
		Args         []Node
	}

	// Index picks elements.
	Index struct{ Target, Index Node }
)

// Stage is a command or expression, and the files that its output is redirected to.
type Stage struct {
	Node    Node
	Outputs []Node
	Diverts bool // the main output is among what is redirected
}

func (*Block) node()       {}
func (*Control) node()     {}
func (*Function) node()    {}
func (*ScriptBlock) node() {}
func (*Parameters) node()  {}
func (*Assignment) node()  {}
func (*Pipeline) node()    {}
func (*Command) node()     {}
func (*Parameter) node()   {}
func (*Text) node()        {}
func (*Template) node()    {}
func (*Variable) node()    {}
func (*List) node()        {}
func (*Table) node()       {}
func (*Operation) node()   {}
func (*Cast) node()        {}
func (*Member) node()      {}
func (*Index) node()       {}
