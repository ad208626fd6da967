package inbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"recovery-inbox/models"
)

// FailedRun is word from n8n's Error Trigger. Any part may be missing, and none holds a secret.
type FailedRun struct {
	WorkflowID, WorkflowName string
	ExecutionID, URL         string
	// RetryOf is the execution that this one repeated.
	RetryOf string
	// Step is the node that failed.
	Step    string
	At      time.Time
	Message string
	// NeverStarted is set when the workflow's trigger failed, so that there was no run.
	NeverStarted bool
	// Called is set when the step is known to have called a system other than the inbox.
	Called bool
	// Status is the answer to that call, or zero if none came.
	Status int
	// Retried is set when the step may have made other calls before that one.
	Retried bool
}

// ReportFailedRun adds the failure to the operations of the same run, or of the run that it retried.
// If none of them answers for the step that failed, it becomes an operation for people to settle.
func (i *Inbox) ReportFailedRun(ctx context.Context, token models.Token, run FailedRun) (result *Case, created bool, err error) {
	failure := runFailure{FailedRun: run, token: token}
	relatives, err := failure.relatives(i.db.WithContext(ctx))
	if err != nil {
		return nil, false, err
	}
	if !slices.ContainsFunc(relatives, func(r runRelative) bool { return r.answers }) {
		if result, created, err = i.admitFailure(ctx, failure); err != nil {
			return nil, false, err
		}
	}
	for _, relative := range relatives {
		joined, err := i.edit(ctx, relative.ID, agent{token: token.Name}, func(c *change) error { return c.addFailure(failure, relative) })
		if err != nil {
			return nil, false, err
		}
		if result == nil && relative.answers {
			result = joined
		}
	}
	return result, created, nil
}

// linkEarlierFailures notes on a new report, and on what the Error Trigger has told of its run, that they may be one call.
func (i *Inbox) linkEarlierFailures(ctx context.Context, token models.Token, reported *Case) (*Case, error) {
	failures, err := failuresOfRun(i.db.WithContext(ctx), token, reported.Operation)
	if err != nil {
		return nil, err
	}
	note := func(on, other models.Operation, how string) (*Case, error) {
		return i.edit(ctx, on.ID, agent{token: token.Name}, func(c *change) error {
			c.record(models.Event{Kind: models.EventReceived, Text: fmt.Sprintf(
				"Run %s %s “%s”. Both may stand for the same call, so look at that operation before sending this one.", reported.ExecutionID, how, other.Key)})
			return nil
		})
	}
	for _, failure := range failures {
		if _, err := note(failure, reported.Operation, "has since reported the operation"); err != nil {
			return nil, err
		}
		if reported, err = note(reported.Operation, failure, "had already come in by n8n's Error Trigger, as the operation"); err != nil {
			return nil, err
		}
	}
	return reported, nil
}

func (i *Inbox) admitFailure(ctx context.Context, failure runFailure) (*Case, bool, error) {
	arrived, err := i.arrive(failure.token, Submission{
		Key: failure.key(), Payload: []byte(NoPayload), Title: failure.title(), Request: Request{ReceivedAt: failure.At},
		Workflow: Workflow{
			Name: cmp.Or(failure.WorkflowName, failure.WorkflowID), ExecutionID: failure.ExecutionID, Step: failure.Step, URL: failure.URL,
		},
	}, models.OriginErrorTrigger)
	if err != nil {
		return nil, false, err
	}
	arrived.timed = false
	arrived.whenNew = func(c *change) error {
		c.PersonOnly = true
		return c.addFailure(failure, runRelative{answers: true})
	}
	arrived.whenKnown = func(c *change, conflict Conflict) error {
		if conflict != "" {
			return nil
		}
		return c.addFailure(failure, runRelative{answers: true})
	}
	return i.admit(ctx, arrived)
}

// key is shared by a run and its retry, so that the two make one operation even if they arrive together.
func (f runFailure) key() string {
	if f.ExecutionID == "" {
		return "n8n:" + models.NewID().String()
	}
	first := cmp.Or(f.RetryOf, f.ExecutionID)
	sum := sha256.Sum256([]byte(f.name(first) + "\x00" + f.Step))
	return fmt.Sprintf("n8n:%.100s:%x", first, sum[:6])
}

func (f FailedRun) title() string {
	workflow := cmp.Or(f.WorkflowName, f.WorkflowID, "An n8n workflow")
	switch {
	case f.NeverStarted:
		return fmt.Sprintf("%.120s could not start", workflow)
	case f.Step != "":
		return fmt.Sprintf("%.120s failed at %.120s", workflow, f.Step)
	}
	return fmt.Sprintf("%.120s failed", workflow)
}

func (f FailedRun) account() string {
	text := "n8n says that run " + f.ExecutionID
	switch {
	case f.NeverStarted:
		text = "No run started, so there is nothing to retry: the workflow itself needs repair. n8n says that its trigger"
	case f.ExecutionID == "":
		text = "n8n says that a run which it did not save"
	case f.RetryOf != "":
		text += ", a retry of run " + f.RetryOf + ","
	}
	text += " failed"
	if f.Step != "" {
		text += " at “" + f.Step + "”"
	}
	if f.Message != "" {
		text += ": " + strings.TrimSuffix(f.Message, ".")
	}
	return text + "."
}
