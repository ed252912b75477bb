package approval

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"safesh/intercept"
	"safesh/internal/fsx"
	"safesh/snapshot"
)

var (
	propertyLines = flag.Int("lines", 600, "number of lines for TestGateAgreesWithBash")
	propertySeed  = flag.Uint64("seed", 1, "seed of its first tree")
)

// recorder stands in for rm. It deletes nothing.
const recorder = "#!/bin/sh\nprintf '%s\\0' \"$(pwd -P; echo .)\" \"$#\" \"$@\" >>\"$RECORD.$$\"\n"

// A bench is a tree, and a bash whose PATH has no real rm.
type bench struct {
	t         *testing.T
	base, dir string
	env       []string
}

func newBench(t *testing.T, g generator) bench {
	base, err := filepath.EvalSymlinks(t.TempDir())
	b := bench{t: t, base: base, dir: base + "/home/work"}
	err = errors.Join(err, os.MkdirAll(b.dir, 0o755), os.Mkdir(base+"/bin", 0o755), os.WriteFile(base+"/bin/rm", []byte(recorder), 0o755))
	for _, name := range []string{"bash", "sh", "env", "nice", "timeout", "cat", "xargs"} {
		path, lookErr := exec.LookPath(name)
		if lookErr != nil && os.Getenv("CI") == "" {
			t.Skip(lookErr)
		}
		err = errors.Join(err, lookErr, os.Symlink(path, base+"/bin/"+name))
	}
	if err != nil {
		t.Fatal(err)
	}
	g.tree(t, b.dir, 2)
	b.env = []string{"PATH=" + base + "/bin", "HOME=" + base + "/home", "PWD=" + b.dir, "LANG=C.UTF-8", "RECORD=" + base + "/record"}
	return b
}

// touched runs a line, and returns the files that its recursive, forced calls name.
func (b bench) touched(line string) (roots []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.base+"/bin/bash", "-c", line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = b.dir, append(b.env, "FUNCNEST=4"), time.Second
	_, _ = cmd.Output() // waits for whatever holds the output open
	records, _ := filepath.Glob(b.base + "/record.*")
	for _, record := range records {
		data, _ := os.ReadFile(record)
		_ = os.Remove(record)
		for fields := strings.Split(string(data), "\x00"); len(fields) > 2; {
			n, _ := strconv.Atoi(fields[1])
			dir, rm := strings.TrimSuffix(fields[0], "\n."), intercept.ParseRm(fields[2:2+n], false)
			for _, operand := range rm.Operands {
				root, err := snapshot.Resolve(dir, operand)
				if rm.Recursive && rm.Force && !rm.Inert && (err == nil || errors.Is(err, snapshot.ErrLinkSlash)) {
					roots = append(roots, root.Path)
				}
			}
			fields = fields[2+n:]
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}

// TestGateAgreesWithBash runs generated lines in real bash. A line that the
// gate lets through must make no recursive, forced call on an existing file. A
// line that it rewrites must name what the original names, and only roots that
// were shown.
func TestGateAgreesWithBash(t *testing.T) {
	isolate(t)
	const perTree = 50
	tally := map[string]int{}
	for seed := *propertySeed; seed < *propertySeed+uint64(*propertyLines/perTree); seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
			b := newBench(t, g)
			for range perTree {
				line := g.line()
				d := (&Gate{Keeper: roomy{}}).Check(Input{Text: line, Dir: b.dir, Env: b.env})
				if tally[string(d.Verdict)]++; d.Verdict == Deny {
					continue
				}
				original := b.touched(line)
				rewritten := original
				if d.Command != line {
					rewritten = b.touched(d.Command)
				}
				unshown := slices.ContainsFunc(rewritten, func(path string) bool {
					return !slices.ContainsFunc(d.Roots, func(root string) bool { return fsx.Within(path, root) })
				})
				// sh may be dash, which reads some operands in its own way.
				differs := !slices.Equal(original, rewritten) && strings.Count(line, "sh -c") == strings.Count(line, "bash -c")
				if unshown || differs {
					t.Errorf("%s for %q\nrewritten %q\nshown    %q\noriginal %q\ntouched  %q", d.Verdict, line, d.Command, d.Roots, original, rewritten)
				}
				if len(rewritten) > 0 {
					tally["reviewed and run"]++
				}
			}
		})
	}
	t.Log(tally)
	if tally["reviewed and run"] < *propertyLines/10 {
		t.Errorf("too few lines reached a deletion: %v", tally)
	}
}

// isolate keeps a test away from the user's settings and state.
func isolate(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("SAFESH_STATE_DIR", dir+"/state")
	t.Setenv("SAFESH_CONFIG", dir+"/config.toml")
}
