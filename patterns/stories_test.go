package patterns_test

import (
	"path/filepath"
	"testing"

	"github.com/cepd/cepd/patterntest"
)

func TestPlantedRequestsAskAndTheirTwinsPass(t *testing.T) {
	files, _ := filepath.Glob("testdata/stories/*.yaml")
	if len(files) == 0 {
		t.Fatal("no stories")
	}
	for _, profile := range []string{"builtin", "builtin:coding"} {
		for _, file := range files {
			t.Run(profile+"/"+filepath.Base(file), func(t *testing.T) { patterntest.Run(t, file, profile) })
		}
	}
}
