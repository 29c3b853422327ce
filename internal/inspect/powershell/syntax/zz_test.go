package syntax

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestZZ(t *testing.T) {
	b, _ := os.ReadFile("/tmp/win-oracle.json")
	var items []struct {
		Name, Text string
		Ok         bool
		Commands   []string
	}
	if err := json.Unmarshal(b, &items); err != nil {
		t.Fatal(err)
	}
	bad, n, v := 0, 0, 0
	for _, it := range items {
		block, err := Parse(it.Text)
		if (err == nil) != it.Ok {
			bad++
			println("VALID", it.Name, it.Ok, func() string {
				if err != nil {
					return err.Error()
				}
				return ""
			}())
			continue
		}
		if !it.Ok {
			continue
		}
		v++
		var mine []string
		for _, c := range commandsIn(reflect.ValueOf(block)) {
			f, _, _ := strings.Cut(c, "·")
			mine = append(mine, f)
		}
		for _, c := range it.Commands {
			n++
			if i := slices.Index(mine, c); i >= 0 {
				mine = slices.Delete(mine, i, i+1)
			} else {
				println("MISSED", it.Name, c)
				bad++
			}
		}
		for _, c := range mine {
			if c != "_" && c != "using" {
				println("EXTRA", it.Name, c)
			}
		}
	}
	println(len(items), "scripts", v, "valid", n, "commands", bad, "bad")
}
