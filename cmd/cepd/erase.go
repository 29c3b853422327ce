package main

import (
	"context"
	"net/url"
	"time"

	"github.com/cepd/cepd/internal/operator"
	"github.com/cepd/cepd/internal/operator/remote"
)

type eraseCommand struct {
	Daemon remote.Flags `embed:""`

	User   string `arg:"" help:"The user's id."`
	Status bool   `env:"-" help:"Erase nothing; say what still holds the data of an earlier erasure, and exit with 1 if anything does."`
	whyFlag
}

func (c *eraseCommand) Run(ctx context.Context) (err error) {
	var e operator.Erasure
	if c.Status {
		err = c.Daemon.Get(ctx, "/v1/erasures?user="+url.QueryEscape(c.User), &e)
	} else {
		body := c.body()
		body["user"] = c.User
		err = c.Daemon.Post(ctx, "/v1/erasures", body, &e)
	}
	if err != nil {
		return err
	}
	say("%d events and %d outcomes were erased from the archive at %s UTC.", e.Erased.Events, e.Erased.Outcomes, e.Time.Format(time.DateTime))
	for _, holder := range e.Holders {
		switch {
		case !holder.Holds:
			say("%s: has let go", holder.Name)
		case holder.Until.IsZero():
			say("%s: has rows of this user; erase again", holder.Name)
		default:
			say("%s: may hold the data until about %s UTC", holder.Name, holder.Until.UTC().Format(time.DateTime))
		}
	}
	if c.Status && !e.Done {
		return exitStatus(1)
	}
	return nil
}
