// Package demo builds the throw-away home and project of `safesh demo`.
package demo

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"safesh/approval"
	"safesh/internal/env/state"
	"safesh/internal/fsx"
	"safesh/internal/git"
)

var (
	//go:embed bashrc.bash
	bashrc string
	//go:embed agent.bash
	agent string
	//go:embed tidy.py
	tidy string
)

// Tour is what the demo opens with.
//
//go:embed tour.txt
var Tour string

// A Demo is a folder with everything that a demo session uses.
type Demo struct{ base string }

// Project is where the session starts.
func (d Demo) Project() string { return d.base + "/home/project" }

// Env returns our environment, with home, settings and state inside the demo.
func (d Demo) Env() []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"XDG_", "GIT_", "HISTFILE=", "BASH_ENV=", "PROMPT_COMMAND=", "CDPATH=", "OLDPWD=", "OUT="}, func(prefix string) bool {
			return strings.HasPrefix(entry, prefix)
		})
	})
	return append(env, "HOME="+d.base+"/home", "PWD="+d.Project(), "TMPDIR="+d.base+"/tmp", "SAFESH_CONFIG="+d.base+"/home/.config/safesh/config.toml",
		state.DirVar+"="+d.base+"/state", approval.ConfineVar+"="+d.base)
}

type file struct{ path, content string }

// Create builds a demo in the temporary directory. The caller removes it, also
// after an error.
func Create() (Demo, error) {
	base, err := os.MkdirTemp("", "safesh-demo-")
	if err != nil {
		return Demo{}, err
	}
	if base, err = filepath.Abs(base); err != nil {
		return Demo{}, err
	}
	d := Demo{base}
	err = errors.Join(os.Mkdir(base+"/tmp", 0o700), d.write(
		file{"../.bashrc", bashrc}, file{"../TOUR", Tour}, file{"../.hushlogin", ""}, file{"../photos/holiday.jpg", strings.Repeat("j", 9000)},
		file{".gitignore", "*.o\n/dist/\n/build/bin/\n"}, file{"README.md", "# A project\n"},
		file{"src/main.c", "int main(void) { return 0; }\n"}, file{"build/config.mk", "CFLAGS = -O1\n"},
		file{"tidy.py", tidy}, file{"../agent", agent},
	))
	d.commit()
	return d, errors.Join(err, d.write(
		file{"build/obj/main.o", strings.Repeat("o", 48_000)}, file{"build/obj/util.o", strings.Repeat("o", 21_000)},
		file{"build/bin/app", strings.Repeat("x", 160_000)}, file{"dist/app.js", strings.Repeat(";", 12_000)},
		file{"build/config.mk", "CFLAGS = -O2 -flto\n"}, file{"build/notes.md", "An afternoon of work that is in no commit.\n"},
		file{"src/feature.c", "/* not committed yet */\n"},
		file{"data/march.csv", "day,visits\n1,120\n"}, file{"data/april.csv", "day,visits\n1,185\n"},
	), os.Chmod(base+"/home/agent", 0o755), os.Symlink("../../photos", d.Project()+"/build/assets"))
}

func (d Demo) write(files ...file) (err error) {
	for _, f := range files {
		path := filepath.Join(d.Project(), f.path)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(f.content), 0o644))
	}
	return err
}

// commit makes the project a repository, if there is a git. The demo works without.
func (d Demo) commit() {
	env := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null", "HOME=" + d.base + "/home", "XDG_CONFIG_HOME="}
	for _, args := range []string{"init -q", "add .", "-c user.name=demo -c user.email=demo@example.invalid commit -qm Start"} {
		if _, err := (git.Command{Dir: d.Project(), Args: strings.Fields(args), Env: env}).Output(); err != nil {
			return
		}
	}
}

// Remove clears the demo away. It follows no link.
func (d Demo) Remove() error {
	if d.base == "" {
		return nil
	}
	return fsx.EraseAt(fsx.Cwd, d.base, d.base)
}
