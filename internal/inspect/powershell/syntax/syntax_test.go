package syntax

import (
	"errors"
	"reflect"
	"strings"
	"testing"
)

// commandsIn gives each command below a node as its literal words, with "_" for any other.
func commandsIn(v reflect.Value) (commands []string) {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		if command, ok := v.Interface().(*Command); ok && v.Kind() == reflect.Pointer {
			var words []string
			for _, word := range command.Words {
				switch w := word.(type) {
				case *Text:
					words = append(words, w.Value)
				case *Parameter:
					words = append(words, w.Name)
				default:
					words = append(words, "_")
				}
			}
			commands = append(commands, strings.Join(words, "·"))
		}
		return append(commands, commandsIn(v.Elem())...)
	case reflect.Struct:
		for _, field := range v.Fields() {
			commands = append(commands, commandsIn(field)...)
		}
	case reflect.Slice:
		for i := range v.Len() {
			commands = append(commands, commandsIn(v.Index(i))...)
		}
	}
	return commands
}

var scripts = map[string]string{
	`a "C:\b\"; c 'it''s' "say ""d"""`:                    `a·C:\b\ c·it's·say "d"`,
	"a `\n b # c; d\n<# e\nf #> g":                        "a·b g",
	"a @'\nb's $(c)\n'@ d":                                "a·b's $(c)·d",
	"a @\"\n\"b\" $(c 'd')\n\"@":                          "a·_ c·d",
	"a –B “c d”\r\ne\rf":                                  "a·-B·c d e f",
	`a "b"c d"e f"g h>i > j 2>&1`:                         "a·b·c·de fg·h>i",
	"a --% $(b) ; c | d":                                  "a·$(b)·;·c d",
	"7z x; 7 + (a); 1..3 | b; .\\c.ps1; . d; & 'e f' g":   `7z·x a b .\c.ps1 d e f·g`,
	"a && b || c &\nd\n| e":                               "a b c d e",
	"if (a) { b }\nelseif (c) { d }\nelse { e } f":        "a c b d e f",
	"foreach ($i in a) { b }; c | foreach { d }":          "a b c foreach·_ d",
	":top for ($i = 0; $i -lt (a); $i++) { break top }":   "a",
	"do { a } until (b); while (c) { return d }":          "b a c d",
	"switch -Regex (a) { '^b' { c } { d } { e } }":        "a d c e",
	"try { a } catch [X], [Y] { b } finally { c }":        "a b c",
	"function f([int]$x = (a), $y) { b }":                 "a b",
	"[CmdletBinding()] param([Parameter()]\n$x = (a))":    "a",
	`[V({ a })]$x = 1; b --% "c | d" && e`:                "a b·c | d e",
	"class A : B { $x = (a); [void] M($y) { b } }":        "a b",
	"$x = if (a) { b }\n$y, $z = c; $t = @{ k = d; 2=e }": "a b c d e",
	"$a ? (b) : (c); $d ??= e; [F]::G((h), 1).I[(j)]":     "b c e h j",
	"a @b @c/d -e:$f -g,h ${i j}\\k $l.M() -- -1 stash@1": "a·_·@c/d·-e·_·_·_·--·-1·stash@1",
}

func TestEveryCommandIsFound(t *testing.T) {
	for script, want := range scripts {
		block, err := Parse(script)
		if got := strings.Join(commandsIn(reflect.ValueOf(block)), " "); err != nil || got != want {
			t.Errorf("%q gives %q and %v, want %q", script, got, err, want)
		}
	}
}

func TestErrorsNameTheirPlace(t *testing.T) {
	for script, want := range map[string]string{
		"a\nb 'c":    "line 2: a quote is not closed",
		"if (a) { b": "line 1: it ends too early",
		"a <<E":      `line 1: unexpected "<"`,
		"$a b":       `line 1: unexpected "b"`,
		"a @'b'@":    "line 1: text follows the start of a here-string",
		"a }":        `line 1: unexpected "}"`,
	} {
		if _, err := Parse(script); err == nil || err.Error() != want {
			t.Errorf("%q gives %v, want %s", script, err, want)
		}
	}
}

func TestNestingIsBounded(t *testing.T) {
	for _, opener := range []string{"(", "{", "@{a=", `"$(`, "!", "[a]", "$a[", "$a=", "1 ? ", "a (", "$a.b(", "if(1){", "1+", "$a."} {
		if _, err := Parse(strings.Repeat(opener, 10_000)); !errors.Is(err, ErrTooDeep) {
			t.Errorf("%q gives %v", opener, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for script := range scripts {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		if _, err := Parse(script); err != nil {
			return
		}
		// Nothing in a valid script hides the command after it, unless its last line is continued.
		block, err := Parse(script + "\n\n;last")
		if commands := commandsIn(reflect.ValueOf(block)); err == nil && (len(commands) == 0 || commands[len(commands)-1] != "last") {
			t.Errorf("the commands are %q", commands)
		}
	})
}
