package tests

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"testing"
)

// A databaseServer keeps a database open, outside safesh.
type databaseServer struct {
	w    *world
	in   io.WriteCloser
	out  *bufio.Reader
	wait func() error
}

func serveDatabase(w *world, path string) *databaseServer {
	w.t.Helper()
	cmd := w.command(need(w.t, "sqlite3"), path)
	in, err := cmd.StdinPipe()
	must(w.t, err)
	out, err := cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, cmd.Start())
	s := &databaseServer{w, in, bufio.NewReader(out), cmd.Wait}
	w.t.Cleanup(s.stop)
	s.run("create table u(n); insert into u values(1), (2)")
	return s
}

func (s *databaseServer) run(statements string) {
	s.w.t.Helper()
	fmt.Fprintf(s.in, "%s; select 'done';\n", statements)
	for line := ""; line != "done\n"; {
		var err error
		line, err = s.out.ReadString('\n')
		must(s.w.t, err)
	}
}

func (s *databaseServer) stop() {
	_ = s.in.Close() // it may have been stopped already
	_ = s.wait()
}

func wantRows(w *world, path, want string) {
	w.t.Helper()
	got := w.mustBash("sqlite3 " + path + " 'pragma integrity_check; select n from u'").stdout
	if strings.Join(strings.Fields(got), " ") != strings.TrimSpace("ok "+want) {
		w.t.Fatalf("the database has %q, want the rows %q", got, want)
	}
}

func newDatabaseWorld(t *testing.T, setting string) *world {
	t.Helper()
	need(t, "sqlite3")
	w := newWorld(t, "notes").with(setting)
	w.mustBash("sqlite3 d.db 'pragma journal_mode=wal'")
	return w
}

func TestDatabaseComesBackOnceItsServerHasStopped(t *testing.T) {
	for name, c := range map[string]struct {
		// before is what the server does last before the line, and args are undo's.
		before string
		args   []string
	}{
		"rows in the log":    {"select 1", []string{"undo"}},
		"an empty log":       {"pragma wal_checkpoint(truncate)", []string{"undo"}},
		"the database named": {"select 1", []string{"undo", "d.db"}},
	} {
		watchedAndNot(t, name, func(t *testing.T, setting string) {
			w := newDatabaseWorld(t, setting)
			server := serveDatabase(w, "d.db")
			server.run(c.before)
			w.sh("sqlite3 d.db 'delete from u'").wantStatus(0)
			w.safesh("undo", "--force").wantStatus(1).wantStderr("d.db: a program has this database open")
			server.stop()
			w.safesh(c.args...).wantStatus(0)
			wantRows(w, "d.db", "1 2")
			w.safesh("redo").wantStatus(0)
			wantRows(w, "d.db", "")
		})
	}
}

func TestDatabaseThatItsServerWroteToIsAConflict(t *testing.T) {
	watchedAndNot(t, "after the line", func(t *testing.T, setting string) {
		w := newDatabaseWorld(t, setting)
		server := serveDatabase(w, "d.db")
		server.run("pragma wal_checkpoint(truncate)")
		w.sh("sqlite3 d.db 'delete from u'").wantStatus(0)
		server.run("pragma wal_checkpoint(restart); insert into u values(3)")
		server.stop()
		w.safesh("undo").wantStatus(1).wantStderr("d.db: it has changed since")
		wantRows(w, "d.db", "3")
		w.safesh("undo", "--force").wantStatus(0)
		wantRows(w, "d.db", "1 2")
		w.safesh("redo").wantStatus(0)
		wantRows(w, "d.db", "3")
	})
}

func TestBareUndoPassesOverAQuery(t *testing.T) {
	watchedAndNot(t, "that plays the log in", func(t *testing.T, setting string) {
		w := newDatabaseWorld(t, setting)
		w.mustBash("sqlite3 d.db '.dbconfig no_ckpt_on_close on' 'create table u(n); insert into u values(1)'")
		w.wantPresent("d.db-wal")
		w.sh("unlink notes").wantStatus(0)
		w.sh("sqlite3 d.db 'select n from u'").wantStatus(0).wantStdout("1")
		w.wantGone("d.db-wal")
		w.safesh("undo").wantStatus(0).wantStdout("restored  notes")
		wantRows(w, "d.db", "1")
	})
	watchedAndNot(t, "beside a server", func(t *testing.T, setting string) {
		w := newDatabaseWorld(t, setting)
		server := serveDatabase(w, "d.db")
		w.sh("unlink notes").wantStatus(0)
		w.sh("sqlite3 d.db 'select n from u'").wantStatus(0).wantStdout("1")
		server.run("insert into u values(3)")
		server.stop()
		w.safesh("undo").wantStatus(0).wantStdout("restored  notes")
		wantRows(w, "d.db", "1 2 3")
	})
}

func TestDatabaseOutsideTheProjectIsNeverMixed(t *testing.T) {
	watchedAndNot(t, "with a server", func(t *testing.T, setting string) {
		w := newDatabaseWorld(t, setting)
		w.mustBash("mv d.db ../d.db")
		server := serveDatabase(w, "../d.db")
		w.sh("sqlite3 ../d.db 'delete from u'").wantStatus(0)
		server.stop()
		w.safesh("undo", "--force").wantStatus(0)
		wantRows(w, "../d.db", "1 2")
	})
}

func TestAConflictInADatabaseHoldsItsStepBack(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		need(t, "sqlite3")
		w := newWorld(t).with(setting)
		w.mustBash("sqlite3 app.db 'create table t(a)'")
		w.sh("echo migration >0002.sql; sqlite3 app.db 'alter table t add b'").wantStatus(0)
		migration := w.history().steps()[0].ID
		w.sh("sqlite3 app.db 'insert into t values (1, 2)'").wantStatus(0)
		w.safesh("undo", migration).wantStatus(1).wantStderr("app.db")
		w.wantPresent("0002.sql")
	})
}

func TestTheCopyOfADatabaseInUseHasItsMainFile(t *testing.T) {
	for _, then := range []string{"select 1", "pragma wal_checkpoint(truncate)"} {
		watchedAndNot(t, then, func(t *testing.T, setting string) {
			w := newDatabaseWorld(t, setting)
			server := serveDatabase(w, "d.db")
			w.sh("sqlite3 d.db 'delete from u'").wantStatus(0)
			server.run(then)
			w.safesh("undo", "--to", "old").wantStatus(0)
			wantRows(w, "old/d.db", "1 2")
		})
	}
}

func TestAQueryLeavesNoDatabaseToCopy(t *testing.T) {
	watchedAndNot(t, "", func(t *testing.T, setting string) {
		w := newDatabaseWorld(t, setting)
		serveDatabase(w, "d.db")
		w.sh("sqlite3 d.db 'select * from u' >notes").wantStatus(0)
		w.safesh("undo", "--to", "old").wantStatus(0)
		w.wantGone("old/d.db")
	})
}
