package jobs

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/riverqueue/river"
)

// Lane is a set of workers of its own, so that slow work of one kind starves no other.
type Lane string

// The lanes that every queue has. Work on DefaultLane and periodicLane calls nothing outside.
const (
	DefaultLane  Lane = "default"
	BatchLane    Lane = "batches"
	AlertLane    Lane = "messages"
	periodicLane Lane = "periodic"
)

// The prefixes are equally short, since a destination's name must fit River's limit with each.
const (
	toPrefix    = "to_"
	aheadPrefix = "go_"
)

// To is the lane of a destination's backlog. A lane that the queue lacks falls back to DefaultLane.
func To(destination string) Lane { return Lane(toPrefix + destination) }

// AheadTo is the lane of a destination's work that somebody waits for. A priority
// would not do: it gives a job no worker while a backlog's calls hang in all of them.
func AheadTo(destination string) Lane { return Lane(aheadPrefix + destination) }

// BackTo is the lane of the callbacks to some hosts.
func BackTo(hosts []string) Lane {
	digest := sha256.Sum256([]byte(strings.Join(hosts, " ")))
	return Lane(fmt.Sprintf("back_%x", digest[:8]))
}

// GoesAhead reports whether it is one of AheadTo.
func (l Lane) GoesAhead() bool { return strings.HasPrefix(string(l), aheadPrefix) }

func (l Lane) isDestinations() bool { return l.GoesAhead() || strings.HasPrefix(string(l), toPrefix) }

// Widths says how many jobs of each lane a replica runs at once.
type Widths map[Lane]int

// Args says what a job is to do.
type Args = river.JobArgs

// Planned is a job that has been decided on, and has yet to be added.
type Planned struct {
	Args Args
	Lane Lane
	At   time.Time
}
