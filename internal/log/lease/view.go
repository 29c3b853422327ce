package lease

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Holder is a lease's stored value.
type Holder struct {
	Daemon  string `json:"daemon"`
	Problem string `json:"problem,omitempty"`
	// Standby is a daemon that is ready to take over. It is not stored, as that daemon says so itself.
	Standby string `json:"standby,omitempty"`
}

// member is what a daemon says of itself.
type member struct {
	Standby map[string]bool `json:"standby,omitempty"` // by task, whether it is ready
	Cold    bool            `json:"cold,omitempty"`    // it never stands by
}

// View is who held what at one moment.
type View struct {
	Time     time.Time
	Members  []string
	Holders  map[string]Holder          // by task
	Standbys map[string]map[string]bool // by task and daemon, whether it is ready
	Cold     []string                   // the members that never stand by
}

func (v *View) readyStandby(task, holder string) string {
	for _, daemon := range v.Members {
		if daemon != holder && v.Standbys[task][daemon] {
			return daemon
		}
	}
	return ""
}

func (v *View) counts(tasks []string) map[string]int {
	counts := map[string]int{}
	for _, task := range tasks {
		counts[v.Holders[task].Daemon]++
	}
	return counts
}

// quota is how many of the tasks a daemon should hold. The odd ones go to those
// who hold most already, so that nothing moves without need.
func (v *View) quota(daemon string, tasks []string) int {
	ranked, counts := slices.Clone(v.Members), v.counts(tasks)
	if !slices.Contains(ranked, daemon) {
		ranked = append(ranked, daemon)
	}
	slices.SortFunc(ranked, func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	if slices.Index(ranked, daemon) < len(tasks)%len(ranked) {
		return len(tasks)/len(ranked) + 1
	}
	return len(tasks) / len(ranked)
}

// heirs says who is next in line for each task: if its holder went, that one's
// tasks would go in turn to whoever has fewest. Every daemon comes to the same answer.
func (v *View) heirs(tasks []string) map[string]string {
	heirs, without := map[string]string{}, map[string]map[string]int{}
	for _, task := range tasks {
		holder, held := v.Holders[task]
		others := slices.DeleteFunc(slices.Clone(v.Members), func(daemon string) bool { return daemon == holder.Daemon })
		if !held || len(others) == 0 {
			continue
		}
		if without[holder.Daemon] == nil {
			without[holder.Daemon] = v.counts(tasks)
		}
		counts := without[holder.Daemon]
		heirs[task] = slices.MinFunc(others, func(a, b string) int { return cmp.Or(counts[a]-counts[b], cmp.Compare(a, b)) })
		counts[heirs[task]]++
	}
	return heirs
}

// look reads the bucket. Listing keys through the stream needs no consumer,
// which is slow to make in a cluster and can stall unseen.
func (k *Keeper) look(ctx context.Context) (*View, error) {
	prefix := "$KV." + k.Bucket.Bucket() + "."
	info, err := k.Stream.Info(ctx, jetstream.WithSubjectFilter(prefix+">"))
	if err != nil {
		return nil, err
	}
	view := &View{Time: time.Now(), Holders: map[string]Holder{}, Standbys: map[string]map[string]bool{}}
	for _, subject := range slices.Sorted(maps.Keys(info.State.Subjects)) {
		var holder Holder
		var said member
		var revision uint64
		key := strings.TrimPrefix(subject, prefix)
		if task, is := strings.CutPrefix(key, taskPrefix); is {
			if revision, err = k.read(ctx, key, &holder); revision != 0 {
				view.Holders[task] = holder
			}
		} else if revision, err = k.read(ctx, key, &said); revision != 0 {
			view.add(strings.TrimPrefix(key, memberPrefix), said)
		}
		if err != nil {
			return nil, err
		}
	}
	return view, nil
}

func (v *View) add(daemon string, said member) {
	if v.Members = append(v.Members, daemon); said.Cold {
		v.Cold = append(v.Cold, daemon)
	}
	for task, ready := range said.Standby {
		if v.Standbys[task] == nil {
			v.Standbys[task] = map[string]bool{}
		}
		v.Standbys[task][daemon] = ready
	}
}

// read returns revision 0 for a key that is not there.
func (k *Keeper) read(ctx context.Context, key string, value any) (revision uint64, err error) {
	entry, err := k.Bucket.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return entry.Revision(), json.Unmarshal(entry.Value(), value)
}
