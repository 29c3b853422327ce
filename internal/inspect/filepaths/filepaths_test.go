package filepaths

import (
	"strings"
	"testing"
)

func TestNormal(t *testing.T) {
	for name, want := range map[string]string{
		"":                           "",
		"./a//b/./c/":                "a/b/c",
		"/srv/www/../conf/a":         "/srv/conf/a",
		"//srv/conf":                 "/srv/conf",
		"/../../etc/shadow":          "/etc/shadow",
		"/proc/self/root/etc/shadow": "/etc/shadow",
		".env\x00.png":               ".env",
		".env::$DATA":                ".env",
		"${HOME}/.ssh/../a":          "~/a",
		"$HOMEWORK/a":                "$HOMEWORK/a",
		"~/../../etc/shadow":         "/etc/shadow",
		"~ann/a":                     "/home/ann/a",
		`%UserProfile%\a`:            "~/a",
		`c:\Vault. \x\..\A.txt:s`:    "C:/vault/a.txt",
		`\\?\C:\Vault\a`:             "C:/vault/a",
		`\\?\UNC\Host\Share`:         "/host/share",
		`\\.\PhysicalDrive0`:         "//./physicaldrive0",
		"file:///srv/%63onf/a?x":     "/srv/conf/a",
		"file://localhost/etc/a":     "/etc/a",
		"FILE:///c:/Vault":           "C:/vault",
		`$env:AppData\npm`:           "~/AppData/Roaming/npm",
		"${LOCALAPPDATA}/":           "~/AppData/Local",
		`${env:ProgramFiles(x86)}\A`: "C:/program files (x86)/a",
		`%HOMEDRIVE%%HOMEPATH%\a`:    "~/a",
		`%SystemDrive%\`:             "C:/",
		"$TMP/a":                     "$TMP/a",
		"$appdata/a":                 "$appdata/a",
		`C:\app\NUL`:                 "//./nul",
		`\\wsl$\Ubuntu\etc\shadow`:   "/etc/shadow",
		`\\localhost\c$\Vault`:       "C:/vault",
	} {
		if got := Normal(name); got != want || Normal(got) != got {
			t.Errorf("Normal(%q) = %q and then %q, want %q", name, got, Normal(got), want)
		}
	}
}

func TestJoin(t *testing.T) {
	for _, c := range [][3]string{{"/srv/www", "../conf", "/srv/conf"}, {"/", "etc", "/etc"}, {"/a", "~/b", "~/b"}, {"", "a", "a"}, {"D:/app", `\Data`, "D:/data"}} {
		if got := Join(c[0], c[1]); got != c[2] {
			t.Errorf("Join(%q, %q) = %q", c[0], c[1], got)
		}
	}
}

func TestGlobs(t *testing.T) {
	globs := NewGlobs([]string{
		"//./**", "/srv/conf/**", `C:\Vault\**`, "/opt/keys", "~/notes/*.txt", "/home/ann/diary", "/data/**/raw/*.csv",
		".env", ".env.*", "!.env.{example,sample}", ".ssh/", "config/*.key", "credentials.json",
	})
	const fitting = `\\.\pipe\a //./srv/conf/a /srv/conf /srv/conf/a/b /srv/*/a /srv/c?nf/a /srv/** ../../../srv/conf/a c:/VAULT/a /mnt/c/Vault/a
		/opt/keys/a /home/bo/notes/a.txt /root/notes/a.txt ~/diary /data/raw/a.csv /data/a/b/raw/a.csv
		.env /a/.ENV .env.local .en* .e?v .* ~/.ssh a/.ssh/b/c app/config/a.key cred*.json`
	const others = `/srv/config/a /srv /SRV/conf/a srv/conf/a ../srv/conf/a ../../*/conf /x/srv/conf/a /srv/www/** C:/vault2/a D:/vault/a
		/opt/keys2 ~/notes/a/b.txt /data/raw/a/b.csv .env.example .env/bin/python a.env.ts * *.json src/** a.ssh config/a/b.key`
	for want, names := range map[bool]string{true: fitting, false: others} {
		for name := range strings.FieldsSeq(names) {
			if got := globs.Has(Normal(name)); got != want {
				t.Errorf("Has(%q) = %v", name, got)
			}
		}
	}
}

func TestHomeIsNoWildcard(t *testing.T) {
	globs := NewGlobs([]string{"C:/**/{aux,prn}", "/home/**/diary", "~/notes"})
	for name, want := range map[string]bool{"~": false, "~/a": false, "~/a/diary": true, "/mnt/c/Users/ann/notes": true} {
		if got := globs.Has(name); got != want {
			t.Errorf("Has(%q) = %v", name, got)
		}
	}
}

func TestIsVitalOnWindows(t *testing.T) {
	const vital = `C:\ d: E:\* C:\*.* /c /c/* /mnt/d/ /cygdrive/c/Windows C:\Windows\System32\drivers %ProgramFiles% C:\Users C:\Users\*
		D:\Users\ann /mnt/c/Users/ann/* $USERPROFILE $APPDATA ~\AppData \\?\C:\`
	const others = `C:\app D:\build\* C:\*.log /c/code /mnt/data /mnt/c/Users/ann/app C:\Windows\Temp\* %TEMP%\* %LOCALAPPDATA%\npm-cache
		~\Documents\app C:\ProgramData\app windows users/ann * /a`
	for want, names := range map[bool]string{true: vital, false: others} {
		for name := range strings.FieldsSeq(names) {
			if got := IsVitalOnWindows(Normal(name)); got != want {
				t.Errorf("IsVitalOnWindows(%q) = %v", name, got)
			}
		}
	}
}

func FuzzPaths(f *testing.F) {
	f.Add(`\\?\C:\a\..\b`, "**/{a,b}/*.[ch]")
	f.Add("file://~/../x", "!~/a/**")
	f.Fuzz(func(t *testing.T, name, glob string) {
		normal := Join("/a", name)
		NewGlobs([]string{glob}).Has(normal)
		if !strings.HasPrefix(normal, "//./") && strings.Contains(normal, "/../") {
			t.Errorf("%q still climbs", normal)
		}
	})
}
