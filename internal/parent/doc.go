// Package parent lets safesh stay behind as a program's parent where it would
// otherwise have become that program. To the caller the two are one process: a
// signal reaches the program once, safesh stops when it stops, ends as it ends, and
// takes it along when killed.
//
// Only Linux allows all of that. The build tag portable has it use the code for other
// systems, so that this can be tested there.
package parent

import "time"

// Brief is how long a program runs before it is worth a helper.
const Brief = 10 * time.Millisecond
