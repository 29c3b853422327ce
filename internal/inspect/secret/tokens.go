package secret

import "strings"

// tokenFormat is a credential that its issuer marks with a prefix.
type tokenFormat struct {
	prefix  string
	body    *charset
	minBody int
	kind    string
	// confirm, if set, must hold for the body: the prefix alone is too common.
	confirm func(body string) bool
}

const maxTokenBytes = 8192

// Where one prefix extends another, the longer comes first.
var tokenFormats = []tokenFormat{
	{"AKIA", upperNum, 16, "aws_access_key", exactly(16)},
	{"ASIA", upperNum, 16, "aws_access_key", func(body string) bool { return len(body) == 16 && digit.count(body) > 0 }},
	{"ABSK", anyBase64, 100, "aws_bedrock_key", nil},
	{"LTAI", alnum, 12, "alibaba_access_key", looksRandom},
	{"AKID", alnum, 32, "tencent_secret_id", looksRandom},
	{"AIza", urlSafe, 30, "google_api_key", nil},
	{"GOCSPX-", urlSafe, 20, "google_oauth_secret", nil},
	{"ya29.", dotted, 20, "google_oauth_token", nil},
	{"ghp_", alnum, 20, "github_token", nil},
	{"gho_", alnum, 20, "github_token", nil},
	{"ghu_", alnum, 20, "github_token", nil},
	{"ghs_", dotted, 20, "github_token", nil},
	{"ghr_", alnum, 20, "github_token", nil},
	{"github_pat_", urlSafe, 22, "github_token", looksRandom},
	{"glpat-", dotted, 20, "gitlab_token", nil},
	{"gldt-", urlSafe, 20, "gitlab_token", nil},
	{"glrt-", dotted, 20, "gitlab_token", nil},
	{"glptt-", urlSafe, 20, "gitlab_token", nil},
	{"glsa_", urlSafe, 32, "grafana_token", nil},
	{"glc_", anyBase64, 32, "grafana_token", looksRandom},
	{"sk-ant-", urlSafe, 20, "anthropic_key", nil},
	{"sk-proj-", urlSafe, 20, "openai_key", nil},
	{"sk-", urlSafe, 20, "openai_key", func(body string) bool { return looksRandom(body) || !strings.ContainsAny(body, "-_") }},
	{"sk_live_", alnum, 16, "stripe_key", nil},
	{"sk_test_", alnum, 16, "stripe_key", nil},
	{"rk_live_", alnum, 16, "stripe_key", nil},
	{"rk_test_", alnum, 16, "stripe_key", nil},
	{"whsec_", anyBase64, 24, "webhook_secret", nil},
	{"xoxb-", urlSafe, 10, "slack_token", looksRandom},
	{"xoxp-", urlSafe, 10, "slack_token", looksRandom},
	{"xoxa-", urlSafe, 10, "slack_token", looksRandom},
	{"xoxr-", urlSafe, 10, "slack_token", looksRandom},
	{"xoxs-", urlSafe, 10, "slack_token", looksRandom},
	{"xoxe-", urlSafe, 10, "slack_token", looksRandom},
	{"xapp-", urlSafe, 20, "slack_token", looksRandom},
	{"hooks.slack.com/services/", anyBase64, 30, "slack_webhook", nil},
	{"discord.com/api/webhooks/", anyBase64, 60, "discord_webhook", nil},
	{"hf_", alnum, 30, "huggingface_token", nil},
	{"gsk_", alnum, 40, "groq_key", nil},
	{"xai-", alnum, 60, "xai_key", nil},
	{"pplx-", alnum, 40, "perplexity_key", nil},
	{"r8_", alnum, 35, "replicate_token", nil},
	{"npm_", alnum, 36, "npm_token", nil},
	{"pypi-AgE", urlSafe, 50, "pypi_token", nil},
	{"rubygems_", hexDigit, 48, "rubygems_token", nil},
	{"dckr_pat_", urlSafe, 20, "docker_token", nil},
	{"dop_v1_", hexDigit, 64, "digitalocean_token", nil},
	{"doo_v1_", hexDigit, 64, "digitalocean_token", nil},
	{"dapi", hexDigit, 32, "databricks_token", nil},
	{"dp.pt.", alnum, 40, "doppler_token", nil},
	{"hvs.", urlSafe, 24, "vault_token", looksRandom},
	{"hvb.", urlSafe, 24, "vault_token", looksRandom},
	{"SG.", dotted, 60, "sendgrid_key", looksRandom},
	{"shpat_", hexDigit, 32, "shopify_token", nil},
	{"shpss_", hexDigit, 32, "shopify_token", nil},
	{"sq0atp-", urlSafe, 22, "square_token", nil},
	{"sq0csp-", urlSafe, 40, "square_token", nil},
	{"lin_api_", alnum, 40, "linear_key", nil},
	{"ntn_", alnum, 40, "notion_token", nil},
	{"ATATT3", anyBase64, 100, "atlassian_token", nil},
	{"PMAK-", urlSafe, 50, "postman_key", nil},
	{"sntrys_", anyBase64, 40, "sentry_token", nil},
	{"sntryu_", hexDigit, 64, "sentry_token", nil},
	{"sbp_", hexDigit, 40, "supabase_token", nil},
	{"tskey-", urlSafe, 20, "tailscale_key", looksRandom},
	{"AGE-SECRET-KEY-1", upperNum, 58, "private_key", nil},
	{"SUA", upperNum, 55, "nats_seed", exactly(55)},
	{"eyJ", dotted, 30, "jwt", func(body string) bool { return strings.Count(body, ".") >= 2 }},
	{"Bearer ", anyBase64, 16, "bearer_token", looksRandom},
}

func exactly(length int) func(string) bool {
	return func(body string) bool { return len(body) == length }
}

// formatsByInitial indexes tokenFormats by the first byte of the prefix.
var formatsByInitial = func() (index [256][]tokenFormat) {
	for _, format := range tokenFormats {
		index[format.prefix[0]] = append(index[format.prefix[0]], format)
	}
	return index
}()

func tokenPairs() []pairs {
	all := make([]pairs, len(tokenFormats))
	for i, format := range tokenFormats {
		all[i] = pairs{format.prefix[:1], format.prefix[1:2]}
	}
	return all
}

func findToken(text string, at int) Finding {
	if !startsWord(text, at) {
		return Finding{}
	}
	formats := formatsByInitial[text[at]]
	for i := range formats {
		format := &formats[i]
		if format.prefix[1] != text[at+1] || !strings.HasPrefix(text[at:], format.prefix) {
			continue
		}
		start := at + len(format.prefix)
		// Only the first of several prefixes in one run reads it whole, so that time stays linear.
		limit := maxTokenBytes
		if format.body.has(text, at-1) && strings.Contains(text[format.body.skipBack(text, at, 256):at], format.prefix) {
			limit = 256
		}
		body := strings.TrimRight(text[start:format.body.skip(text, start, limit)], ".")
		if format.prefix == "sk-" && len(body) < limit {
			body = text[start:skipDottedParts(text, start+len(body), start+limit)]
		}
		if len(body) < format.minBody || isFiller(body) || isPlaceholder(body) || format.confirm != nil && !format.confirm(body) {
			continue
		}
		end := start + len(body)
		if len(body) == limit {
			end = format.body.skip(text, end, len(text))
		}
		if format.kind == "bearer_token" {
			at = start
		}
		return Finding{format.kind, at, end}
	}
	return Finding{}
}

// skipDottedParts extends a key that ends at text[end] over the generated parts that
// follow it after dots, and not over the next sentence or a file's extension.
func skipDottedParts(text string, end, limit int) int {
	const mostParts = 4
	for at, parts := end, 0; parts < mostParts && at < limit && strings.HasPrefix(text[at:], ".") && urlSafe.has(text, at+1); parts++ {
		start := at + 1
		at = urlSafe.skip(text, start, limit-start)
		if at-start >= 6 && looksRandom(text[start:at]) {
			end = at
		}
	}
	return end
}

// isFiller recognises the xxxx and **** with which documentation stands in for a secret.
func isFiller(value string) bool {
	return strings.Trim(value, "xX*.-_#•… ") == ""
}

// findPrivateKey finds a PEM or PGP block from the "-B" of its first line. A
// block that was cut short counts as far as its body goes.
func findPrivateKey(text string, at int) Finding {
	const begin, end, dashes = "-----BEGIN ", "-----END ", "-----"
	start := at + 1 - len(dashes)
	if start < 0 || !strings.HasPrefix(text[start:], begin) {
		return Finding{}
	}
	name, _, closed := strings.Cut(text[start+len(begin):min(len(text), start+80)], dashes)
	if !closed || !strings.Contains(name, "PRIVATE KEY") {
		return Finding{}
	}
	body := start + len(begin) + len(name) + len(dashes)
	next := strings.Index(text[body:], dashes)
	if last := end + name + dashes; next > 0 && strings.HasPrefix(text[body+next:], last) {
		return Finding{"private_key", start, body + next + len(last)}
	}
	stop := body
	for {
		line := pemSpace.skip(text, stop, 64)
		lineEnd := pemBody.skip(text, line, len(text))
		header := strings.HasPrefix(text[line:], "Proc-Type:") || strings.HasPrefix(text[line:], "DEK-Info:")
		if header {
			lineEnd = pemHeader.skip(text, line, 80)
		}
		if lineEnd-line < 16 && (lineEnd < len(text) || lineEnd == line) {
			break
		}
		stop = lineEnd
	}
	if stop == body {
		return Finding{}
	}
	return Finding{"private_key", start, stop}
}

var (
	pemSpace  = newCharset(" \t\r\n")
	pemBody   = newCharset(letterChars + digitChars + `+/=\`)
	pemHeader = newCharset(letterChars + digitChars + ":,- ")
)
