package secret

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// standIns are what code and documentation write where a secret would be: constants, types and algorithms.
var standIns = strings.Fields(`none null nil true false undefined string str text bytes boolean bool number int any
	required optional hidden redacted masked empty unset example placeholder todo password secret token yes
	changeme change_me change-me replaceme
	varchar integer unknown object buffer nullptr nonempty missing invalid incorrect expired omitted encrypted hashed
	bcrypt scrypt argon2 argon2i argon2id pbkdf2 base64 sha256 sha-256 sha512 sha-512 aes256 aes-256 aes-128 aes-256-gcm
	rsa2048 rsa-2048 ed25519 oauth2 utf8mb4 uint32 uint64 a-za-z0-9
	clave requis obligatoire requerido requerida obligatorio obligatoria obrigatório obrigatória erforderlich pflichtfeld`)

// placeholderWords tell the reader to put a value of their own there.
var placeholderWords = strings.Fields(`your yours here replace insert enter paste fill placeholder redacted
	votre vos ici dein deine ihr ihre hier tu su aqui aquí seu sua tua tuo ваш ваша твой`)

// isStandIn reports whether content only names, or stands for, a secret.
func isStandIn(content string) bool {
	if isFiller(content) || strings.HasPrefix(content, markerStart) || isVariable(content) || isPlaceholder(content) {
		return true
	}
	for _, opening := range []string{"${", "$(", "{", "<", "%(", "%s", "$env:", "#{", "【", "（", "《"} {
		if strings.HasPrefix(content, opening) {
			return true
		}
	}
	return isAmong(strings.TrimRight(content, "!?"), standIns)
}

// isVariable recognises $NAME, %NAME%, __NAME__, @NAME@ and [NAME].
func isVariable(content string) bool {
	for _, marks := range [][2]string{{"__", "__"}, {"@", "@"}, {"[", "]"}} {
		if strings.HasPrefix(content, marks[0]) && strings.HasSuffix(content, marks[1]) && digit.count(content) == 0 {
			return true
		}
	}
	name := strings.TrimRight(content[1:], ".:")
	return (content[0] == '$' || content[0] == '%') && !digit.has(name, 0) &&
		urlSafe.count(name) == len(strings.TrimSuffix(name, "%")) && (strings.ToUpper(name) == name || digit.count(name) == 0)
}

// isPlaceholder recognises your-api-key, PUT_TOKEN_HERE and sk-xxxxxxxx.
func isPlaceholder(content string) bool {
	if len(content) > maxJudgedBytes {
		return false
	}
	for _, filler := range []string{"xxxxxx", "XXXXXX", "****", "••••"} {
		if strings.Contains(content, filler) && !hasRandomPart(content) {
			return true
		}
	}
	if strings.HasSuffix(content, "...") || strings.HasSuffix(content, "…") {
		return len(content) < 20
	}
	if hasRandomPart(content) {
		return false
	}
	if len(content) > 5 && strings.EqualFold(content[:4], "your") && !looksRandom(content) {
		return true
	}
	for word := range strings.FieldsFuncSeq(content, isSeparator) {
		if isAmong(word, placeholderWords) && len(word) < len(content) && digit.count(lastWord(content)) == 0 {
			return true
		}
	}
	return false
}

func lastWord(content string) string {
	return content[alnum.skipBack(content, len(content), len(content)):]
}

func hasRandomPart(content string) bool {
	for part := range strings.FieldsFuncSeq(content, isSeparator) {
		if len(part) >= 8 && looksRandom(strings.Trim(part, "xX")) && !isFiller(part) {
			return true
		}
	}
	return false
}

func isSeparator(r rune) bool { return r == '_' || r == '-' || r == ' ' || r == '.' || r == '*' }

func isAmong(word string, list []string) bool {
	return slices.ContainsFunc(list, func(known string) bool { return len(known) == len(word) && strings.EqualFold(word, known) })
}

// messageWords mark a lower-case phrase as a message about a password.
var messageWords = strings.Fields("is be must not too should cannot can't least characters required invalid incorrect wrong")

// isWording reports whether content is what a form or a manual says of a password, in any language.
func isWording(content string) bool {
	if strings.ContainsFunc(content, isUnspacedLetter) {
		// Such a password ends in its digits, and a description in a word.
		const longestWords = len("六个汉字以内")
		tail := lastWord(content)
		return digit.count(tail) < 3 || len(content)-len(tail) > longestWords || strings.ContainsAny(content, " ，。、：（") || isAmong(tail, standIns)
	}
	if !strings.Contains(content, " ") {
		return digit.count(content) == 0 && (mentionsPassword(content) || isForeignWord(content))
	}
	if hasRandomPart(content) || digit.count(lastWord(content)) >= 3 ||
		digit.has(content, len(content)-1) && upper.count(content) > 1 && !mentionsPassword(content) {
		return false
	}
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(content, "¿¡*"))
	if !unicode.IsLower(first) || strings.Count(content, " ") >= 4 || mentionsPassword(content) {
		return true
	}
	return slices.ContainsFunc(strings.Fields(content), func(word string) bool { return isAmong(word, messageWords) })
}

// isForeignWord reports whether content has no Latin letter, and a letter of another script.
func isForeignWord(content string) bool {
	return letter.count(content) == 0 && strings.ContainsFunc(content, unicode.IsLetter)
}

func isUnspacedLetter(r rune) bool {
	return r >= firstUnspaced && unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r)
}

// mentionsPassword reports whether content names a password. Within one word, as in "mypassword", it may be one.
func mentionsPassword(content string) bool {
	content = strings.TrimRight(content, " :*?!.")
	for end := range len(content) + 1 {
		if end < len(content) && !isSeparator(rune(content[end])) {
			continue
		}
		start := letter.skipBack(content, end, maxNameBytes)
		word := content[start:end]
		if kindOfForeignLabel(content[:end]) == kindPassword || strings.EqualFold(word, "password") ||
			strings.HasSuffix(word, "Password") && lower.has(word, 0) {
			return true
		}
	}
	return false
}

// validators are the rules of form libraries, as in required|min:8.
var validators = strings.Fields(`required nullable sometimes optional omitempty string confirmed present filled bail trim
	min max size between same regex min_length max_length minlength maxlength current_password hashed type column`)

func isValidationRule(content string) bool {
	if strings.HasPrefix(content, "/^") || strings.HasPrefix(content, "^") && strings.HasSuffix(content, "$") {
		return true
	}
	first := content[:urlSafe.skip(content, 0, 32)]
	rest := content[len(first):]
	return (isAmong(first, validators) || strings.HasPrefix(first, "required_")) && (rest == "" || strings.IndexByte("|,:=[(", rest[0]) >= 0)
}
