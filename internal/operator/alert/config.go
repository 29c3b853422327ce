// Package alert tells webhooks of matches, with retries and without storms.
package alert

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/cepd/cepd/internal/core/rule"
	"github.com/cepd/cepd/internal/text/duration"
	"github.com/cepd/cepd/schemas"
)

// The formats.
const (
	JSON     = "json"
	Slack    = "slack"
	DingTalk = "dingtalk"
	Feed     = "feed" // every match, for a SIEM
)

var (
	validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	variable  = regexp.MustCompile(`\$\{\w+\}`)
)

// Webhook is one receiver, and what it is told.
type Webhook struct {
	Name     string
	URL      string
	Format   string
	Secret   string            // signs each message
	Headers  map[string]string // sent with each, for authentication
	Severity schemas.Severity  // the least
	Patterns []string          // globs; empty is all
	Shadow   bool              // matches in shadow too
	Repeat   string            // how long further matches of a pattern and agent are only counted

	repeat time.Duration
}

// Load reads a file of webhooks. No error holds a URL or a secret.
func Load(path string) ([]Webhook, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	type alerts struct{ Webhooks []Webhook }
	var config alerts
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(config.Webhooks) == 0 {
		return nil, fmt.Errorf(`%s lists nothing under "webhooks"`, path)
	}
	for i := range config.Webhooks {
		w := &config.Webhooks[i]
		err := w.complete()
		if err == nil && slices.ContainsFunc(config.Webhooks[:i], func(other Webhook) bool { return other.Name == w.Name }) {
			err = fmt.Errorf("another is named %q: give each a name of its own", w.Name)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: webhook %d: %w", path, i+1, err)
		}
	}
	return config.Webhooks, nil
}

func (w *Webhook) complete() (err error) {
	expand := func(text string) string {
		return variable.ReplaceAllStringFunc(text, func(reference string) string {
			value := os.Getenv(reference[2 : len(reference)-1])
			if value == "" {
				err = fmt.Errorf("the variable %s is not set", reference)
			}
			return value
		})
	}
	w.URL, w.Secret = expand(w.URL), expand(w.Secret)
	for name, value := range w.Headers {
		if w.Headers[name] = strings.TrimSpace(expand(value)); !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(w.Headers[name]) {
			return fmt.Errorf("the header %q has a character that a header cannot hold", name)
		}
	}
	if w.Format == Feed {
		w.Severity, w.Shadow = cmp.Or(w.Severity, schemas.Info), true
	}
	w.Format, w.Severity = cmp.Or(w.Format, JSON), cmp.Or(w.Severity, schemas.High)
	w.Name = cmp.Or(w.Name, w.Format)
	switch address, bad := url.Parse(w.URL); {
	case err != nil:
		return err
	case !slices.Contains([]string{JSON, Slack, DingTalk, Feed}, w.Format):
		return fmt.Errorf("the format is json, feed, slack or dingtalk, not %q", w.Format)
	case !validName.MatchString(w.Name):
		return errors.New("a name is up to 64 letters, digits, - and _")
	case bad != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("the url must begin with https:// or http://")
	case !slices.Contains(rule.Severities, w.Severity):
		return fmt.Errorf("the severity is info, low, medium, high or critical, not %q", w.Severity)
	case w.Format == Slack && w.Secret != "":
		return errors.New("a Slack webhook takes no secret: its URL is one")
	}
	w.repeat, err = duration.Parse(cmp.Or(w.Repeat, "5m"))
	return err
}

func rank(severity schemas.Severity) int { return slices.Index(rule.Severities, severity) }

func (w *Webhook) wants(match *schemas.Outcome) bool {
	return max(0, rank(match.Severity)) >= rank(w.Severity) && (w.Shadow || match.Mode != schemas.Shadow) &&
		(len(w.Patterns) == 0 || rule.Fits(w.Patterns, match.Pattern))
}
