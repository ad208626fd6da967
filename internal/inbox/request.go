package inbox

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// mostSteps bounds a request's page, and apart from that the earlier keys that it looks up.
const mostSteps = 500

// RequestSteps is the operations that share a request id, with the steps that they wait for.
type RequestSteps struct {
	models.RequestRef
	// Steps puts each after those that it waits for, and otherwise in order of arrival.
	Steps []*Step
	// Cut is set when there are more steps than mostSteps.
	Cut bool
}

// Request returns a request's steps, or models.ErrNotFound. Its queries do not grow with them.
func (i *Inbox) Request(ctx context.Context, ref models.RequestRef, actor rules.Actor) (*RequestSteps, error) {
	if ref.ID == "" || decide.CheckText("id", ref.ID+ref.Workflow, decide.LongestURL) != nil {
		return nil, models.ErrNotFound
	}
	request := &RequestSteps{RequestRef: ref}
	return request, i.read(ctx, func(tx *gorm.DB, _ loader) error {
		operations, err := models.StepsOf(tx, ref, mostSteps+1)
		if err != nil {
			return err
		}
		if len(operations) == 0 {
			return models.ErrNotFound
		}
		request.Cut = len(operations) > mostSteps
		return i.fillRequest(tx, request, operations[:min(len(operations), mostSteps)], actor)
	})
}

// RequestOf returns the request that an operation belongs to. Without an id, that is the operation and its earlier steps.
func (i *Inbox) RequestOf(ctx context.Context, operation models.Operation) (*RequestSteps, error) {
	if operation.RequestID != "" {
		return i.Request(ctx, models.RequestRef{ID: operation.RequestID}, rules.Actor{})
	}
	request := &RequestSteps{}
	return request, i.read(ctx, func(tx *gorm.DB, _ loader) error {
		fresh, err := models.OperationByID(tx, operation.ID)
		if err != nil {
			return err
		}
		return i.fillRequest(tx, request, []models.Operation{fresh}, rules.Actor{})
	})
}

func (i *Inbox) fillRequest(tx *gorm.DB, request *RequestSteps, operations []models.Operation, actor rules.Actor) error {
	awaited := awaitedKeys(operations)
	if len(awaited) > mostSteps {
		awaited, request.Cut = awaited[:mostSteps], true
	}
	outside, err := i.loaderIn(tx).tables.OperationsByKeys(awaited)
	if err != nil {
		return err
	}
	steps, err := i.steps(tx, slices.Concat(operations, outside), actor)
	if err != nil {
		return err
	}
	byKey := map[string]*Step{}
	for _, key := range awaited {
		byKey[key] = &Step{Key: key}
	}
	for _, step := range steps {
		byKey[step.Key] = step
	}
	for _, step := range steps {
		for _, key := range step.AfterKeys {
			if earlier, listed := byKey[key]; listed {
				step.After = append(step.After, earlier)
			}
		}
	}
	request.Steps = inOrder(steps)
	return nil
}

// awaitedKeys lists the earlier steps that are not among the operations.
func awaitedKeys(operations []models.Operation) []string {
	var awaited []string
	seen := map[string]bool{}
	for _, operation := range operations {
		seen[operation.Key] = true
	}
	for _, operation := range operations {
		for _, key := range operation.AfterKeys {
			if !seen[key] {
				seen[key], awaited = true, append(awaited, key)
			}
		}
	}
	return awaited
}

// inOrder lists the steps and all that they wait for, each after its earlier ones.
func inOrder(steps []*Step) []*Step {
	var ordered []*Step
	placed := map[*Step]bool{}
	var place func(steps []*Step)
	place = func(steps []*Step) {
		for _, step := range steps {
			if !placed[step] {
				placed[step] = true
				place(step.After)
				ordered = append(ordered, step)
			}
		}
	}
	place(steps)
	return ordered
}

// Workflows names those that use the request's id, in the order of their steps.
func (r *RequestSteps) Workflows() []string {
	var names []string
	for _, step := range r.Steps {
		if step.Arrived() && step.RequestID == r.ID && step.Workflow != "" && !slices.Contains(names, step.Workflow) {
			names = append(names, step.Workflow)
		}
	}
	return names
}

// Unwinding is an earlier step of a request that has stopped, with what can be done about it.
type Unwinding struct {
	Step *Step
	// Offers holds the compensations that nobody has asked for, with the rules' answer for the viewer.
	Offers []rules.Offer
	// Asked holds the compensations that wait for an approver or were approved.
	Asked []*models.Proposal
}

// Ended lists the steps that closed with no effect known to stand.
func (r *RequestSteps) Ended() []*Step {
	return slices.DeleteFunc(slices.Clone(r.Steps), func(s *Step) bool { return !s.EndedWithoutEffect() })
}

// Unwind lists the confirmed steps before one that ended without effect, latest first. It starts nothing.
func (r *RequestSteps) Unwind() []Unwinding {
	var candidates []*Step
	// Another workflow's step with the same request id may be other business, unless it is named as earlier.
	stopped := map[string]bool{}
	for _, step := range slices.Backward(r.Steps) {
		if step.Arrived() && (stopped[step.Workflow] || step.EndedWithoutEffect()) {
			stopped[step.Workflow], candidates = true, append(candidates, step)
		}
	}
	earlier := inOrder(candidates)
	var unwindings []Unwinding
	for _, step := range slices.Backward(r.Steps) {
		if slices.Contains(earlier, step) && step.Arrived() && (step.confirmed() || step.State == rules.Compensated) {
			unwindings = append(unwindings, step.unwinding())
		}
	}
	return unwindings
}

func (s *Step) unwinding() Unwinding {
	unwinding := Unwinding{Step: s}
	for _, proposal := range s.Proposals {
		if proposal.Ask.Kind == rules.ActionCompensate && (proposal.Status == models.ProposalPending || proposal.Followup != nil) {
			unwinding.Asked = append(unwinding.Asked, proposal)
		}
	}
	for _, offer := range s.offers {
		asked := slices.ContainsFunc(unwinding.Asked, func(p *models.Proposal) bool { return p.Ask.Compensation.Name == offer.Name })
		if offer.Permission.Possible() || !asked && offer.Name != rules.ReplacementName {
			unwinding.Offers = append(unwinding.Offers, offer)
		}
	}
	return unwinding
}
