package record

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/inbox"
	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/wording"
	"recovery-inbox/models"
)

const unowned, byItself = "Unowned", "Recovery Inbox"

var statusWords = map[rules.EffectStatus]string{rules.EffectApplied: "went through", rules.EffectPending: "is pending", rules.EffectFailed: "failed"}

var sourceWords = map[rules.Source]string{
	rules.FromReply:   "the provider's reply",
	rules.FromReport:  "the workflow's word alone",
	rules.FromCheck:   "a check",
	rules.FromEvent:   "the provider's event",
	rules.FromFinding: "what a person saw there",
}

func (s Service) assemble(ctx context.Context, steps []*inbox.Step) (*Record, error) {
	senders, err := sendersOf(s.DB.WithContext(ctx), steps)
	if err != nil {
		return nil, err
	}
	record := &Record{MadeAt: s.Now().UTC(), ByState: map[rules.State]int{}, ByOutcome: map[rules.Outcome]int{}}
	var workflows []string
	var owners []models.User
	var references []Reference
	var limits []RetryLimit
	var checks, repairs, evidence, queued []Entry
	for _, step := range steps {
		queued = append(queued, waiting(step)...)
		if !step.Arrived() {
			continue
		}
		record.Operations++
		record.ByState[step.State]++
		record.ByOutcome[step.Outcome]++
		workflows = append(workflows, step.Workflow)
		if !slices.ContainsFunc(owners, func(owner models.User) bool { return owner.Email == step.OwnerEmail }) {
			owners = append(owners, models.User{Name: cmp.Or(step.OwnerName, unowned), Email: step.OwnerEmail})
		}
		references = append(references, Reference{
			step.Key, step.RequestID, step.RequestURL, step.WorkflowVersion, step.ExecutionID, step.ExecutionURL, step.ProviderID,
		})
		retry := step.Contract.Retry
		limits = append(limits, RetryLimit{cmp.Or(step.Contract.Provider, step.Destination), retry.Automatic, retry.MaxAttempts, int(retry.Window.Seconds())})
		checks = append(checks, told(step, models.EventCheck)...)
		repairs, evidence = append(repairs, repairsOf(step, senders)...), append(evidence, resolution(step)...)
	}
	record.Examined = record.Operations
	var ownerNames []string
	for _, owner := range models.NamedApart(owners) {
		ownerNames = append(ownerNames, owner.Name)
	}
	record.Workflows, record.Owners, record.RetryLimits = s.workflows(workflows), listOf(ownerNames), listOf(distinct(limits))
	record.References, record.Queued = listOf(references), listOf(queued)
	record.Checks, record.Repairs, record.Evidence = newestFirst(checks), newestFirst(repairs), newestFirst(evidence)
	return record, s.nameAttachments(ctx, record, steps)
}

// call names one attempt.
type call struct {
	operation uuid.UUID
	seq       rules.Seq
}

// sendersOf names the person behind each of the steps' attempts that had one.
func sendersOf(db *gorm.DB, steps []*inbox.Step) (map[call]string, error) {
	var ids []uuid.UUID
	for _, step := range steps {
		if step.Arrived() {
			ids = append(ids, step.ID)
		}
	}
	events, err := models.All[models.Event](db.Select("operation_id, seq, actor").
		Where("operation_id IN ? AND kind = ? AND actor_id IS NOT NULL", ids, models.EventAttempt))
	senders := map[call]string{}
	for _, event := range events {
		senders[call{event.OperationID, event.Seq}] = event.Actor
	}
	return senders, err
}

func newestFirst(entries []Entry) List[Entry] {
	slices.Reverse(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int { return b.At.Compare(a.At) })
	return listOf(entries)
}

// told repeats the inbox's own account of events, never a person's words.
func told(step *inbox.Step, kinds ...models.EventKind) []Entry {
	var entries []Entry
	for _, event := range step.Facts {
		if slices.Contains(kinds, event.Kind) {
			entries = append(entries, Entry{step.Key, event.At.UTC(), event.Actor, event.Text()})
		}
	}
	return entries
}

// repairsOf lists the approved proposals and each call that the inbox made after the first.
func repairsOf(step *inbox.Step, senders map[call]string) []Entry {
	var entries []Entry
	for _, proposal := range step.Proposals {
		if proposal.Status != models.ProposalApproved {
			continue
		}
		var approvers []string
		for _, approval := range proposal.Approvals {
			approvers = append(approvers, approval.Approver)
		}
		text := fmt.Sprintf("%s: approved by %s.", wording.AskTitle(proposal.Ask), strings.Join(approvers, " and "))
		if proposal.Ask.Question {
			text = "Held, and called separate by " + strings.Join(approvers, " and ") + "."
		}
		if followup := proposal.Followup; followup != nil {
			text += " Now " + standing(*followup) + "."
		}
		entries = append(entries, Entry{step.Key, proposal.EndedAt.UTC(), proposal.Author, text})
	}
	for index, attempt := range step.Attempts {
		if index > 0 && attempt.Maker == rules.ByInbox {
			by := cmp.Or(senders[call{step.ID, attempt.Seq}], byItself)
			entries = append(entries, Entry{step.Key, attempt.RecordedAt.UTC(), by, resend(step, step.Attempts[index-1], attempt)})
		}
	}
	return entries
}

func resend(step *inbox.Step, before, attempt models.Attempt) string {
	switch {
	case before.Revision == attempt.Revision:
		return "Tried again with the saved payload."
	case step.Revisions[before.Revision-1].Digest == step.Revisions[attempt.Revision-1].Digest:
		return "Sent the saved payload as a new request."
	}
	return "Tried again with changed details."
}

// resolution lists findings, decisions and what is known of each effect.
func resolution(step *inbox.Step) []Entry {
	entries := told(step, models.EventSighting, models.EventDecision)
	for _, effect := range step.Effects {
		entries = append(entries, Entry{Key: step.Key, At: effect.SeenAt.UTC(), Text: effectText(step, effect)})
	}
	if step.ClosedAt != nil {
		entries = append(entries, Entry{Key: step.Key, At: step.ClosedAt.UTC(), Text: "Closed as " + standing(step.Operation) + "."})
	}
	return entries
}

func effectText(step *inbox.Step, effect rules.KnownEffect) string {
	name := strings.TrimSpace(cmp.Or(step.Contract.Noun, "result") + " " + effect.ID)
	if effect.Undone {
		return "The " + name + " was undone."
	}
	if effect.Gone {
		return "The " + name + " is gone, by a check."
	}
	text := fmt.Sprintf("The %s %s, by %s", name, statusWords[effect.Status], sourceWords[effect.Source])
	if effect.Unconfirmed {
		text += ", not confirmed"
	}
	return text + "."
}

func verification(step *inbox.Step) *Entry {
	if step == nil {
		return nil
	}
	effect := step.Effects[slices.IndexFunc(step.Effects, rules.KnownEffect.Standing)]
	return &Entry{Key: step.Key, At: effect.SeenAt.UTC(), Text: effectText(step, effect)}
}

// waiting lists the step if it is open or missing, and those of its compensations that are not finished.
func waiting(step *inbox.Step) []Entry {
	if !step.Arrived() {
		return []Entry{{Key: step.Key, Text: "Has not reached the inbox, and a later step names it."}}
	}
	var entries []Entry
	if !step.State.Closed() {
		entries = append(entries, openEntry(step.Operation, " Owner: "+cmp.Or(step.OwnerName, "nobody")+"."))
	}
	for _, proposal := range step.Proposals {
		if proposal.Status == models.ProposalPending && step.State.Closed() {
			entries = append(entries, Entry{Key: step.Key, Text: wording.AskTitle(proposal.Ask) + ": waits for an approver."})
		} else if proposal.Followup != nil && !proposal.Followup.State.Closed() {
			entries = append(entries, openEntry(*proposal.Followup, " It compensates for "+step.Key+"."))
		}
	}
	return entries
}

func openEntry(operation models.Operation, more string) Entry {
	return Entry{Key: operation.Key, Text: fmt.Sprintf("Now %s. Attempts: %d. Due %s.%s",
		standing(operation), operation.AttemptCount, timeText(operation.DueAt), more)}
}

func standing(operation models.Operation) string {
	state := stateWords(operation.State)
	if operation.Held {
		state += " and held by something else on its payment"
	}
	outcome := wording.OutcomeOfMany(operation.Outcome)
	switch {
	case operation.State == rules.Resolved:
		return state
	case operation.Outcome == rules.Unknown:
		outcome = "outcome unknown"
	}
	return state + ", " + outcome
}

func stateWords(state rules.State) string {
	switch {
	case state.NeedsPerson():
		return "waiting for a person"
	case !state.Closed():
		return "under way"
	case state == rules.Resolved:
		return "done"
	case state == rules.Compensated:
		return "undone"
	}
	return string(state)
}

// timeText is in UTC, since a record is passed on.
func timeText(t time.Time) string { return t.UTC().Format(models.TimeLayout) }
