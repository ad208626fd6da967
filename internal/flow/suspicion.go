package flow

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// witnessFor is how long before a change a replica must have been seen last for its word not to be needed.
// It is well above liveFor, since one that was merely slow may have sent.
const witnessFor = 30 * time.Second

// Why an answer to a suspected restore changed nothing.
var (
	ErrNotSuspected = errors.New("the question has been answered, or the database has changed again")
	ErrLossSeen     = errors.New("a running replica has seen that changes it saved are gone")
)

// bearWitness is a replica's part when the database is not as it was. Once every replica
// that was live at a change has found its last commit, nothing was lost.
func (f *Control) bearWitness(tx *gorm.DB, own standing, pulse models.Pulse) error {
	known, err := models.KnownIdentity(tx)
	if err != nil || known.Identity == pulse.Identity && pulse.Loss == "" && !slices.Contains(known.Awaited, own.Replica) {
		return err
	}
	if err := models.LockFlow(tx); err != nil {
		return err
	}
	if known, err = f.compareIdentity(tx, pulse.Server, pulse.Loss); err != nil || !slices.Contains(known.Awaited, own.Replica) {
		return err
	}
	if own.unsure {
		known.Awaited = nil
		return models.SaveIdentity(tx, known)
	}
	if known.Awaited = slices.DeleteFunc(known.Awaited, func(id uuid.UUID) bool { return id == own.Replica }); len(known.Awaited) > 0 {
		return models.SaveIdentity(tx, known)
	}
	return f.ruleOutRestore(tx, rules.Actor{}, "Every replica ran through the change and found its last commit.")
}

// compareIdentity records the first identity, opens the question for any other or for a loss, and returns how it stands.
func (f *Control) compareIdentity(tx *gorm.DB, server models.Server, loss models.Sign) (models.DatabaseIdentity, error) {
	known, err := models.KnownIdentity(tx)
	switch {
	case err != nil, loss == "" && known.Identity == server.Identity:
		return known, err
	case loss == "" && known.Identity == "":
		return known, recordIdentity(tx)
	}
	if !known.Suspected() {
		replicas, err := models.Replicas(tx)
		if err != nil {
			return known, err
		}
		known.LastSavedAt, known.Awaited = lastWitnesses(replicas, known.RecordedAt)
	} else {
		known.Awaited = nil
	}
	switch {
	case loss != "" && known.Sign != models.SignLost:
		known.Sign, known.Awaited = loss, nil
	case known.Sign == "":
		known.Sign = models.SignMoved
	}
	known.Identity, known.Suspicion = server.Identity, new(models.NewID())
	if err := models.SaveIdentity(tx, known); err != nil {
		return known, err
	}
	if err := tx.Create(&models.Notice{At: f.Now(), Kind: models.NoticeRestoreSuspected}).Error; err != nil {
		return known, err
	}
	return known, f.auditRestore(tx, rules.Actor{}, models.AuditRestoreSuspected,
		known.Sign.Words()+" Its last saved change was on "+known.LastSavedAt.UTC().Format(models.TimeLayout)+".")
}

// lastWitnesses returns the last moment that the database knows of, and the replicas that were running then.
func lastWitnesses(replicas []models.Replica, recorded time.Time) (last *time.Time, running []uuid.UUID) {
	last = &recorded
	for _, replica := range replicas {
		*last = rules.Latest(*last, replica.SeenAt)
		if !replica.Stopped && last.Sub(replica.SeenAt) < witnessFor {
			running = append(running, replica.ID)
		}
	}
	return last, running
}

func recordIdentity(tx *gorm.DB) error {
	server, err := models.PresentServer(tx)
	if err != nil {
		return err
	}
	return models.SaveIdentity(tx, models.DatabaseIdentity{Identity: server.Identity, RecordedAt: server.Now})
}

// ruleOutRestore wakes all open work, since none of it could be sent meanwhile.
func (f *Control) ruleOutRestore(tx *gorm.DB, by rules.Actor, because string) error {
	if err := recordIdentity(tx); err != nil {
		return err
	}
	destinations, err := models.DestinationsWithOpenWork(tx)
	if err != nil {
		return err
	}
	if err := f.wakeResumed(tx, destinations); err != nil {
		return err
	}
	return f.auditRestore(tx, by, models.AuditRestoreRuledOut, because)
}

// Suspicion returns how the database stands, once it has been compared with the one that the inbox knows.
func (f *Control) Suspicion(ctx context.Context) (known models.DatabaseIdentity, err error) {
	err = f.changeFlow(ctx, func(tx *gorm.DB) error {
		server, err := models.PresentServer(tx)
		if err == nil {
			known, err = f.compareIdentity(tx, server, "")
		}
		return err
	})
	return known, err
}

// ConfirmNothingLost answers a suspected restore, after which the sends that waited go out.
func (f *Control) ConfirmNothingLost(ctx context.Context, actor rules.Actor, suspicion uuid.UUID) error {
	return f.answerSuspicion(ctx, actor, suspicion, func(tx *gorm.DB, known models.DatabaseIdentity) error {
		if known.Sign == models.SignLost {
			return ErrLossSeen
		}
		return f.ruleOutRestore(tx, actor, "Confirmed that nothing was lost.")
	})
}

// ConfirmLoss answers a suspected restore by declaring it, which also covers the work that came meanwhile.
func (f *Control) ConfirmLoss(ctx context.Context, actor rules.Actor, suspicion uuid.UUID) error {
	return f.answerSuspicion(ctx, actor, suspicion, func(tx *gorm.DB, _ models.DatabaseIdentity) error { return f.declareRestore(tx, actor) })
}

func (f *Control) answerSuspicion(ctx context.Context, actor rules.Actor, suspicion uuid.UUID, answer func(*gorm.DB, models.DatabaseIdentity) error) error {
	if actor.IsPerson() && !actor.HasAny(rules.Admin) {
		return ErrWrongRole
	}
	return f.changeFlow(ctx, func(tx *gorm.DB) error {
		server, err := models.PresentServer(tx)
		if err != nil {
			return err
		}
		known, err := models.KnownIdentity(tx)
		if err != nil {
			return err
		}
		if !known.Suspected() || *known.Suspicion != suspicion || known.Identity != server.Identity {
			return ErrNotSuspected
		}
		return answer(tx, known)
	})
}

// UnseenCalls is for those who show saved outcomes: it says whether any open operation may lack a call.
func UnseenCalls(db *gorm.DB) (decide.UnseenCall, error) {
	known, err := models.KnownIdentity(db)
	return decide.Flow{Suspected: known.Suspected()}.UnseenCall(), err
}
