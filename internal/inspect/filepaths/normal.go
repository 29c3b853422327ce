// Package filepaths normalises POSIX and Windows paths and fits them to globs.
// It works on spelling alone and never looks at a file system, so it cannot see through links.
package filepaths

import (
	"net/url"
	"path"
	"strings"
)

// Normal gives the one spelling of a path: forward slashes, no "." or inner "..", "~" for the
// home folder, and for a Windows path lower case after the drive, as in "C:/users/ann".
// A Windows share is "/host/share", and a device "//./name".
func Normal(name string) string {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "\x00") // the system call stops there
	if rest, found := cutPrefixFold(name, "file:"); found {
		name = fromFileURL(rest)
	}
	if name == "" {
		return ""
	}
	backslashed := strings.HasPrefix(name, `\\`)
	name = expandFolder(strings.ReplaceAll(name, `\`, "/"))
	if linux, found := insideWSL(name); found {
		name, backslashed = linux, false
	} else if strings.HasPrefix(name, "//") {
		name = ownDriveShare.ReplaceAllString(name, "$1:/")
	}
	if rest, found := cutPrefixFold(name, "//?/unc/"); found {
		name, backslashed = "//"+rest, true
	} else if strings.HasPrefix(name, "//?/") || strings.HasPrefix(name, "//./") && (backslashed || hasDrive(name[4:]) || !strings.Contains(name[4:], "/")) {
		if name = name[4:]; !hasDrive(name) {
			device, _, _ := strings.Cut(name, "/")
			return "//./" + strings.ToLower(device)
		}
	}
	switch {
	case hasDrive(name):
		name = strings.ToUpper(name[:2]) + cleanWindows(name[2:])
		if device, found := reservedDevice(name); found {
			return device
		}
		return name
	case backslashed:
		return cleanWindows(name)
	case name[0] == '~':
		return cleanHome(name)
	}
	return throughProc(path.Clean(cutStream(name)))
}

// Join gives the normal path of name as seen from the normal folder dir, which may be empty.
func Join(dir, name string) string {
	if hasDrive(dir) && strings.HasPrefix(name, `\`) && !strings.HasPrefix(name, `\\`) {
		name = dir[:2] + name // the root of the current drive
	}
	name = Normal(name)
	if dir == "" || name == "" || IsAbs(name) {
		return name
	}
	return Normal(strings.TrimSuffix(dir, "/") + "/" + name)
}

// IsAbs reports whether a normal path starts at a root, a drive or the home folder.
func IsAbs(name string) bool {
	return strings.HasPrefix(name, "/") || name == "~" || strings.HasPrefix(name, "~/") || hasDrive(name)
}

func hasDrive(name string) bool {
	return len(name) >= 2 && name[1] == ':' && 'a' <= name[0]|0x20 && name[0]|0x20 <= 'z'
}

func fromFileURL(rest string) string {
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	if decoded, err := url.PathUnescape(rest); err == nil {
		rest, _, _ = strings.Cut(decoded, "\x00")
	}
	if authority, found := strings.CutPrefix(rest, "//"); found {
		if rest = authority; !hasDrive(rest) {
			_, rest, _ = strings.Cut(rest, "/")
			rest = "/" + rest
		}
	}
	if strings.HasPrefix(rest, "/") && hasDrive(rest[1:]) {
		return rest[1:]
	}
	return rest
}

// cleanWindows also drops what Windows ignores: a stream's name, and dots and spaces that end a name.
func cleanWindows(name string) string {
	segments := strings.Split(strings.ToLower(name), "/")
	for i, segment := range segments {
		if segment, _, _ = strings.Cut(segment, ":"); strings.TrimSpace(segment) == ".." {
			segments[i] = ".."
		} else {
			segments[i] = strings.TrimRight(segment, ". ")
		}
	}
	return path.Clean("/" + strings.Join(segments, "/"))
}

// cutStream removes "::$DATA", by which Windows opens the file itself.
func cutStream(name string) string {
	const suffix = "::$data"
	if n := len(name) - len(suffix); n > 0 && strings.EqualFold(name[n:], suffix) {
		return name[:n]
	}
	return name
}

// cleanHome takes home folders to lie in /home when a path names another's or climbs out of its own.
func cleanHome(name string) string {
	user, rest, _ := strings.Cut(name[1:], "/")
	rest = path.Clean("./" + rest)
	switch {
	case user == "root":
		return path.Join("/root", rest)
	case user != "" && strings.Contains(name, "/"):
		return path.Join("/home", user, rest)
	case user != "":
		return name
	case rest == ".." || strings.HasPrefix(rest, "../"):
		return path.Join("/home/user", rest)
	}
	return path.Join("~", rest)
}

// throughProc sees through /proc/PID/root, which is the root folder again.
func throughProc(name string) string {
	for strings.HasPrefix(name, "/proc/") {
		_, inside, _ := strings.Cut(name[len("/proc/"):], "/")
		if !strings.HasPrefix(inside, "root/") {
			break
		}
		name = inside[len("root"):]
	}
	return name
}

func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return text, false
}
