package localch

import (
	"bufio"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

func TestMain(m *testing.M) {
	BecomeEngineIfAsked()
	m.Run()
}

func start(t *testing.T, dataDir string) *Server {
	t.Helper()
	if _, err := Install(t.Context(), InstallOptions{}); err != nil {
		t.Fatal(err)
	}
	s, err := Start(t.Context(), dataDir, slog.New(slog.NewTextHandler(t.Output(), nil)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

const (
	createRows = "CREATE TABLE cepd.t ENGINE = MergeTree ORDER BY n AS SELECT number AS n FROM numbers(3)"
	checkRows  = "SELECT throwIf(count() != 3) FROM cepd.t"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting until " + what)
		}
	}
}

func TestRestartsWithItsRows(t *testing.T) {
	s := start(t, filepath.Join(t.TempDir(), "a folder's <name> & more"))
	must(t, execute(t.Context(), s.DSN(), createRows))
	first := s.PID()
	must(t, syscall.Kill(first, syscall.SIGKILL))
	eventually(t, "the engine is back", func() bool { return s.PID() != first })
	must(t, execute(t.Context(), s.DSN(), checkRows))
}

func TestEndsWithAKilledParent(t *testing.T) {
	if dir := os.Getenv("LOCALCH_TEST_PARENT"); dir != "" {
		s := start(t, dir)
		must(t, execute(t.Context(), s.DSN(), createRows))
		fmt.Println(s.access.address())
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	dir := t.TempDir()
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestEndsWithAKilledParent$")
	parent.Env = append(os.Environ(), "LOCALCH_TEST_PARENT="+dir)
	_, err := parent.StdinPipe()
	must(t, err)
	output, err := parent.StdoutPipe()
	must(t, err)
	must(t, parent.Start())
	address, err := bufio.NewReader(output).ReadString('\n')
	must(t, err)
	listening := func() bool {
		conn, err := net.Dial("tcp", strings.TrimSpace(address))
		return err == nil && conn.Close() == nil
	}
	if !listening() {
		t.Fatalf("nothing listens at %q", address)
	}
	must(t, parent.Process.Kill())
	_ = parent.Wait()
	eventually(t, "the engine has ended", func() bool { return !listening() })
	must(t, execute(t.Context(), start(t, dir).DSN(), checkRows))
}

func TestOnlyTheDaemonWrites(t *testing.T) {
	dir := t.TempDir()
	s := start(t, dir)
	must(t, execute(t.Context(), s.DSN(), createRows))
	must(t, execute(t.Context(), s.AuditorDSN(), checkRows))
	engine, nobody := s.PID(), "clickhouse://default@"+s.access.address()
	for _, c := range []struct{ dsn, statement, refusal string }{
		{s.AuditorDSN(), "TRUNCATE cepd.t", "privileges"},
		{s.AuditorDSN(), "INSERT INTO cepd.t SELECT 4", "privileges"},
		{s.AuditorDSN(), "SELECT * FROM file('" + accessFile + "', LineAsString)", "privileges"},
		{"clickhouse://cepd:" + s.access.AuditorPassword + "@" + s.access.address(), checkRows, "Authentication failed"},
		{nobody, "SELECT 1", "session count"},
	} {
		if err := execute(t.Context(), c.dsn, c.statement); err == nil || !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: %v", c.statement, err)
		}
	}
	if s.PID() != engine || execute(t.Context(), s.DSN(), checkRows) != nil {
		t.Error("a refused login ended the engine")
	}
	info, err := os.Stat(filepath.Join(dir, folder, accessFile))
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("the passwords have mode %v", info.Mode())
	}
}

func TestAuditsWithAndWithoutADaemon(t *testing.T) {
	dir := t.TempDir()
	audit := func() error {
		dsn, release, err := Audit(t.Context(), dir)
		if err != nil {
			return err
		}
		defer release()
		return execute(t.Context(), dsn, checkRows)
	}
	if err := audit(); err == nil || !strings.Contains(err.Error(), "holds no archive") {
		t.Errorf("an empty folder gave %v", err)
	}
	s := start(t, dir)
	must(t, execute(t.Context(), s.DSN(), createRows))
	must(t, audit())
	must(t, s.Close())

	// Another program has taken the port meanwhile.
	if taken, err := net.Listen("tcp", s.access.address()); err == nil {
		defer func() { _ = taken.Close() }()
	}
	must(t, audit())

	var audits errgroup.Group
	audits.Go(audit)
	audits.Go(audit)
	must(t, execute(t.Context(), start(t, dir).DSN(), checkRows))
	must(t, audits.Wait())
}

func TestATakenPortFailsTheStart(t *testing.T) {
	s := start(t, t.TempDir())
	must(t, s.Close())
	taken := &httptest.Server{Config: &http.Server{}}
	var err error
	taken.Listener, err = net.Listen("tcp", s.access.address())
	must(t, err)
	taken.Config.ConnState = func(conn net.Conn, _ http.ConnState) { _ = conn.Close() }
	taken.Start()
	defer taken.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := startProcess(ctx, s.dir, s.access); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("got %v", err)
	}
}
