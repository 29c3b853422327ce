package bus

import (
	"fmt"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/schemas"
)

const (
	daemonAccount = "CEPD"
	agentAccount  = "CEPD_AGENTS"

	allEvents  = "cep.events.*.*"
	allResumes = "cep.resume.*.*"

	// maxPayload lets an event well over the size limit in, to be archived and
	// answered, and lets out a verdict that carries a whole modified event.
	maxPayload = 4 << 20
)

// accountsTemplate keeps the streams out of the agents' reach. A client chooses
// its reply subject, and the server writes there whatever the client's
// permissions: only an account's border stops that. The mappings turn such
// replies away from the subjects that agents trust.
const accountsTemplate = `accounts {
  CEPD {
    jetstream: enabled
    exports: [
      {service: "cep.events.*.*", accounts: [CEPD_AGENTS], response_threshold: "30s"}
      {service: "cep.resume.*.*", accounts: [CEPD_AGENTS], response_threshold: "1s"}
      {stream: "cep.verdicts.>", accounts: [CEPD_AGENTS]}
      {stream: "cep.control.>", accounts: [CEPD_AGENTS]}
      {stream: "cep.matches.>", accounts: [CEPD_AGENTS]}
      {stream: "cep.missed.>", accounts: [CEPD_AGENTS]}
    ]
    users: [
%s    ]
  }
  CEPD_AGENTS {
    imports: [
      {service: {account: CEPD, subject: "cep.events.*.*"}}
      {service: {account: CEPD, subject: "cep.resume.*.*"}}
      {stream: {account: CEPD, subject: "cep.verdicts.>"}}
      {stream: {account: CEPD, subject: "cep.control.>"}}
      {stream: {account: CEPD, subject: "cep.matches.>"}}
      {stream: {account: CEPD, subject: "cep.missed.>"}}
    ]
    mappings {
      "cep.verdicts.>": "refused.cep.verdicts.>"
      "cep.control.>": "refused.cep.control.>"
      "cep.matches.>": "refused.cep.matches.>"
      "cep.missed.>": "refused.cep.missed.>"
    }
    users: [
%s    ]
  }
}
`

// JetStreamConfig is the part of a NATS server's configuration that makes it keep events as the embedded server does.
// It is apart from ServerConfig, since it would replace a server's own jetstream block.
const JetStreamConfig = `jetstream {
  # What a power cut can lose. The server's default is 2 minutes.
  sync_interval: "10s"
  # Past this backlog the server drops events, and a publisher that waits for no acknowledgement is not told.
  max_buffered_msgs: 1000000
  max_buffered_size: 256MB
}
`

// ServerConfig returns the part of a NATS server's configuration that gives
// these credentials the rights they have on the embedded server.
func ServerConfig(credentials []creds.Credential) string {
	var daemons, others strings.Builder
	for _, c := range credentials {
		users, rights := &daemons, ""
		if p := permissions(c.Identity); p != nil {
			users = &others
			rights = fmt.Sprintf(", permissions: {\n        publish: %s\n        subscribe: %s\n      }", grant(p.Publish), grant(p.Subscribe))
		}
		fmt.Fprintf(users, "      # %s %s\n      {user: %q, password: %q%s}\n", c.Kind, schemas.EscapeToken(c.Name), c.ID, c.Bcrypt, rights)
	}
	return fmt.Sprintf("max_payload: %d\n"+accountsTemplate, maxPayload, &daemons, &others)
}

func grant(p *server.SubjectPermission) string {
	verb, subjects := "allow", p.Allow
	if len(subjects) == 0 {
		verb, subjects = "deny", p.Deny
	}
	return fmt.Sprintf(`{%s: ["%s"]}`, verb, strings.Join(subjects, `", "`))
}

// permissions returns nil, which is no restriction, for a daemon alone.
func permissions(who creds.Identity) *server.Permissions {
	publish := &server.SubjectPermission{Deny: []string{">"}}
	subscribe := &server.SubjectPermission{Deny: []string{">"}}
	outcomes := []string{"cep.verdicts.>", "cep.control.>", "cep.matches.>"}
	switch who.Kind {
	case creds.Daemon:
		return nil
	case creds.Operator:
		subscribe = &server.SubjectPermission{Allow: outcomes}
	case creds.Anonymous:
		publish = &server.SubjectPermission{Allow: []string{allEvents, allResumes}}
		subscribe = &server.SubjectPermission{Allow: append(outcomes, "cep.missed.>", "_INBOX.>")}
	case creds.Agent:
		own := "." + schemas.EscapeToken(who.Name)
		publish = &server.SubjectPermission{Allow: []string{"cep.events" + own + ".*", "cep.resume" + own + ".*"}}
		subscribe = &server.SubjectPermission{Allow: []string{
			"cep.verdicts" + own + ".>", "cep.control" + own + ".>", "cep.missed" + own + ".>", "_INBOX.>",
		}}
	}
	return &server.Permissions{Publish: publish, Subscribe: subscribe}
}
