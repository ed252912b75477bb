package state

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"safesh/internal/agent/agents"
	"safesh/internal/fsx"
)

// MemoPrefix begins the names under which agents' hooks leave their answers beside the requests.
const MemoPrefix = "answer-"

const (
	requestsName = "requests"
	// workspaceName is the folder that holds state where nothing else can.
	workspaceName = ".safesh"
)

// RequestDir returns the private folder in which to store new requests, and
// creates it if need be. Agents' sandboxes make the home read-only, so it is in
// the temporary directory, or failing that in the workspace around workDir.
func RequestDir(workDir string) (string, error) {
	if os.Getenv(DirVar) != "" {
		dir := filepath.Join(DataDir(), requestsName)
		if err := makeWritable(dir); err != nil {
			return "", err
		}
		return dir, nil
	}
	var tempErr error
	if !tempIsForgetful() {
		dir := filepath.Join(TempDir(), requestsName)
		if tempErr = makeWritable(TempDir(), dir); tempErr == nil {
			return dir, nil
		}
	}
	// The deletion that is asked about may be the very one that makes room there.
	if dir := filepath.Join(DataDir(), requestsName); fsx.IsFull(tempErr) && DataDir() != "" {
		if Claim(DataDir()) == nil && makeWritable(dir) == nil {
			return dir, nil
		}
	}
	base, err := workspaceDir(workDir)
	if err == nil {
		err = makeWritable(filepath.Join(base, requestsName))
	}
	if err != nil {
		return "", errors.Join(tempErr, err)
	}
	return filepath.Join(base, requestsName), nil
}

// RequestDirs returns every existing folder of this user's that may hold
// requests, those of sandboxed agents included. It creates nothing.
func RequestDirs(workDir string) []string {
	if os.Getenv(DirVar) != "" {
		if dir := filepath.Join(DataDir(), requestsName); isOurs(dir, 0o077) {
			return []string{dir}
		}
		return nil
	}
	bases := []string{TempDir()}
	if dir := DataDir(); dir != "" {
		bases = append(bases, dir) // a hook's, if the agent's sandbox hides /tmp
	}
	mine := filepath.Base(TempDir())
	for _, temp := range agents.TempFolders(os.Getenv, os.Geteuid(), os.TempDir(), "/tmp") {
		bases = append(bases, filepath.Join(temp, mine))
	}
	for _, dir := range upwards(workDir) {
		bases = append(bases, filepath.Join(dir, workspaceName))
	}
	var dirs []string
	for _, base := range bases {
		dir := filepath.Join(base, requestsName)
		isPrivate := isOurs(base, 0o022) && isOurs(dir, 0o077)
		if isPrivate && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// workspaceDir returns a private folder in the workspace around workDir, which
// git ignores, and creates it if need be.
func workspaceDir(workDir string) (string, error) {
	if !filepath.IsAbs(workDir) {
		return "", errors.New("the working directory is unknown")
	}
	dir := filepath.Join(Workspace(workDir), workspaceName)
	if err := makeWritable(dir); err != nil {
		return "", err
	}
	if ignore := filepath.Join(dir, ".gitignore"); !fsx.Exists(ignore) {
		return dir, WriteFile(ignore, []byte("*\n"))
	}
	return dir, nil
}

// InWorkspaceDir reports whether a path is or lies in a folder that workspaceDir makes.
func InWorkspaceDir(path string) bool {
	return strings.HasSuffix(path, "/"+workspaceName) || strings.Contains(path, "/"+workspaceName+"/")
}

// Workspace returns the top of the project that dir is in, so that all of its
// folders agree on one place. That is the highest folder that can be reached
// without leaving the writable part of the file system, which in a sandbox is
// the workspace, and without entering the home or a folder that all may write.
func Workspace(dir string) string {
	home, _ := filepath.EvalSymlinks(Home())
	dirs := upwards(dir)
	if len(dirs) == 0 {
		return dir
	}
	first, err := fsx.Lstat(dirs[0])
	if err != nil {
		return dir
	}
	top := dirs[0]
	for _, parent := range dirs[1:] {
		stat, _ := fsx.Lstat(parent)
		isShared := stat.Mode&0o002 != 0 || parent == home || parent == "/"
		if isShared || stat.Volume.Device != first.Volume.Device || unix.Access(parent, unix.W_OK) != nil {
			break
		}
		top = parent
	}
	return top
}

// upwards lists dir, with its links resolved, and then its ancestors.
func upwards(dir string) []string {
	if !filepath.IsAbs(dir) {
		return nil
	}
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	return slices.Collect(fsx.Upwards(filepath.Clean(dir)))
}

// tempIsForgetful reports whether what is written to the temporary directory is
// gone by the next command, as in Gemini CLI's sandbox.
func tempIsForgetful() bool {
	forgets := func(a *agents.Profile) bool { return a.Sandbox.ForgetsTemp && a.Signs.Mark(os.Getenv) != "" }
	if !slices.ContainsFunc(agents.All(), forgets) {
		return false
	}
	first, _ := os.ReadFile("/proc/1/comm")
	return strings.TrimSpace(string(first)) == "bwrap"
}

// makeWritable makes each folder private, in order, and checks that the last
// takes new files: it may be left over from outside a read-only sandbox.
func makeWritable(dirs ...string) error {
	for _, dir := range dirs {
		if err := MakePrivate(dir); err != nil {
			return err
		}
	}
	last := dirs[len(dirs)-1]
	if err := unix.Access(last, unix.W_OK); err != nil {
		return &fs.PathError{Op: "write to", Path: last, Err: err}
	}
	const roomForARequest = 32 << 10
	if space, err := fsx.SpaceAt(last); err == nil && space.Size > 0 && space.Reserved+space.Free < roomForARequest {
		return &fs.PathError{Op: "write to", Path: last, Err: unix.ENOSPC}
	}
	return nil
}

// isOurs reports whether dir is a real folder of this user's, with none of the
// permissions in barred. One that came with a clone is open to others' reading.
func isOurs(dir string, barred fs.FileMode) bool {
	info, err := os.Lstat(dir)
	return err == nil && info.IsDir() && Owned(info) && info.Mode().Perm()&barred == 0
}
