package jobs

import "github.com/google/uuid"

// StartWatching adds a WatchRound for each destination whose finished effects are due another look.
type StartWatching struct{}

// Kind names the job in River's table.
func (StartWatching) Kind() string { return "start_watching" }

// WatchRound goes on with a destination's round, unless the round has since been given to another job.
type WatchRound struct {
	Job uuid.UUID `json:"job"`
}

// Kind names the job in River's table.
func (WatchRound) Kind() string { return "watch_round" }
