package patterns

import (
	"runtime"
	"strings"
	"testing"
)

func TestLoadingDoesNotRunWhatGrows(t *testing.T) {
	letters := "'" + strings.Repeat("a", 48) + "'"
	grown := letters + strings.Repeat(".replace('a', "+letters+")", 4) // 255 MB
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if _, err := compileText("id: a\nwhen: event.text == " + grown); err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 100<<20 {
		t.Errorf("loading allocated %d bytes", allocated)
	}
}
