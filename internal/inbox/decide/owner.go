package decide

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"recovery-inbox/internal/platform/attachment"
	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// CanOwn reports whether work may be given to the user.
func CanOwn(user models.User) bool { return user.Absence() == models.Present }

// assignFirstOwner gives new work to the person named, or else to the workflow's owners in turn.
// Someone who is away or disabled is passed over, so that a workflow which still names them loses nothing.
func (c *Change) assignFirstOwner(arrived *Arrival, owners []models.User) {
	owners = slices.DeleteFunc(owners, func(user models.User) bool { return !CanOwn(user) })
	switch {
	case len(owners) == 0:
	case owners[0].Email == models.NormalEmail(arrived.Owner):
		c.Assign(owners[0].Actor())
	default:
		if arrived.turn == 0 {
			arrived.turn = c.catalog.turns[c.Workflow].Add(1)
		}
		c.Assign(owners[(arrived.turn-1)%uint64(len(owners))].Actor())
	}
}

// ReturnTurn is for an arrival that did not become an operation, so that repeats of a key make nobody miss their turn.
func (k *Catalog) ReturnTurn(arrived *Arrival) {
	if arrived.turn != 0 {
		arrived.turn = 0
		k.turns[arrived.Workflow.Name].Add(^uint64(0))
	}
}

// CheckOwner returns a *FieldError unless a person may choose the user to own something. The zero user is one who was not found.
func CheckOwner(user models.User) error {
	switch {
	case user.Absence() == models.Away:
		return invalid("owner", "must be someone who is not away")
	case user.ID == 0 || !CanOwn(user):
		return invalid("owner", "must be someone who works the queue")
	}
	return nil
}

// Permit comes before each of a person's actions. It refuses by role, then if the form is not of the Version that is present,
// then on the merits. Otherwise it takes an unowned operation if the action needs an owner.
func (c *Change) Permit(action rules.Action, seen string) error {
	if c.Permission = c.Verdict.Actions[action]; action == rules.ActionWait {
		c.Permission = c.Verdict.Wait
	}
	seen, onlyAsks := strings.CutSuffix(seen, asksMark)
	seenSeq, seenVersion, _ := strings.Cut(seen, "-")
	seenVersion, seenOwner, _ := strings.Cut(seenVersion, "-")
	// Other actions ask the rules who the owner is. A hand-over would take it from someone whom the person never saw.
	changedHands := action == rules.ActionHandOver && seenOwner != c.ownerMark()
	outdated := seenVersion != c.versionFound || changedHands || onlyAsks && c.Permission.Mode == rules.Allowed
	neverStale := action == rules.ActionNote || action == rules.ActionReveal
	refusedAnyway := c.Permission.Obstacle == rules.WrongRole || seen == "" && !c.Permission.Possible()
	if outdated && !neverStale && !refusedAnyway {
		since, _ := strconv.Atoi(seenSeq)
		return &StaleError{Case: c.Case, Seen: rules.Seq(since), Permission: c.Permission}
	}
	if !c.Permission.Possible() {
		return &RefusedError{Case: c.Case, Permission: c.Permission}
	}
	if c.OwnerID == nil && (action.OwnerOnly() || action == rules.ActionReopen) {
		c.take("")
	}
	return nil
}

func (c *Change) take(note string) {
	c.record(c.event("owner:took", c.OwnerName).Saying(note))
	c.Assign(c.by.Actor)
}

// HandOver makes the user the owner. The note may be empty. People can take work themselves even while they are away.
func (c *Change) HandOver(user models.User, note string) error {
	if user.ID == c.by.ID {
		if c.OwnerID != nil && *c.OwnerID == user.ID {
			return c.refuse(rules.Irrelevant, rules.AlreadyYours)
		}
		c.take(note)
		return CheckText("note", note, LongestWords)
	}
	if c.OwnerID != nil && *c.OwnerID == user.ID {
		return invalid("owner", "must be someone other than its present owner")
	}
	var from string
	if c.OwnerID != nil && *c.OwnerID != c.by.ID {
		from = c.OwnerName
	}
	c.Assign(user.Actor())
	c.record(c.event("owner:handed", user.Name, from).Saying(note))
	return cmp.Or(CheckOwner(user), CheckText("note", note, LongestWords))
}

// Note adds a person's words to the history.
func (c *Change) Note(note string) error {
	c.record(models.Event{Kind: models.EventNote}.Saying(note))
	return CheckWords("note", note)
}

// WriteNote is Note for one that may name some of the users. With a file, it needs no words.
func (c *Change) WriteNote(note string, hasFile bool, users []models.User) error {
	if hasFile && strings.TrimSpace(note) == "" {
		c.record(c.event("note:attached"))
		return nil
	}
	if err := c.Note(note); err != nil {
		return err
	}
	return c.Mention(note, users)
}

// Attach adds a file to the note, proposal or reason that the agent has just written.
func (c *Change) Attach(file attachment.File) error {
	kind, err := file.MediaType()
	if err != nil {
		return err
	}
	for _, event := range slices.Backward(c.Unsaved.Events) {
		if event.ActorID != nil && (event.Kind == models.EventNote || event.ProposalID != nil || event.Words != "") {
			c.Unsaved.Attachments = append(c.Unsaved.Attachments, models.Attachment{
				ID: c.catalog.newID(), OperationID: c.ID, Seq: event.Seq, MediaType: kind, Size: len(file.Content),
				Name: attachment.SafeName(c.Prose(file.Name), kind), Content: file.Content,
			})
			return nil
		}
	}
	return invalid(attachment.Field, "can only go with a note, a reason or a proposal")
}

// Reveal records who has looked at the masked fields.
func (c *Change) Reveal() error {
	c.record(c.event("reveal:masked"))
	return nil
}

// OwnersOf lists the addresses of those who may get a new operation: the person that it names, then its workflow's owners.
func (k *Catalog) OwnersOf(arrived *Arrival) []string {
	owners := k.Workflow(arrived.Workflow.Name).Owners
	if arrived.Owner == "" {
		return owners
	}
	return append([]string{models.NormalEmail(arrived.Owner)}, owners...)
}

// PermissionAsOwner is the rules' answer to an action if the actor first took the operation over.
func (c *Case) PermissionAsOwner(actor rules.Actor, action rules.Action, now time.Time) rules.Permission {
	taken, record := *c, *c.Record
	taken.Record, record.OwnerID = &record, &actor.ID
	return taken.evaluate(actor, rules.Browsing, now).Actions[action]
}

const asksMark = "-asks"

// VersionFor is Version for an action's form. One that only asks an approver is stale once a new role or limit would let it act.
func (c *Case) VersionFor(action rules.Action) string {
	if c.Verdict.Actions[action].Mode == rules.Proposes {
		return c.Version() + asksMark
	}
	return c.Version()
}
