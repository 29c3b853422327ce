package windows

import (
	"regexp"
	"strings"
)

// RegistryRoot is the folder under which keys count as paths, so that lists of globs can name them.
const RegistryRoot = "/registry"

var (
	registryKey = regexp.MustCompile(`(?s)^(?:(?:microsoft\.powershell\.core/)?registry::|//[^/]+/)?(hk(?:cu|lm|cr|cc|u)|hkey_\w+):?(?:/(.*))?$`)
	hives       = map[string]string{
		"hkey_current_user": "hkcu", "hkey_local_machine": "hklm", "hkey_classes_root": "hkcr",
		"hkey_users": "hku", "hkey_current_config": "hkcc",
	}
)

// RegistryPath gives the path of a key in reg's or PowerShell's spelling: HKCU:\Software is /registry/hkcu/software.
func RegistryPath(key Word) (Word, bool) {
	match := registryKey.FindStringSubmatch(strings.ToLower(strings.ReplaceAll(key.Text, `\`, "/")))
	if match == nil {
		return key, false
	}
	hive := match[1]
	if short, found := hives[hive]; found {
		hive = short
	}
	return key.With(RegistryRoot + "/" + hive + "/" + match[2]), true
}

// RegistryValues gives the paths of the named values of keys, or of the keys if there are no names.
func RegistryValues(keys, names []Word) (paths []Word) {
	for _, key := range keys {
		key, _ = RegistryPath(key)
		if len(names) == 0 {
			paths = append(paths, key)
		}
		for _, name := range names[:min(len(names), 8)] {
			// A value's name is no path, and cannot climb.
			paths = append(paths, Inside(key, name.With(strings.ReplaceAll(strings.ToLower(name.Text), "..", "_"))))
		}
	}
	return paths
}

// ReadRegistry explains showing keys or values. The environment is kept there too.
func ReadRegistry(paths []Word) Meaning {
	meaning := Meaning{ReadOnly: true, Reads: paths}
	for _, path := range paths {
		meaning.DumpsEnv = meaning.DumpsEnv || strings.HasSuffix(strings.TrimRight(path.Text, "/"), "/environment")
	}
	return meaning
}

func registry(a arguments) Meaning {
	paths := RegistryValues(a.between(1, 2), a.values("v"))
	switch a.verb(0) {
	case "query", "compare":
		return ReadRegistry(paths)
	case "save", "export":
		return Meaning{Reads: paths, Writes: a.between(2, 3)}
	case "copy":
		return Meaning{Reads: paths, Writes: RegistryValues(a.between(2, 3), nil)}
	case "import":
		return Meaning{Executes: a.between(1, 2)}
	}
	return Meaning{Writes: paths}
}

// SetPermanently explains setting a variable for every later process of the user, or of the machine.
func SetPermanently(names []Word, machine bool) Meaning {
	key := Word{Text: `HKCU\Environment`}
	if machine {
		key.Text = `HKLM\SYSTEM\CurrentControlSet\Control\Session Manager\Environment`
	}
	return Meaning{Writes: RegistryValues([]Word{key}, names)}
}

func setPermanently(a arguments) Meaning { return SetPermanently(a.between(0, 1), a.has("m")) }
