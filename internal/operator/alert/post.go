package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/text/table"
	"github.com/cepd/cepd/schemas"
)

// A redirect would turn the post into a GET, and lose the message with a 200.
var client = &http.Client{Timeout: 10 * time.Second, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// failure is a post that did not arrive.
type failure struct {
	error
	final      bool // the message itself was refused, so sending it again cannot help
	retryAfter time.Duration
}

// Test sends one message, without retries.
func (w *Webhook) Test(ctx context.Context, who string) error {
	now := time.Now().UTC()
	test := Alert{Count: 1, Severity: schemas.Info, Pattern: "cepd.test", Action: schemas.Log, Mode: schemas.Enforce, Time: now, Reason: "A test by " + who}
	body := w.body(&Message{Version: 1, ID: rand.Text(), Time: now, Alerts: []Alert{test}})
	if w.Format == Feed {
		match := schemas.Outcome{Type: schemas.TypeMatch, ID: rand.Text(), Time: now, Action: test.Action, Pattern: test.Pattern, Severity: test.Severity, Reason: test.Reason}
		body = feedMessage{Version: 1, Matches: []fedMatch{{Outcome: match}}}
	}
	if failed := w.post(ctx, body); failed != nil {
		return failed
	}
	return nil
}

func (w *Webhook) post(ctx context.Context, message any) *failure {
	body, _ := json.Marshal(message) // only text, numbers and the log's times
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		request.Header.Set("Content-Type", "application/json; charset=utf-8")
		for name, value := range w.Headers {
			request.Header.Set(name, value)
		}
		w.sign(request, body, time.Now())
		response, err = client.Do(request)
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err // the URL is a secret
	}
	if err != nil {
		return &failure{error: err}
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10)) // the status decides
	if status := response.StatusCode; status/100 != 2 {
		final := slices.Contains([]int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}, status)
		return &failure{fmt.Errorf("it answered %d %s", status, http.StatusText(status)), final, retryAfter(response.Header)}
	}
	if w.Format == DingTalk {
		return dingTalkFailure(answer)
	}
	return nil
}

// retryAfter reads seconds or a date, which is by the server's clock if that is given.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	until, err := http.ParseTime(value)
	if err != nil {
		seconds, _ := strconv.ParseUint(value, 10, 32) // 0 if it is neither
		return time.Duration(seconds) * time.Second
	}
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return until.Sub(now)
	}
	return time.Until(until)
}

// dingTalkFailure reads the body, since DingTalk refuses with status 200.
func dingTalkFailure(body []byte) *failure {
	var answer struct {
		Code    json.Number `json:"errcode"`
		Message string      `json:"errmsg"`
	}
	if json.Unmarshal(body, &answer) != nil || answer.Code == "" {
		return &failure{error: errors.New("its answer is not DingTalk's")}
	}
	if answer.Code == "0" {
		return nil
	}
	busy := slices.Contains([]json.Number{"-1", "130101", "410100", "660026"}, answer.Code)
	return &failure{error: fmt.Errorf("DingTalk answered %s: %s", answer.Code, table.Clip(answer.Message, maxCharacters)), final: !busy}
}

func (w *Webhook) sign(request *http.Request, body []byte, now time.Time) {
	mac := hmac.New(sha256.New, []byte(w.Secret))
	switch {
	case w.Secret == "":
	case w.Format == DingTalk:
		query, timestamp := request.URL.Query(), strconv.FormatInt(now.UnixMilli(), 10)
		mac.Write([]byte(timestamp + "\n" + w.Secret))
		query.Set("timestamp", timestamp)
		query.Set("sign", base64.StdEncoding.EncodeToString(mac.Sum(nil)))
		request.URL.RawQuery = query.Encode()
	default:
		timestamp := strconv.FormatInt(now.Unix(), 10)
		mac.Write(append([]byte(timestamp+"."), body...))
		request.Header.Set("Cepd-Timestamp", timestamp)
		request.Header.Set("Cepd-Signature", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
}

type object = map[string]any

// body uses each chat's plain text, in which nothing that an agent wrote is markup or a mention.
func (w *Webhook) body(m *Message) any {
	if w.Format == JSON {
		return m
	}
	var paragraphs []string
	for _, a := range m.Alerts {
		paragraphs = append(paragraphs, a.paragraph())
	}
	if m.More > 0 {
		paragraphs = append(paragraphs, fmt.Sprintf("Further matches, not listed: %d", m.More))
	}
	if w.Format == DingTalk {
		return object{"msgtype": "text", "text": object{"content": strings.Join(paragraphs, "\n\n")}}
	}
	var blocks []object
	for _, paragraph := range paragraphs {
		blocks = append(blocks, object{"type": "section", "text": object{"type": "plain_text", "emoji": false, "text": slackEscaper.Replace(paragraph)}})
	}
	return object{"text": m.Alerts[0].headline(), "mrkdwn": false, "blocks": blocks}
}

var (
	slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// Chats make links of URLs even in plain text.
	defanger = strings.NewReplacer("://", "[:]//", "www.", "www[.]")
)

// headline holds nothing that an agent can choose freely.
func (a Alert) headline() string {
	text := fmt.Sprintf("cepd [%s] %s: %s", a.Severity, a.Pattern, a.Action)
	if a.Mode == schemas.Shadow {
		text += " (in shadow)"
	}
	if a.Count > 1 {
		text += fmt.Sprintf(", %d times", a.Count)
	}
	return text
}

// paragraph stays under Slack's 3,000 characters for a section, even if every one is escaped.
func (a Alert) paragraph() string {
	quote := func(text string, characters int) string {
		return table.Clip(defanger.Replace(table.Safe(text)), characters)
	}
	return fmt.Sprintf("%s\n%s\nagent %s, session %s, %s UTC", a.headline(), quote(a.Reason, maxCharacters),
		quote(a.Agent, 80), quote(a.Session, 80), a.Time.UTC().Format(time.DateTime))
}
