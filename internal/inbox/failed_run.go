package inbox

import (
	"context"
	"slices"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/models"
)

// ReportFailedRun adds the failure to the operations of the same run, or of the run that it retried.
// If none of them answers for the step that failed, it becomes an operation for people to settle.
func (i *Inbox) ReportFailedRun(ctx context.Context, token models.Token, run FailedRun) (result *Case, created bool, err error) {
	failure := decide.RunFailure{FailedRun: run, Token: token}
	relatives, err := relativesOfRun(i.store.Outside(ctx), failure)
	if err != nil {
		return nil, false, err
	}
	if !slices.ContainsFunc(relatives, func(r decide.RunRelative) bool { return r.Answers }) {
		if result, created, err = i.admitFailure(ctx, failure); err != nil {
			return nil, false, err
		}
	}
	for _, relative := range relatives {
		joined, err := i.edit(ctx, relative.ID, agent{Token: token.Name}, addFailureOnce(failure, relative))
		if err != nil {
			return nil, false, err
		}
		if result == nil && relative.Answers {
			result = joined
		}
	}
	return result, created, nil
}

// linkEarlierFailures notes on a new report, and on what the Error Trigger has told of its run, that they may be one call.
func (i *Inbox) linkEarlierFailures(ctx context.Context, token models.Token, reported *Case) (*Case, error) {
	run := reported.ExecutionID
	if run == "" {
		return reported, nil
	}
	failures, err := i.store.Outside(ctx).Identified(models.ByReference, []string{run}, models.OriginErrorTrigger)
	note := func(on, other models.Operation) (noted *Case) {
		if err == nil {
			noted, err = i.edit(ctx, on.ID, agent{Token: token.Name}, always(func(c *change) { c.NoteSameRun(run, other) }))
		}
		return noted
	}
	for _, failure := range failures {
		if err == nil && token.Sees(failure) && decide.IsFailureOfRun(failure, reported.Operation) {
			note(failure, reported.Operation)
			reported = note(reported.Operation, failure)
		}
	}
	return reported, err
}

func relativesOfRun(t Tables, failure decide.RunFailure) (relatives []decide.RunRelative, err error) {
	identified := func(kind models.IdentifierKind, value string) (found []models.Operation) {
		if err == nil {
			found, err = t.Identified(kind, []string{value}, "")
		}
		return found
	}
	joined := identified(models.ByFailureJoined, failure.Name(failure.ExecutionID))
	for _, execution := range []string{failure.ExecutionID, failure.RetryOf} {
		if execution != "" {
			relatives = failure.Relate(relatives, execution, identified(models.ByRun, failure.Name(execution)), identified(models.ByReference, execution), joined)
		}
	}
	return relatives, err
}

func (i *Inbox) admitFailure(ctx context.Context, failure decide.RunFailure) (*Case, bool, error) {
	checked, err := decide.Arrive(failure.Token, failure.Submission(), models.OriginErrorTrigger, i.Now())
	if err != nil {
		return nil, false, err
	}
	add := addFailureOnce(failure, decide.RunRelative{Answers: true})
	arrived := &arrival{Arrival: checked, whenNew: add, whenKnown: func(c *change, conflict decide.Conflict) error {
		if conflict != "" {
			return nil
		}
		return add(c)
	}}
	result, err := caseOf(i.admit(ctx, arrived))
	return result, arrived.created, err
}

func addFailureOnce(failure decide.RunFailure, relative decide.RunRelative) func(*change) error {
	return func(c *change) error {
		noted, err := c.tables.HasIdentifier(models.Identifier{Value: failure.Name(failure.ExecutionID), Kind: models.ByFailureNoted, OperationID: c.ID})
		if !noted {
			c.AddFailure(failure, relative)
		}
		return err
	}
}
