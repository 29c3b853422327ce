package core

import "testing"

const byWorker = `
id: twice
by: [session, 'event.attrs.?worker.orValue("")']
within: 1m
window: {when: event.tool == "t", having: count > 1}
then: {action: deny}
---
id: overtime
when: event.kind == "output" && session.active > duration("40s")
then: {action: warn}
`

// workersLog has state of both patterns after its fifth record, which the rest depends on.
func workersLog(t *testing.T) []Record {
	h := start(t, byWorker, func(c *Config) { c.Partitions, c.Buckets = 2, 16 })
	h.at(0).send(`"tool":"t","attrs":{"worker":"1"}`, "")
	h.at(10).send(`"tool":"t","attrs":{"worker":"2"}`, "")
	h.at(20).send(`"tool":"t","attrs":{"worker":"1"},"session":"other"`, "")
	h.at(30).send(`"tool":"t"`, "")
	h.at(35).send(`"tool":"t","attrs":{"worker":"1"},"check":true`, "match deny twice, verdict deny twice")
	h.at(36).send(`"tool":"t","check":true`, "match deny twice, verdict deny twice")
	h.at(37).send(`"tool":"t","attrs":{"worker":"3"},"check":true`, "verdict allow")
	h.at(40).send(`"kind":"output"`, "")
	h.at(41).send(`"kind":"output"`, "match warn overtime, command warn overtime")
	return h.log
}

func TestPartsOfASessionAndItsActivitySurviveASnapshot(t *testing.T) {
	log := workersLog(t)
	e := New(Options{})
	for _, record := range log[:5] {
		e.Step(record)
	}
	restored, err := Restore(e.Snapshot(), Options{})
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range log[5:] {
		if got, want := summary(restored.Step(record).Outcomes), summary(e.Step(record).Outcomes); got != want {
			t.Errorf("record %d gave %q, want %q", record.Position, got, want)
		}
	}
}
