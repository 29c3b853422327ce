// Command bench measures cepd beside Drools, Flink CEP and OPA, and prints a
// Markdown table. Run it from its own folder; README.md gives the method.
package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/alecthomas/kong"
)

type bench struct {
	Parts      []string `default:"stream,memory,decision,scaling,builtin,daemon" enum:"stream,memory,decision,scaling,builtin,daemon" help:"What to measure (default: ${default})."`
	Workloads  []string `default:"a,b,c,d,e" enum:"a,b,c,d,e" help:"The workloads of the stream part (default: ${default})."`
	Peers      []string `default:"drools,flink,opa" enum:"drools,flink,opa,none" help:"Whom to compare with (default: ${default}), or none."`
	Scale      float64  `default:"1" help:"Multiplies the numbers of events and of live sessions."`
	Passes     int      `default:"5" help:"Passes over each workload, of which the best counts (default: ${default}). A JVM adds more while it speeds up."`
	Seed       uint64   `default:"1" help:"Seed of the workloads."`
	Events     []string `type:"existingfile" sep:"none" placeholder:"FILE" help:"A recording for the builtin part, which is skipped without one. Repeat it for more."`
	Patterns   []string `type:"path" placeholder:"SRC" help:"Loaded after the builtin pack for a second figure, such as the labels of the recordings' tools."`
	Against    string   `placeholder:"COMMIT" help:"Run the builtin part also as this commit had it."`
	CPUProfile string   `name:"cpuprofile" type:"path" placeholder:"DIR" help:"Write a profile of each of cepd's timed passes here."`
	Java       string   `default:"java" help:"The JVM for the peers."`
	JavaFlags  string   `default:"-XX:+IgnoreUnrecognizedVMOptions -Xms2g -Xmx2g -Xmn1g -XX:+UseSerialGC -XX:MarkSweepDeadRatio=0 -XX:+UseTransparentHugePages -XX:+AlwaysPreTouch" help:"Its flags (default: ${default})."`

	report   report
	profiles int
}

func (b *bench) Validate() error {
	if b.Scale < 0.01 || b.Passes < 1 {
		return errors.New("--scale must be at least 0.01, and --passes at least 1")
	}
	return nil
}

func main() {
	var b bench
	command := kong.Parse(&b, kong.Description("Measure cepd beside Drools, Flink CEP and OPA."))
	command.FatalIfErrorf(b.run())
}

func (b *bench) run() error {
	if b.CPUProfile != "" {
		if err := os.MkdirAll(b.CPUProfile, 0o750); err != nil {
			return err
		}
	}
	parts := map[string]func(){
		"stream": b.stream, "memory": b.memory, "decision": b.decision,
		"scaling": b.scaling, "builtin": b.builtin, "daemon": b.daemon,
	}
	for _, part := range b.Parts {
		parts[part]()
	}
	b.report.write(os.Stdout, b.setting())
	if faults := len(b.report.faults); faults > 0 {
		return fmt.Errorf("%d measurements failed", faults)
	}
	return nil
}

func (b *bench) scaled(count int) int { return int(float64(count) * b.Scale) }

func (b *bench) wants(peer string) bool { return slices.Contains(b.Peers, peer) }
