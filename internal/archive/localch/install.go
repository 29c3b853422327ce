package localch

import (
	"archive/tar"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/gzip"
)

// Version is the release of chDB that Install fetches.
const Version = "26.7.3-stable.1"

// InstallHint tells a user how to get the local ClickHouse.
const InstallHint = "run `cepd clickhouse install` (a 180 MB download), or name a server with --clickhouse DSN"

// ErrNotInstalled is returned by Start and Audit before Install has run.
var ErrNotInstalled = errors.New("the local ClickHouse is not installed: " + InstallHint)

const libraryName = "libchdb.so"

// build is the npm package of one platform.
type build struct {
	name      string // in the scope @chdb
	integrity string // of its tarball; if empty, the registry's is trusted
}

var builds = map[string]build{
	"linux/amd64":  {"lib-linux-x64-gnu", "sha512-XP97mMqnc5tZpKQywR8N7cLTsHNiTmHr30pC5mzo3jWmukjKn2IBa60c2B/gWUNcuFjOMjWoorQICCqBVj5wpw=="},
	"linux/arm64":  {name: "lib-linux-arm64-gnu"},
	"darwin/arm64": {name: "lib-darwin-arm64"},
	"darwin/amd64": {name: "lib-darwin-x64"},
}

// libraryPath is outside the cache folder, which may be emptied at any time.
func libraryPath() (string, error) {
	dir := os.Getenv("CEPD_CLICKHOUSE_HOME")
	if dir == "" {
		data := os.Getenv("XDG_DATA_HOME")
		if data == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", fmt.Errorf("set CEPD_CLICKHOUSE_HOME: %w", err)
			}
			data = filepath.Join(home, ".local", "share")
		}
		dir = filepath.Join(data, "cepd")
	}
	return filepath.Abs(filepath.Join(dir, "chdb-"+Version, libraryName))
}

// Installed reports whether Start can run.
func Installed() bool {
	path, err := libraryPath()
	if err == nil {
		_, err = os.Stat(path)
	}
	return err == nil
}

// InstallOptions say where the package comes from.
type InstallOptions struct {
	Registry string // an npm registry's URL; default: npm's own setting
	Tarball  string // a file from `npm pack`, in place of a download
	// Progress, if set, is given the package's size (-1 if unknown) and returns a writer that sees its bytes.
	Progress func(size int64) io.Writer
}

// Install puts the engine into the user's data folder unless it is there, and
// returns its path. Several processes may call it at once.
func Install(ctx context.Context, o InstallOptions) (string, error) {
	platform := runtime.GOOS + "/" + runtime.GOARCH
	b, ok := builds[platform]
	if !ok {
		return "", fmt.Errorf("there is no local ClickHouse for %s: name a server with --clickhouse DSN", platform)
	}
	return b.install(ctx, o)
}

func (b build) install(ctx context.Context, o InstallOptions) (string, error) {
	path, err := libraryPath()
	if err != nil || Installed() {
		return path, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()
	if Installed() {
		return path, nil
	}

	if b.integrity == "" {
		if b.integrity, err = b.publishedIntegrity(ctx, o); err != nil {
			return "", err
		}
	}
	tarball, size, err := b.open(ctx, o)
	if err != nil {
		return "", err
	}
	defer func() { _ = tarball.Close() }()
	sum := sha512.New()
	source := io.TeeReader(tarball, sum)
	if o.Progress != nil {
		source = io.TeeReader(source, o.Progress(size))
	}
	partial := path + ".partial"
	defer func() { _ = os.Remove(partial) }()
	if err := extract(source, partial); err != nil {
		return "", fmt.Errorf("unpack @chdb/%s: %w", b.name, err)
	}
	if got := "sha512-" + base64.StdEncoding.EncodeToString(sum.Sum(nil)); got != b.integrity {
		return "", fmt.Errorf("@chdb/%s has the checksum %s, not %s: nothing was installed", b.name, got, b.integrity)
	}
	return path, os.Rename(partial, path)
}

// extract copies the library out of a package, and reads the package to its end.
func extract(tarball io.Reader, path string) error {
	unzipped, err := gzip.NewReader(tarball)
	if err != nil {
		return err
	}
	entries := tar.NewReader(unzipped)
	for {
		entry, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return errors.New("it holds no " + libraryName)
		} else if err != nil {
			return err
		}
		if entry.Name == "package/"+libraryName {
			break
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, entries)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, tarball)
	return err
}
