// Package version says which build a program is.
package version

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// release is set by the linker in a release's build.
var release string

// Line is what --version prints.
func Line(program string) string {
	name := release
	if info, ok := debug.ReadBuildInfo(); ok && name == "" {
		name = strings.Trim(info.Main.Version, "()")
	}
	return fmt.Sprintf("%s %s (%s, %s/%s)", program, cmp.Or(name, "devel"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
