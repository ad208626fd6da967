package inbox

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/config/policy"
	"recovery-inbox/internal/destination"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Case is an operation with the rules' verdict on it, for one actor at one moment.
// The verdict can be newer than the copy of it in the record.
type Case struct {
	*models.Record
	Verdict  rules.Verdict
	Contract rules.Contract
	// Earlier holds the steps that must be applied first, as far as they have arrived.
	Earlier []models.Operation
	// Relatives, MaybeRelatives, Repaired and Original are as in rules.Surroundings.
	Relatives, MaybeRelatives, Repaired []models.Relative
	Original                            *models.Operation
	Flow                                Flow
	// Follows is set for a compensation.
	Follows *Follows
	// PresentRuling is the present policy's answer on the saved facts, if it is not the policy that decided.
	PresentRuling *Ruling

	inbox        *Inbox
	destination  destination.Destination
	surroundings rules.Surroundings
	payload      []byte
	facts        []byte
	policy       *policy.Policy
	// outcomeOnRecord is what the history shows, where the verdict says unknown because of an UnseenCall.
	outcomeOnRecord rules.Outcome
	// arrived is the submission that is being taken in, if one is.
	arrived *Submission
	// openRelatives holds those of every survey, since a repair can take it away from them.
	openRelatives []models.Operation
	// sharesFlow is set if no pause can begin between the survey and the commit.
	sharesFlow bool
	// turn is set by a job that found no room at the destination: nothing is scheduled before it.
	turn time.Time
}

// Version is what a form carries, so that the inbox can tell whether it is stale.
func (c *Case) Version() string { return fmt.Sprintf("%d-%s", c.Seq, c.Verdict.Version) }

// View returns an operation as it stands, or models.ErrNotFound.
func (i *Inbox) View(ctx context.Context, id uuid.UUID, actor rules.Actor) (*Case, error) {
	var found *Case
	err := i.read(ctx, func(tx *gorm.DB) (err error) {
		found, err = i.view(tx, id, actor)
		return err
	})
	return found, err
}

func (i *Inbox) read(ctx context.Context, read func(tx *gorm.DB) error) error {
	return i.db.WithContext(ctx).Transaction(read, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

func (i *Inbox) view(tx *gorm.DB, id uuid.UUID, actor rules.Actor) (*Case, error) {
	record, err := models.LoadRecord(tx, id)
	if err != nil {
		return nil, err
	}
	found, now := i.caseOf(record), i.now()
	if err := found.survey(tx, now); err != nil {
		return nil, err
	}
	found.Verdict = found.evaluate(actor, rules.Browsing, now)
	return found, nil
}

func (i *Inbox) caseOf(record *models.Record) *Case {
	target := i.destinationOf(record.Operation)
	subject := &Case{
		inbox: i, Record: record, Contract: i.contractAt(record.Destination, target), destination: target,
		policy: i.workflow(record.Workflow).Policy,
	}
	if record.Erased() {
		subject.destination = subject.withoutPayload(target)
	}
	return subject
}

// survey reads what the rules need to know from outside the operation.
func (c *Case) survey(tx *gorm.DB, now time.Time) (err error) {
	c.surroundings = rules.Surroundings{Route: c.destination.Route(c.Account)}
	if err := c.surveyFlow(tx, now); err != nil {
		return err
	}
	// A changed policy cannot judge facts that were erased.
	if !c.Erased() {
		if err := c.surveyPolicy(tx); err != nil {
			return err
		}
	}
	if c.Earlier, err = models.OperationsByKeys(tx, c.AfterKeys); err != nil {
		return err
	}
	if len(c.AfterKeys) > 0 {
		if c.surroundings.Steps, err = models.UnresolvedBehind(tx, c.AfterKeys); err != nil {
			return err
		}
	}
	for _, key := range c.AfterKeys {
		step := rules.Step{Key: key}
		for _, earlier := range c.Earlier {
			if earlier.Key == key {
				step.State, step.Outcome = earlier.State, earlier.Outcome
			}
		}
		c.surroundings.Steps = append(c.surroundings.Steps, step)
	}
	if err := c.surveyOriginal(tx, now); err != nil {
		return err
	}
	return c.surveyPayment(tx, now)
}

func (c *Case) evaluate(actor rules.Actor, occasion rules.Occasion, now time.Time) rules.Verdict {
	history := c.History()
	history.Surroundings = c.surroundings
	history.Occasion, history.Followups = occasion, c.Followups()
	verdict := rules.Evaluate(history, c.Contract, actor, now)
	if c.isUnjudged() {
		verdict = c.unjudged(verdict)
	}
	return c.qualify(verdict, history, actor, now)
}

// request is the present revision as the destination takes it.
func (c *Case) request(db *gorm.DB) (request destination.Request, err error) {
	revision := c.Revision()
	if c.Erased() {
		// Enough to read a reply or an event by. An erasedDestination never sends it.
		c.payload = []byte(NoPayload)
	} else if c.payload == nil {
		c.payload, err = models.ContentBytes(db, c.ID, revision.PayloadID)
	}
	return destination.Request{
		OperationKey: c.Key, IdempotencyKey: revision.IdempotencyKey,
		Payload: c.payload, Account: c.Account, Reported: revision.Reported, Markable: c.Contract.AddsReference && c.Markable(),
	}, err
}

// callersRequest is a call that a workflow makes itself, to which the inbox adds nothing.
func (c *Case) callersRequest(payload []byte) destination.Request {
	return destination.Request{OperationKey: c.Key, Payload: payload, Account: c.Account, Reported: true}
}
