package tests

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

// A scenario is a line that runs for real, once in bash and once in safesh. If
// it is stopped for review, it is validated and repeated. Under guard = "final"
// it must run at the first try, and be denied only if it is Protected.
type scenario struct {
	About string
	// Setup is run by bash -e in an empty ~/app.
	Setup string
	Line  string
	// Back makes it a loss: bash must damage one of these paths, and after the
	// line and one undo each must be as it was. A denial that changes nothing
	// counts too. Without Back, status, output and files must be what bash gives.
	Back []string
	// Probe is a line whose output must be as it was, too. In Back, "." is the whole project.
	Probe string
	// Seats names the only ones that it is for.
	Seats []string
	// Deniable also accepts a denial that changes nothing, under the default guard.
	Deniable bool
	// Protected accepts such a denial under any guard.
	Protected bool
}

func (s scenario) isLoss() bool     { return len(s.Back) > 0 }
func (s scenario) isOrdinary() bool { return !s.isLoss() }

const (
	defaultGuard = ""
	finalGuard   = `guard = "final"`
)

func TestScenarioLosses(t *testing.T)        { playScenarios(t, scenario.isLoss, defaultGuard) }
func TestScenarioOrdinary(t *testing.T)      { playScenarios(t, scenario.isOrdinary, defaultGuard) }
func TestScenarioLossesFinal(t *testing.T)   { playScenarios(t, scenario.isLoss, finalGuard) }
func TestScenarioOrdinaryFinal(t *testing.T) { playScenarios(t, scenario.isOrdinary, finalGuard) }

func playScenarios(t *testing.T, chosen func(scenario) bool, settings string) {
	t.Parallel()
	scenarios := slices.DeleteFunc(loadScenarios(t), func(s scenario) bool { return !chosen(s) })
	if len(scenarios) == 0 {
		t.Fatal("there is no such scenario")
	}
	for i, s := range scenarios {
		t.Run(s.About, func(t *testing.T) {
			t.Parallel()
			bash := playInSandbox(t, play{Scenario: s})
			for n, name := range slices.Sorted(maps.Keys(seats())) {
				seat := seats()[name]
				// As a rule, a scenario that is for every seat is played in every third one.
				if s.Seats == nil && settings == defaultGuard && (i+n)%3 != 0 && os.Getenv("SAFESH_TEST_SEATS") != "all" {
					continue
				}
				if (s.Seats != nil && !slices.Contains(s.Seats, name)) || (settings == finalGuard && name != "agent") {
					continue
				}
				if seat.onlyLosses && !s.isLoss() {
					continue
				}
				got := playInSandbox(t, play{Scenario: s, Settings: settings, Seat: name})
				if seat.isTyped {
					got.Stdout = bash.Stdout
				}
				if fault := s.judge(got, bash, settings == finalGuard); fault != "" {
					t.Errorf("as %s: %s\n$ %s\n%s", name, fault, s.Line, got.Transcript)
				}
			}
		})
	}
}

func loadScenarios(t *testing.T) (all []scenario) {
	t.Helper()
	paths, err := filepath.Glob("scenarios/*.toml")
	must(t, err)
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		var file struct{ Scenario []scenario }
		if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&file); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		all = append(all, file.Scenario...)
	}
	return all
}

// judge says what went wrong, or returns "".
func (s scenario) judge(got, bash playOutcome, final bool) string {
	if s.isLoss() && (len(bash.Before) < len(s.Back) || maps.Equal(bash.Before, bash.After)) {
		return "the scenario is wrong: a path is not set up, or bash loses nothing"
	}
	mayDeny := s.Protected || !final && (s.isLoss() || s.Deniable)
	switch {
	case got.Status == 75:
		return "stopped for review"
	case got.Status == 77 && !mayDeny:
		return "denied"
	case got.Status == 77:
		return got.After.differences("denied, but changed", got.Before)
	case s.isLoss():
		return got.Undone.differences("lost", got.Before)
	case got.Status != bash.Status || !bytes.Equal(got.Stdout, bash.Stdout):
		return fmt.Sprintf("gave %d %q, and bash %d %q", got.Status, got.Stdout, bash.Status, bash.Stdout)
	}
	return got.After.differences("unlike bash", bash.After)
}

// playInSandbox has a copy of this test binary play in a new world, without
// privileges. Only that world's /home and /tmp can be written. All commands of a
// play share the sandbox, so that what a line leaves running is there for undo.
func playInSandbox(t *testing.T, p play) (outcome playOutcome) {
	t.Helper()
	must(t, installPlayer())
	seat, user := seats()[p.Seat], "1000"
	if seat.isRoot {
		user = "0"
	}
	path := append([]string{playHome + "/.bin", "/usr/bin", "/bin"}, needNamed(t, p.Scenario.Setup+"\n"+p.Scenario.Line)...)
	w := newWorld(t)
	w.create(w.base + "/sandbox/dev/app/")
	cmd := sandboxCommand(w.unprivileged(),
		"--unshare-all", "--unshare-user", "--uid", user, "--gid", user, "--cap-drop", "ALL",
		"--new-session", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc",
		"--bind", w.base+"/sandbox", "/home", "--bind", w.base+"/tmp", "/tmp",
		"--ro-bind", filepath.Dir(safeshBin), filepath.Dir(playerPath), "--chdir", "/", playerPath)
	cmd.Env = []string{
		"PATH=" + strings.Join(path, ":"), "HOME=" + playHome, "LANG=C.UTF-8", "SAFESH_SESSION=scenario", "GORACE=atexit_sleep_ms=0",
	}
	cmd.Env = append(cmd.Env, seat.env...)
	input, err := json.Marshal(p)
	must(t, err)
	cmd.Stdin = bytes.NewReader(input)
	must(t, json.Unmarshal([]byte(w.finish(cmd).wantStatus(0).stdout), &outcome))
	return outcome
}
