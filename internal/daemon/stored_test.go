package daemon_test

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/testkit/cepdtest"
	"github.com/cepd/cepd/internal/testkit/chtest"
	"github.com/cepd/cepd/internal/testkit/daemontest"
	"github.com/cepd/cepd/schemas"
)

// testdata/README.md says when to add a folder, and how.
var keepAs = flag.String("keep-as", "", "keep this version's data folder as NAME.tar.gz, beside the earlier ones")

// State expires by the log's clock, so a folder that is opened years later needs long windows.
var (
	lasting     = strings.ReplaceAll(guard+perUser, "within: 1h", "within: 3650d")
	lastingArgs = []string{"--session-idle", "87600h", "--approval-timeout", "0", "--retention-days", "0"}
)

func TestAStoredFolderOpens(t *testing.T) {
	t.Parallel()
	chtest.Install(t)
	testKeptFolders(t, "testdata/stored", makeStored, wantStored)
}

// testKeptFolders holds each release's data folder, and one that is written now, to the same expectations.
func testKeptFolders(t *testing.T, dir string, write func(*testing.T) string, want func(*testing.T, string)) {
	archives, err := filepath.Glob(dir + "/*.tar.gz")
	if err != nil || len(archives) == 0 && *keepAs == "" {
		t.Fatalf("no folder is kept: %v", err)
	}
	for _, archive := range archives {
		t.Run(filepath.Base(archive), func(t *testing.T) {
			t.Parallel()
			data := t.TempDir()
			tar(t, "-xzf", archive, "-C", data)
			want(t, data)
		})
	}
	t.Run("this version", func(t *testing.T) {
		t.Parallel()
		data := write(t)
		if *keepAs != "" {
			tar(t, "-czf", dir+"/"+*keepAs+".tar.gz", "--owner=0", "--group=0", "--numeric-owner", "-C", data, ".")
		}
		want(t, data)
	})
}

func tar(t *testing.T, args ...string) {
	if output, err := exec.Command("tar", args...).CombinedOutput(); err != nil {
		t.Fatalf("tar: %v\n%s", err, output)
	}
}

// makeStored leaves a folder as a crash does: an archive, a snapshot of every
// lane, and behind them records that are only in the log and the journal.
func makeStored(t *testing.T) string {
	first := cepdtest.Start(t, cepdtest.Options{Patterns: lasting, ClickHouse: "local", Args: append([]string{"--partitions", "2"}, lastingArgs...)})
	must(t, os.WriteFile(filepath.Join(first.Data, "test-token"), []byte(first.OperatorToken("op")), 0o600))
	remember(t, first.HTTP, "snapshot-")
	wantVerdict(t, first.HTTP, call("asking", "deploy", `"id":"e"`), schemas.Ask)
	for i := range 40 {
		post(t, first.HTTP, call(fmt.Sprint("shop", i), "buy", `"user":{"id":"u"}`))
	}
	first.Stop()
	second := cepdtest.Start(t, cepdtest.Options{Data: first.Data, Sources: []string{first.PatternsFile}, Args: lastingArgs})
	remember(t, second.HTTP, "tail-")
	second.Kill()
	return first.Data
}

func wantStored(t *testing.T, data string) {
	d := cepdtest.Start(t, cepdtest.Options{Data: data, Patterns: lasting, ClickHouse: "local", Args: lastingArgs})
	wantRemembered(t, d.HTTP, "snapshot-")
	wantRemembered(t, d.HTTP, "tail-")
	wantVerdict(t, d.HTTP, call("asking", "deploy", `"id":"e"`), schemas.Ask)
	commands := listen(t, d.Connect(""), "cep.control.>")
	post(t, d.HTTP, call("last", "buy", `"user":{"id":"u"}`))
	commands.awaitOf("last", "budget")

	token, err := os.ReadFile(filepath.Join(data, "test-token"))
	must(t, err)
	for path, want := range map[string]string{"/v1/approvals": `"asking"`, "/v1/ledger": "hash"} {
		if status, body := daemontest.Request(t, http.MethodGet, d.HTTP+path, "", "Authorization", "Bearer "+string(token)); status != http.StatusOK || !strings.Contains(body, want) {
			t.Errorf("%s: %d %s", path, status, body)
		}
	}
	d.Stop()
	if said := d.Log(); strings.Count(said, "restored a snapshot") != 3 || strings.Contains(said, "level=ERROR") {
		t.Error("want each of three lanes restored from its snapshot, and no error")
	}
	// 47 archived before, 6 from the journal, and 9 sent since.
	if counted := cepdtest.Run(t, d.Command("cepd", "audit", "--format", "tsv", "--sql", "SELECT count() FROM events")); counted.Stdout != "62\n" {
		t.Errorf("the archive's events: %+v", counted)
	}
}
