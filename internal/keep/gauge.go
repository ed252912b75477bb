package keep

import (
	"fmt"

	"golang.org/x/sys/unix"

	"safesh/internal/fsx"
)

// Each rm of a script is a process, and has to know how much its line holds. To read
// the record each time would take ever longer. So a part that is subject to a limit has
// a gauge: the sum of all that was ever added to it, which is never too little.

const (
	gaugeName   = "gauge"
	gaugeFormat = "%016x %016x %016x\n"
)

type gauge struct {
	load
	copied int64
}

func (g gauge) plus(other gauge) gauge {
	return gauge{g.load.plus(other.load), g.copied + other.copied}
}

func (p *part) readGauge() (g gauge, ok bool) {
	_, err := fmt.Sscanf(fsx.ReadSmall(fsx.Cwd, p.path+"/"+gaugeName), gaugeFormat, &g.work, &g.routine, &g.copied)
	return g, err == nil
}

// weigh is what the gauge stands for, by the record.
func (p *part) weigh() gauge {
	sum := p.summarise()
	return gauge{load{sum.work, sum.routine}, sum.copied}
}

// raiseGauge adds what the writer has kept, at its end. The caller has locked the catalogue.
// A short record is read as quickly as a gauge, and gets none.
func (w *writer) raiseGauge(limited bool) {
	const shortRecord = 16 << 10
	if record, _ := fsx.StatAt(w.record, ""); !limited || record.Size < shortRecord {
		return
	}
	added := w.added
	added.conclude()
	g, ok := w.readGauge()
	if g = g.plus(gauge{load{max(added.work, 0), max(added.routine, 0)}, added.copied}); !ok {
		g = w.weigh()
	}
	fd, err := openOwnFile(w.dir, gaugeName, unix.O_WRONLY)
	if err == nil {
		err = fsx.Write(fd, fmt.Appendf(nil, gaugeFormat, g.work, g.routine, g.copied))
		unix.Close(fd)
	}
	if err != nil {
		_ = unix.Unlinkat(w.dir, gaugeName, 0)
	}
}
