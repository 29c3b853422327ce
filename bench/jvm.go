package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/cepd/cepd/bench/workload"
)

// peersClasspath builds the Java peers when one is first needed.
var peersClasspath = sync.OnceValues(func() (string, error) {
	progress("building the Java peers")
	if _, err := output(exec.Command("mvn", "--batch-mode", "--quiet", "--file", "peers/pom.xml", "compile")); err != nil {
		return "", err
	}
	libraries, err := os.ReadFile("peers/target/classpath")
	return "peers/target/classes" + string(os.PathListSeparator) + string(libraries), err
})

// jvm runs a peer in a JVM of its own for each workload.
func (b *bench) jvm(name, engine string) contender {
	return contender{name, func(w workload.Workload, passes int) ([]pass, error) {
		classpath, err := peersClasspath()
		if err != nil {
			return nil, err
		}
		folder, err := os.MkdirTemp("", "cepd-bench")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(folder)

		job, err := json.Marshal(map[string]any{"engine": engine, "rules": w.Rules, "passes": passes, "weighAt": w.Lead})
		if err != nil {
			return nil, err
		}
		for file, data := range map[string][]byte{"job.json": job, "events.jsonl": bytes.Join(w.Events, []byte("\n"))} {
			if err := os.WriteFile(filepath.Join(folder, file), data, 0o600); err != nil {
				return nil, err
			}
		}
		arguments := slices.Concat(strings.Fields(b.JavaFlags), []string{"-Djava.io.tmpdir=" + folder, "-cp", classpath, "bench.Main", folder})
		if _, err := output(exec.Command(b.Java, arguments...)); err != nil {
			return nil, err
		}
		results, err := os.ReadFile(filepath.Join(folder, "passes.json"))
		if err != nil {
			return nil, err
		}
		var all []pass
		err = json.Unmarshal(results, &all)
		return all, err
	}}
}

// output runs a command, and puts what it said into its error.
func output(command *exec.Cmd) (string, error) {
	said, err := command.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command.Args[0], err, said)
	}
	return string(said), nil
}
