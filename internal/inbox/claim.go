package inbox

import (
	"context"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Claim takes in an operation and lets the workflow make its call, if a send could go out.
// Otherwise the operation is kept, and the error is a *RefusedError.
func (i *Inbox) Claim(ctx context.Context, token models.Token, submission Submission) (decide.Claim, error) {
	checked, err := decide.Arrive(token, submission, models.OriginClaim, i.Now())
	if err != nil {
		return decide.Claim{}, err
	}
	if meant, mistyped := i.NameMeantBy(submission.Destination); mistyped && !i.StandsAsideFor(submission.Destination) {
		return decide.Claim{}, invalid("destination", "is not configured, and too like “"+meant+"” to be claimed without that one's checks; correct it, or declare it")
	}
	var made *change
	arrived := &arrival{Arrival: checked, news: decide.News{MayCall: true}}
	arrived.whenNew = func(c *change) error {
		made = c
		return c.TryClaim(checked, rules.AtIntake)
	}
	arrived.whenKnown = func(c *change, conflict decide.Conflict) error {
		if made = c; conflict != "" {
			return nil
		}
		return c.ClaimAgain(checked)
	}
	seen, err := i.afterFirstLook(ctx, arrived, func(ctx context.Context, arrived *arrival) (*Case, error) { return caseOf(i.admit(ctx, arrived)) })
	if err == nil && made.news.Lookup == nil && made.CheckMayLift() {
		_, err = i.Visiting(ctx, seen, arrived.By, func(ctx context.Context) (*Case, error) {
			found, err := i.lookUp(ctx, seen, fundsNeeded)
			if err == nil {
				made, err = i.change(ctx, seen.ID, arrived.By, decide.News{Lookup: found, MayCall: true}, func(c *change) error { return c.ClaimAfterCheck(checked, seen) })
			}
			return seen, err
		})
	}
	switch {
	case err != nil:
		return decide.Claim{}, err
	case made.Permission.Mode != rules.Allowed:
		return decide.Claim{}, &RefusedError{Case: made.Case, Permission: made.Permission}
	}
	return made.Claim, nil
}
