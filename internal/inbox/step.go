package inbox

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

// Step is an operation among others, or a key that one of them waits for.
// Its state and outcome are the saved ones, as in the queue.
type Step struct {
	// Record is nil until the step arrives.
	*models.Record
	Key string
	// After holds the steps that it names as earlier, as far as they are listed.
	After       []*Step
	Contract    rules.Contract
	Effects     []rules.KnownEffect
	Explanation wording.Explanation

	offers []rules.Offer
}

// Steps reads the evidence of many operations at once.
func (i *Inbox) Steps(ctx context.Context, operations []models.Operation) (steps []*Step, err error) {
	err = i.read(ctx, func(tx *gorm.DB, l loader) error {
		keys := make([]string, len(operations))
		for index, operation := range operations {
			keys[index] = operation.Key
		}
		// The rows are read again, to be of one moment with their histories.
		fresh, err := l.tables.OperationsByKeys(keys)
		if err != nil {
			return err
		}
		slices.SortFunc(fresh, func(a, b models.Operation) int { return slices.Index(keys, a.Key) - slices.Index(keys, b.Key) })
		steps, err = i.steps(tx, fresh, rules.Actor{})
		return err
	})
	return steps, err
}

// steps surveys no surroundings, which bear on sends but not on effects or compensations.
func (i *Inbox) steps(tx *gorm.DB, operations []models.Operation, actor rules.Actor) ([]*Step, error) {
	records, err := models.Tables{DB: tx}.Records(operations)
	if err != nil {
		return nil, err
	}
	unseen, err := flow.UnseenCalls(tx)
	if err != nil {
		return nil, err
	}
	steps, now := make([]*Step, len(records)), i.Now()
	for index, record := range records {
		subject := i.Open(record)
		subject.Flow.Suspected, record.Outcome = unseen != "", unseen.Stated(record.State, record.Outcome)
		verdict := subject.Judge(actor, now).Verdict
		steps[index] = &Step{
			Record: record, Key: record.Key, Contract: subject.Contract,
			Effects: verdict.Effects, Explanation: subject.Explanation(), offers: verdict.Offers,
		}
	}
	return steps, nil
}

// Arrived is false for a key that is only waited for.
func (s *Step) Arrived() bool { return s.Record != nil }

// Label is the step's title, else its name in the workflow, else its key.
func (s *Step) Label() string {
	switch {
	case !s.Arrived():
		return s.Key
	case s.Title == "" && s.Step != "":
		return s.Step
	}
	return s.Name()
}

// Verified reports whether it is resolved on more than its caller's word.
func (s *Step) Verified() bool { return s.resolved() && s.confirmed() }

// OnlyReported reports whether it is resolved on its caller's word alone.
func (s *Step) OnlyReported() bool { return s.resolved() && !s.confirmed() }

// EndedWithoutEffect reports whether it closed with nothing known to stand at the provider.
func (s *Step) EndedWithoutEffect() bool {
	return s.Arrived() && s.State.Closed() && !slices.ContainsFunc(s.Effects, rules.KnownEffect.Standing)
}

func (s *Step) resolved() bool { return s.Arrived() && s.State == rules.Resolved }

func (s *Step) confirmed() bool {
	return slices.ContainsFunc(s.Effects, func(e rules.KnownEffect) bool {
		return e.Standing() && e.Status == rules.EffectApplied && e.Source != rules.FromReport
	})
}
