package wording

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"recovery-inbox/internal/rules"
)

// Sentence is what an event stores in place of English. It keeps the names of its time, which the settings may change.
type Sentence struct {
	// Codes are worded in turn, by history.go or else by codes.go.
	Codes    []rules.Code `json:"codes"`
	Args     []string     `json:"args,omitempty"`
	Ask      rules.Code   `json:"ask,omitempty"`
	Provider string       `json:"provider"`
	Noun     string       `json:"noun"`
	// Quote may hold anybody's words, and is erased whole.
	Quote string `json:"quote,omitempty"`
}

// Evidence is what a sentence takes from its event's fact.
type Evidence struct {
	Reply    rules.Reply
	Check    rules.Check
	Effect   rules.Effect
	Category rules.Category
}

// Sentence is for an event at the destination.
func (w Words) Sentence(code rules.Code, args ...string) *Sentence {
	return &Sentence{Codes: []rules.Code{code}, Args: args, Provider: w.provider, Noun: w.noun}
}

// And adds a code, which shares the arguments.
func (s *Sentence) And(code rules.Code) { s.Codes = append(s.Codes, code) }

// Add adds why a call was allowed, or a proposal held or lapsed.
func (s *Sentence) Add(reason rules.Reason) {
	switch r := reason.(type) {
	case rules.Code:
		s.And(r)
	case rules.Reasons:
		for _, each := range r {
			s.Add(each)
		}
	case rules.OtherFailed:
		s.Codes, s.Args = append(s.Codes, "attempt:other_failed"), []string{r.Warning}
	default:
		// A code that is not known reads as it is.
		s.And(rules.Code(Words{s.Provider, s.Noun}.Because(r)))
	}
}

var blank = regexp.MustCompile(`\[([^{]*)\{(\w+)\}([^\]]*)\]|\{(\w+)\}`)

// fillIn leaves out a part in brackets whose blank is empty. What fills a blank is not searched for blanks.
func fillIn(text string, valueOf func(name string) string) string {
	return blank.ReplaceAllStringFunc(text, func(match string) string {
		parts := blank.FindStringSubmatch(match)
		if value := valueOf(parts[2] + parts[4]); value != "" {
			return parts[1] + value + parts[3]
		}
		return ""
	})
}

// Text words it.
func (s Sentence) Text(e Evidence) string {
	var said []string
	for _, code := range s.Codes {
		// That a first call repeats nothing goes without saying.
		if code == rules.NothingReached {
			continue
		}
		text, known := history[code]
		if !known {
			said = append(said, Words{s.Provider, s.Noun}.Because(code))
			continue
		}
		said = append(said, fillIn(text, func(name string) string { return s.fill(name, e) }))
	}
	return join(said...)
}

func (s Sentence) fill(name string, e Evidence) string {
	switch name {
	case "provider":
		return s.Provider
	case "noun":
		return s.Noun
	case "quote":
		return s.Quote
	case "ask":
		return s.part(s.Ask, e, s.Args...)
	case "field":
		return strings.Replace(s.fill("1", e), "destination", "provider", 1)
	case "category":
		return strings.ReplaceAll(string(e.Category), "_", " ")
	case "message":
		return cmp.Or(e.Check.Failure, strings.TrimSuffix(e.Reply.Message, "."))
	case "reply":
		return s.reply(e.Reply)
	case "Reply":
		return upperFirst(s.reply(e.Reply))
	case "found":
		return s.found(e.Check)
	case "effect":
		status := strings.ReplaceAll(cmp.Or(e.Effect.ProviderStatus, statusWord(e.Effect.Status)), "_", " ")
		return s.part("part:effect", e, e.Effect.ID, status, strings.Join(e.Effect.Differs, " and "))
	}
	if place, _ := strconv.Atoi(name); place > 0 && place <= len(s.Args) {
		return s.Args[place-1]
	}
	return ""
}

func (s Sentence) part(code rules.Code, e Evidence, args ...string) string {
	s.Codes, s.Args = []rules.Code{code}, args
	return s.Text(e)
}

func (s Sentence) reply(reply rules.Reply) string {
	switch {
	case reply.Effect != nil && reply.Replayed:
		return s.part("part:replayed", Evidence{Effect: *reply.Effect})
	case reply.Effect != nil:
		return s.part("part:made", Evidence{Effect: *reply.Effect})
	case reply.Result == rules.ResultNotSent:
		return history["part:not_sent"]
	case reply.Status == 0:
		return history["part:no_answer"]
	}
	return s.part("part:status", Evidence{}, strconv.Itoa(reply.Status), Cause(reply.Cause))
}

func (s Sentence) found(check rules.Check) string {
	const mostNamed = 5
	var found []string
	for _, effect := range check.Effects {
		found = append(found, s.fill("effect", Evidence{Effect: effect}))
	}
	if len(found) == 0 {
		found = []string{s.part("part:nothing", Evidence{})}
	}
	for _, effect := range check.Lookalikes {
		found = append(found, s.part("part:lookalike", Evidence{Effect: effect}))
	}
	if len(found) > mostNamed {
		found = slices.Concat(found[:mostNamed], []string{history["part:more"]})
	}
	return strings.Join(found, ", and ")
}

// CodesThatMaySay is a regular expression for the stored sentences whose English may hold the letters.
func CodesThatMaySay(letters string) string {
	var found []string
	for _, code := range slices.AppendSeq(slices.Collect(maps.Keys(history)), maps.Keys(codes)) {
		if strings.Contains(strings.ToLower(history[code]+codes[code].because), strings.ToLower(letters)) {
			if strings.HasPrefix(string(code), "part:") {
				code = `(reply|check|sighting):\w+`
			}
			found = append(found, string(code))
		}
	}
	return `"(` + strings.Join(found, "|") + `)"`
}

// AskTitle says in a few words what a proposal asks for.
func AskTitle(ask rules.Ask) string {
	return Sentence{}.part(AskCode(ask), Evidence{}, ask.Compensation.Title)
}

// AskCode is the code of that title, whose argument is the compensation's own.
func AskCode(ask rules.Ask) rules.Code {
	ifSend := func(with, without rules.Code) rules.Code {
		if ask.Send {
			return with
		}
		return without
	}
	switch kind := ask.Kind; {
	case kind == rules.ActionCompensate:
		return "ask:compensate"
	case kind == rules.ActionExclude && ask.Category == rules.Accepted:
		return "ask:accept"
	case kind == rules.ActionExclude && ask.DuplicateOf.ID != "":
		return "ask:exclude_duplicate"
	case kind == rules.ActionExclude:
		return "ask:exclude"
	case kind == rules.ActionReopen:
		return "ask:reopen"
	case kind == rules.ActionRetry && ask.FreshKey && !ask.Separates:
		return ifSend("ask:fresh_key_send", "ask:fresh_key")
	case ask.Describes():
		return "ask:describe"
	case ask.Repairs():
		return ifSend("ask:repair_send", "ask:repair")
	case ask.Question:
		return "ask:question"
	case ask.Separates:
		return ifSend("ask:separate_send", "ask:separate")
	case kind == rules.ActionFinding && ask.Finding.Present:
		return "ask:present"
	case kind == rules.ActionFinding:
		return ifSend("ask:absent_send", "ask:absent")
	}
	return ifSend("ask:send", "ask:let_call")
}
