package ledger

import (
	"context"
	"fmt"
	"slices"

	"github.com/cepd/cepd/sink"
)

const rowsPerInsert = 1000

// Copier keeps the archive's table up to date. It copies everything once after
// each start, so a new archive gets the whole ledger; repeats are harmless.
type Copier struct {
	id     string
	copied int
}

// Copy inserts the entries that it has not inserted yet.
func (c *Copier) Copy(ctx context.Context, archive *sink.Archive, entries []Entry) error {
	if id := ID(entries); id != c.id || c.copied > len(entries) {
		c.id, c.copied = id, 0
	}
	for chunk := range slices.Chunk(entries[c.copied:], rowsPerInsert) {
		var batch sink.Batch
		for _, e := range chunk {
			// An altered entry keeps its hash, and would replace the true row.
			if e.Intact() {
				batch.Ledger = append(batch.Ledger, sink.LedgerEntry{
					Log: c.id, Number: e.Number, Time: e.Time, Who: e.Who, Action: e.Action, Subject: e.Subject,
					Why: e.Why, Detail: e.Detail, PreviousHash: e.PreviousHash, Hash: e.Hash,
				})
			}
		}
		if err := archive.Insert(ctx, &batch); err != nil {
			return err
		}
		c.copied += len(chunk)
	}
	return nil
}

// Copy is what the archive holds of every ledger.
type Copy []archivedEntry

type archivedEntry struct {
	ledger string
	Entry
}

// ReadCopy reads the archive's table. Read it before the ledger, which is then never behind.
func ReadCopy(ctx context.Context, archive *sink.Archive) (Copy, error) {
	rows, err := archive.Query(ctx, `SELECT log, number, time, who, action, subject, why, detail, previous_hash, hash
		FROM ledger ORDER BY log, number`, nil)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var copied Copy
	for {
		a := archivedEntry{Entry: Entry{Version: Version}}
		if more, err := rows.Scan(&a.ledger, &a.Number, &a.Time, &a.Who, &a.Action, &a.Subject, &a.Why, &a.Detail, &a.PreviousHash, &a.Hash); !more {
			return copied, err
		}
		copied = append(copied, a)
	}
}

// Compare adds to a verification where the archive's copy and the ledger disagree.
func (v *Verification) Compare(entries []Entry, copied Copy) {
	id := ID(entries)
	var others []string
	for _, a := range copied {
		switch {
		case a.ledger != id:
			others = append(others, a.ledger)
		case a.Number == 0 || !a.Intact():
			v.fail("the archive's copy of entry %d was altered", a.Number)
		case a.Number > uint64(len(entries)):
			v.fail("the archive has entry %d, which the ledger has lost", a.Number)
		case a.Hash != entries[a.Number-1].Hash:
			v.fail("the archive and the ledger differ in entry %d", a.Number)
		default:
			v.Archived++
		}
	}
	if behind := len(entries) - v.Archived; behind > 0 && v.OK {
		v.Notes = append(v.Notes, fmt.Sprintf("The archive lacks %d of the entries so far.", behind))
	}
	for _, other := range slices.Compact(others) {
		v.Notes = append(v.Notes, fmt.Sprintf("The archive also holds the ledger %s: another installation shares it, or this ledger was begun anew.", other))
	}
}
