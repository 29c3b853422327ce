package secret

import "strings"

// isCode reports whether an unquoted value is an expression or a type.
func isCode(text string, v value, kind string, how form) bool {
	content, after := text[v.start:v.end], text[v.end:]
	name := content
	if how != formSetting {
		// A pointer, a parameter, a YAML tag, an optional, a path of modules.
		name = strings.TrimRight(strings.TrimLeft(name, "*@:!$#"), "?!")
		name = strings.ReplaceAll(strings.ReplaceAll(name, "::", "."), "?.", ".")
	}
	if name == "" || dotted.count(name) < len(name) || digit.has(name, 0) {
		return false
	}
	if name != content && digit.count(name) > 0 && !isSizedName(name) {
		return false
	}
	if isApplied(after) || strings.HasSuffix(name, "-") && strings.HasPrefix(after, ">") {
		return true
	}
	if !looksRandom(name) && (strings.Contains(name, ".") || kindOfName(name) != "" && strings.Contains(name, "_")) {
		return true
	}
	if how == formSetting {
		return false
	}
	if kind != kindPassword {
		return isIdentifier(name) || isNumberedName(name)
	}
	// People make passwords of words too, so here it takes more.
	isTag := content[0] == '!' && blank.has(after, 0)
	marked := name != content && (kindOfName(name) != "" || isTag || content[0] == '*' || strings.HasSuffix(content, "?"))
	return isIdentifier(name) && (marked || isSizedName(name) || strings.Contains(name, "."))
}

// isNumberedName recognises names with one small number in them: ERC20Token, config.apiKey2.
func isNumberedName(name string) bool {
	start := strings.IndexAny(name, digitChars)
	if start < 0 {
		return false
	}
	end := digit.skip(name, start, 2)
	before, after := name[:start], name[end:]
	if after == "" && end-start > 1 || after != "" && (len(after) < 4 || !upper[after[0]]) {
		return false
	}
	return digit.count(after) == 0 && isIdentifier(before+"_"+after)
}

// isApplied reports whether what follows a name calls it, indexes it or gives it a type's parameters.
func isApplied(after string) bool {
	return strings.HasPrefix(after, "(") || strings.HasPrefix(after, "[") ||
		strings.HasPrefix(after, "<") && letter.has(after, 1) && !strings.HasPrefix(after, "<br")
}

// sizedWords are the words with digits that names in code are made of.
var sizedWords = strings.Fields(`uint8 uint16 uint32 uint64 int8 int16 int32 int64 u8 u32 u64 i32 i64 utf8 utf16 base32 base58 base64 b64
	bytes32 byte32 md5 sha1 sha256 sha384 sha512 hs256 rs256 es256 aes128 aes256 ed25519 x25519 x509 p256 secp256k1 pkcs8 pkcs12
	argon2 pbkdf2 oauth1 oauth2 auth0 auth2 s3 ec2 k8s v1 v2 v3 v4 i18n`)

func isSizedName(name string) bool { return digit.count(name) > 0 && isIdentifier(name) }

// isIdentifier reports whether name is words, joined as code joins them.
func isIdentifier(name string) bool {
	words, letters := 0, 0
	for at := 0; at < len(name); {
		if !alnum[name[at]] {
			at++
			continue
		}
		end := wordEnd(name, at)
		if !isWord(name[at:end]) {
			return false
		}
		words, letters, at = words+1, letters+end-at, end
	}
	// Generated text changes case every other letter.
	return words > 0 && letters >= 3*words
}

// wordEnd returns where the word at name[at] ends, with its digits: refresh, Token, API, Uint8.
func wordEnd(name string, at int) int {
	end := upper.skip(name, at, len(name))
	if end-at > 1 && lower.has(name, end) {
		return end - 1
	}
	return digit.skip(name, lower.skip(name, end, len(name)), len(name))
}

var vowel = newCharset("aeiouyAEIOUY")

func isWord(word string) bool {
	const longest, longestAbbreviation = 15, 4
	if digit.count(word) > 0 {
		return isAmong(word, sizedWords)
	}
	return len(word) <= longestAbbreviation || len(word) <= longest && vowel.count(word)*6 >= len(word)
}
