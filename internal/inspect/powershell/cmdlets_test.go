package powershell_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cepd/cepd/internal/inspect/powershell"
	"github.com/cepd/cepd/internal/inspect/shell"
	"github.com/cepd/cepd/internal/inspect/windows"
)

func TestAnAliasDoesWhatItsCmdletDoes(t *testing.T) {
	for alias, cmdlet := range powershell.Aliases {
		const args = ` -Uri https://a.test -Path D:\a`
		got := shell.ParseIn(windows.PowerShell, "1 | "+alias+args, "")
		want := shell.ParseIn(windows.PowerShell, "1 | "+cmdlet+args, "")
		if !slices.Equal(got.Paths, want.Paths) || got.Commands[0].Subject().Text() != want.Commands[0].Subject().Text() {
			t.Errorf("%s differs from %s", alias, cmdlet)
		}
	}
}

// Whatever a command makes of odd arguments, the one after it is still read.
func TestOddArgumentsHideNothing(t *testing.T) {
	names := slices.Concat(slices.Sorted(maps.Keys(powershell.Cmdlets)), strings.Fields(`cmd pwsh wsl runas gsudo forfiles xcopy robocopy
		findstr icacls takeown attrib certutil bitsadmin mshta msiexec regsvr32 rundll32 reg setx schtasks taskkill wmic netsh sc.exe ping
		copy ren move`))
	values := strings.Fields(`'' $null @() @{} {} $a * .. env: HKCU: a,b https://a.test (gi) (ps) 'a"' $env:A_KEY`)
	args := slices.Concat(values, strings.Fields(`-Path -Name -Value -Port -Form -Filter -Verb -ArgumentList -ComputerName -Destination
		/c /s /v /i /fi /mir -e -u -f -- - process create add save`))
	methods := strings.Fields(`[IO.File]::Copy [IO.File]::WriteAllText [IO.Directory]::Delete [IO.Path]::Combine $a.UploadFile $a.UploadString
		$a.DownloadFile $a.ShellExecute [Diagnostics.Process]::Start [scriptblock]::Create 'a'.Replace $a.GetString (ps).Kill $a.ForEach`)
	random := rand.New(rand.NewPCG(1, 2))
	some := func(of []string, separator string) string {
		picked := make([]string, random.IntN(5))
		for i := range picked {
			picked[i] = of[random.IntN(len(of))]
		}
		return strings.Join(picked, separator)
	}
	var lines []string
	for range 10 {
		for _, name := range names {
			lines = append(lines, name+" "+some(args, " "), "gci | "+name+" "+some(args, " "))
		}
		for _, method := range methods {
			lines = append(lines, method+"("+some(values[:6], ",")+")")
		}
	}
	for _, line := range lines {
		if commands := shell.ParseIn(windows.PowerShell, line+"; last", `C:\a`).Commands; !slices.ContainsFunc(commands,
			func(c *shell.Command) bool { return c.Name == "last" }) {
			t.Errorf("%q hides what follows it", line)
		}
	}
}
