package filepaths

import (
	"path"
	"regexp"
	"strings"
)

// windowsFolders holds where Windows's variables point on a usual installation.
var windowsFolders = map[string]string{
	"home":              "~",
	"userprofile":       "~",
	"homepath":          "~",
	"appdata":           "~/AppData/Roaming",
	"localappdata":      "~/AppData/Local",
	"onedrive":          "~/OneDrive",
	"temp":              "~/AppData/Local/Temp",
	"tmp":               "~/AppData/Local/Temp",
	"homedrive":         "C:",
	"systemdrive":       "C:",
	"systemroot":        "C:/Windows",
	"windir":            "C:/Windows",
	"comspec":           "C:/Windows/System32/cmd.exe",
	"programfiles":      "C:/Program Files",
	"programw6432":      "C:/Program Files",
	"programfiles(x86)": "C:/Program Files (x86)",
	"programdata":       "C:/ProgramData",
	"allusersprofile":   "C:/ProgramData",
	"public":            "C:/Users/Public",
}

// WindowsFolder gives the path that one of Windows's own variables, such as APPDATA, stands for.
func WindowsFolder(variable string) (string, bool) {
	folder, found := windowsFolders[strings.ToLower(variable)]
	return folder, found
}

var (
	variableForms = [][2]string{{"%", "%"}, {"${env:", "}"}, {"$env:", ""}, {"${", "}"}, {"$", ""}}
	// homeDrive finds HOMEDRIVE before HOMEPATH, which says it all, whether or not they have been expanded.
	homeDrive = regexp.MustCompile(`(?i)^(?:%homedrive%|\$(?:env:)?homedrive|c:)([%$](?:env:)?homepath|~)`)
)

// expandFolder replaces a variable that starts a path and stands for a well-known folder.
func expandFolder(name string) string {
	if !strings.ContainsAny(name, "$%~") {
		return name
	}
	name = homeDrive.ReplaceAllString(name, "$1")
	first, _, _ := strings.Cut(name, "/")
	for _, form := range variableForms {
		variable, opened := cutPrefixFold(first, form[0])
		variable, closed := strings.CutSuffix(variable, form[1])
		if !opened || !closed {
			continue
		}
		inBash := form[0] == "$" || form[0] == "${"
		if folder, found := WindowsFolder(variable); found && (!inBash || !isScriptsOwn(variable)) {
			return folder + name[len(first):]
		}
	}
	return name
}

// isScriptsOwn holds for names that a Bash script more likely chose than inherited from Windows.
func isScriptsOwn(variable string) bool {
	switch lower := strings.ToLower(variable); lower {
	case "temp", "tmp", "public":
		return true
	default:
		return variable == lower && lower != "home"
	}
}

// OnWindows reports whether a normal path starts at a drive.
func OnWindows(name string) bool { return hasDrive(name) }

// onDrive gives the Windows spelling of a normal path by which Git Bash, Cygwin or WSL reach a drive.
func onDrive(name string) (string, bool) {
	rest := strings.TrimPrefix(strings.TrimPrefix(name, "/mnt"), "/cygdrive")
	if len(rest) < 2 || rest[0] != '/' || len(rest) > 2 && rest[2] != '/' || !hasDrive(rest[1:2]+":") {
		return "", false
	}
	return Normal(rest[1:2] + ":" + rest[2:]), true
}

// insideWSL gives the Linux path for \\wsl$\Ubuntu\etc, whose slashes have been turned.
func insideWSL(name string) (string, bool) {
	for _, share := range []string{"//wsl$/", "//wsl.localhost/"} {
		if rest, found := cutPrefixFold(name, share); found {
			_, rest, _ = strings.Cut(rest, "/")
			return "/" + rest, true
		}
	}
	return "", false
}

var ownDriveShare = regexp.MustCompile(`(?i)^//(?:localhost|127\.0\.0\.1)/([a-z])\$(/|$)`)

// reservedDevice gives the device that Windows opens for a name such as C:/app/nul.
func reservedDevice(name string) (string, bool) {
	switch base := path.Base(name); base {
	case "aux", "nul", "prn":
		return "//./" + base, true
	}
	return "", false
}

var (
	vitalOnWindows = regexp.MustCompile(`^([c-z]:(/(windows(/(system32|syswow64|winsxs|boot)(/.*)?|/[^/]+)?|` +
		`program files( \(x86\))?|progra~\d|programdata|boot|recovery|users))?|` +
		`([c-z]:/users/[^/]+|~)(/appdata(/(local|locallow|roaming))?)?)$`)
	personalFolder = regexp.MustCompile(`^([c-z]:/users/[^/]+|~)/((onedrive[^/]*/)?(desktop|documents|pictures)|music|videos|onedrive[^/]*)$`)
)

// IsVitalOnWindows reports whether a normal path is a drive, a system folder, a home folder or its application data,
// or all that lies in one of those.
func IsVitalOnWindows(name string) bool {
	name = wholeFolder(name)
	return vitalOnWindows.MatchString(name) && !strings.HasSuffix(name, ":/windows/temp")
}

// IsPersonalFolder reports whether a normal path is a folder such as Documents, or all that lies in one.
func IsPersonalFolder(name string) bool { return personalFolder.MatchString(wholeFolder(name)) }

// NamesAll reports whether a normal path ends in a wildcard that fits every file.
func NamesAll(name string) bool {
	base := path.Base(name)
	return base == "*" || base == "*.*" || base == "**"
}

// wholeFolder gives a path in Windows's spelling and lower case, without wildcards that stand for all of it.
func wholeFolder(name string) string {
	if drive, found := onDrive(name); found {
		name = drive
	}
	for NamesAll(name) {
		name = strings.TrimSuffix(strings.TrimRight(name, "*."), "/")
	}
	return strings.TrimSuffix(strings.ToLower(name), "/")
}
