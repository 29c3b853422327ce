package schemas_test

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"github.com/cepd/cepd/schemas"
)

func TestSubjects(t *testing.T) {
	for _, pair := range [][2]string{
		{schemas.EventSubject("mailer_2", "run-1"), "cep.events.mailer_2.run-1"},
		{schemas.VerdictSubject("a.b", "x y"), "cep.verdicts.a%2Eb.x%20y"},
		{schemas.ControlSubject("*", ">"), "cep.control.%2A.%3E"},
		{schemas.ResumeSubject("é", "100%"), "cep.resume.%C3%A9.100%25"},
		{schemas.MissedSubject("a\r\n", "\xff"), "cep.missed.a%0D%0A.%FF"},
		{schemas.MatchSubject("exfil.read-then-send"), "cep.matches.exfil.read-then-send"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %s, want %s", pair[0], pair[1])
		}
	}
}

func TestAnyNameIsOneTokenAndComesBack(t *testing.T) {
	oneToken := regexp.MustCompile(`^([A-Za-z0-9_-]|%[0-9A-F]{2})+$`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		name := make([]byte, 1+random.IntN(6))
		for i := range name {
			name[i] = byte(random.IntN(256))
		}
		token := schemas.EscapeToken(string(name))
		if back, err := schemas.UnescapeToken(token); !oneToken.MatchString(token) || err != nil || back != string(name) {
			t.Fatalf("%q became %q, and then %q, %v", name, token, back, err)
		}
	}
}

func TestANameHasOneSpelling(t *testing.T) {
	for _, token := range []string{"%61", "%2e", "%2", "%", "%GG", "a+b", "a b", "*", ">", "é"} {
		if name, err := schemas.UnescapeToken(token); err == nil {
			t.Errorf("%q was read as %q", token, name)
		}
	}
}
