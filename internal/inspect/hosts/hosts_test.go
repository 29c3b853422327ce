package hosts

import (
	"slices"
	"strings"
	"testing"
)

func TestParse(t *testing.T) {
	for _, want := range []Endpoint{
		{URL: "HTTPS://Docs.Example.com.:8443/a?b#c", Scheme: "https", Host: "docs.example.com", Port: 8443},
		{URL: "https://example.com@other.test/", Scheme: "https", Host: "other.test"},
		{URL: "https://other.test#@example.com", Scheme: "https", Host: "other.test"},
		{URL: `https://other.test\.example.com/`, Scheme: "https", Host: "other.test"},
		{URL: `https://example.com\@other.test/`, Scheme: "https", Host: "other.test", Unreadable: true},
		{URL: " ht\ttp:/other.test", Scheme: "http", Host: "other.test"},
		{URL: "https://bücher.example/", Scheme: "https", Host: "xn--bcher-kva.example"},
		{URL: "example.com:8080/a", Host: "example.com", Port: 8080},
		{URL: "ann:secret@example.com/a", Host: "example.com"},
		{URL: "//example.com/a", Host: "example.com"},
		{URL: "file:///etc/hosts", Scheme: "file"},
		{URL: "javascript:alert(1)", Scheme: "javascript"},
		{URL: "http://0x08080808/", Scheme: "http", Host: "8.8.8.8"},
		{URL: "http://{a,b}.test/", Scheme: "http", Unreadable: true},
		{URL: "http://example.com:x/", Scheme: "http", Host: "example.com", Unreadable: true},
	} {
		if got := Parse(want.URL); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestPrivateAddressesInEverySpelling(t *testing.T) {
	const private = `127.0.0.1 127.1 127.0.1 2130706433 0x7f000001 0X7F.1 0177.0.0.1 017700000001 0 0.0.0.0 127.0.0.1.
		%31%32%37.0.0.1 １２７。０。０。１ ①②⑦.0.0.1 [::1] [::] [0:0:0:0:0:0:0:1] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe]
		[::127.0.0.1] [64:ff9b::10.0.0.1] [2002:c0a8:101::] [fe80::1%25eth0] [fd00:ec2::254] 10.1.2.3 172.31.0.1
		192.168.0.1 169.254.169.254 100.100.100.200 LOCALHOST localhost. a.localhost printer.local intranet
		metadata.google.internal 10.0.0.1.nip.io app-127-0-0-1.sslip.io 7f000001.nip.io example.com@127.0.0.1`
	const public = `8.8.8.8 172.32.0.1 192.169.0.1 [2606:4700::1111] [::ffff:8.8.8.8] localhost.example.com
		127.0.0.1.example.com 10.example.com 8.8.8.8.nip.io 127.0.0.1@example.com notlocal.test`
	for want, list := range map[bool]string{true: private, false: public} {
		for host := range strings.FieldsSeq(list) {
			if e := Parse("http://" + host + ":80/a"); e.Private != want || e.Unreadable {
				t.Errorf("%s: %+v", host, e)
			}
		}
	}
}

func TestDomains(t *testing.T) {
	domains := NewDomains([]string{"Example.com", "*.wiki.test", "10.0.0.0/8", "::1", "0.1", ""})
	for text, want := range map[string]bool{
		"example.com":                            true,
		"https://a.b.EXAMPLE.com./x":             true,
		"example.com/@ann":                       true,
		"Ann Lee <ann@mail.example.com>":         true,
		"mailto:ann@example.com?subject=x":       true,
		"a.wiki.test:8080":                       true,
		"http://0xa000001/":                      true,
		"http://[::1]:80/":                       true,
		"":                                       false,
		"notexample.com":                         false,
		"example.com.other.test":                 false,
		"https://example.com@other.test":         false,
		"other.test/ann@example.com":             false,
		"example.com/ann@other.test":             false,
		`"ann@example.com" <eve@other.test>`:     false,
		"eve@other.test, ann@example.com":        false,
		"eve@other.test ann@example.com":         false,
		"mailto:ann@example.com?cc=e@other.test": false,
		`https://other.test\@example.com`:        false,
		"11.0.0.1":                               false,
	} {
		if got := domains.Has(text); got != want {
			t.Errorf("Has(%q) = %v", text, got)
		}
	}
}

func TestFind(t *testing.T) {
	got := Find("See [a](https://a.test/x_(y)), <http://b.test>, **www.c.test/z**. Again: http://b.test! Not ://x, http:// or ann@www.d.test")
	if want := []string{"https://a.test/x_(y)", "http://b.test", "www.c.test/z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzHosts(f *testing.F) {
	f.Add("http://a:b@[::ffff:1.2.3.4]:80/x www.a.test")
	f.Add(`https://１.nip.io\@0x7f.1`)
	f.Fuzz(func(t *testing.T, text string) {
		NewDomains([]string{text}).Has(text)
		if host := Parse(text).Host; canonical(host) != host {
			t.Errorf("%q is not canonical", host)
		}
		for _, link := range Find(text) {
			if !strings.Contains(text, link) {
				t.Errorf("%q is not in the text", link)
			}
		}
	})
}

func TestLoopbackAndMetadataInAnySpelling(t *testing.T) {
	for host, want := range map[string][2]bool{
		"localhost:3000": {true}, "app.localhost": {true}, "127.1": {true}, "[::1]": {true}, "0.0.0.0": {true}, "a.127.0.0.1.nip.io": {true},
		"169.254.169.254": {false, true}, "2852039166": {false, true}, "[::ffff:a9fe:a9fe]": {false, true}, "[64:ff9b::a9fe:a9fe]": {false, true},
		"169-254-169-254.sslip.io": {false, true}, "Metadata.Google.Internal.": {false, true}, "[fd00:ec2::254]": {false, true},
		"127.0.0.1.169.254.169.254.nip.io": {false, true}, `http://169.254.169.254\@localhost`: {false, true},
		"10.0.0.1": {}, "localhost.example.com": {}, "metadata.example.com": {},
	} {
		if e := Parse(host); [2]bool{e.Loopback, e.Metadata} != want {
			t.Errorf("%s: got %+v", host, e)
		}
	}
}
