package similar

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func naive(a, b string) float64 {
	in := map[string]int{}
	for side, text := range []string{a, b} {
		runes := []rune(strings.ToLower(strings.Join(strings.Fields(text), " ")))
		for i := range max(1, len(runes)-2) {
			in[string(runes[i:min(i+3, len(runes))])] |= 1 << side
		}
	}
	shared := 0
	for _, sides := range in {
		shared += sides / 3
	}
	return float64(shared) / float64(len(in))
}

func TestJaccardFollowsItsDefinition(t *testing.T) {
	r, letters := rand.New(rand.NewPCG(1, 1)), []rune("aAb \nÉé日")
	text := func() string {
		runes := make([]rune, r.IntN(30))
		for i := range runes {
			runes[i] = letters[r.IntN(len(letters))]
		}
		return string(runes)
	}
	for range 3000 {
		if a, b := text(), text(); Jaccard(a, b) != naive(a, b) {
			t.Fatalf("%q and %q give %v, want %v", a, b, Jaccard(a, b), naive(a, b))
		}
	}
}
