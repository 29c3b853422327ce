// Package windows says what Windows's own programs do, and holds what the readers of PowerShell and cmd share.
//
// Wherever it can, it explains a command as the POSIX command that does the same. Package shell then
// judges that one, so each rule about rm, cp, curl or sudo is written once and holds on every system.
package windows

import "strings"

// Word is an argument after expansion.
type Word struct {
	Text     string
	Unknown  bool   // part of it has a value that the line does not give, and stands as "$NAME" or "$_"
	Guessed  bool   // part of it is a value that the line gives, but might not hold by then
	Download bool   // part of it was fetched
	Secret   bool   // part of it is a variable with a secret's name
	Outputs  uint64 // a bit, of the Reader's choice, for each command whose output it holds
}

// Unknown gives a word of which nothing is known.
func Unknown() Word { return Word{Text: "$_", Unknown: true} }

// With gives other text that has the same origin.
func (w Word) With(text string) Word {
	w.Text = text
	return w
}

// Plus gives two words as one.
func (w Word) Plus(next Word) Word {
	return Word{
		Text: w.Text + next.Text, Unknown: w.Unknown || next.Unknown, Guessed: w.Guessed || next.Guessed,
		Download: w.Download || next.Download, Secret: w.Secret || next.Secret, Outputs: w.Outputs | next.Outputs,
	}
}

// Join gives words as one, with a separator between them.
func Join(words []Word, separator string) Word {
	var all Word
	texts := make([]string, len(words))
	for i, w := range words {
		all, texts[i] = all.Plus(w.With("")), w.Text
	}
	return all.With(strings.Join(texts, separator))
}

// Command gives the words of some literal text, and then the arguments.
func Command(text string, args ...Word) []Word {
	var words []Word
	for field := range strings.FieldsSeq(text) {
		words = append(words, Word{Text: field})
	}
	return append(words, args...)
}

// ProgramName gives a program in lower case, without its folder or an ending that Windows adds by itself.
func ProgramName(program string) string {
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	for _, ending := range []string{".exe", ".com", ".cmd"} {
		name = strings.TrimSuffix(name, ending)
	}
	return name
}

// Stream is what is known of the text that passes between commands.
type Stream struct {
	Word
	Open   bool   // there is some
	Known  bool   // it is Text
	Source string // the local file that it is the text of, if so
}

// Call is one command.
type Call struct {
	Words   []Word
	Meaning *Meaning // nil for a program, which the Reader knows better
	Input   Stream
	Writes  []Word // the files that it is redirected to
	Reads   []Word // and from
}

// Meaning is what a command does.
type Meaning struct {
	Plain []Word // its one spelling, for lists of commands: lower case, with options as "--name"
	Like  []Word // the POSIX command that does the same

	Looks, Reads, Writes []Word // paths beside those of Like

	Starts   []Start
	Executes []Word   // the files or addresses whose code it runs
	RunsText Language // that of the script which it takes from its input, if it does

	ReadOnly     bool // it changes nothing by itself; Like answers for that, if there is one
	DumpsEnv     bool
	RunsDownload bool
	Unreadable   string
	Doubt        string
}

// Start is a script, or with no language a program and its arguments.
type Start struct {
	Language Language
	Words    []Word
}

// Language names a shell's language.
type Language string

// The languages.
const (
	PowerShell Language = "PowerShell"
	Cmd        Language = "cmd"
	Bash       Language = "Bash"
)

// Reader gathers what a script does, and holds it to the limits.
type Reader interface {
	// Run notes a command, and gives its output.
	Run(Call) Stream
	// Show notes that a value reaches the screen.
	Show(Word)
	// Unreadable notes that part of the script cannot be read.
	Unreadable(why string)
	// SetVariable notes a change to the environment.
	SetVariable(name string, value Word)
	// Variable gives the value that a variable of the environment has, as far as the line tells.
	Variable(name string) Word
	// IsPlainSetting reports whether variables whose names hold this text are known to be no secrets.
	IsPlainSetting(text string) bool
	// Dir gives the normal path of the current folder, or "".
	Dir() string
	// Spend counts one step that builds so much text, and reports whether there is room for it.
	Spend(bytes int) bool
}

// ByName turns a table whose keys list several names into one with a key for each.
func ByName[T any](table map[string]T) map[string]T {
	each := map[string]T{}
	for names, value := range table {
		for name := range strings.FieldsSeq(names) {
			each[name] = value
		}
	}
	return each
}

// Set gives the set of the words in a text.
func Set(members string) map[string]bool { return ByName(map[string]bool{members: true}) }
