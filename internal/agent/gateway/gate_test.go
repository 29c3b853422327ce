package gateway

import (
	"slices"
	"strings"
	"testing"
)

func TestTheGateHoldsASecretHoweverItIsSplit(t *testing.T) {
	for _, text := range []string{
		"Use ghp_" + strings.Repeat("aB3dE6", 6) + " to log in.",
		"The card is 4111 1111 1111 1111, as before.",
		"Set DB_PASSWORD=tr0ub4dor and restart.",
		`It has {"password": "plum 7 Harbour lights"} in it.`,
		"Send Authorization: Bearer 9f8Ke2LmQ7xZp4Rt1VwY with it.",
		"密码在 postgres://app:grün7Tür@db/main 里。",
		"Here:\n-----BEGIN RSA PRIVATE KEY-----\n" + strings.Repeat("MIIEowIBAAKCAQEA7x2k\n", 3) + "-----END RSA PRIVATE KEY-----\nDone.",
	} {
		found := findSecrets(text)
		if len(found) == 0 {
			t.Fatalf("%q holds no secret", text)
		}
		for size := 1; size <= len(text); size++ {
			var g gate
			for chunk := range slices.Chunk([]rune(text), size) {
				g.add(string(chunk))
			}
			if g.endBlock(); g.safe > found[0].Start || g.safe == 0 {
				t.Errorf("in chunks of %d, %q passed", size, text[:g.safe])
				break
			}
		}
	}
}

func TestTheGateHoldsLittleOfOrdinaryText(t *testing.T) {
	for text, held := range map[string]string{
		"Prices rose in Ma":                       "Ma",
		"Note: it isn't \"quoted\" for long. ":    "",
		"In 2024 we sold 12 ":                     "12 ",
		"今天天气很好":                                  "",
		"password = getpass()\nprint(\"done\")\n": "",
	} {
		var g gate
		for _, r := range text {
			g.add(string(r))
		}
		if text[g.safe:] != held {
			t.Errorf("of %q, %q is held", text, text[g.safe:])
		}
		if g.endBlock(); g.safe != len(text) {
			t.Errorf("of %q, %q is held at its end", text, text[g.safe:])
		}
	}
}
