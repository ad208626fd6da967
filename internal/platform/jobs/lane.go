package jobs

import (
	"time"

	"github.com/riverqueue/river"
)

// Lane is a set of workers of its own, so that slow work of one kind starves no other.
type Lane string

// The lanes beside those of the destinations. Work on DefaultLane calls nothing outside.
const (
	DefaultLane Lane = "default"
	BatchLane   Lane = "batches"
	MessageLane Lane = "messages"
)

// To is a destination's lane. One that is not configured falls back to DefaultLane.
func To(destination string) Lane { return Lane("to_" + destination) }

// Args says what a job is to do.
type Args = river.JobArgs

// Planned is a job that has been decided on, and has yet to be added.
type Planned struct {
	Args Args
	Lane Lane
	At   time.Time
}
