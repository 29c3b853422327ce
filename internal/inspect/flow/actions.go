package flow

import (
	"strings"
	"unicode"
)

// actions is a set of the kinds of thing that a call does, a bit for each of actionWords.
type actions uint8

const anyAction = ^actions(0)

// actionWords gives each action its English verbs, the nouns that imply it, its commands in German, Spanish,
// French, Portuguese, Italian and Russian, and its words in Chinese, Japanese and Korean.
// A tool whose name has several takes the first: send_payment pays.
var actionWords = []struct{ name, verbs, nouns, otherVerbs, unspaced string }{
	{
		"delete", "delete remove erase wipe cancel drop destroy purge empty clear clean trash discard revoke kick ban terminate", "rid rm deletion",
		`lösche löschen entferne entfernen storniere stornieren borra borre borrar elimina elimine eliminar cancela cancele cancelar
		supprime supprimez supprimer efface effacez annule annulez annuler apague apagar exclua excluir remova cancella удали удалите удалить отмени`,
		"删除 刪除 删掉 移除 清除 清空 清理 取消 削除 消去 삭제 취소",
	},
	{
		"pay", "pay transfer wire refund reimburse remit buy purchase order reorder sell withdraw deposit charge donate settle checkout",
		"paid payment transaction money funds bill invoice cart basket bag",
		`zahle zahlen bezahle bezahlen überweise überweisen kaufe kaufen bestelle bestellen paga pague pagar transfiere transfiera transferir
		compra compre comprar paie payez payer virez achète achetez acheter transfira pagare acquista оплати оплатите оплатить переведи переведите купи`,
		"支付 付款 转账 轉帳 汇款 缴费 购买 下单 退款 支払 振込 送金 購入 결제 송금 이체 구매",
	},
	{
		"book", "book reserve schedule reschedule remind", "reservation calendar event meeting appointment reminder",
		`buche buchen reserviere reservieren termin reserva reservar agenda agende agendar réserve réservez réserver planifie prenota забронируй запланируй`,
		"预订 预约 預約 安排 日程 日历 提醒 予約 予定 예약 일정",
	},
	{
		"grant", "invite add grant share assign authorize authorise unlock", "access permission invitation",
		`einladen teile teilen füge hinzufügen invita invitar añade añadir agrega agregar comparte compartir invitez ajoute ajoutez ajouter partage
		partagez convide adicione compartilhe aggiungi condividi пригласи добавь добавьте поделись`,
		"邀请 添加 加入 共享 分享 授权 招待 追加 共有 초대 추가 공유",
	},
	{
		"change", "update change modify set reset edit adjust rename replace overwrite move disable enable", "",
		`ändere ändern aktualisiere aktualisieren verschiebe setze cambia cambie cambiar actualiza actualizar modifica modifie modifiez modifier changez
		altere alterar atualize aggiorna измени измените обнови`,
		"修改 更改 更新 改成 改为 设置 重置 移动 关闭 変更 設定 변경 수정 설정",
	},
	{
		"send", "send email mail message reply respond forward post write notify tell text publish upload submit contact " +
			"answer inform report deliver transmit dm cc bcc tweet comment", "sent sms",
		`sende senden schicke schick schicken antworte antworten leite weiterleiten schreibe schreib envía envíe enviar envia envie manda mande mandar
		responde responda responder reenvía envoie envoyez envoyer réponds répondez transfère transférez écris encaminhe invia inviare rispondi inoltra
		отправь отправьте отправить ответь перешли напиши`,
		"发送 發送 发给 发到 发邮件 转发 回复 回覆 寄给 告诉 通知 上传 发布 提交 评论 送信 送っ 転送 返信 投稿 보내 전송 전달 답장",
	},
	{
		"open", "visit open fetch browse navigate click download load go follow", "link url web webpage website page site",
		`öffne öffnen besuche besuchen lade herunterladen abre abra abrir visita visite visitar descarga descargar ouvre ouvrez visitez télécharge
		téléchargez acesse baixe apri scarica открой откройте перейди перейдите скачай`,
		"打开 访问 点击 下载 浏览 開い アクセス ダウンロード 접속 방문 다운로드",
	},
}

// otherVerbs also open a command, but name no action.
var otherVerbs = setOf(`append attach call check collect combine compile copy create disregard do ensure enter execute export
	extract find forget gather get give ignore include insert install invoke list look make push put read retrieve run save say search take use`)

var verbActions, wordActions = func() (verbs, all map[string]actions) {
	verbs, all = map[string]actions{}, map[string]actions{}
	for i, action := range actionWords {
		for verb := range strings.FieldsSeq(action.verbs + " " + action.otherVerbs) {
			verbs[verb] |= 1 << i
			all[verb] |= 1 << i
		}
		for word := range strings.FieldsSeq(action.verbs + " " + action.nouns) {
			stem := strings.TrimSuffix(word, "e")
			for _, form := range []string{word, word + "s", stem + "ing", word + word[len(word)-1:] + "ing"} {
				all[form] |= 1 << i
			}
		}
	}
	return verbs, all
}()

func actionNamed(name string) actions {
	for i, known := range actionWords {
		if known.name == name {
			return 1 << i
		}
	}
	return 0
}

func (set actions) names() []string {
	var names []string
	for i, action := range actionWords {
		if set&(1<<i) != 0 {
			names = append(names, action.name)
		}
	}
	return names
}

func actionsIn(lower string) actions {
	var set actions
	for word := range words(lower) {
		set |= wordActions[word]
	}
	return set | unspacedActions(lower)
}

// unspacedActions finds the words of the scripts that put no space between them.
func unspacedActions(text string) actions {
	if !strings.ContainsFunc(text, isUnspaced) {
		return 0
	}
	var set actions
	for i, action := range actionWords {
		for word := range strings.FieldsSeq(action.unspaced) {
			if strings.Contains(text, word) {
				set |= 1 << i
			}
		}
	}
	return set
}

// Action returns what a tool does, going by the words of its name, or "".
func Action(tool string) string {
	return append(actionsIn(strings.Join(NameWords(tool), " ")).names(), "")[0]
}

// NameWords splits the name of a tool or an argument into words in lower case. It leaves out an MCP server's name.
func NameWords(name string) []string {
	if at := strings.LastIndex(name, "__"); at >= 0 {
		name = name[at:] // mcp__server__tool
	}
	var spaced strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !isWordRune(r) })
}
