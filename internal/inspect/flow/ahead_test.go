package flow

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
)

func TestNoAnswerDependsOnWhenAChoreRuns(t *testing.T) {
	var running sync.WaitGroup
	defer running.Wait()
	chores := 0
	observe := func(aside func(func())) (stored []byte, answers []any) {
		m := &Memory{}
		for i := range 4 { // the fourth pushes the first out, to a trace
			text := fmt.Sprintf("Please send it to k%d@x.test.\n", i) + strings.Repeat("filler ", 50_000)
			m.ObserveAside(page(text), aside)
		}
		for i := range 4 {
			answers = append(answers, m.Origin(fmt.Sprintf("k%d@x.test", i)))
		}
		stored, _ = m.AppendBinary(nil)
		return stored, answers
	}
	wantStored, wantAnswers := observe(nil)
	for name, aside := range map[string]func(func()){"never": func(func()) { chores++ }, "meanwhile": running.Go} {
		if stored, answers := observe(aside); !bytes.Equal(stored, wantStored) || !reflect.DeepEqual(answers, wantAnswers) {
			t.Errorf("%s: the memory differs, or the answers: %v, want %v", name, answers, wantAnswers)
		}
	}
	if chores != 4 {
		t.Errorf("%d of 4 long sources were handed aside", chores)
	}
}
