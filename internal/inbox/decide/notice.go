package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"recovery-inbox/internal/platform/jobs"
	"recovery-inbox/internal/platform/mention"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// remindAfter is how long a proposal waits for its first reminder, and how long before it lapses the last comes.
const remindAfter = 24 * time.Hour

// notify has the people with these emails, or else the owner, told of the operation once this change commits.
func (c *Change) notify(kind models.NoticeKind, emails ...string) {
	c.AddNotice(models.Notice{At: c.now, Kind: kind, Emails: emails})
}

// noticeChanges compares the verdict with the saved one. Nobody is told of what they did themselves.
func (c *Change) noticeChanges(overturned bool) {
	lapsed := c.noticeProposals()
	byOwner := c.OwnerID != nil && *c.OwnerID == c.by.ID
	newOwner := !c.IsNew() && c.OwnerID != nil && (c.Saved.OwnerID == nil || *c.Saved.OwnerID != *c.OwnerID)
	switch {
	case overturned, c.State == rules.Resolved && (c.Saved.State == rules.Excluded || c.Saved.State == rules.Declined):
		c.notify(models.NoticeOverturned)
	case c.Owed && !c.Saved.Owed:
		c.notify(models.NoticeOwed)
	case byOwner:
	case c.Saved.State.Closed() && !c.State.Closed() && c.State != rules.AwaitingApproval:
		c.notify(models.NoticeReopened)
	case newOwner && c.State.NeedsPerson() && c.by.IsPerson():
		c.notify(models.NoticeAssigned)
	case lapsed || !waitsForOwner(c.State) || waitsForOwner(c.Saved.State) && !newOwner:
	case c.Verdict.StoppedAtLimit && !c.Saved.PersonOnly:
		c.notify(models.NoticeLimitReached)
	default:
		c.notify(models.NoticeNeedsPerson)
	}
}

func waitsForOwner(state rules.State) bool {
	return state.NeedsPerson() && state != rules.AwaitingApproval
}

// noticeProposals reports whether the owner is told of a lapse, which says that the operation is theirs again.
func (c *Change) noticeProposals() (ownerTold bool) {
	for _, proposal := range c.Unsaved.Proposals {
		add := func(kind models.NoticeKind, at time.Time) {
			c.AddNotice(models.Notice{At: at, Kind: kind, ProposalID: &proposal.ID})
		}
		switch proposal.Status {
		case models.ProposalPending:
			add(models.NoticeApprovalNeeded, c.now)
			add(models.NoticeApprovalReminder, c.now.Add(remindAfter))
			if expires := proposal.ForRules().ExpiresAt(); !expires.IsZero() {
				add(models.NoticeApprovalReminder, expires.Add(-remindAfter))
			}
		case models.ProposalLapsed:
			if !proposal.Ask.Question {
				add(models.NoticeLapsed, c.now)
				ownerTold = true
			}
		default:
		}
	}
	return ownerTold
}

// announce has the workflow told, in this transaction, that the operation has closed or reopened.
// A compensation has a key that no workflow knows, so only its parent is announced.
func (c *Change) announce() {
	callback := c.catalog.Workflow(c.Workflow).Callback
	if !c.closedOrReopened() || c.ParentID != nil || callback == nil || callback.URL == "" && c.CallbackID == nil {
		return
	}
	c.AddCallback(models.Callback{
		CreatedAt: c.now, NextAt: c.now, State: c.State, Outcome: c.Verdict.Outcome,
		ProviderID: c.ProviderID, Message: c.Explanation().ForCaller,
	})
	c.plan(jobs.CallBack{Operation: c.ID}, jobs.BackTo(callback.Hosts()), c.now)
}

// noteSignOfLife counts whatever a workflow sent, replays too. An import has no token, and is no sign.
func (c *Change) noteSignOfLife() {
	if c.arrived == nil || c.by.Token == "" {
		return
	}
	if name := cmp.Or(c.arrived.Workflow.Name, c.Workflow); c.catalog.Workflow(name).ExpectWorkEvery != 0 {
		c.Unsaved.SignsOfLife = []models.SignOfLife{{Workflow: name, At: c.now}}
	}
}

// Mentioned is whom a note names.
type Mentioned struct {
	// Users leaves out the note's author. Each who can sign in is told.
	Users []models.User
	// Unknown holds each @name that is nobody's.
	Unknown []string
}

// Mention tells those whom the newest event names. It reads the note as it was typed, since masking may have hidden a name.
// A name that could be another's is refused, so that the wrong person is never told.
func (c *Change) Mention(note string, users []models.User) error {
	var named []rules.UserID
	apart := models.NamedApart(users)
	for _, at := range models.Directory(users).Find(note) {
		switch typed := note[at.Start:at.End]; {
		case len(at.Fits) == 0:
			c.Mentioned.Unknown = append(c.Mentioned.Unknown, c.Prose(typed))
		case !at.Sure():
			return unclearMention(typed, at, apart)
		case !slices.Contains(named, users[at.Fits[0]].ID):
			user := apart[at.Fits[0]]
			named = append(named, user.ID)
			if user.ID != c.by.ID {
				c.Mentioned.Users = append(c.Mentioned.Users, user)
			}
			told := user.ID != c.by.ID && user.CanSignIn()
			c.Unsaved.Mentions = append(c.Unsaved.Mentions, models.Mention{OperationID: c.ID, Seq: c.Seq, UserID: user.ID, Unread: told})
			if told {
				c.notify(models.NoticeMentioned, user.Email)
			}
		}
	}
	return nil
}

func unclearMention(typed string, at mention.At, users []models.User) error {
	const mostNamed = 5
	var names []string
	for _, index := range at.Fits[:min(len(at.Fits), mostNamed)] {
		names = append(names, users[index].Name)
	}
	if at.RunsOn || len(at.Fits) > mostNamed {
		names = append(names, "somebody else")
	}
	return invalid("note", "says "+typed+", which could be "+strings.Join(names, " or ")+". Write the whole name or the email address after the @")
}
