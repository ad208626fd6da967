package models

import (
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"
)

// WatchRound is how the watch over one destination's finished effects stands.
type WatchRound struct {
	Destination string `gorm:"primaryKey"`
	// Job is the one job that may go on with it, due at JobAt. Both are nil between rounds.
	Job   *uuid.UUID
	JobAt *time.Time
	// StartedAt is of the round under way, or else of the last.
	StartedAt *time.Time
	// Bookmark is nil unless a round is under way.
	Bookmark *WatchBookmark `gorm:"serializer:json"`
	// WorkedAt is the end of the last round in which every read worked.
	WorkedAt *time.Time
	// Failure says what the watch last gave up reading. A round in which every read works clears it.
	Failure string
	// Watched is how many operations the last round covered.
	Watched int64
}

// WatchBookmark is where a round goes on.
type WatchBookmark struct {
	// ClosedAt and Operation are of the last operation whose effects were derived, until Enrolled is set.
	ClosedAt  time.Time `json:"closed_at,omitzero"`
	Operation uuid.UUID `json:"operation,omitzero"`
	Enrolled  bool      `json:"enrolled,omitempty"`
	// Periods are still to be listed, and Page is the place in the first.
	Periods []WatchedPeriod `json:"periods,omitempty"`
	Page    string          `json:"page,omitempty"`
	Pages   int             `json:"pages,omitempty"`
	// Tries counts the failures of the present read, and FailedLooks the operations in a row that were given up.
	Tries       int  `json:"tries,omitempty"`
	FailedLooks int  `json:"failed_looks,omitempty"`
	Incomplete  bool `json:"incomplete,omitempty"`
	// FollowsFailure is set if the round before was incomplete, so that people have been told.
	FollowsFailure bool `json:"follows_failure,omitempty"`
}

// WatchRounds returns those of the destinations that have ever been watched.
func WatchRounds(db *gorm.DB) ([]WatchRound, error) {
	return All[WatchRound](db)
}

// WatchedPeriod is a stretch of one account's list, from From until before To.
type WatchedPeriod struct {
	Account string    `json:"account,omitempty"`
	From    time.Time `json:"from"`
	To      time.Time `json:"to"`
}
