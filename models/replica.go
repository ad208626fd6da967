package models

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
)

// Fault is what makes a replica unfit to judge any operation.
type Fault string

// The faults.
const (
	FaultClock Fault = "clock"
	FaultFsync Fault = "fsync"
)

// Words says what is wrong, to follow "because".
func (f Fault) Words() string {
	switch f {
	case FaultClock:
		return "its clock and the database's are far apart"
	case FaultFsync:
		return "its PostgreSQL has fsync off, and could forget a send"
	}
	return ""
}

// Replica is one run of serve. Its time is by the database's clock.
type Replica struct {
	ID      uuid.UUID
	Host    string
	Beats   int64
	SeenAt  time.Time
	Stopped bool
	// Settings holds the fingerprint of its settings for each destination.
	Settings map[string]string `gorm:"serializer:json"`
	Fault    Fault
}

// Replicas returns those that run and those that did lately, the last seen first.
func Replicas(db *gorm.DB) ([]Replica, error) {
	return All[Replica](db.Order("seen_at DESC"))
}

// PruneReplicas forgets those that were last seen before a time.
func PruneReplicas(db *gorm.DB, before time.Time) error {
	return db.Where("seen_at < ?", before).Delete(&Replica{}).Error
}

// Commit names a change by the last event that it saved. The time tells it from one that took its place after a loss.
type Commit struct {
	Operation uuid.UUID `json:"operation_id"`
	Seq       rules.Seq `json:"seq"`
	At        time.Time `json:"at"`
}

// UnsavedCommit names the change that Save would write. It is zero if that adds no event.
func (r *Record) UnsavedCommit() Commit {
	if !r.HasNews() {
		return Commit{}
	}
	event := r.Unsaved.Events[len(r.Unsaved.Events)-1]
	return Commit{Operation: r.ID, Seq: event.Seq, At: event.At.Truncate(time.Microsecond)}
}

// Memory is the last of what a replica has committed. A database that has it has all that came before.
type Memory struct {
	Replica uuid.UUID
	Beats   int64
	// Commits holds several where they ran side by side, since any of those may be the last in the log.
	Commits []Commit
}

// signOfLoss takes a Memory's values. It sees commits only if they came before its snapshot.
const signOfLoss = `CASE
	WHEN EXISTS (SELECT FROM json_to_recordset(CAST(? AS text)::json) AS saved (operation_id uuid, seq integer, at timestamptz)
		WHERE (SELECT at FROM events WHERE operation_id = saved.operation_id AND seq = saved.seq) IS DISTINCT FROM saved.at) THEN 'lost'
	WHEN coalesce((SELECT beats FROM replicas WHERE id = ?), 0) < ? THEN 'behind'
	ELSE '' END`

func (m Memory) values() ([]any, error) {
	commits, err := json.Marshal(append([]Commit{}, m.Commits...))
	return []any{string(commits), m.Replica, m.Beats}, err
}

// Question returns a statement for pgx whose first column is the Sign of a loss. It has the transaction's commit wait for the disk.
func (m Memory) Question() (sql string, values []any, err error) {
	values, err = m.values()
	return askForLoss, values, err
}

var askForLoss = "SELECT " + fmt.Sprintf(strings.ReplaceAll(signOfLoss, "?", "$%d"), 1, 2, 3) + ", " + commitDurably

// Pulse is what a replica learns at each heartbeat.
type Pulse struct {
	Server
	// Loss is empty if the database has all that the replica remembers.
	Loss Sign
	// Calm is set if the database is the one that the inbox knows, and nothing is open about it.
	Calm bool
}

// TakePulse compares the database with a replica's memory, and has the transaction's commit wait for the disk.
func TakePulse(tx *gorm.DB, memory Memory) (pulse Pulse, err error) {
	values, err := memory.values()
	if err != nil {
		return pulse, err
	}
	err = tx.Raw(`SELECT server.*, `+signOfLoss+` AS loss, `+commitDurably+`,
		EXISTS (SELECT FROM database_identity WHERE identity = server.identity AND suspicion IS NULL) AS calm
		FROM (SELECT `+serverColumns+`) server`, values...).Scan(&pulse).Error
	return pulse, err
}

// commitDurably repeats for one transaction what each connection sets, since a pooler may have handed it another.
const commitDurably = `CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END AS synchronous_commit`
