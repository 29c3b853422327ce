package localch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// smallPackage returns an npm package whose library is not one, and its checksum.
func smallPackage(t *testing.T) ([]byte, string) {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	entries := tar.NewWriter(zipped)
	for _, name := range []string{"package/index.js", "package/" + libraryName, "package/package.json"} {
		must(t, entries.WriteHeader(&tar.Header{Name: name, Size: int64(len(name))}))
		_, err := entries.Write([]byte(name))
		must(t, err)
	}
	must(t, errors.Join(entries.Close(), zipped.Close()))
	sum := sha512.Sum512(data.Bytes())
	return data.Bytes(), "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

func TestInstall(t *testing.T) {
	tarball, integrity := smallPackage(t)
	file := filepath.Join(t.TempDir(), "packed.tgz")
	must(t, os.WriteFile(file, tarball, 0o600))
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/mirror/@chdb/lib/-/lib-" + Version + ".tgz":
			_, _ = w.Write(tarball)
		case "/mirror/@chdb/cut/-/cut-" + Version + ".tgz":
			_, _ = w.Write(tarball[:40])
		case "/mirror/@chdb/lib":
			_, _ = fmt.Fprintf(w, `{"versions":{%q:{"dist":{"integrity":%q}}}}`, Version, integrity)
		default:
			http.NotFound(w, r)
		}
	}))
	defer registry.Close()
	mirror := InstallOptions{Registry: registry.URL + "/mirror/"}
	t.Setenv("npm_config_registry", mirror.Registry)

	for name, c := range map[string]struct {
		build   build
		options InstallOptions
		failure string
	}{
		"npm's registry":       {build: build{"lib", integrity}},
		"a published checksum": {build: build{name: "lib"}, options: mirror},
		"a file":               {build: build{"absent", integrity}, options: InstallOptions{Tarball: file}},
		"another checksum":     {build{"lib", "sha512-other"}, mirror, "nothing was installed"},
		"a cut download":       {build{"cut", integrity}, mirror, "unexpected EOF"},
		"no such package":      {build{"absent", integrity}, mirror, "404"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("CEPD_CLICKHOUSE_HOME", t.TempDir())
			path, err := c.build.install(t.Context(), c.options)
			if c.failure != "" {
				if err == nil || !strings.Contains(err.Error(), c.failure) || Installed() {
					t.Fatalf("installed: %v, error: %v", Installed(), err)
				}
				return
			}
			must(t, err)
			if text, _ := os.ReadFile(path); string(text) != "package/"+libraryName || !Installed() {
				t.Errorf("%s holds %q", path, text)
			}
		})
	}
}

func TestStartSaysWhatIsWrong(t *testing.T) {
	t.Setenv("CEPD_CLICKHOUSE_HOME", t.TempDir())
	log := slog.New(slog.DiscardHandler)
	if _, err := Start(t.Context(), t.TempDir(), log); !errors.Is(err, ErrNotInstalled) {
		t.Errorf("before installing: %v", err)
	}
	path, err := libraryPath()
	must(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("damaged"), 0o600)))
	if _, err := Start(t.Context(), t.TempDir(), log); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("with a damaged library: %v", err)
	}
}
