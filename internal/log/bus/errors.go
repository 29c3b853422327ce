package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// JetStream's error codes that nats.go has no names for.
const (
	codeNoPeers       jetstream.ErrorCode = 10005
	codeUnavailable   jetstream.ErrorCode = 10008
	codeNoStorage     jetstream.ErrorCode = 10047
	codeNeedsCluster  jetstream.ErrorCode = 10074
	codeStreamOffline jetstream.ErrorCode = 10118
)

func hasCode(err error, codes ...jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && slices.Contains(codes, api.ErrorCode)
}

// transient reports whether a cluster is still forming, or another daemon got there first.
func transient(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) ||
		hasCode(err, codeNoPeers, codeUnavailable, codeStreamOffline, jetstream.JSErrCodeStreamNameInUse)
}

func explain(err error) error {
	switch {
	case errors.Is(err, nats.ErrNoResponders), hasCode(err, jetstream.JSErrCodeJetStreamNotEnabled, jetstream.JSErrCodeJetStreamNotEnabledForAccount):
		return fmt.Errorf("%w: cepd needs JetStream (nats-server -js), and a daemon's token where there are accounts", err)
	case hasCode(err, codeNoStorage):
		return fmt.Errorf("%w: lower the streams' size limits, or raise the NATS server's max_file_store", err)
	case hasCode(err, codeNeedsCluster):
		return fmt.Errorf("%w: name a cluster with --nats", err)
	}
	return err
}
