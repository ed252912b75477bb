package keep

import "safesh/internal/fsx"

// A summary is a part's listing, and what only its record can say.
type summary struct {
	listing
	// ops counts the operations that can still be undone, or were missed.
	ops, copied int64
	ended       bool
	// git is the bytes of what git changed in its own folder. After a drop they are work.
	git, folders, files      int64
	dropped, backedUp, moved bool
}

// summarise reads the record, and trusts it about which slots are filled.
func (p *part) summarise() summary { return p.read(func(*Op) {}) }

// read is scan and summarise in one.
func (p *part) read(visit func(*Op)) summary {
	sum := summary{listing: listingFor(&p.Header, listedWhole)}
	p.scan(func(op *Op) {
		visit(op)
		sum.uptime = max(sum.uptime, op.order)
		switch {
		case op.kind == noteEnd:
			sum.ended = true
		case op.kind == noteAlias:
			sum.alias = op.id
		case op.kind == noteBackup:
			sum.backedUp = true
		case op.kind == noteUndone:
			sum.traits |= wasUndone
		case op.kind == markStaged && op.slot != "" && fsx.Exists(op.slotPath()):
			sum.traits |= isPinned // it was moved, never deleted
		case op.kind.isOp() && op.fate == 0:
			sum.traits &^= wasUndone
			sum.add(op)
		}
	})
	sum.conclude()
	record, _ := fsx.Lstat(p.path + "/" + recordName)
	if sum.last = record.Modified; p.area.legacy {
		sum.last = p.Time.UnixNano()
	}
	if p.damage != nil {
		sum.traits, sum.covers = sum.traits|isPinned|Loss|hasWork|hasTree, []string{"/"}
	}
	return sum
}

func (sum *summary) add(op *Op) {
	sum.ops++
	sum.cover(op.path)
	sum.cover(op.to)
	takes := op.kind == opRemove || op.kind == opWrite
	bytes := op.stat.Disk
	if op.slot == "" {
		bytes = 0
	}
	if op.flags.Has(afield) {
		sum.copied += bytes
	}
	if op.flags.Has(Recursive) {
		sum.traits |= hasRecursive
	}
	if op.stat.Mode.IsDir() && op.slot != "" {
		sum.traits |= hasTree
	}
	sum.files += op.files
	sum.moved = sum.moved || op.kind == opMove && !op.flags.Has(Routine)
	sum.dropped = sum.dropped || op.flags.Has(Drop)
	switch {
	case op.flags.Has(ByGit):
		sum.git, sum.traits = sum.git+bytes, sum.traits|hasRoutine
	case op.flags.Has(Routine) || op.kind == opPlace:
		sum.routine, sum.traits = sum.routine+bytes, sum.traits|hasRoutine
	case takes && (op.files > 0 || op.reason != ""):
		sum.work, sum.traits = sum.work+bytes, sum.traits|hasWork|Loss
	case takes:
		sum.work, sum.traits = sum.work+bytes, sum.traits|hasWork
		sum.folders++
	default:
		sum.traits |= hasWork
	}
}

// conclude settles what depends on all the operations. An empty folder is a loss
// only by itself: beside routine files, it is what held them.
func (sum *summary) conclude() {
	if sum.dropped {
		sum.work, sum.traits = sum.work+sum.git, sum.traits|hasWork|Loss
	} else {
		sum.routine += sum.git
	}
	if sum.folders > 0 && sum.files == 0 || sum.backedUp && sum.moved {
		sum.traits |= Loss
	}
	sum.git = 0
}
