package jobs

import (
	"time"

	"github.com/riverqueue/river"
)

// Args says what a job is to do.
type Args = river.JobArgs

// Planned is a job that has been decided on, and has yet to be added.
type Planned struct {
	Args Args
	Lane Lane
	At   time.Time
}
