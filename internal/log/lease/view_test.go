package lease

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func spread(v *View, tasks []string) int {
	counts := v.counts(tasks)
	var held []int
	for _, daemon := range v.Members {
		held = append(held, counts[daemon])
	}
	return slices.Max(held) - slices.Min(held)
}

func TestTasksThatGoToTheirHeirsEndUpEvenlySpread(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		v := &View{Holders: map[string]Holder{}}
		for i := range 2 + random.IntN(5) {
			v.Members = append(v.Members, fmt.Sprint("d", i))
		}
		for i := range 1 + random.IntN(17) {
			v.Holders[fmt.Sprint(i)] = Holder{Daemon: v.Members[random.IntN(1+random.IntN(len(v.Members)))]}
		}
		tasks := slices.Sorted(maps.Keys(v.Holders))

		for moves := 0; ; moves++ {
			over := slices.IndexFunc(tasks, func(task string) bool {
				daemon := v.Holders[task].Daemon
				return v.counts(tasks)[daemon] > v.quota(daemon, tasks)
			})
			if over < 0 {
				break
			}
			if v.Holders[tasks[over]] = (Holder{Daemon: v.heirs(tasks)[tasks[over]]}); moves == len(tasks) {
				t.Fatalf("seed %d: more handovers than tasks", seed)
			}
		}
		if spread(v, tasks) > 1 {
			t.Fatalf("seed %d: after the handovers, %v", seed, v.counts(tasks))
		}

		dead := v.Members[random.IntN(len(v.Members))]
		for task, heir := range v.heirs(tasks) {
			if v.Holders[task].Daemon == dead {
				v.Holders[task] = Holder{Daemon: heir}
			}
		}
		v.Members = slices.DeleteFunc(v.Members, func(daemon string) bool { return daemon == dead })
		if spread(v, tasks) > 1 || v.counts(tasks)[dead] > 0 {
			t.Fatalf("seed %d: after %s died, %v", seed, dead, v.counts(tasks))
		}
	}
}
