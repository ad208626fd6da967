package demo

import (
	_ "embed"
	"errors"

	"github.com/google/uuid"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

// hands are a person at an operation's page. Each method is one of its forms.
type hands struct {
	*stage
	operation *operation
	actor     rules.Actor
	file      *attachment.File
}

//go:embed dashboard.png
var screenshot []byte

// withScreenshot attaches a picture of a payment that has no refund.
func (h hands) withScreenshot() hands {
	h.file = &attachment.File{Name: "dashboard.png", Content: screenshot}
	return h
}

func (o *operation) by(p person) hands {
	return hands{stage: o.stage, operation: o, actor: o.stage.actors[p]}
}

func (h hands) view() *inbox.Case {
	seen, err := h.app.Inbox.View(h.ctx, h.operation.id, h.actor)
	h.must(h.operation.Key, err)
	return seen
}

func (h hands) command() inbox.Command {
	command := inbox.Command{Operation: h.operation.id, Actor: h.actor, File: h.file}
	if seen := h.view(); seen != nil {
		command.Seen = seen.Version()
	}
	return command
}

func (h hands) pendingProposal() uuid.UUID {
	if seen := h.view(); seen != nil {
		for _, proposal := range seen.Proposals {
			if proposal.Status == models.ProposalPending {
				return proposal.ID
			}
		}
	}
	h.must(h.operation.Key, errors.New("no proposal is waiting"))
	return uuid.Nil
}

func (h hands) take() { h.operation.keep(h.app.Inbox.HandOver(h.ctx, h.command(), h.actor.ID, "")) }

func (h hands) check() { h.operation.keep(h.app.Inbox.Check(h.ctx, h.command())) }

func (h hands) note(text string) { h.operation.keep(h.app.Inbox.Note(h.ctx, h.command(), text)) }

func (h hands) handOver(to person, note string) {
	h.operation.keep(h.app.Inbox.HandOver(h.ctx, h.command(), h.actors[to].ID, note))
}

func (h hands) retry(fault ...sandbox.Fault) {
	h.Provider.FailNext(fault...)
	h.operation.keep(h.app.Inbox.Retry(h.ctx, h.command(), decide.RetryForm{}))
}

// retryInVain is a retry whose check finds the effect, so that nothing is sent.
func (h hands) retryInVain() {
	_, err := h.app.Inbox.Retry(h.ctx, h.command(), decide.RetryForm{})
	if refused, ok := errors.AsType[*inbox.RefusedError](err); !ok || refused.Permission.Obstacle != rules.HasEffect {
		h.must(h.operation.Key, errors.Join(errors.New("the check did not find it"), err))
	}
}

func (h hands) exclude(category rules.Category, reason string) {
	h.operation.keep(h.app.Inbox.Exclude(h.ctx, h.command(), category, reason))
}

func (h hands) compensate(name, reason string) {
	h.operation.keep(h.app.Inbox.Compensate(h.ctx, h.command(), name, "", reason))
}

// findNothing records that the provider has nothing, and asks for a send.
func (h hands) findNothing(reason, providerWord string) {
	h.operation.keep(h.app.Inbox.RecordFinding(h.ctx, h.command(), rules.Finding{ProviderWord: providerWord}, reason, true))
}

func (h hands) approve() {
	_, err := h.app.Inbox.Approve(h.ctx, h.pendingProposal(), h.actor)
	h.must(h.operation.Key, err)
}

func (h hands) reject(reason string) {
	_, err := h.app.Inbox.Reject(h.ctx, h.pendingProposal(), h.actor, reason)
	h.must(h.operation.Key, err)
}
