package loadgen_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/cepd/cepd/internal/agent/loadgen"
	"github.com/cepd/cepd/schemas"
)

func TestSeedDecidesTheEvents(t *testing.T) {
	options := loadgen.Options{Events: 500, Seed: 1, Agents: 3, Sessions: 5, Leaks: 0.5}
	first, again := slices.Collect(loadgen.Events(options)), slices.Collect(loadgen.Events(options))
	options.Seed++
	other := slices.Collect(loadgen.Events(options))
	if len(first) != 500 || !reflect.DeepEqual(first, again) || reflect.DeepEqual(first[0].User, other[0].User) || first[0].Session == other[0].Session {
		t.Errorf("%d events; the first are %+v, %+v and %+v", len(first), first[0], again[0], other[0])
	}
}

func TestSessionsAreOrderedAndShapedAsAsked(t *testing.T) {
	for _, leaks := range []float64{0, 1} {
		open, agents, most := map[string]bool{}, map[string]bool{}, 0 // open says whether the session has leaked
		for e := range loadgen.Events(loadgen.Options{Events: 2000, Agents: 3, Sessions: 5, Leaks: leaks}) {
			leaked, started := open[e.Session]
			if started == (e.Kind == schemas.KindSessionStart) {
				t.Fatalf("%+v is out of order", e)
			}
			open[e.Session], agents[e.Agent] = leaked || slices.Contains(e.Labels, "external"), true
			if most = max(most, len(open)); e.Kind == schemas.KindSessionEnd {
				if delete(open, e.Session); leaked != (leaks == 1) {
					t.Fatalf("with leaks %v, %s leaked: %v", leaks, e.Session, leaked)
				}
			}
		}
		if most != 5 || len(agents) != 3 {
			t.Errorf("%d sessions at once, of %d agents", most, len(agents))
		}
	}
}
