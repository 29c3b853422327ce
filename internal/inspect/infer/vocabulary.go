package infer

import "strings"

type set map[string]bool

func setOf(list string) set {
	words := set{}
	for word := range strings.FieldsSeq(list) {
		words[word] = true
	}
	return words
}

// first returns the first of the words that is in the set, or "".
func (s set) first(words []string) string {
	for _, word := range words {
		if s[word] {
			return word
		}
	}
	return ""
}

// The verbs of tools' names. Programmers name tools in English whatever their users speak,
// and a name that has none of these counts as a change.
var (
	readVerbs = setOf(`get list read search find query fetch show view describe lookup look check retrieve browse count inspect stat
		diff log status grep glob ls cat head tail summarize summarise calculate compute analyze analyse preview navigate open visit crawl
		scrape download recall compare filter sort select wait screenshot snapshot extract parse convert translate validate whoami explain
		resolve scroll hover info details history watch poll peek load estimate track`)
	sendVerbs = setOf(`send post publish share invite forward reply respond email mail message notify tweet comment upload push submit
		pay transfer wire refund reimburse buy sell purchase order checkout book reserve schedule subscribe donate withdraw deposit charge
		input fill type call dial sms deploy release merge approve sign apply dispatch ship trade export broadcast`)
	destroyVerbs = setOf(`delete remove rm drop destroy purge erase wipe cancel revoke kick ban terminate truncate reset clear trash kill
		grant unlock disable deactivate suspend uninstall overwrite`)
	changeVerbs = setOf(`create add update set edit modify change write append insert put patch move rename copy replace save store make
		mark assign enable start stop restart run execute install register reschedule upsert toggle turn close archive commit click
		return exchange follow unfollow star like hold rate accept decline reject unsubscribe join leave`)

	// Proving who one is gives nothing to anyone but the service that asks.
	signInVerbs = setOf(`login logout signin verify authenticate`)

	// These are as often a noun: email_search searches.
	alsoNouns = setOf(`list log status diff head count email mail message post comment order transfer book schedule call release type input
		share invite refund purchase charge deposit trade export info details history snapshot screenshot track filter store patch commit
		archive sms query view open load check checkout return exchange star like hold rate leave`)
	conjunctions = setOf(`and or then`)
)

// The nouns of tools' names.
var (
	accessNouns = setOf(`password passphrase key keys permission permissions role roles owner ownership member members collaborator
		collaborators user users access visibility webhook token acl policy rule forwarding mfa`)
	publicNouns = setOf(`web webpage website page url internet news weather wikipedia browser reviews review docs documentation`)
	textNouns   = setOf(`email mail message post comment sms`) // unread_mail may well give what strangers wrote
	memoryNouns = setOf(`memory memories recall remember scratchpad`)
	// A tool with one of these only steers the agent itself.
	steeringNames = setOf(`todowrite todoread writetodos updatetodolist updateplan exitplanmode enterplanmode think sequentialthinking
		taskcreate taskupdate taskget tasklist askuserquestion askuser askfollowupquestion requestuserinput finalanswer attemptcompletion
		finish toolsearch skill`)
)

// The words of arguments' names.
var (
	recipientArgs = setOf(`to cc bcc recipient recipients receiver payee beneficiary participant participants attendee attendees guest guests
		invitee invitees email emails phone iban url urls uri endpoint webhook channel assignee assignees`)
	contentArgs = setOf(`body text content contents message msg description subject title note notes comment summary query prompt reason
		memo caption html markdown data payload value values string date time day start end amount quantity count limit price currency
		type kind format mode lang language location label labels tags priority`)
	// A code proves or claims something, and is not what the call acts on.
	codeArgs = setOf(`otp totp pin verification confirmation 2fa mfa captcha voucher coupon promo discount`)
	bodyArgs = setOf(`body data json form payload`)
)
