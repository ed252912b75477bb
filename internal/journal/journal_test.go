package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"safesh/internal/env/state"
	"safesh/internal/text"
)

func newLog(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "state")
	t.Setenv(state.DirVar, dir)
	return dir
}

func add(t *testing.T, entry Entry) {
	t.Helper()
	if err := Append(entry); err != nil {
		t.Error(err)
	}
}

func read(t *testing.T, wantUnreadable int) []Entry {
	t.Helper()
	entries, unreadable, err := Read()
	if err != nil || unreadable != wantUnreadable {
		t.Fatalf("%d unreadable lines, want %d; error %v", unreadable, wantUnreadable, err)
	}
	return entries
}

func TestEntryIsPrivateCompleteAndExact(t *testing.T) {
	dir := newLog(t)
	const odd = "/a\n\xff\x1b[2J"
	add(t, Entry{Event: Stopped, Command: "TOKEN=hunter2 rm -rf " + odd, Roots: []text.Raw{odd}})
	got := read(t, 0)[0]
	if got.Version != 1 || got.PID != os.Getpid() || got.User == "" || got.Time.IsZero() ||
		got.Command != "TOKEN=*** rm -rf "+odd || got.Roots[0] != odd {
		t.Errorf("got %+v", got)
	}
	for _, path := range []string{dir, filepath.Join(dir, currentName)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
	}
}

func TestSharedStateFolderKeepsItsMode(t *testing.T) {
	dir := newLog(t)
	if err := errors.Join(os.Mkdir(dir, 0o700), os.Chmod(dir, 0o755)); err != nil {
		t.Fatal(err)
	}
	add(t, Entry{Event: Stopped})
	if info, _ := os.Stat(dir); info.Mode().Perm() != 0o755 {
		t.Errorf("its mode is now %v", info.Mode())
	}
}

func TestLogIsBounded(t *testing.T) {
	dir := newLog(t)
	roots := make([]text.Raw, 1000)
	for i := range roots {
		roots[i] = text.Raw(strings.Repeat("r", 4000))
	}
	const total = 250
	for i := range total {
		add(t, Entry{Event: Kept, Request: strconv.Itoa(i), Command: text.Raw(strings.Repeat("x", 1<<20)), Roots: roots})
	}
	files, _ := filepath.Glob(dir + "/*")
	for _, path := range files {
		if info, _ := os.Stat(path); len(files) != 2 || info.Size() > maxFile {
			t.Errorf("%s, one of %d files, holds %d bytes", path, len(files), info.Size())
		}
	}
	entries := read(t, 0)
	last := entries[len(entries)-1]
	if len(entries) == total || last.Request != strconv.Itoa(total-1) || last.Omitted != 980 || len(roots[0]) != 4000 {
		t.Errorf("%d entries; the last is %s and omits %d roots", len(entries), last.Request, last.Omitted)
	}
}

func TestSimultaneousWritersLoseNothing(t *testing.T) {
	newLog(t)
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			for range 20 {
				add(t, Entry{Event: Spent})
			}
		})
	}
	writers.Wait()
	if got := len(read(t, 0)); got != 400 {
		t.Errorf("%d entries, want 400", got)
	}
}

func TestTornLineSpoilsNoOther(t *testing.T) {
	dir := newLog(t)
	add(t, Entry{Event: Stopped})
	add(t, Entry{Event: Validated})
	path := filepath.Join(dir, currentName)
	info, _ := os.Stat(path)
	if err := os.Truncate(path, info.Size()-9); err != nil {
		t.Fatal(err)
	}
	add(t, Entry{Event: Spent})
	if got := read(t, 1); len(got) != 2 || got[0].Event != Stopped || got[1].Event != Spent {
		t.Errorf("got %+v", got)
	}
}

func TestMask(t *testing.T) {
	filler := strings.Repeat("x", 24)
	for command, want := range map[string]string{
		"API_KEY=abc make; rm -rf x":                                "API_KEY=*** make; rm -rf x",
		`export DB_PASSWORD='a b'"c d"e && rm -rf x`:                "export DB_PASSWORD=*** && rm -rf x",
		"AWS_SECRET_ACCESS_KEY=a/b MYSQL_PWD=c rm -rf x":            "AWS_SECRET_ACCESS_KEY=*** MYSQL_PWD=*** rm -rf x",
		"tool --token abc --password=def x":                         "tool --token *** --password=*** x",
		"git clone https://me:p@ss@example.com/r":                   "git clone https://me:***@example.com/r",
		`curl -H "Authorization: Basic abc" -u me:pw x`:             `curl -H "Authorization: ***" -u me:*** x`,
		`curl -d '{"password": "a b"}' x`:                           `curl -d '{"password": "***"}' x`,
		`echo 'password: abc' >c; echo 'api_key = "abc"'`:           `echo 'password: ***' >c; echo 'api_key = "***"'`,
		"aws configure set aws_secret_access_key abc":               "aws configure set aws_secret_access_key ***",
		"aws_secret_access_key = abc\ntoken: d":                     "aws_secret_access_key = ***\ntoken: ***",
		`SECRET_KEY  = "a b"; password: 'c d'`:                      `SECRET_KEY  = "***"; password: '***'`,
		`curl -u me:"a b" -u 'me:c d' x`:                            `curl -u me:*** -u 'me:***' x`,
		"tool --password \\\n  abc; PASS=d x":                       "tool --password \\\n  ***; PASS=*** x",
		"set -gx API_TOKEN a; npm config set _authToken b":          "set -gx API_TOKEN ***; npm config set _authToken ***",
		"docker login -u me -p a; redis-cli -a b get":               "docker login -u me -p ***; redis-cli -a *** get",
		`curl -u "$U":a x -u $'me:b' y; ssh h "curl -u \"me:c\" z"`: `curl -u "$U":*** x -u $'me:***' y; ssh h "curl -u \"me:***\" z"`,
		"aws configure set --profile dev aws_session_token a":       "aws configure set --profile dev aws_session_token ***",
		"mysql -u me -pabc db; mkdir -pv d":                         "mysql -u me -p*** db; mkdir -pv d",
		"echo AKIA0123456789ABCDEF ASIA_sales_report_2024.csv":      "echo AKIA*** ASIA_sales_report_2024.csv",
		"echo ghp_" + filler + " sk-" + filler:                      "echo ghp_*** sk-***",
		"echo '-----BEGIN PRIVATE KEY-----\nabc\n-----END '>k":      "echo '-----BEGIN PRIVATE KEY-----***-----END '>k",
	} {
		if got := mask(command); got != want {
			t.Errorf("mask(%q) = %q, want %q", command, got, want)
		}
	}
	for _, harmless := range []string{"rm -rf tokens secrets/old task-" + filler, "PWD=/a rm -rf http://h:80/x",
		`grep "password:" a; echo "password: "; rm a`, "echo max_tokens: 100", "touch aws_credentials main.tf"} {
		if got := mask(harmless); got != harmless {
			t.Errorf("mask(%q) = %q", harmless, got)
		}
	}
}
