package alert

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"recovery-inbox/internal/flow"
	"recovery-inbox/internal/inbox/decide"
	"recovery-inbox/models"
)

const mostNamed = 5

var errOutdated = errors.New("the alert is no longer true")

var headings = map[models.NoticeKind]string{
	models.NoticeNeedsPerson:      "Needs a person",
	models.NoticeAssigned:         "Assigned to you",
	models.NoticeLimitReached:     "Retry limit reached",
	models.NoticeReopened:         "Reopened",
	models.NoticeOwed:             "Still owed",
	models.NoticeOverturned:       "Reopened by new evidence",
	models.NoticeApprovalNeeded:   "Approval needed",
	models.NoticeApprovalReminder: "Approval still needed",
	models.NoticeLapsed:           "Proposal lapsed",
	models.NoticeEscalated:        "Escalated",
	models.NoticeOverdue:          "Overdue",
	models.NoticeProtectionEnds:   "Duplicate protection ends soon",
	models.NoticeWaitOver:         "The wait is over",
	models.NoticePaused:           "Paused",
	models.NoticeSuspended:        "Sends suspended",
	models.NoticeSilent:           "Silent workflow",
	models.NoticeWatchFailing:     "Watch failing",
	models.NoticeOutage:           "Outage",
	NoticeOutageOver:              "Outage over",
	models.NoticeRestoreSuspected: "Nothing is sent: was data lost?",
	models.NoticeSettingsReverted: "Earlier settings are back",
	models.NoticeReplicaUnfit:     "A replica sends nothing",
	NoticeTest:                    "Test alert",
	NoticeRouteWorks:              "Alerts arrive here again",
}

var explanations = map[models.NoticeKind]string{
	models.NoticeNeedsPerson:      "The inbox will not move this on by itself.",
	models.NoticeAssigned:         "This was handed to you, and it needs a person.",
	models.NoticeLimitReached:     "The inbox has stopped retrying. A person must decide what happens next.",
	models.NoticeReopened:         "This was closed, and is open again.",
	models.NoticeOwed:             "A wrong result was undone. What was asked for is still owed, unless it was paid in another way. Ask to send it, or reopen the operation and exclude it if it is settled.",
	models.NoticeOverturned:       "This was excluded or declined, and the provider's evidence has changed since. If its outcome is applied, it took effect after all: do not do it again by hand.",
	models.NoticeApprovalNeeded:   "A proposal waits for an approver.",
	models.NoticeApprovalReminder: "A proposal still waits for an approver. It lapses 7 days after it was made.",
	models.NoticeLapsed:           "A proposal ended without a decision, and what it asked for was not done.",
	models.NoticeEscalated:        "This is still open, and its time is running out.",
	models.NoticeOverdue:          "This has been open for longer than its workflow allows.",
	models.NoticeProtectionEnds:   "The provider will soon forget the idempotency key. After that, a resend could take effect twice.",
	models.NoticeWaitOver:         "The date that its owner was waiting for has come.",
}

// draft is a message being written from how things stand now.
type draft struct {
	message
	service *Service
	db      *gorm.DB
	stopped []flow.Status
	unseen  decide.UnseenCall
}

func blank(alert Alert) message {
	return message{
		ID: "msg_" + alert.ID.String(), Kind: alert.Kind, CreatedAt: alert.CreatedAt.UTC(), To: alert.Recipients,
		Subject: headings[alert.Kind], Workflows: []string{}, Operations: []record{},
	}
}

// compose returns errOutdated if nothing of the alert is true any more.
func (s *Service) compose(ctx context.Context, alert Alert) (message, error) {
	d := &draft{message: blank(alert), service: s, db: s.db.WithContext(ctx)}
	notices, err := trueNoticesOf(d.db, alert.ID, s.now())
	if err == nil {
		d.stopped, err = s.inbox.Stopped(ctx)
	}
	if err == nil {
		d.unseen, err = flow.UnseenCalls(d.db)
	}
	switch {
	case err != nil:
	case alert.OutageID != nil:
		err = d.tellOfOutage(*alert.OutageID, notices)
	case len(notices) == 0:
		err = errOutdated
	case alert.Kind == models.NoticeRestoreSuspected:
		err = d.tellOfSuspicion()
	case alert.Kind == models.NoticeSettingsReverted:
		d.tellOfRevertedSettings(notices[0].Name)
	case alert.Kind == models.NoticeReplicaUnfit:
		err = d.tellOfUnfitReplica(notices[0].Name)
	case alert.Kind == models.NoticeSilent:
		err = d.tellOfSilence(notices[0].Target)
	case alert.Kind == models.NoticeWatchFailing:
		d.tellOfFailingWatch(notices[0].Name)
	case notices[0].OperationID == nil:
		err = d.tellOfStop(notices[0].Target)
	default:
		err = d.tellOfOperations(notices)
	}
	return d.message, err
}

// tellOfFailingWatch leaves the reason to the page, since it may quote the provider.
func (d *draft) tellOfFailingWatch(destination string) {
	d.Subject, d.URL = d.Subject+": "+field(destination), d.service.link("/destinations")
	d.say("The inbox could not read again all that it has finished at %s, so a late failure there may go unseen.", field(destination))
	d.say("It tries again in the next round. The Providers page says what went wrong.")
}

func (d *draft) say(format string, args ...any) {
	d.Lines = append(d.Lines, fmt.Sprintf(format, args...))
}

// processingOf also marks the message, if any of the targets is stopped.
func (d *draft) processingOf(destination string, workflows ...string) processing {
	found := running
	for _, status := range d.stopped {
		concerned := status.Scope == models.ScopeDestination && status.Name == destination ||
			status.Scope == models.ScopeWorkflow && slices.Contains(workflows, status.Name)
		if concerned && status.Pause != nil {
			found = paused
		} else if concerned && status.Gate.Suspended() && found == running {
			found = held
		}
	}
	d.Paused = d.Paused || found != running
	return found
}

func (d *draft) name(operation models.Operation, path string) {
	if operation.Workflow != "" {
		d.Workflows = union(d.Workflows, []string{operation.Workflow})
	}
	d.Operations = append(d.Operations, record{
		Key: operation.Key, Title: operation.Title, Request: operation.RequestID, Workflow: operation.Workflow,
		Destination: operation.Destination, State: operation.State, Outcome: d.unseen.Stated(operation.State, operation.Outcome),
		Processing: d.processingOf(operation.Destination, operation.Workflow), URL: d.service.link(path),
	})
}

func (d *draft) tellOfOperations(notices []models.Notice) error {
	toDecide := d.Kind == models.NoticeApprovalNeeded || d.Kind == models.NoticeApprovalReminder
	notices = onePerOperation(notices)
	var operation models.Operation
	for _, notice := range notices[:min(len(notices), mostNamed)] {
		var err error
		if operation, err = models.OperationByID(d.db, *notice.OperationID); err != nil {
			return err
		}
		path := operation.Path()
		if toDecide {
			path = models.Proposal{ID: *notice.ProposalID}.Path()
		}
		d.name(operation, path)
	}
	d.say("%s", explanations[d.Kind])
	if d.Count = len(notices); d.Count == 1 {
		if d.Kind == models.NoticeNeedsPerson && operation.OwnerID == nil {
			d.say("Nobody owns it yet.")
		}
		d.Subject, d.URL = d.Subject+": "+field(operation.Name()), d.Operations[0].URL
		return nil
	}
	d.Subject, d.URL = d.Subject+": "+operations(d.Count), d.service.link("/")
	if toDecide {
		d.URL = d.service.link("/approvals")
	} else if d.Kind == models.NoticeOwed {
		d.URL = d.service.link("/?tab=" + string(models.TabOwed))
	}
	return nil
}

func onePerOperation(notices []models.Notice) []models.Notice {
	seen := map[uuid.UUID]bool{}
	return slices.DeleteFunc(notices, func(notice models.Notice) bool {
		again := seen[*notice.OperationID]
		seen[*notice.OperationID] = true
		return again
	})
}

func operations(count int) string {
	if count == 1 {
		return "1 operation"
	}
	return fmt.Sprintf("%d operations", count)
}
