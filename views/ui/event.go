package ui

import (
	"cmp"
	"fmt"
	"strings"

	"recovery-inbox/internal/rules"
	"recovery-inbox/models"
)

// Entry is one item of a history: an event, or an attempt with its answer.
type Entry struct {
	// Events are the oldest first.
	Events []models.Event
	Title  string
	// Tone is empty for a person's own doing, which has their avatar for a mark and their name for a title.
	Tone Tone
	// Mentions are those of its note.
	Mentions []models.Mention
}

func (e Entry) last() models.Event { return e.Events[len(e.Events)-1] }

// turn says so if it closed or reopened the operation.
func (e Entry) turn() string {
	switch before, after := e.Events[0].StateBefore.Closed(), e.last().StateAfter.Closed(); {
	case after && !before:
		return "Closed"
	case before && !after:
		return "Open again"
	}
	return ""
}

// EventID is the id of the entry that begins with the event.
func EventID(seq rules.Seq) string { return fmt.Sprint("event-", seq) }

// call is an attempt with its place among those that are known to have been made.
type call struct {
	*models.Attempt
	number int
}

// Entries words events that come newest first. The attempts are all of the operation's; without them, none is numbered.
func Entries(events []models.Event, attempts []models.Attempt) []Entry {
	calls, made := make(map[rules.Seq]call, len(attempts)), 0
	for i := range attempts {
		if attempts[i].Maker != rules.Unlisted {
			made++
		}
		calls[attempts[i].Seq] = call{&attempts[i], made}
	}
	entries := make([]Entry, 0, len(events))
	for i := 0; i < len(events); i++ {
		event := events[i]
		entry := Entry{Events: events[i : i+1]}
		switch {
		case event.Kind == models.EventReply && i+1 < len(events) && events[i+1].Seq == event.Fact.Attempt:
			i++
			entry.Events = []models.Event{events[i], event}
			entry.Title, entry.Tone = calls[event.Fact.Attempt].answered("Attempt", *event.Fact.Reply)
		case event.Kind == models.EventReply:
			entry.Title, entry.Tone = calls[event.Fact.Attempt].answered("Result of attempt", *event.Fact.Reply)
		case event.Kind == models.EventAttempt:
			entry.Title, entry.Tone = calls[event.Seq].begun(event)
		case event.Kind == models.EventCheck:
			next := calls[event.Seq+1]
			entry.Title, entry.Tone = checkTitle(event, next.Attempt != nil && next.sentOnLeave() && next.RecordedAt.Equal(event.At))
		case event.ActorID != nil:
			entry.Title = event.Actor
		default:
			entry.Title, entry.Tone = ownTitle(event)
		}
		entries = append(entries, entry)
	}
	return entries
}

// sentOnLeave reports whether the inbox allowed the call before it was made.
func (c call) sentOnLeave() bool { return c.Maker == rules.ByInbox || c.Maker == rules.ByClaim }

func (c call) named(name string) string { return JoinedBy(" ", name, NonZero(c.number)) }

func (c call) begun(event models.Event) (string, Tone) {
	switch {
	case event.Fact != nil && event.Fact.Reply != nil && event.Fact.Reply.Elsewhere:
		return "Tried outside the inbox", ToneUnknown
	case event.Fact != nil:
		// It stands for a call that nobody saw, and is its own lack of an answer.
		return "A call may have been made", ToneUnknown
	case c.Attempt != nil && c.EndedAt == nil:
		return c.named("Attempt") + ": waiting for the answer", ToneInfo
	}
	return c.named("Attempt"), ToneNeutral
}

func (c call) answered(name string, reply rules.Reply) (string, Tone) {
	result, tone := "unclear answer", ToneUnknown
	switch effect := reply.Effect; {
	case reply.Result == rules.ResultNotSent:
		result, tone = "not sent", ToneWarning
	case reply.Result == rules.ResultRefused:
		result, tone = "refused", ToneDanger
	case effect == nil && reply.Status == 0:
		result = "no answer"
	case effect == nil && reply.Cause == rules.CauseServerError:
		result = "server error"
	case effect == nil:
	case effect.Status == rules.EffectFailed:
		result, tone = "failed", ToneDanger
	case len(effect.Differs) > 0:
		result, tone = "accepted, but not as asked", ToneWarning
	case effect.Status == rules.EffectPending:
		result, tone = "accepted, not finished", ToneInfo
	case c.Attempt == nil || c.Maker != rules.ByInbox:
		result, tone = "reported as done", ToneInfo
	default:
		result, tone = "went through", ToneSuccess
	}
	return c.named(name) + ": " + result, tone
}

func checkTitle(event models.Event, beforeSending bool) (string, Tone) {
	switch check, provider := event.Fact.Check, providerOf(event); {
	case check.NoToken:
		return "Could not sign in to " + provider, ToneWarning
	case !check.Succeeded():
		return "Could not check " + provider, ToneWarning
	case beforeSending:
		return "Checked " + provider + " before sending", ToneSuccess
	default:
		return "Checked " + provider, ToneInfo
	}
}

func providerOf(event models.Event) string {
	if event.Sentence == nil {
		return "the provider"
	}
	return cmp.Or(event.Sentence.Provider, "the provider")
}

type titled struct {
	title string
	tone  Tone
}

// ownTitles heads what the inbox, a workflow or a provider did, by the event's first code or else its kind.
var ownTitles = map[rules.Code]titled{
	"received":                 {"Reached the inbox", ToneNeutral},
	"received:sdk_joined":      {"Asked for again", ToneNeutral},
	"received:run_failed":      {"The workflow failed", ToneWarning},
	"received:unsaved_failed":  {"The workflow failed", ToneWarning},
	"received:trigger_failed":  {"The workflow could not start", ToneWarning},
	"received:run_reported":    {"The same run came in twice", ToneWarning},
	"received:run_known":       {"The same run came in twice", ToneWarning},
	"conflict":                 {"Asked for again, with other details", ToneWarning},
	"payment":                  {"Read the payment at {provider}", ToneInfo},
	"payment:unread":           {"Could not read the payment", ToneWarning},
	"sighting":                 {"News from {provider}", ToneInfo},
	"decision":                 {"Decided", ToneNeutral},
	"decision:eligible":        {"Eligible", ToneSuccess},
	"decision:undecided":       {"The policy could not decide", ToneWarning},
	"decision:policy_declined": {"Not eligible", ToneNeutral},
	"decision:declined":        {"Not eligible", ToneNeutral},
	"decision:declined_later":  {"Not eligible", ToneNeutral},
	"decision:outlived":        {"Left to a person", ToneWarning},
	"decision:overturned":      {"New evidence", ToneWarning},
	"revision":                 {"Saved payload", ToneNeutral},
	"proposal":                 {"Approval", ToneNeutral},
	"proposal:amount":          {"Needs an approver", ToneWarning},
	"proposal:hold":            {"May be a duplicate", ToneWarning},
	"proposal:hold_ended":      {"No longer held", ToneNeutral},
	"proposal:lapsed":          {"No longer waits for an approver", ToneNeutral},
	"proposal:not_sent":        {"Approved, but not sent", ToneWarning},
	"owner":                    {"New owner", ToneNeutral},
	"escalation":               {"Deadline", ToneWarning},
	"wait":                     {"Back in the queue", ToneNeutral},
	"masked":                   {"Masked", ToneNeutral},
	"erased":                   {"Erased", ToneNeutral},
}

func ownTitle(event models.Event) (string, Tone) {
	found, known := ownTitles[rules.Code(event.Kind)]
	if event.Sentence != nil && len(event.Sentence.Codes) > 0 {
		found = cmp.Or(ownTitles[event.Sentence.Codes[0]], found)
	}
	switch after := event.StateAfter; {
	case known:
		return strings.ReplaceAll(found.title, "{provider}", providerOf(event)), found.tone
	case event.Kind != models.EventState:
		return "The inbox", ToneNeutral
	case after.Closed():
		return "Nothing left to do", ToneNeutral
	case after == rules.AwaitingApproval:
		return "Needs an approver", ToneWarning
	case after.NeedsPerson():
		return "Needs a person", ToneWarning
	}
	return "Left to the inbox", ToneNeutral
}

// passage is a stretch of a person's words.
type passage struct {
	text      string
	isMention bool
}

// passages finds again, in the words as they were saved, only those who were named when the note was written.
func passages(words string, mentions []models.Mention) (all []passage) {
	from := 0
	if len(mentions) > 0 {
		users := make([]models.User, len(mentions))
		for i, mention := range mentions {
			users[i] = models.User{Name: mention.Name, Email: mention.Email}
		}
		for _, at := range models.Directory(users).Find(words) {
			if at.Sure() {
				all, from = append(all, passage{text: words[from:at.Start]}, passage{words[at.Start:at.End], true}), at.End
			}
		}
	}
	return append(all, passage{text: words[from:]})
}
