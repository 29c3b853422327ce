package turns

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const (
	small = 400
	huge  = 900_000
)

type notices struct{ slowed []string }

func (*notices) Waited(time.Duration)           {}
func (n *notices) Slowed(agent, session string) { n.slowed = append(n.slowed, agent+"/"+session) }

// simulate runs a test on a clock that moves only when all its goroutines wait.
func simulate(t *testing.T, test func(t *testing.T, turns *Turns, told *notices)) {
	synctest.Test(t, func(t *testing.T) {
		turns, told := new(Turns), new(notices)
		turns.Serve(1, told)
		defer turns.Judging()()
		test(t, turns, told)
	})
}

func from(agent string, size int) Event {
	return Event{Source: new(Source), Agent: agent, Session: "s", Size: size}
}

// waited returns how long an event had to wait.
func waited(t *testing.T, turns *Turns, e Event) time.Duration {
	t.Helper()
	began := time.Now()
	if err := turns.Wait(t.Context(), e); err != nil {
		t.Fatal(err)
	}
	return time.Since(began)
}

// A load gives a neighbour's next event, and what judging it takes.
type load func(random *rand.Rand) (agent string, size int, cost time.Duration)

// contend runs a lane for a while, with a neighbour that sends as fast as it may.
// It returns the quiet agent's sorted waits for a verdict, and the part of the time that went to the neighbour.
func contend(t *testing.T, turns *Turns, next load) (waits []time.Duration, share float64) {
	type stored struct {
		Event
		cost   time.Duration
		judged chan struct{}
	}
	const length = 20 * time.Second
	ctx, cancel := context.WithTimeout(t.Context(), length)
	defer cancel()
	log, busy := make(chan stored, 1<<16), make(chan time.Duration)
	go func() {
		var sum time.Duration
		for s := range log {
			time.Sleep(s.cost)
			turns.Judged(s.Agent, s.Size, s.cost)
			if sum += s.cost; s.judged != nil {
				close(s.judged)
			}
		}
		busy <- sum
	}()
	turns.Try(from("quiet", 1))
	go func() {
		for random, source := rand.New(rand.NewPCG(1, 2)), new(Source); ctx.Err() == nil; {
			agent, size, cost := next(random)
			if e := (Event{source, agent, "s", size}); turns.Wait(ctx, e) == nil {
				log <- stored{Event: e, cost: cost}
			}
		}
	}()
	for random := rand.New(rand.NewPCG(1, 3)); ctx.Err() == nil; {
		began, check := time.Now(), stored{Event: from("quiet", small), judged: make(chan struct{})}
		if !turns.Try(check.Event) {
			t.Error("the quiet agent had to wait for a turn")
		}
		log <- check
		<-check.judged
		waits = append(waits, time.Since(began))
		time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
	}
	synctest.Wait()
	close(log)
	slices.Sort(waits)
	return waits, float64(<-busy) / float64(length)
}

func TestAQuietAgentWaitsLittleBesideAnyNeighbour(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		next       load
		p90, worst time.Duration
		leastShare float64
	}{
		"a flood": {func(*rand.Rand) (string, int, time.Duration) { return "loud", 4000, ms / 4 }, 5 * ms, 5 * ms, 0.99},
		"a flood under many names": {func(r *rand.Rand) (string, int, time.Duration) {
			return fmt.Sprint(r.IntN(10_000)), 4000, ms / 4
		}, 5 * ms, 5 * ms, 0.99},
		"small and dear events": {func(*rand.Rand) (string, int, time.Duration) { return "loud", small, 2 * ms }, 5 * ms, 200 * ms, 0.99},
		"large and dear events": {func(*rand.Rand) (string, int, time.Duration) { return "loud", huge, 60 * ms }, ms, 60 * ms, 0.04},
		"all sizes": {func(r *rand.Rand) (string, int, time.Duration) {
			size := 100 << r.IntN(12)
			return "loud", size, time.Duration(size) * 40
		}, 10 * ms, 10 * ms, 0.99},
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, func(t *testing.T, turns *Turns, told *notices) {
				waits, share := contend(t, turns, c.next)
				if p90, worst := waits[len(waits)*9/10], waits[len(waits)-1]; p90 > c.p90 || worst > c.worst {
					t.Errorf("the quiet agent's p90 is %v, and its longest wait %v", p90, worst)
				}
				if share < c.leastShare {
					t.Errorf("the neighbour had only %.3f of the lane", share)
				}
				if name != "a flood under many names" && !slices.Equal(told.slowed, []string{"loud/s"}) {
					t.Errorf("told %v", told.slowed)
				}
			})
		})
	}
}

func TestAFloodLeavesASmallMachineRoom(t *testing.T) {
	simulate(t, func(t *testing.T, turns *Turns, _ *notices) {
		turns.Cores = 4
		_, share := contend(t, turns, func(*rand.Rand) (string, int, time.Duration) { return "loud", 4000, time.Millisecond / 4 })
		if share < 0.24 || share > 0.28 {
			t.Errorf("the neighbour had %.3f of the lane, want a quarter", share)
		}
	})
}

func TestAnAgentAloneNeverRests(t *testing.T) {
	simulate(t, func(t *testing.T, turns *Turns, told *notices) {
		for range 100 {
			if d := waited(t, turns, from("a", huge)); d > 0 {
				t.Fatalf("it waited %v", d)
			}
			turns.Judged("a", huge, 300*time.Millisecond)
		}
		if len(told.slowed) > 0 {
			t.Errorf("told %v", told.slowed)
		}
	})
}

func TestARestHoldsBackOnlyLargeEvents(t *testing.T) {
	simulate(t, func(t *testing.T, turns *Turns, _ *notices) {
		turns.Try(from("other", small))
		turns.Judged("other", small, 0)
		turns.Try(from("a", huge))
		turns.Judged("a", huge, time.Minute)
		rested := make(chan time.Duration)
		go func() { rested <- waited(t, turns, from("a", huge)) }()
		synctest.Wait()
		if d := waited(t, turns, from("a", small)); d > 0 {
			t.Errorf("a small event waited %v", d)
		}
		turns.Judged("a", small, 0)
		if d := <-rested; d != longestRest {
			t.Errorf("a large event waited %v", d)
		}
	})
}

func TestSmallEventsDoNotOvertakeALargeOne(t *testing.T) {
	simulate(t, func(t *testing.T, turns *Turns, _ *notices) {
		turns.Try(from("a", small))
		admitted := make(chan int, 2)
		for _, size := range []int{huge, small} {
			go func() {
				waited(t, turns, from("a", size))
				admitted <- size
			}()
			synctest.Wait()
		}
		turns.Judged("a", small, 0)
		if synctest.Wait(); len(admitted) != 1 || <-admitted != huge {
			t.Fatal("the large event did not go first, and alone")
		}
		turns.Judged("a", huge, 0)
		<-admitted
	})
}

func TestAnEventThatIsNeverJudgedIsGivenUp(t *testing.T) {
	simulate(t, func(t *testing.T, turns *Turns, _ *notices) {
		turns.Try(from("a", huge))
		ctx, cancel := context.WithTimeout(t.Context(), patience/2)
		defer cancel()
		if turns.Wait(ctx, from("a", small)) == nil {
			t.Error("an event went beside a huge one")
		}
		if d := waited(t, turns, from("a", small)); d > patience {
			t.Errorf("it waited %v", d)
		}
		time.Sleep(2 * tellEvery)
		if turns.Try(from("b", small)); len(turns.accounts) != 1 {
			t.Errorf("%d agents are remembered", len(turns.accounts))
		}
	})
}

func TestNothingWaitsUnlessAllPartitionsAreJudgedHere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns := new(Turns)
		turns.Serve(2, new(notices))
		defer turns.Judging()()
		if waited(t, turns, from("a", huge))+waited(t, turns, from("a", huge)) > 0 {
			t.Error("an event waited for another daemon's lane")
		}
		time.AfterFunc(time.Millisecond, turns.Judging())
		if d := waited(t, turns, from("a", huge)) + waited(t, turns, from("a", huge)); d != time.Millisecond {
			t.Errorf("it waited %v, and not until the lane had left", d)
		}
	})
}
