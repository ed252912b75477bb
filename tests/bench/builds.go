package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// writeC makes so many C files, and returns their names.
func (l lab) writeC(files int) string {
	names := []string{"main.c"}
	l.write("main.c", "int main(void) { return 0; }\n")
	for i := range files - 1 {
		names = append(names, fmt.Sprintf("part%d.c", i))
		l.write(names[i+1], fmt.Sprintf("#include <stdio.h>\n#include <stdlib.h>\nint part%d(char *s) { return printf(\"%%d\", atoi(s)); }\n", i))
	}
	return strings.Join(names, " ")
}

// cc builds over the objects of the last build.
func (l lab) cc() {
	l = l.watched("cc")
	l.write("Makefile", "CFLAGS = -O2\nmain: "+strings.ReplaceAll(l.writeC(25), ".c", ".o")+"\n")
	l.bash("make")
	l.race("make of 25 C files", "at most 1.04x", 61, func() {}, "make -B")
}

func (l lab) configure() {
	l = l.watched("configure")
	l.write("Makefile.am", "bin_PROGRAMS = app\napp_SOURCES = "+l.writeC(20)+"\n")
	l.write("configure.ac", `AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_CONFIG_HEADERS([config.h])
AC_CHECK_HEADERS([fcntl.h limits.h locale.h netdb.h signal.h termios.h wchar.h])
AC_CHECK_FUNCS([dup2 getcwd memmove mkdir realpath select setenv socket strdup strtol])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
`)
	l.bash("autoreconf -i && ./configure")
	l.race("configure and make", "at most 1.05x", 11, func() { l.bash("make distclean") }, "./configure && make")
}

func (l lab) goBuild() {
	l = l.watched("go")
	l.write("go.mod", "module app\n")
	l.write("main.go", "package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println() }\n")
	empty := func() { check(os.RemoveAll(l.base + "/home/.cache/go-build")) }
	l.race("go build with an empty cache", "at most 1.05x", 7, empty, lookPath("go")+" build")
}

// checkout goes to a branch in which 800 files differ.
func (l lab) checkout() {
	l = l.watched("checkout")
	l.plantSources(800, 0)
	l.bash(`for f in tree/*/*; do echo $f > $f; done; git init -qb one && git add -A && git commit -qm one && git switch -qc two &&
		for f in tree/*/*; do seq 500 >> $f; done && git commit -qam two`)
	l.race("git checkout of 800 files", "at most 1.3x", 31, func() { l.time(l.safesh, "-c", "git checkout -q one") }, "git checkout -q two")
}

// npm installs 100 packages of 20 files each from local archives, over the last installation.
func (l lab) npm() {
	l = l.watched("npm")
	l.env = append(l.env, "PATH="+filepath.Dir(lookPath("npm"))+":/usr/bin:/bin", "npm_config_offline=true", "npm_config_audit=false")
	l.bash(`echo {} > package.json; mkdir package archives; for f in {1..19}; do seq 500 > package/$f.js; done
		for p in {1..100}; do echo '{"name": "p'$p'", "version": "1.0.0"}' > package/package.json; tar czf archives/$p.tgz package; done
		npm install ./archives/*`)
	l.race("npm ci of 2,000 files", "at most 1.15x", 11, func() {}, "npm ci")
}
