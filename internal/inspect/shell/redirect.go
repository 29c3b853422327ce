package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/cepd/cepd/internal/inspect/filepaths"
)

type redirection struct {
	written  []string
	socket   bool
	reads    bool // input comes from a file
	discards bool // output goes to /dev/null
}

// redirect notes the files of a statement's redirections, and sets its input and output in s.
func (r *reader) redirect(list []*syntax.Redirect, s *scope) (effects redirection) {
	outer := *s
	for _, redirect := range list {
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			s.stdin = r.document(redirect, outer)
			continue
		case syntax.WordHdoc:
			s.stdin = r.streamOf(r.join(redirect.Word.Parts, unquoted, outer))
			continue
		}
		duplicates := redirect.Op == syntax.DplIn || redirect.Op == syntax.DplOut
		reads := redirect.Op == syntax.RdrIn || redirect.Op == syntax.DplIn
		ofOutput := !reads && (redirect.N == nil || redirect.N.Value == "1")
		for _, target := range r.expand(nil, redirect.Word, outer) {
			r.shown |= target.captures // an error would name the file
			if ofOutput && target.text == "/dev/null" {
				effects.discards = true
			} else if ofOutput {
				r.spills++
			}
			if duplicates && strings.Trim(target.text, "0123456789-") == "" {
				continue
			}
			name := filepaths.Join(r.dir, target.text)
			if host, found := socketHost(name); found {
				effects.socket = true
				r.reach(word{text: host})
			}
			if reads {
				s.stdin = stream{open: true, file: name != substitutedFile, source: name, download: r.isDownload(target)}
				effects.reads = true
				r.touch(target, read)
			} else if !isStandardStream(name) {
				s.writes = true
				effects.written = append(effects.written, name)
				r.touch(target, write)
			}
		}
	}
	return effects
}

var standardStreams = setOf("/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/tty")

// isStandardStream also holds for a descriptor that a script has opened, whose file was judged then.
func isStandardStream(name string) bool {
	return standardStreams[name] || len(name) == len("/dev/fd/3") && strings.HasPrefix(name, "/dev/fd/")
}

// socketHost reads Bash's /dev/tcp/HOST/PORT.
func socketHost(name string) (string, bool) {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return "", false
	}
	return strings.Replace(name[len("/dev/tcp/"):], "/", ":", 1), true
}

func (r *reader) document(redirect *syntax.Redirect, s scope) stream {
	if redirect.Hdoc == nil {
		return stream{open: true, known: true}
	}
	quoting := inDocument
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		quoting = verbatim
	}
	return r.streamOf(r.join(redirect.Hdoc.Parts, quoting, s))
}

// streamOf keeps the text even when parts of it are unknown: whoever reads it finds them as "$NAME".
func (r *reader) streamOf(values []word) stream {
	r.shown |= partOf(values)[0].captures
	return stream{open: true, known: len(values) == 1, text: values[0].text, download: values[0].download}
}
