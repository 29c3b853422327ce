package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/cepd/cepd/internal/access/creds"
	"github.com/cepd/cepd/internal/log/bus"
	"github.com/cepd/cepd/internal/text/duration"
	"github.com/cepd/cepd/internal/text/table"
)

type credsCommand struct {
	Data            string `default:"./cepd-data" type:"path" placeholder:"DIR" help:"The daemon's data folder (default: ${default})."`
	CredentialsFile string `type:"path" placeholder:"FILE" help:"The file of credentials (default: credentials.json in the data folder)."`

	Agent      credsAgent      `cmd:"" help:"Print a new token with which an agent acts as itself only."`
	Operator   credsOperator   `cmd:"" help:"Print a new token for a person who approves, releases and changes patterns."`
	Daemon     credsIssue      `cmd:"" help:"Print a new token for 'cepd serve --nats', with all rights to the streams."`
	List       credsList       `cmd:"" help:"List the credentials, without their secrets."`
	Revoke     credsRevoke     `cmd:"" help:"Revoke one token by its id, or all of a name."`
	NATSConfig credsNATSConfig `cmd:"" name:"nats-config" help:"Print the accounts and users for an external NATS server."`
}

func (c *credsCommand) store() *creds.Store {
	return bus.Flags{CredentialsFile: c.CredentialsFile}.Store(c.Data)
}

// Issuing a token has no effect on an external server until its operator acts.
const externalReminder = "With an external NATS server, save 'cepd creds nats-config' again and reload that server."

type credsIssue struct {
	Name    string `arg:"" help:"The name that its events or decisions carry."`
	Expires string `placeholder:"DURATION" help:"How long it works, such as 12h or 90d (default: for ever)."`
}

type credsAgent struct {
	credsIssue
	// No variable fills these in: CEPD_ROLE and its like are an agent's own claims.
	Role string `env:"-" help:"The role that its events have, whatever they claim."`
	User string `env:"-" help:"Likewise the id of their user."`
	Team string `env:"-" help:"Likewise the team of their user."`
	Env  string `env:"-" help:"Likewise their environment."`
}

func (c *credsAgent) Run(parent *credsCommand) error {
	return c.issue(parent.store(), creds.Agent, creds.Fixed{Role: c.Role, User: c.User, Team: c.Team, Env: c.Env})
}

func (c *credsIssue) Run(parent *credsCommand) error {
	return c.issue(parent.store(), creds.Daemon, creds.Fixed{})
}

type credsOperator struct {
	credsIssue
	Role string `env:"-" enum:"viewer,approver,admin" default:"admin" help:"viewer, approver or admin (default: ${default})."`
}

func (c *credsOperator) Run(parent *credsCommand) error {
	if c.Role == string(creds.Admin) {
		c.Role = "" // as in the first format
	}
	return c.issue(parent.store(), creds.Operator, creds.Fixed{Role: c.Role})
}

func (c *credsIssue) issue(store *creds.Store, kind creds.Kind, fixed creds.Fixed) error {
	grant := creds.Grant{Fixed: fixed}
	if c.Expires != "" {
		length, err := duration.Parse(c.Expires)
		if err != nil {
			return fmt.Errorf("--expires: %w", err)
		}
		grant.Expires = time.Now().Add(length).UTC().Truncate(time.Second)
	}
	token, err := store.IssueWith(creds.Identity{Kind: kind, Name: c.Name}, grant)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Added %s %q to %s.\nSet CEPD_TOKEN to this token, which is shown only now.\n%s\n", kind, c.Name, store.Path(), externalReminder)
	_, err = fmt.Println(token)
	return err
}

type credsList struct {
	Format table.Format `default:"table" enum:"table,json,tsv,csv" help:"One of ${enum}."`
}

func (c *credsList) Run(parent *credsCommand) error {
	all, err := parent.store().List()
	if err != nil {
		return err
	}
	out := table.New(os.Stdout, c.Format, "id", "kind", "name", "created", "expires", "role", "user", "team", "env")
	for _, held := range all {
		var expires any = ""
		if !held.Expires.IsZero() {
			expires = held.Expires
		}
		if held.Kind == creds.Operator {
			held.Role = string(held.OperatorRole())
		}
		if err := out.Row(held.ID, string(held.Kind), held.Name, held.Created, expires, held.Role, held.User, held.Team, held.Env); err != nil {
			return err
		}
	}
	return out.Flush()
}

type credsRevoke struct {
	Which string `arg:"" name:"id-or-name" help:"An id from 'cepd creds list', a name, or the token itself."`
}

func (c *credsRevoke) Run(parent *credsCommand) error {
	revoked, err := parent.store().Revoke(c.Which)
	if err != nil {
		return err
	}
	for _, credential := range revoked {
		fmt.Printf("Revoked %s of %s %q.\n", credential.ID, credential.Kind, credential.Name)
	}
	fmt.Fprintln(os.Stderr, externalReminder)
	return nil
}

type credsNATSConfig struct {
	JetStream bool `name:"jetstream" help:"Add the embedded server's sync interval and queue sizes, for a server that has no jetstream block of its own."`
}

func (c *credsNATSConfig) Run(parent *credsCommand) error {
	all, err := parent.store().List()
	if err != nil {
		return err
	}
	// A NATS server with no users at all admits everyone.
	if !slices.ContainsFunc(all, func(issued creds.Credential) bool { return issued.Kind == creds.Daemon }) {
		return errors.New("the daemon needs a token to connect with: run 'cepd creds daemon NAME' first")
	}
	config := bus.ServerConfig(slices.DeleteFunc(all, func(issued creds.Credential) bool { return issued.Expired(time.Now()) }))
	if c.JetStream {
		config += bus.JetStreamConfig
	} else {
		fmt.Fprint(os.Stderr, "Put these settings in the server's own jetstream block or, if it has none, add --jetstream:\n"+bus.JetStreamConfig)
	}
	_, err = fmt.Print(config)
	return err
}
