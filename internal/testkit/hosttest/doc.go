// Package hosttest drives the real Claude Code, Codex and Gemini CLI against a scripted model. `make test-hosts` runs it.
package hosttest
