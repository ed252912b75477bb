"""Does one file operation: fileop.py OPERATION A B."""
import os
import sys


def write(a, b, mode="w", at=0):
    with open(a, mode) as file:
        file.seek(at)
        file.write(b)


def rmtree(a, _):
    import shutil

    shutil.rmtree(a)


def replace(a, b):
    write(a + ".new", b)
    os.replace(a + ".new", a)


OPERATIONS = {
    "unlink": lambda a, _: os.unlink(a),
    "rmdir": lambda a, _: os.rmdir(a),
    "rmtree": rmtree,
    "rename": os.rename,
    "write": write,
    "patch": lambda a, b: write(a, b, "r+", 1),
    "append": lambda a, b: write(a, b, "a"),
    "chmod": lambda a, _: os.chmod(a, 0o751),
    "truncate": lambda a, _: os.truncate(a, 2),
    "replace": replace,
    "link": lambda a, b: os.link(a, b, follow_symlinks=False),
    "symlink": os.symlink,
    "mkdir": lambda a, _: os.mkdir(a),
}

try:
    OPERATIONS[sys.argv[1]](*sys.argv[2:])
except OSError as error:
    print("errno", error.errno)
    sys.exit(1)
