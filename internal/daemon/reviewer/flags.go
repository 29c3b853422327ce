package reviewer

import (
	"errors"
	"net/url"
	"time"
)

// Flags name the reviewer, for kong.
type Flags struct {
	Reviewer        string        `placeholder:"URL" help:"An OpenAI-compatible API, such as http://localhost:11434/v1, whose model may clear the asks that patterns leave to it (default: none)."`
	ReviewerModel   string        `placeholder:"NAME" help:"The model's name there."`
	ReviewerKey     string        `env:"CEPD_REVIEWER_KEY" placeholder:"KEY" help:"Its key, if it needs one. Prefer the variable."`
	ReviewerTimeout time.Duration `default:"20s" help:"How long a review may take, waiting included. Then the ask stands."`
}

// Limits bound what one daemon asks of the reviewer, for kong.
type Limits struct {
	ReviewerConcurrency int `default:"4" help:"Reviews that one daemon has under way at once."`
	ReviewerRate        int `default:"60" help:"Reviews a minute, and in a burst, for one agent on one daemon. Further asks stand."`
}

// Timeout is 0 if there is no reviewer.
func (f Flags) Timeout() time.Duration {
	if f.Reviewer == "" {
		return 0
	}
	return f.ReviewerTimeout
}

// Check refuses flags that make no sense.
func (f Flags) Check() error {
	if f.Reviewer == "" && f.ReviewerModel == "" {
		return nil
	}
	address, err := url.Parse(f.Reviewer)
	switch {
	case f.Reviewer == "" || f.ReviewerModel == "":
		return errors.New("--reviewer and --reviewer-model go together")
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return errors.New("--reviewer must be an http or https URL, such as http://localhost:11434/v1")
	case f.ReviewerTimeout < time.Second:
		return errors.New("--reviewer-timeout must be at least 1s")
	}
	return nil
}

// Check refuses limits that would leave a reviewer idle.
func (l Limits) Check(of Flags) error {
	if of.Reviewer != "" && min(l.ReviewerConcurrency, l.ReviewerRate) < 1 {
		return errors.New("--reviewer-concurrency and --reviewer-rate must be at least 1")
	}
	return of.Check()
}
