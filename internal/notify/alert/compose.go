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

// kinds words each kind of alert. Only those about operations have a fixed explanation.
var kinds = map[models.NoticeKind]struct{ heading, explanation string }{
	models.NoticeNeedsPerson:      {"Needs a person", "The inbox will not move this on by itself."},
	models.NoticeAssigned:         {"Assigned to you", "This was handed to you, and it needs a person."},
	models.NoticeMentioned:        {"Mentioned in a note", "A colleague has named you in a note. Open the operation to read it."},
	models.NoticeLimitReached:     {"Retry limit reached", "The inbox has stopped retrying. A person must decide what happens next."},
	models.NoticeReopened:         {"Reopened", "This was closed, and is open again."},
	models.NoticeOwed:             {"Still owed", "A wrong result was undone. What was asked for is still owed, unless it was paid in another way. Ask to send it, or reopen the operation and exclude it if it is settled."},
	models.NoticeOverturned:       {"Reopened by new evidence", "This was excluded or declined, and the provider's evidence has changed since. If its outcome is applied, it took effect after all: do not do it again by hand."},
	models.NoticeApprovalNeeded:   {"Approval needed", "A proposal waits for an approver."},
	models.NoticeApprovalReminder: {"Approval still needed", "A proposal still waits for an approver. It lapses 7 days after it was made."},
	models.NoticeLapsed:           {"Proposal lapsed", "A proposal ended without a decision, and what it asked for was not done."},
	models.NoticeEscalated:        {"Escalated", "This is still open, and its time is running out."},
	models.NoticeOverdue:          {"Overdue", "This has been open for longer than its workflow allows."},
	models.NoticeProtectionEnds:   {"Duplicate protection ends soon", "The provider will soon forget the idempotency key. After that, a resend could take effect twice."},
	models.NoticeWaitOver:         {"The wait is over", "The date that its owner was waiting for has come."},
	models.NoticePaused:           {heading: "Paused"},
	models.NoticeSuspended:        {heading: "Sends suspended"},
	models.NoticeSilent:           {heading: "Silent workflow"},
	models.NoticeWatchFailing:     {heading: "Watch failing"},
	models.NoticeOutage:           {heading: "Outage"},
	NoticeOutageOver:              {heading: "Outage over"},
	models.NoticeRestoreSuspected: {heading: "Nothing is sent: was data lost?"},
	models.NoticeSettingsReverted: {heading: "Earlier settings are back"},
	models.NoticeReplicaUnfit:     {heading: "A replica sends nothing"},
	NoticeTest:                    {heading: "Test alert"},
	NoticeRouteWorks:              {heading: "Alerts arrive here again"},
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
		Subject: kinds[alert.Kind].heading, Workflows: []string{}, Operations: []record{},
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
	d.say("%s", kinds[d.Kind].explanation)
	if d.Count = len(notices); d.Count == 1 {
		if d.Kind == models.NoticeNeedsPerson && operation.OwnerID == nil {
			d.say("Nobody owns it yet.")
		}
		d.Subject, d.URL = d.Subject+": "+field(operation.Name()), d.Operations[0].URL
		return nil
	}
	d.Subject, d.URL = d.Subject+": "+operations(d.Count), d.service.link("/?tab="+models.TabOpen.Name())
	switch {
	case toDecide:
		d.URL = d.service.link("/approvals")
	case d.Kind == models.NoticeMentioned:
		d.URL = d.service.link("/mentions")
	case d.Kind == models.NoticeOwed:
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
