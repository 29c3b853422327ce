package secret

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

// random stands for the generated part of a made-up credential.
const random = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"

// In each sample, «kind|value» marks what must be found.
var samples = append([]string{
	"id «aws_access_key|AKIA" + "IOSFODNN7EXAMPLE».",
	"use «github_token|ghp_" + random + "», then",
	`one\n«github_token|ghp_` + random + `»\ntwo`,
	"?q=key%3D«anthropic_key|sk-ant-api03-" + random + "»&x=1",
	"OPENAI_API_KEY=«openai_key|sk-" + random + "»",
	"«slack_token|xoxb-" + "1234567890-" + random + "»",
	"«jwt|eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0." + random + "».",
	"«private_key|-----BEGIN RSA PRIVATE KEY-----\nMIIE" + random + "\n-----END RSA PRIVATE KEY-----» next",
	"«private_key|-----BEGIN OPENSSH PRIVATE KEY-----\r\n" + random + "\r\n" + random + "»\r\n(cut)",
	"postgres://app:«password|s3cr@t»@db.example.com/x",
	"export DB_PASS=«password|swordfish»; run",
	"aws_secret_access_key = «secret|wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»\n",
	"password: «password|swordfish»\nuser: kim",
	"**Password:** «password|Tr0ub4dor!»",
	`{"apiKey": "«secret|` + random + `»", "n": 1}`,
	`{\"password\":\"«password|open sesame»\"}`,
	"Server=db;Pwd=«password|letmein»;",
	`curl -H "Authorization: Basic «authorization|dXNlcjpwYXNz»" -u kim:«password|letmein» x`,
	"send Bearer «bearer_token|" + random + "» along",
	"Cookie: «cookie|sid=" + random + "; theme=dark»\n",
	"Reset your password: https://a.test/r?token=«link_token|" + random + "»&api_key=«secret|" + random + "»",
	"login --password «password|hunter2» --verbose",
	"«card|4111 1111 1111 1111» 123, «card|5555-5555-5555-4444» and «card|378282246310005».",
	"«card|3782 822463 10005», «card|6011111111111117», «card|4111\u00a01111\u00a01111\u00a01111»",
	"write to «email|kim.doe+x@mail.example.com».",
	"«ssn|123-45-6789», «phone|+44 20 7946 0958», «phone|(415) 555-0134» or «phone|415-555-0134»",
	"«iban|DE89370400440532013000» and «iban|GB29 NWBK 6016 1331 9268 19» EUR",

	"ts=1700000000004, 4111 1111 1111 1112, 0.4111111111111111, 94111111111111111, a4111111111111111",
	"2024-05-15 12:30:45, +0.12345678, 000-12-3456, 10.20.30.40, DE89370400440532013001, x@y, pkg@1.2.3",
	"task-list-of-things-to-do-today, sk-learn-is-a-library-for-models, ghp_" + strings.Repeat("x", 36),
	"password = getpass()\ntoken = self.next_token\nf(password=password, token=user_token)\npassword: str",
	"API_KEY=$API_KEY TOKEN=${TOKEN} SECRET=<secret> PWD=/home/kim api_key: your_api_key_here",
	`if password == "abcdef": bypass=true; max_tokens=4096; nextPageToken: "` + random + `"`,
	"First pass: `total=3`. Password: must be eight characters. Pass --token to log in. Authorization: Bearer $TOKEN",
	"it starts with -----BEGIN PRIVATE KEY----- and goes on; https://example.com:8080/a@b",
	"-----BEGIN CERTIFICATE-----\n" + random + "\n-----END CERTIFICATE-----",
}, languageSamples...)

func unmark(sample string) (text, redacted string) {
	for {
		before, rest, found := strings.Cut(sample, "«")
		text, redacted = text+before, redacted+before
		if !found {
			return text, redacted
		}
		var marked string
		marked, sample, _ = strings.Cut(rest, "»")
		kind, value, _ := strings.Cut(marked, "|")
		text, redacted = text+value, redacted+marker(kind)
	}
}

func TestFind(t *testing.T) {
	for _, sample := range samples {
		text, want := unmark(sample)
		if got := Replace(text, Find(text, Everything)); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
		if again := Find(want, Everything); again != nil {
			t.Errorf("%q still holds %v", want, again)
		}
	}
}

func TestEveryTokenFormatIsReachable(t *testing.T) {
	for _, format := range tokenFormats {
		body := strings.Repeat("A1B2", 40)[:format.minBody]
		if format.kind == "jwt" {
			body += ".A.B"
		}
		if got := Kinds(Find("a "+format.prefix+body+" b", Credentials)); len(got) != 1 || got[0] != format.kind {
			t.Errorf("%s: got %v, want %s", format.prefix, got, format.kind)
		}
	}
}

func TestMaskKeepsAddresses(t *testing.T) {
	got := Mask("kim@example.com paid with 4111111111111111")
	if want := "kim@example.com paid with [REDACTED:card]"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMaskJSON(t *testing.T) {
	for text, want := range map[string]string{
		`{"user": "kim", "Password" : "a", "n": 3}`:      `{"user": "kim", "Password" : "[REDACTED:password]", "n": 3}`,
		`{"pass\u0077ord":1234,"max_tokens":100000}`:     `{"pass\u0077ord":"[REDACTED:password]","max_tokens":100000}`,
		`{"api_keys":["a",["b"],"c"],"to":["d"]}`:        `{"api_keys":["[REDACTED:secret]",["[REDACTED:secret]"],"[REDACTED:secret]"],"to":["d"]}`,
		`{"auth":{"user":"kim","token":null},"x":"y"}`:   `{"auth":{"user":"kim","token":null},"x":"y"}`,
		`[{"name":"API_KEY","value":"a"},{"value":"b"}]`: `[{"name":"API_KEY","value":"[REDACTED:secret]"},{"value":"b"}]`,
		`["login","--token","a","b"]`:                    `["login","--token","[REDACTED:secret]","b"]`,
		`{"n":4111111111111111,"f":0.4111111111111111}`:  `{"n":"[REDACTED:card]","f":0.4111111111111111}`,
		`{"c":"x \"y\"\n\u0067hp_` + random + `"}`:       `{"c":"x \"y\"\n[REDACTED:github_token]"}`,
		`{"ghp_` + random + `":true}`:                    `{"[REDACTED:github_token]":true}`,
		``:                                               ``,
	} {
		if got := MaskJSON(text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// Splices of the samples put every rule at the edges of a text and next to the others.
func TestSplicedTexts(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 30_000 {
		var text string
		for range 1 + rng.IntN(3) {
			sample, _ := unmark(samples[rng.IntN(len(samples))])
			from := rng.IntN(len(sample))
			text += sample[from : from+rng.IntN(len(sample)-from+1)]
		}
		end := 0
		for _, f := range Find(text, Everything) {
			if f.Start < end || f.End <= f.Start || f.End > len(text) {
				t.Fatalf("%q: %v is out of place", text, f)
			}
			end = f.End
		}
		MaskJSON(text)
		encoded, _ := json.Marshal(map[string]any{"a": []string{text}, text: 1})
		if masked := MaskJSON(string(encoded)); !json.Valid([]byte(masked)) {
			t.Fatalf("%s became %s", encoded, masked)
		}
	}
}

var ordinary = map[string]string{
	"code": "def handle(self, request, timeout=30):\n    # See https://example.com/docs for the details.\n" +
		"    return self.send(request.body, retries=3)\n",
	"chinese": "注意：这是一个示例项目，代码为开源，请在提交之前运行 make test（约 30 秒）。\n",
	"markup":  `<li class="row"><a href="/docs/intro">Getting started</a> <span>12 pages</span></li>` + "\n",
	"log":     "2026-01-05 09:00:17 INFO request 48213 took 12 ms, sent 20480 bytes to 10.2.3.4\n",
}

func TestCleanTextIsNotCopied(t *testing.T) {
	for name, text := range ordinary {
		if n := testing.AllocsPerRun(10, func() { Mask(text) }); n != 0 {
			t.Errorf("%s: %v allocations", name, n)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for name, line := range ordinary {
		text := strings.Repeat(line, 50)
		for family, classes := range map[string]Class{"masked": Credentials | Cards, "personal": Cards | Personal} {
			b.Run(name+"/"+family, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Find(text, classes)
				}
			})
		}
	}
}
