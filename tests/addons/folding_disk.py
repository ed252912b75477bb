"""Shows a folder as APFS would: a name keeps its spelling, and is found in any case or normal form.

usage: folding_disk.py FOLDER MOUNT_POINT
"""

import os
import sys
import unicodedata

from fusepy import FUSE, Operations


def fold(name):
    return unicodedata.normalize("NFD", name).casefold()


def find(path):
    """Return the path in FOLDER. A last part that is not there stays as it is spelled."""
    found = sys.argv[1]
    for part in filter(None, path.split("/")):
        found = os.path.join(found, next((name for name in os.listdir(found) if fold(name) == fold(part)), part))
    return found


class Folding(Operations):
    use_ns = True

    def getattr(self, path, fh=None):
        stat = os.fstat(fh) if fh else os.lstat(find(path))
        fields = {key: getattr(stat, key) for key in ("st_ino", "st_mode", "st_nlink", "st_uid", "st_gid", "st_size", "st_blocks")}
        return fields | {key: getattr(stat, key + "_ns") for key in ("st_atime", "st_mtime", "st_ctime")}

    def statfs(self, path):
        stat = os.statvfs(find(path))
        return {key: getattr(stat, key) for key in ("f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_namemax")}

    def readdir(self, path, fh):
        return [".", "..", *os.listdir(find(path))]

    def rename(self, old, new):
        target = find(new)
        os.rename(find(old), target)
        os.rename(target, os.path.join(os.path.dirname(target), os.path.basename(new)))

    def create(self, path, mode):
        return os.open(find(path), os.O_RDWR | os.O_CREAT, mode)

    def open(self, path, flags):
        return os.open(find(path), flags & ~os.O_APPEND)

    def read(self, path, size, offset, fh):
        return os.pread(fh, size, offset)

    def write(self, path, data, offset, fh):
        return os.pwrite(fh, data, offset)

    def release(self, path, fh):
        os.close(fh)

    def truncate(self, path, length, fh=None):
        os.truncate(fh or find(path), length)

    def utimens(self, path, times=None):
        os.utime(find(path), ns=tuple(max(time, 0) for time in times), follow_symlinks=False)

    def symlink(self, path, target):
        os.symlink(target, find(path))

    def link(self, path, source):
        os.link(find(source), find(path))

    def chown(self, path, owner, group):
        os.lchown(find(path), owner, group)

    def __call__(self, operation, path, *args):
        if operation in ("mkdir", "rmdir", "unlink", "chmod", "readlink"):
            return getattr(os, operation)(find(path), *args)
        return super().__call__(operation, path, *args)


FUSE(Folding(), sys.argv[2], nothreads=True, use_ino=True, entry_timeout=0, attr_timeout=0, negative_timeout=0)
