package keep

import (
	"errors"
	"io/fs"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// adopt lets a folder that is there stand for a kept one.
func (r *restorer) adopt(st *step, folder fsx.Entry) {
	if st.Routine && st.kind == remake {
		return
	}
	r.noteMade(folder)
	folder.Stat = r.folderStat(st.Path, st)
	r.folders = append(r.folders, folder)
}

func (r *restorer) noteMade(folder fsx.Entry) {
	recorder := r.record(r.line)
	if w, err := recorder.anyWriter(folder); err == nil {
		w.added.cover(folder.Path)
		_ = w.write(&Op{kind: noteMade, order: fsx.Uptime(), path: folder.Path, stat: folder.Stat}, "")
	}
}

// folderStat returns what a folder was like before the line, as far as that is known.
func (r *restorer) folderStat(path string, st *step) fsx.Stat {
	if st.kind == bringBack && st.IsDir || !st.isWhole() {
		below := st.Path[len(path):]
		if kept := strings.TrimSuffix(st.source, below); fsx.Within(kept, st.op.slotPath()) && kept+below == st.source {
			if stat, err := fsx.Lstat(kept); err == nil && stat.Mode.IsDir() {
				return stat
			}
		}
	}
	if st.kind == remake && path == st.Path {
		if note := r.line.folders[st.op.path]; note != nil && note.stat.Inode == st.op.stat.Inode {
			return note.stat // its date from before anything in it went
		}
		return st.op.stat
	}
	if note := r.line.folders[path]; note != nil {
		return note.stat
	}
	// No more open than the folder below it.
	if note := r.line.folders[fsx.Parent(st.op.path)]; note != nil {
		return fsx.Stat{Mode: note.stat.Mode | 0o700, Owner: -1, Group: -1}
	}
	return fsx.Stat{Mode: unix.S_IFDIR | 0o700, Owner: -1, Group: -1}
}

func (r *restorer) makeParents(st *step) error {
	_, _, err := r.to.At(st.Path)
	if !errors.Is(err, unix.ENOENT) {
		return err
	}
	told := false
	for _, dir := range fsx.Lineage(fsx.Parent(st.Path))[1:] {
		if _, err := r.to.Stat(dir); !errors.Is(err, unix.ENOENT) {
			continue
		}
		if !st.op.part.reaches(dir) {
			return &fs.PathError{Op: "open", Path: dir, Err: unix.ENOENT}
		}
		if err := r.makeFolder(dir, r.folderStat(dir, st)); err != nil {
			return err
		}
		if !told && !r.line.removed(dir) {
			r.Made = append(r.Made, dir)
		}
		told = true
	}
	return nil
}

func (r *restorer) makeFolder(path string, like fsx.Stat) error {
	dir, name, err := r.to.At(path)
	if err != nil {
		return err
	}
	noted := r.notePlace(fsx.Entry{Dir: dir, Name: name, Path: path, Stat: like})
	if err := unix.Mkdirat(dir, name, 0o700); err != nil {
		r.unnote(noted)
		return &fs.PathError{Op: "mkdir", Path: path, Err: err}
	}
	r.made[path] = true
	folder, _ := r.entryAt(&r.to, path)
	if folder.Stat.Mode&0o700 != 0o700 { // the umask
		_ = fsx.Chmod(dir, name, 0o700)
	}
	r.noteMade(folder)
	folder.Stat = like
	r.folders = append(r.folders, folder)
	return nil
}
