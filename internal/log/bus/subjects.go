package bus

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cepd/cepd/internal/core"
	"github.com/cepd/cepd/schemas"
)

// The log stores
//
//	cepd.log.<bucket>.agent.<agent>   what was published to cep.events.<agent>.<session>
//	cepd.log.<bucket>.control         control records for one bucket
//	cepd.log.all.control              control records for every lane
//	cepd.log.config.control           the configurations, for every lane
//	cepd.log.wide.control             control records for the wide lane
//
// The outputs store cepd.out.<rest> and deliver it as cep.<rest>, so subscribers
// see only what the stream took. The journal stores cepd.journal.<lane>.
const (
	logPrefix     = "cepd.log."
	outputPrefix  = "cepd.out."
	journalPrefix = "cepd.journal."

	// GlobalControl is the log subject that every lane reads.
	GlobalControl = logPrefix + "all.control"
	// ConfigControl is the log subject of the configurations, which every lane reads.
	ConfigControl = logPrefix + "config.control"
	// WideControl is the log subject that only the wide lane reads.
	WideControl = logPrefix + "wide.control"
)

// BucketControl is the log subject of one bucket's control records.
func BucketControl(bucket int) string { return logPrefix + strconv.Itoa(bucket) + ".control" }

// BucketFilter matches a bucket's events and control records.
func BucketFilter(bucket int) string { return logPrefix + strconv.Itoa(bucket) + ".>" }

// PartitionOf returns the partition that a bucket belongs to.
func PartitionOf(bucket, partitions int) int { return bucket % partitions }

// PartitionFilters returns the log subjects that a partition reads. For a single
// partition it returns none: that reads the whole log, which is the fastest.
func (l Layout) PartitionFilters(partition, partitions int) []string {
	if partitions == 1 {
		return nil
	}
	filters := []string{GlobalControl, ConfigControl}
	for bucket := partition; bucket < l.Buckets; bucket += partitions {
		filters = append(filters, BucketFilter(bucket))
	}
	return filters
}

// WideFilters returns the log subjects that the wide lane reads.
func WideFilters() []string { return []string{GlobalControl, ConfigControl, WideControl} }

// Record turns a message of the log into the engine's input. Only the stored
// subject, which no agent chooses, makes it a control record.
func Record(subject string, sequence uint64, stored time.Time, data []byte) core.Record {
	record := core.Record{Position: sequence, Time: stored.UnixNano(), Data: data}
	bucket, rest, _ := strings.Cut(strings.TrimPrefix(subject, logPrefix), ".")
	record.Bucket, _ = strconv.Atoi(bucket) // 0 for a control subject that names no bucket
	if rest == "control" {
		record.Control = true
		return record
	}
	record.Agent = agentOf(strings.TrimPrefix(rest, "agent."))
	return record
}

func agentOf(token string) string {
	agent, err := schemas.UnescapeToken(token)
	if err != nil {
		// Differing from the body's agent, this makes the event invalid and says why.
		return fmt.Sprintf("%s (not escaped as upper-case %%XX)", token)
	}
	return agent
}

// PublicSubject is where subscribers see an outcome.
func PublicSubject(outcome *schemas.Outcome) string {
	switch outcome.Type {
	case schemas.TypeVerdict:
		return schemas.VerdictSubject(outcome.Agent, outcome.Session)
	case schemas.TypeCommand:
		return schemas.ControlSubject(outcome.Agent, outcome.Session)
	default:
		return schemas.MatchSubject(outcome.Pattern)
	}
}

// OutcomeSubject is where to store an outcome, so that it is kept and then
// delivered on its public subject.
func OutcomeSubject(outcome *schemas.Outcome) string { return storedSubject(PublicSubject(outcome)) }

func storedSubject(public string) string { return outputPrefix + strings.TrimPrefix(public, "cep.") }

// JournalSubject is where a lane records what it has judged.
func JournalSubject(lane string) string { return journalPrefix + lane }
