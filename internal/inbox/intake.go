package inbox

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// errKnownKey ends what would have created the operation.
var errKnownKey = errors.New("an operation has this key")

var arrivalTexts = map[models.Origin]string{
	models.OriginSend:         "Handed to the inbox to send.",
	models.OriginReport:       "Reported by the workflow.",
	models.OriginClaim:        "Announced by the workflow, which makes the call itself.",
	models.OriginErrorTrigger: "Reported by n8n's Error Trigger.",
	models.OriginImport:       "Imported from a file.",
}

// arrival is a checked submission on its way in.
type arrival struct {
	Submission
	// at is when it came, which the reads before its first call can put well before its commit.
	at     time.Time
	token  models.Token
	by     agent
	origin models.Origin
	digest string
	// timed is false where the moment of the request is only estimated.
	timed bool
	// reportedKey is the idempotency key that the caller used, if it said.
	reportedKey string
	// found and payment are what was read for a new operation before it was admitted.
	found   *lookup
	payment *models.PaymentFact
	// timeGiven is set when the request itself says when the customer asked.
	timeGiven bool

	// whenNew runs inside a new operation's transaction.
	whenNew func(*change) error
	// whenKnown runs for a key that is known, and is told which field conflicts, if one does.
	whenKnown func(c *change, conflict Conflict) error
}

func (i *Inbox) arrive(token models.Token, submission Submission, origin models.Origin) (*arrival, error) {
	digest, err := submission.check(origin)
	// Word of a failed run names no destination, and refusing it would lose it.
	if err == nil && submission.Destination != "" && !token.Permits(submission.Destination) {
		err = ErrNotPermitted
	}
	return &arrival{
		Submission: submission, at: i.now(), token: token, origin: origin, digest: digest, timed: knowsWhenAsked(submission.Request, origin),
		by:        agent{token: token.Name, handsIn: origin == models.OriginSend || origin == models.OriginClaim},
		timeGiven: !submission.Request.ReceivedAt.IsZero(),
		whenNew:   func(*change) error { return nil },
		whenKnown: func(*change, Conflict) error { return nil },
	}, err
}

// admit creates the operation, or else joins the one that has its key.
func (i *Inbox) admit(ctx context.Context, arrived *arrival) (result *Case, created bool, err error) {
	db := i.db.WithContext(changing(ctx))
	draft, refusal := i.draft(arrived)
	if refusal == nil {
		if err := i.create(db, draft, arrived); !errors.Is(err, errKnownKey) {
			return draft, err == nil, err
		}
	}
	// What could not be a new operation may still be a repeat.
	known, err := models.OperationIDByKey(db, arrived.Key)
	if errors.Is(err, models.ErrNotFound) {
		err = cmp.Or(refusal, err)
	}
	if err != nil {
		return nil, false, err
	}
	var conflict Conflict
	result, err = i.edit(ctx, known, arrived.by, func(c *change) error {
		if !arrived.token.Sees(c.Operation) {
			return ErrKeyTaken
		}
		c.arrived = &arrived.Submission
		if conflict = c.compareWith(arrived); conflict == "" {
			if err := c.keepCallbackAddress(arrived.CallbackURL); err != nil {
				return err
			}
		}
		return arrived.whenKnown(c, conflict)
	})
	if err == nil && conflict != "" {
		err = &ConflictError{Case: result, Field: conflict}
	}
	return result, false, err
}

// compareWith notes on the operation how a repeat differs from it, and returns the field that conflicts, if any.
func (c *change) compareWith(repeat *arrival) (conflict Conflict) {
	saved := c.Revisions[0].Currency
	switch {
	case repeat.Destination != c.Destination:
		conflict = otherDestination
	case repeat.Account != c.Account:
		conflict = otherAccount
	case !slices.ContainsFunc(c.Revisions, func(r models.Revision) bool { return r.Digest == repeat.digest }):
		conflict = otherPayload
	case repeat.Currency != "" && saved != "" && repeat.Currency != saved:
		conflict = otherCurrency
	}
	if conflict != "" {
		event := models.Event{Kind: models.EventConflict, Text: "The same key came in with another " + string(conflict) + ". It was refused, and the saved one stays."}
		// Another destination's payload could hold fields that this one does not know to mask.
		if conflict == otherPayload {
			event.ContentID = c.AddContent(repeat.Payload)
		}
		c.record(event)
	} else if repeat.Decision.declines() && c.mayStillDecline() {
		c.record(decision(rules.Decision{Kind: rules.DecidedDecline}, "Declined: the workflow now finds the request not eligible.", ""))
	}
	return conflict
}

// mayStillDecline is false once there is an effect, and after a first decline, which an approver may have overruled.
func (c *Case) mayStillDecline() bool {
	declined := slices.ContainsFunc(c.History().Decisions, func(d rules.Decision) bool { return d.Kind == rules.DecidedDecline })
	return !declined && !c.Verdict.State.Closed() && len(rules.StandingIDs(c.Verdict.Effects)) == 0
}

func (i *Inbox) create(db *gorm.DB, draft *Case, arrived *arrival) error {
	var c *change
	err := db.Transaction(func(tx *gorm.DB) (err error) {
		if arrived.payment != nil {
			draft.notePayment(*arrived.payment, i.now())
		}
		if c, err = i.begin(tx, draft, arrived.by); err != nil {
			return err
		}
		if _, err := models.OperationIDByKey(tx, arrived.Key); !errors.Is(err, models.ErrNotFound) {
			return cmp.Or(err, errKnownKey)
		}
		if err := cmp.Or(c.refuseCycle(), c.assignFirstOwner(arrived.Owner), c.keepCallbackAddress(arrived.CallbackURL)); err != nil {
			return err
		}
		c.recordRuling(arrived.Decision)
		if c.by.handsIn {
			c.doubtIfReportedUnreadably()
		}
		if err := arrived.whenNew(c); err != nil {
			return err
		}
		return c.commit()
	})
	if err == nil {
		c.remember()
	}
	return err
}

// draft builds an operation that is not saved yet.
func (i *Inbox) draft(arrived *arrival) (*Case, error) {
	now := arrived.at
	received := arrived.Request.ReceivedAt.UTC().Truncate(time.Microsecond)
	if received.IsZero() || received.After(now) {
		received = now
	}
	draft := i.caseOf(&models.Record{Operation: models.Operation{
		ID: models.NewID(), Key: arrived.Key, Destination: arrived.Destination, Account: arrived.Account,
		Origin: arrived.origin, TokenID: models.Nullable(arrived.token.ID), Title: arrived.Title,
		CustomerID: arrived.Customer.ID, CustomerName: arrived.Customer.Name, CustomerEmail: arrived.Customer.Email,
		RequestID: arrived.Request.ID, RequestURL: arrived.Request.URL,
		Workflow: arrived.Workflow.Name, WorkflowVersion: arrived.Workflow.Version, Step: arrived.Workflow.Step,
		ExecutionID: arrived.Workflow.ExecutionID, ExecutionURL: arrived.Workflow.URL, AfterKeys: arrived.After,
		ReceivedKnown: arrived.timed && !arrived.Request.ReceivedAt.After(now.Add(clockSkew)),
		ReceivedGiven: arrived.timeGiven && !arrived.Request.ReceivedAt.After(now.Add(clockSkew)),
		Separate:      arrived.Separate, AlreadyMade: arrived.AlreadyMade, ByPerson: arrived.ByPerson || arrived.origin == models.OriginImport,
		KeyImprovised: arrived.ByAgent || arrived.origin == models.OriginImport || arrived.origin == models.OriginErrorTrigger,
		ReceivedAt:    received, CreatedAt: now, DueAt: received.Add(i.workflow(arrived.Workflow.Name).ResolveWithin),
		Progress: models.Progress{PersonOnly: arrived.token.ReportOnly},
	}})
	draft.arrived = &arrived.Submission
	draft.decide(arrived.Decision)
	draft.AddEvent(models.Event{At: now, Kind: models.EventReceived, ActorID: models.Nullable(arrived.by.ID), Actor: arrived.by.name(), Text: arrivalTexts[arrived.origin]})
	draft.FactsID = draft.AddContent(arrived.Decision.Facts)
	draft.AddIdentifiers(models.ByReference, draft.RequestID, draft.CustomerID, draft.ExecutionID)
	draft.AddIdentifiers(models.ByEarlierStep, draft.AfterKeys...)
	return draft, draft.revise(proposedRevision{
		payload: arrived.Payload, digest: arrived.digest, currency: arrived.Currency,
		reported: arrived.origin != models.OriginSend, reportedKey: arrived.reportedKey,
	})
}

// draftIfNew is for what must be asked of the provider before an operation is admitted. It may return errKnownKey.
func (i *Inbox) draftIfNew(ctx context.Context, arrived *arrival) (*Case, error) {
	db := i.db.WithContext(ctx)
	if _, err := models.OperationIDByKey(db, arrived.Key); !errors.Is(err, models.ErrNotFound) {
		return nil, cmp.Or(err, errKnownKey)
	}
	draft, err := i.draft(arrived)
	if err != nil {
		return nil, err
	}
	return draft, draft.readFlow(db, i.now())
}

// refuseCycle stops steps that would wait for each other for ever.
func (c *change) refuseCycle() error {
	if len(c.AfterKeys) == 0 {
		return nil
	}
	waits, err := models.WaitsFor(c.tx, c.AfterKeys, c.Key)
	if err == nil && waits {
		err = invalid("after", "names a step that itself waits for this operation")
	}
	return err
}
