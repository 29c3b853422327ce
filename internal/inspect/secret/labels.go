package secret

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// foreignLabels are the words for a secret in languages other than English, by kind.
var foreignLabels = [][2]string{
	{kindPassword, "密码,密碼,口令,パスワード,暗証番号,비밀번호,패스워드,암호,รหัสผ่าน,पासवर्ड,mật khẩu,kata sandi,kata laluan," +
		"passwort,kennwort,wachtwoord,lösenord,passord,adgangskode,salasana,mot de passe,contraseña,contrasena," +
		"contrasenya,senha,palavra passe,parola,parolă,hasło,haslo,heslo,geslo,jelszó,lozinka,şifre,sifre,şifresi," +
		"пароль,парола,κωδικός πρόσβασης,סיסמה,كلمة المرور,كلمة السر,رمز عبور"},
	{kindSecret, "密钥,秘钥,密鑰,金鑰,私钥,私鑰,令牌,權杖,授权码,授權碼,トークン,シークレット,秘密鍵,apiキー,api キー,アクセスキー," +
		"シークレットキー,토큰,시크릿,비밀키,비밀 키,api키,api 키,api schlüssel,geheimer schlüssel,api sleutel,clé api,clé d'api," +
		"clé secrète,jeton,clave api,clave de api,clave secreta,chave api,chave de api,chave da api,chave secreta,chiave api," +
		"klucz api,api anahtarı,токен,api ключ,ключ api,секретный ключ,ключ доступа"},
}

type label struct{ text, kind string }

// labelsByEnd indexes foreignLabels by their last two bytes, with words joined in each usual way.
var labelsByEnd = func() (index [32][32][]label) {
	add := func(text, kind string) {
		list := &index[text[len(text)-2]&31][text[len(text)-1]&31]
		*list = append(*list, label{text, kind})
	}
	for _, group := range foreignLabels {
		for text := range strings.SplitSeq(group[1], ",") {
			spellings := []string{text}
			if strings.Contains(text, " ") {
				for _, joint := range []string{"_", "-", ""} {
					spellings = append(spellings, strings.ReplaceAll(text, " ", joint))
				}
			}
			for _, spelling := range spellings {
				add(spelling, group[0])
				if capitals := strings.ToUpper(spelling); capitals != spelling && !isASCII(spelling) {
					add(capitals, group[0])
				}
			}
		}
	}
	return index
}()

// kindOfForeignLabel returns the kind of the foreign label that text ends in, or "".
func kindOfForeignLabel(text string) string {
	n := len(text)
	if n < 2 {
		return ""
	}
	for _, known := range labelsByEnd[text[n-2]&31][text[n-1]&31] {
		start := n - len(known.text)
		if !endsIn(text, known.text) {
			continue
		}
		// A short one must be a word of its own: senha, but not resenha.
		if len(known.text) > 6 || !lower.has(text, start) || !letter.has(text, start-1) {
			return known.kind
		}
	}
	return ""
}

// endsIn reports whether text ends in word, in any case. The first test spares nearly all calls the second.
func endsIn(text, word string) bool {
	n, length := len(text), len(word)
	return n >= length && text[n-3]|0x20 == word[length-3]|0x20 && strings.EqualFold(text[n-length:], word)
}

// sentenceLabels are the labels that are also followed through a sentence, each cut
// after a pair of its bytes that other words seldom have.
var sentenceLabels = [][2]string{
	{"密码", ""}, {"密碼", ""}, {"口令", ""}, {"密钥", ""}, {"秘钥", ""}, {"密鑰", ""}, {"金鑰", ""}, {"令牌", ""}, {"授权码", ""},
	{"パスワード", ""}, {"비밀번호", ""},
	{"API", " key"}, {"passw", "ord"}, {"passw", "ort"}, {"contraseñ", "a"}, {"senh", "a"}, {"пароль", ""},
}

var sentenceLabelsByCut = func() (index [256][][2]string) {
	for _, known := range sentenceLabels {
		last := known[0][len(known[0])-1]
		index[last] = append(index[last], known)
	}
	return index
}()

func sentencePairs() []pairs {
	all := make([]pairs, len(sentenceLabels))
	for i, known := range sentenceLabels {
		n := len(known[0])
		all[i] = pairs{known[0][n-2 : n-1], known[0][n-1:]}
	}
	return all
}

// findInSentence finds the value in "密码已改为 value" and "the password for kim is value".
func findInSentence(text string, at int) Finding {
	cut := at + 2
	for _, known := range sentenceLabelsByCut[text[at+1]] {
		head, tail := known[0], known[1]
		start, end := cut-len(head), cut+len(tail)
		if !endsIn(text[:cut], head) || !strings.EqualFold(text[cut:min(end, len(text))], tail) {
			continue
		}
		kind := kindOfName(text[start:end])
		if first, _ := utf8.DecodeRuneInString(head); first >= firstUnspaced {
			return findValue(text, skipUnspacedLink(text, end), kind, formSentence)
		}
		if from, linked := skipSpacedLink(text, end); linked {
			return findValue(text, from, kind, formSentence)
		}
	}
	return Finding{}
}

// unspacedLinks are the characters of "is", "has been reset to" and the like in Chinese, Japanese and Korean.
const unspacedLinks = "是为為成已经經被重置设設定修更改新就都均默认認初始值如下了はをが는은 \u3000:：|】"

func skipUnspacedLink(text string, at int) int {
	if strings.HasPrefix(text[at:], "**") && !alnum.has(text, at+2) {
		at += 2
	}
	for range 10 {
		r, size := utf8.DecodeRuneInString(text[at:])
		if !strings.ContainsRune(unspacedLinks, r) {
			break
		}
		at += size
	}
	return at
}

var (
	prepositions = strings.Fields("for of für de del do da para от для")
	linkingVerbs = strings.Fields("is was ist lautet es é — |")
)

// skipSpacedLink passes over " is ", " for the admin: " and the like.
func skipSpacedLink(text string, at int) (from int, linked bool) {
	const mostWords = 5
	for count := 0; count < mostWords && blank.has(text, at); count++ {
		start := blank.skip(text, at, 16)
		rest := text[start:min(len(text), start+maxNameBytes)]
		length := strings.IndexAny(rest, " \t\r\n")
		if length <= 0 {
			break
		}
		word, hasColon := strings.CutSuffix(rest[:length], ":")
		at = start + length
		if isAmong(word, linkingVerbs) {
			return blank.skip(text, at, 16), true
		}
		// Russian says whose password it is without a preposition.
		if first, _ := utf8.DecodeRuneInString(word); count == 0 && !isAmong(word, prepositions) && !unicode.Is(unicode.Cyrillic, first) {
			break
		}
		if hasColon {
			return blank.skip(text, at, 16), true
		}
		if strings.HasSuffix(word, ".") || strings.HasSuffix(word, ",") {
			break
		}
	}
	return 0, false
}
