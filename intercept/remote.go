package intercept

import "strings"

// On another machine there is only text to go by. A flow there has no dir, and
// likely is the path that its cd commands spell.

// forRemote returns the argument with each local expansion that could be empty
// marked as unknown. One that holds a command is kept too.
func (g arg) forRemote() string {
	var out strings.Builder
	for _, p := range g.pieces {
		switch {
		case p.required:
			out.WriteString("value")
		case p.origin == written, p.splits, suspicious([]string{p.text}):
			out.WriteString(p.text)
		default:
			out.WriteString(unknown)
		}
	}
	return out.String()
}

// remotePath returns the path that a word of a remote command spells in dir. A
// local expansion stays unknown; one of the other machine's is taken as empty.
func remotePath(dir string, g arg) string {
	var out strings.Builder
	for _, p := range g.pieces {
		if p.required {
			out.WriteString("value")
		} else if p.origin == written || p.text != unknown {
			out.WriteString(p.text)
		}
	}
	path := out.String()
	isRelative := path != "" && path[0] != '/' && path[0] != '~' && !strings.HasPrefix(path, unknown)
	if dir == "" || !isRelative {
		return path
	}
	return dir + "/" + path
}

func remoteChdir(args []arg, f flow) outcome {
	switch {
	case len(args) == 0:
		f.likely = "~"
	case len(f.likely) > 4096:
		f.likely = ""
	default:
		f.likely = remotePath(f.likely, args[len(args)-1])
	}
	return either(f)
}
