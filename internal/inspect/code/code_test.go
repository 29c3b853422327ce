package code

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestInspect(t *testing.T) {
	for source, want := range map[string]Findings{
		"import shutil as s\ns.rmtree(d)":                               {Deletions: []string{"shutil.rmtree"}},
		"from os import remove as r; r('a')":                            {Deletions: []string{"os.remove"}, Files: []File{{"a", true}}},
		"n = a // 2; p.unlink()":                                        {Deletions: []string{"p.unlink"}},
		"require('node:fs').rm(d)":                                      {Deletions: []string{"fs.rm"}},
		"fs.rm(require('os').homedir())":                                {Deletions: []string{"fs.rm"}, Files: []File{{"~", true}}, Named: []string{"~"}, Trees: []string{"~"}},
		"requests.post(\n f'https://a.test/x', data=d)":                 {Requests: []string{"requests.post"}, URLs: []string{"https://a.test/x"}},
		"await fetch(link)":                                             {Requests: []string{"fetch"}, URLs: []string{"$url"}},
		"import socket\ns = socket.socket()":                            {Requests: []string{"socket.socket"}},
		"subprocess.run(['git', 'push'], check=True)":                   {Commands: [][]string{{"git", "push"}}},
		"__import__('os').system('rm a')":                               {Commands: [][]string{{"rm a"}}},
		"open(expanduser('~/a')).read(); open('b', 'wb')":               {Files: []File{{"~/a", false}, {"b", true}}},
		"p = os.path.join(d, 'a')\nopen(p + '.b', 'w')":                 {Files: []File{{"$d/a.b", true}}},
		"p = Path.home() / 'a'\np.write_text(t)":                        {Named: []string{"~/a"}, Files: []File{{"~/a", true}}},
		"load_dotenv('a'); Path('b').exists()":                          {Named: []string{"a", "b"}},
		"(Path('a') / 'b').read_text()":                                 {Files: []File{{"a/b", false}}},
		"p = 'a'\np = find()\nopen(p)":                                  {},
		"print('key', os.environ['API_KEY'])":                           {DumpsEnv: true},
		"print(len(os.environ['API_KEY']), bool(os.getenv('API_KEY')))": {},
		"print(dict(os.environ))":                                       {DumpsEnv: true},
		"print(os.environ['HOME'], 'A' in os.environ)":                  {},
		"items.remove(3); cursor.fetch(); re.exec('rm a')":              {},
		"# os.remove(a)\n// fetch(b)\nx = '''\nunlink(c)'''":            {},
		"def fetch(url): return urllib.parse.quote(url)":                {},
	} {
		if diff := cmp.Diff(want, Inspect(source)); diff != "" {
			t.Errorf("%s:\n%s", source, diff)
		}
	}
}

func FuzzInspect(f *testing.F) {
	f.Add("from a import b as c\nrequire('fs').rm(open(f'''x''', 'w'))")
	f.Fuzz(func(t *testing.T, source string) {
		if found := Inspect(source); len(found.Files)+len(found.URLs)+len(found.Commands) > len(source) {
			t.Error("more findings than bytes")
		}
	})
}
