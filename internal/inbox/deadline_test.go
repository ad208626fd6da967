package inbox_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"recovery-inbox/internal/rules"
	"recovery-inbox/internal/testing/apptest"
	"recovery-inbox/internal/trial/sandbox"
	"recovery-inbox/models"
)

var escalating = apptest.Config(`workflows:
  support-refunds: {resolve_within: 50h, escalate_to: manager@example.com}
  no-rota: {resolve_within: 50h, escalate_to: manager@example.com}
  to-admin: {resolve_within: 50h, escalate_to: admin@example.com}`)

// lostRefund is a refund of the workflow whose reply was lost.
func (d desk) lostRefund(workflow string) apptest.Operation {
	submission := apptest.Refund("request-1042:refund", 3000)
	submission.Workflow.Name = workflow
	d.Provider.FailNext(sandbox.DropReply())
	return d.Send(submission)
}

// told lists the recipients of each notice of a kind. The owner is "".
func (d desk) told(kind models.NoticeKind) (recipients []string) {
	d.t.Helper()
	var notices []models.Notice
	require.NoError(d.t, d.DB.Where("kind = ?", kind).Find(&notices).Error)
	for _, notice := range notices {
		recipients = append(recipients, strings.Join(notice.Emails, " "))
	}
	return recipients
}

// onTab returns a tab's keys as Support sees them, and fails the test unless its count agrees.
func (d desk) onTab(tab models.Tab) (keys []string) {
	d.t.Helper()
	rows, _, err := models.ListOperations(d.DB, "*", models.Filter{Tab: tab, Viewer: d.Support.ID}, models.Cursor{}, 50)
	require.NoError(d.t, err)
	counts, err := models.CountOpen(d.DB)
	require.NoError(d.t, err)
	require.Len(d.t, rows, int(counts.ByTab(d.Support.ID)[tab]), tab)
	for _, row := range rows {
		keys = append(keys, row.Key)
	}
	return keys
}

func TestEachReminderComesOnceAndInTimeEvenWhileItWaits(t *testing.T) {
	d := open(t, escalating)
	refund := d.lostRefund("support-refunds")
	protectedFor := refund.Row().ProtectedUntil.Sub(d.Now())
	d.must(d.Inbox.Wait(t.Context(), refund.By(d.Support), d.Now().Add(60*time.Hour), reason))
	start := d.Now()
	for _, step := range []struct {
		after time.Duration
		kind  models.NoticeKind
		to    string
	}{
		{protectedFor - 6*time.Hour, models.NoticeProtectionEnds, ""},
		{40 * time.Hour, models.NoticeEscalated, "manager@example.com"},
		{50 * time.Hour, models.NoticeOverdue, "manager@example.com support@example.com"},
		{60 * time.Hour, models.NoticeWaitOver, ""},
	} {
		d.Advance(start.Add(step.after - time.Second).Sub(d.Now()))
		require.Empty(t, d.told(step.kind), step.kind)
		require.Empty(t, d.onTab(models.TabPerson))
		d.Advance(time.Second)
		d.Advance(time.Hour)
		require.Equal(t, []string{step.to}, d.told(step.kind), step.kind)
	}
	require.Equal(t, []string{refund.Key}, d.onTab(models.TabPerson))
	require.Equal(t, d.Support.ID, *refund.Row().OwnerID)
	require.Nil(t, refund.Row().RemindAt)
	require.Equal(t, 1, strings.Count(d.history(refund), "Escalated to Sample manager"))
	d.paid(3000)
}

func TestLateWorkEscalatesAtOnceUnlessItGoesThrough(t *testing.T) {
	d := open(t, escalating)
	late := func(workflow string, faults ...sandbox.Fault) apptest.Operation {
		submission := apptest.Job(fmt.Sprint("job-", d.operations()))
		submission.Workflow.Name, submission.Request.ReceivedAt = workflow, d.Now().Add(-45*time.Hour)
		d.Provider.FailNext(faults...)
		return d.Send(submission)
	}
	worked, unowned, toAdmin := late("no-rota"), late("no-rota", sandbox.DropReply()), late("to-admin", sandbox.DropReply())
	d.Work()
	require.Nil(t, worked.Row().EscalatedAt)
	require.Equal(t, &d.Manager.ID, unowned.Row().OwnerID)
	require.Nil(t, toAdmin.Row().OwnerID, "an admin cannot own work")
	require.ElementsMatch(t, []string{"manager@example.com", "admin@example.com"}, d.told(models.NoticeEscalated))
}

func TestReopeningRenewsTheDeadlineButNotTheAge(t *testing.T) {
	d := open(t, escalating)
	refund, asked := d.lostRefund("support-refunds"), d.Now()
	d.Advance(week)
	d.check(refund)
	d.must(d.reopen(refund))
	d.Advance(39 * time.Hour)
	require.WithinDuration(t, d.Now().Add(11*time.Hour), refund.Row().DueAt, 0)
	require.WithinDuration(t, asked, refund.Row().ReceivedAt, 0)
	require.Len(t, d.told(models.NoticeEscalated), 1)
	d.Advance(11 * time.Hour)
	require.Len(t, d.told(models.NoticeEscalated), 2)
	require.Len(t, d.told(models.NoticeOverdue), 2)
}

func TestReplicasShareAFloodOfDeadlines(t *testing.T) {
	d := open(t, escalating)
	const flood = 230
	for i := range flood {
		submission := apptest.Job(fmt.Sprint("job-", i))
		submission.Workflow.Name, submission.Request.ReceivedAt = "no-rota", d.Now().Add(-45*time.Hour)
		d.Report(submission, timedOut)
	}
	var replicas sync.WaitGroup
	for range 2 {
		d.Restart(escalating)
		queue := d.Queue
		replicas.Go(func() { assert.NoError(t, queue.RunPeriodic(t.Context())) })
	}
	replicas.Wait()
	for ran := true; ran; {
		var err error
		ran, err = d.Queue.RunNext(t.Context())
		require.NoError(t, err)
	}
	require.Len(t, d.told(models.NoticeEscalated), flood)
}

func TestAWaitEndsWithNewEvidenceOrANewOwner(t *testing.T) {
	d := open(t)
	d.Provider.FailNext(sandbox.StayPending())
	refund := d.SendRefund("refund", 3000)
	wait := func() { d.must(d.Inbox.Wait(t.Context(), refund.By(d.Support), d.Now().Add(week), reason)) }
	wait()
	d.Skip(time.Hour)
	d.must(d.Inbox.HandOver(t.Context(), d.Report(apptest.Job("job"), timedOut).By(d.Support), d.Support.ID, ""))
	require.Equal(t, []string{"job", "refund"}, d.onTab(models.TabMine))
	require.Contains(t, d.onTab(models.TabWaiting), "refund")
	require.Equal(t, rules.NotOwner, d.refusal(d.Inbox.StopWaiting(t.Context(), refund.By(d.Support2))).Obstacle)

	d.must(d.Inbox.Note(t.Context(), refund.By(d.Support2), "Any news?"))
	require.NotNil(t, d.check(refund).WaitingUntil, "a check that finds nothing new")
	require.NoError(t, d.Provider.FailRefund(refund.Row().ProviderID, "declined"))
	require.Nil(t, d.must(d.Inbox.Check(t.Context(), refund.By(d.Support2))).WaitingUntil)
	require.Len(t, d.told(models.NoticeWaitOver), 1)

	wait()
	require.Nil(t, d.must(d.Inbox.HandOver(t.Context(), refund.By(d.Support2), d.Support2.ID, "")).WaitingUntil)
}

func TestAbsentPeopleGetNoWorkAndTheirsNeedsAnOwner(t *testing.T) {
	d := open(t, escalating)
	ctx, admin := t.Context(), d.Admin.Actor()
	refund := d.lostRefund("support-refunds")
	require.NoError(t, d.Auth.SetAway(ctx, admin, d.Support.ID, d.Now().Add(30*time.Hour)))
	require.Equal(t, []string{refund.Key}, d.onTab(models.TabUnowned))
	for i, named := range []string{"", "", d.Support.Email} {
		submission := apptest.Job(fmt.Sprint("job-", i))
		submission.Workflow.Name, submission.Owner = "support-refunds", named
		require.Equal(t, &d.Support2.ID, d.Send(submission).Row().OwnerID)
	}
	require.Equal(t, "owner", d.badField(d.Inbox.HandOver(ctx, d.Operation("job-0").By(d.Support2), d.Support.ID, "")))

	d.Advance(20 * time.Hour)
	require.Equal(t, []string{"manager@example.com support2@example.com support@example.com"}, d.told(models.NoticeProtectionEnds))
	d.Advance(10 * time.Hour)
	require.Empty(t, d.onTab(models.TabUnowned), "it is theirs again")

	require.NoError(t, d.Auth.SetRoles(ctx, admin, d.Support.ID, []rules.Role{rules.Admin}))
	require.Equal(t, models.NoRole, refund.SeenBy(d.Manager).OwnerAbsence)
	require.NoError(t, d.Auth.DisableUser(ctx, admin, d.Support.ID))
	require.Equal(t, models.Disabled, refund.SeenBy(d.Manager).OwnerAbsence)
	require.Equal(t, []string{refund.Key}, d.onTab(models.TabUnowned))
	d.must(d.Inbox.HandOver(ctx, refund.By(d.Support2), d.Support2.ID, ""))
	require.Empty(t, d.onTab(models.TabUnowned))
}
